"""Transforms with dims whose small items go singly on a GPU, along each level, beside NumPy."""

import numpy
import pytest
from numpy.testing import assert_array_equal

from calls import SYSTEMS, library_fixture
from test_dims import strided

SPEC = """
[transform.stir]
dims = ["p", "q", "r"]
inputs.x = { type = "u16", via = "stride" }
inputs.b = { type = "u8", dims = ["p", "r"] }
inouts.y = { type = "u16", via = "stride" }
body = "y = 3 * y + x + b + q;"
block_sizes = [64]
"""
LAYOUTS = {
    "packed": lambda block: block[1:].copy(),
    "interior": lambda block: numpy.pad(block[1:], 1)[1:-1, 1:-1, 1:-1],
    "reversed": lambda block: block[:0:-1, ::-1, ::-1],
    "transposed": lambda block: block[1:].transpose(0, 2, 1).copy().transpose(0, 2, 1),
}

library = library_fixture(SPEC, systems=SYSTEMS[1:])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("longest", [0, 1, 2])
def test_every_item_is_taken_once(library, layout, longest):
    """From one item for each thread to more than a brief call has."""
    dice = numpy.random.default_rng(longest)
    for items in numpy.array([300, 1500, 3000, 12000]) * (80 if library.system == "gpu" else 1):
        shape = dice.integers(2, 12, 3).tolist()
        shape[longest] = int(items) * shape[longest] // int(numpy.prod(shape)) | 1
        p, q, r = shape
        x = LAYOUTS[layout](dice.integers(0, 2**16, (p + 1, q, r), "u2"))
        b, field = dice.integers(0, 256, (p, r), "u1"), dice.integers(0, 99, (p, q, r + 1), "u2")
        wanted = field.copy()
        wanted[..., 1:] = 3 * field[..., 1:] + x + b[:, None] + numpy.arange(q, dtype="u2")[:, None]
        library.stir(p, q, r, *strided(x), b, *strided(field[..., 1:]))
        assert_array_equal(field, wanted, str(shape))
