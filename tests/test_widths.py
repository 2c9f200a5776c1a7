"""The CPU's loops that spell out their vectors, in each width, beside NumPy."""

from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_array_equal

from calls import Library
from test_dims import uneven
from test_examples import tree_sum
from test_prefix_lanes import OPERATORS, TYPES, UNIT, UNITS, drifting

SUMS = """
[reduce.sum]
types = ["f32", "f64"]
operator = "sum"
shapes = ["prefixes"]

[reduce.dot]
inputs = { x = { type = "f32", via = "stride" }, y = { type = "f32", via = "stride" } }
map = "x * y"
operator = "sum"
"""
# The flags, and what the CPU needs for them.
BUILDS = {
    "widest": ([], ""),
    "dispatched to 32": (["-D__builtin_cpu_supports(level)=0"], "avx2"),
    "built for 32": (["-DFG_NO_DISPATCH", "-mavx2"], "avx2"),
    "built for 64": (["-DFG_NO_DISPATCH", "-mavx512f"], "avx512f"),
    "none": (["-DFG_NO_DISPATCH"], ""),
}
ENDS = [group * 512 + more for group in (8, 9, 64, 65, 128, 300) for more in (-64, -1, 0, 1, 65)]


@pytest.fixture(scope="module", params=BUILDS)
def library(request, tmp_path_factory):
    flags, feature = BUILDS[request.param]
    if feature and feature not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this CPU lacks {feature}")
    spec = SUMS + "".join(UNIT.format(*unit) for unit in UNITS)
    return Library("cpu", tmp_path_factory.mktemp("widths"), spec, flags=flags)


@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_a_sum_is_the_tree_at_every_length(library, kind):
    x = uneven(max(ENDS)).astype(TYPES[kind]) / 3
    for n in [*range(1, 1100), *ENDS]:
        assert library.reduce(f"sum_{kind}", x.dtype, x[:n].copy()) == tree_sum(x[:n]), n
    for n in (1, 65, 513, 4097):
        assert numpy.signbit(library.reduce(f"sum_{kind}", x.dtype, -numpy.zeros(n, x.dtype)))


@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_each_prefix_of_a_sum_is_a_tree(library, kind):
    x = uneven(1100).astype(TYPES[kind]) / 3
    found = getattr(library, f"sum_{kind}_prefixes")(len(x), x, numpy.zeros_like(x))
    assert_array_equal(found, [tree_sum(x[: k + 1]) for k in range(len(x))])


@pytest.mark.parametrize(("operator", "kind"), UNITS)
def test_prefixes_in_any_order(library, operator, kind):
    for n in (63, 64, 65, 200, 1025):
        x = drifting(operator, TYPES[kind], n)
        if kind[0] == "f":
            x[n - n // 5] = numpy.nan
        found = getattr(library, f"{operator}_{kind}_prefixes")(n, x, numpy.zeros_like(x))
        assert_array_equal(found, OPERATORS[operator].accumulate(x))


@pytest.mark.parametrize("strides", [(1, 1), (1, 2), (3, 1)], ids=str)
def test_only_strides_that_are_all_1_take_the_packed_loop(library, strides):
    x, y, (a, b) = uneven(3000), uneven(3001), strides
    (found,) = library.dot(1000, x, a, y, b, numpy.zeros(1, "f4"))
    assert found == tree_sum(x[::a][:1000] * y[::b][:1000])
