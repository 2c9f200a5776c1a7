"""Sums of structs of floats, where some places of the tree have no item."""

import numpy
import pytest

from calls import library_fixture
from test_examples import tree_sum

library = library_fixture("""
library.block_sizes = [128]
types.powers.fields.v = "f64[11]"

[reduce.moments]
inputs = { x = "f64", keep = "bool" }
where = "keep"
map = "powers r; for (int k = 0; k < 11; k++) r.v[k] = k ? r.v[k - 1] * x : -0.0; return r;"
operator = "sum"
accumulator = "powers"

[reduce.scaled]
inputs = { x = "f64", keep = "bool" }
where = "keep"
map = "powers r; for (int k = 0; k < 11; k++) r.v[k] = x * (k + 0.1); return r;"
operator = "sum"
accumulator = "powers"

[transform.total]
dims = ["row", "col"]
over = ["col"]
inputs.z = "cf32"
outputs.y = "cf32"
folds.both = { operator = "sum", map = "z", accumulator = "cf32" }
body = "y = both;"
""")


def tree_with_gaps(values):
    """As tree_sum, where None is a place with no item. It adds nothing there, not even -0."""
    while len(values) > 1:
        pairs = zip(values[::2], [*values[1::2], None], strict=False)
        values = [b if a is None else a if b is None else a + b for a, b in pairs]
    return values[0]


@pytest.mark.parametrize("n", [1, 7, 33, 257, 1031, 5000])
@pytest.mark.parametrize("share", [0.02, 0.5, 1])
def test_an_item_that_fails_changes_no_bit(library, n, share):
    random = numpy.random.default_rng(n)
    x = random.normal(size=n + 1) * 2.0 ** random.integers(-9, 9, n + 1)
    x = x[n % 2 :][:n]  # An odd number start misaligned.
    keep = random.random(n) < share
    keep[n // 2] = True
    leaves = [v * (numpy.arange(11) + 0.1) if k else None for v, k in zip(x, keep, strict=True)]
    got = library.scaled(n, x, keep, numpy.zeros(11))
    assert got.tobytes() == tree_with_gaps(leaves).tobytes()


@pytest.mark.parametrize(("passing", "negative"), [([], False), ([0], True), ([3, 699], True)])
def test_only_items_that_pass_give_a_zero_its_sign(library, passing, negative):
    keep = numpy.isin(numpy.arange(700), passing)
    got = library.moments(700, numpy.ones(700), keep, numpy.ones(11))
    assert not got.any()
    assert numpy.signbit(got).tolist() == [negative] * 11


@pytest.mark.parametrize("cols", [1, 5, 37, 300, 2051])
def test_a_ragged_row_has_the_bits_of_its_tree(library, cols):
    z = numpy.random.default_rng(cols).normal(size=(3, cols, 2)).astype("f4")
    z[1] = -0.0
    got = library.total(3, cols, z, numpy.ones_like(z))
    wanted = numpy.array([[tree_sum(row)] * cols for row in z])
    assert got.tobytes() == wanted.tobytes()
