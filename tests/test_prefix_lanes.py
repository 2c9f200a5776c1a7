"""Prefixes in any order, of each width for which the CPU or a GPU has a way of its own."""

import numpy
import pytest

from calls import library_fixture

OPERATORS = {"min": numpy.minimum, "max": numpy.maximum, "bit_xor": numpy.bitwise_xor}
TYPES = {"u8": "u1", "i8": "i1", "i16": "i2", "i32": "i4", "f32": "f4", "f64": "f8"}
UNITS = [("bit_xor", "u8"), ("max", "i8"), ("min", "i16"), ("max", "i32")]
UNITS += [("min", "f32"), ("max", "f64")]
UNIT = """
[reduce.{0}_{1}]
inputs.x = "{1}"
operator = "{0}"
shapes = ["prefixes"]
block_sizes = [64]
"""
COUNTS = """
[reduce.counts]
inputs.x = "u8"
operator = "sum"
accumulator = "u64"
shapes = ["prefixes"]
block_sizes = [64]
"""
SIZES = [255, 256, 1023, 1025, 4096, 9001]

library = library_fixture("".join(UNIT.format(*unit) for unit in UNITS) + COUNTS)


def drifting(operator, dtype, n):
    """Values that keep setting new records, so that a prefix that missed an item would show."""
    random = numpy.random.default_rng(n)
    if operator == "bit_xor":
        return random.integers(0, 256, n).astype(dtype)
    reach = 110 if dtype == "i1" else 20000
    values = numpy.linspace(-reach, reach, n) + random.integers(-9, 9, n)
    return (values if operator == "max" else -values).astype(dtype)


@pytest.mark.parametrize(("operator", "kind"), UNITS)
def test_against_numpy(library, operator, kind):
    for n in SIZES:
        x = drifting(operator, TYPES[kind], n)
        if kind[0] == "f":
            x[n - n // 5] = numpy.nan
        found = getattr(library, f"{operator}_{kind}_prefixes")(n, x, numpy.zeros_like(x))
        numpy.testing.assert_array_equal(found, OPERATORS[operator].accumulate(x))


def test_results_eight_times_as_wide_as_their_items(library):
    for n in SIZES:
        x = drifting("bit_xor", "u1", n)
        found = library.counts_prefixes_before(n, x, numpy.ones(n + 1, "u8"))
        numpy.testing.assert_array_equal(found, [0, *numpy.cumsum(x, dtype="u8")])
