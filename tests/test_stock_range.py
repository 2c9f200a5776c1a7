"""The stock norm and variance at the ends of the range, and beyond it."""

import itertools
import math
import re
from decimal import Decimal

import numpy
import pytest

from calls import library_fixture
from support import ROOT

STOCK = (ROOT / "generator/stock.toml").read_text()
library = library_fixture(
    re.search(r"(?s)\[reduce.norm].*(?=# ---- Transforms)", STOCK)[0]
    + '[reduce.plain]\ntypes = ["f32", "f64"]\nmap = "x * x"\noperator = "sum"\n'
    + 'finish = "sqrt(acc)"'
)
TYPES = pytest.mark.parametrize(("name", "dtype"), [("f32", "f4"), ("f64", "f8")])


@TYPES
def test_a_norm_is_right_at_every_scale(library, name, dtype):
    assert library.reduce("norm_f32", "f4", numpy.array([1e20, 1, 1], "f4")) == numpy.float32(1e20)
    draw, facts = numpy.random.default_rng(3), numpy.finfo(dtype)
    exponents = numpy.linspace(facts.minexp - facts.nmant, facts.maxexp - 8, 60).astype(int)
    for exponent, n in zip(exponents, itertools.cycle([1, 70, 5000]), strict=False):
        spread = exponent - draw.choice([0, 0, 3, 40, 200], n)
        x = numpy.ldexp(draw.uniform(-2, 2, n), spread).astype(dtype)
        wanted = float(sum(Decimal(float(item)) ** 2 for item in x).sqrt())
        error = abs(float(library.reduce(f"norm_{name}", dtype, x)) - wanted)
        assert error <= max(3 * float(facts.eps) * wanted, facts.smallest_subnormal), exponent


@TYPES
def test_an_ordinary_norm_has_the_plain_sums_bits(library, name, dtype):
    draw = numpy.random.default_rng(4)
    for n, scale in itertools.product([0, 3, 1000, 70001], [0, 1e-15, 1, 1e15]):
        x = (draw.standard_normal(n) * scale).astype(dtype)
        found = [library.reduce(f"{unit}_{name}", dtype, x).tobytes() for unit in ("norm", "plain")]
        assert found[0] == found[1]
    assert library.reduce(f"norm_{name}", dtype, numpy.array([1, -math.inf], dtype)) == math.inf
    assert math.isnan(library.reduce(f"norm_{name}", dtype, numpy.array([1e30, math.nan], dtype)))


@TYPES
def test_the_mean_and_variance_of_what_is_not_finite(library, name, dtype):
    inf, nan, most = math.inf, math.nan, float(numpy.finfo(dtype).max)
    cases = {
        (nan,): (nan, nan),
        (inf,): (inf, nan),
        (1, 2, inf): (inf, nan),
        (1, -inf, -inf, 3): (-inf, nan),
        (1, inf, -inf): (nan, nan),
        (1, 2, nan): (nan, nan),
        (most / 2, -most / 2): (0, inf),
    }
    for items, wanted in cases.items():
        for order in itertools.permutations(items):
            found = library.reduce(f"mean_variance_{name}", (dtype, 2), numpy.array(order, dtype))
            assert numpy.array_equal(found, wanted, equal_nan=True), order
