"""Conversions that C would get wrong: half floats, bools, and totals that are divided by n."""

import json
import math
import random
from fractions import Fraction

import numpy
import pytest

from calls import library_fixture

# ---- Half floats ----

FORMATS = {"f16": (10, 15), "bf16": (7, 127)}


def half_bits(value, half):
    """The nearest half float, ties to even, by exact arithmetic."""
    digits, bias = FORMATS[half]
    size = abs(Fraction(value))
    exponent = next(e for e in range(1 - bias, 1100) if size < Fraction(2) ** (e + 1))
    steps = round(size / Fraction(2) ** (exponent - digits))
    bits = min(((exponent + bias - 1) << digits) + steps, (2 * bias + 1) << digits)
    return bits | (math.copysign(1, value) < 0) << 15


def near_ties(half, whole=False):
    """Values on and just beside the midpoints between half floats, over their whole range."""
    (digits, bias), draw = FORMATS[half], random.Random(half)
    if whole:
        ties = [(2 * draw.randrange(128, 256) + 1) << draw.randrange(54) for _ in range(100)]
        return [draw.choice([-1, 1]) * (tie + step) for tie in ties for step in (-1, 0, 1)]
    odd = [2 * draw.randrange(1 << digits, 2 << digits) + 1 for _ in range(60)]
    ties = [math.ldexp(k, draw.randint(-bias, bias - 1) - digits) for k in odd]
    ties += [math.ldexp(k, -bias - digits) for k in (1, 3, 5, 77)]
    ties += [math.ldexp((4 << digits) - 1, bias - digits - 1)]
    steps = (1 - 2**-40, 1, 1 + 2**-40)
    return [65519.999, 1 + 2**-11 + 2**-40, -0.0, 1e300] + [
        draw.choice([-1, 1]) * tie * step for tie in ties for step in steps
    ]


# Each stores the double x in the half float y.
STORES = {
    "plain": "y = x;",
    "cast": "y = (T)x;",
    "branch": "y = i == 1000000 ? 1.0F : (x > 0 ? (T)(x) : x);",
    "compound": "y = -0.0F; y += x;",
    "directive": "y =\n#if 0\n1\n#else\nx\n#endif\n;",
}
# Each stores it in y.h[1] and y.inner.h, and as a float in y.f.
STRUCT_STORES = {
    "members": "y.f = x, y.h[1] = x; y.inner.h = x;",
    "literal": "y = (mixed){x, {0, x}, {x}};",
    "designated": "y = (mixed){.f = x, .h = {0, x}, .inner = (cell){x}};",
    "local": "mixed a, b = {x, {0, x}, {x}}; a = b; y = a;",
}

SPEC = (
    """
[types.cell]
fields = { h = "f16" }
[types.mixed]
fields = { f = "f32", h = "f16[2]", inner = "cell" }
[types.flagged]
fields = { by = "i8", on = "bool[3]" }
[types.tally]
fields = { total = "i64", squares = "f64" }

[references.wide]
c_type = "const double *"
load = "ref[i]"

[operators.last]
type = "T"
identity = "0"
combine = "b"
[operators.tally]
type = "tally"
identity = "{0, 0}"
combine = "{a.total + b.total, a.squares + b.squares}"

[transform.whole]
inputs = { x = "i64" }
outputs = { y = "bf16" }
body = "y = x;"

[transform.floats_stay_floats]
inputs = { x = "f32" }
inouts = { y = "f16" }
body = "y = y * x;"
"""
    + "".join(
        f'[transform.{name}]\ntypes = ["f16", "bf16"]\ninputs.x = "f64"\noutputs.y = "T"\n'
        f"body = {json.dumps(body)}\n"
        for name, body in STORES.items()
    )
    + "".join(
        f'[transform.{name}]\ninputs.x = "f64"\noutputs.y = "mixed"\nbody = {json.dumps(body)}\n'
        for name, body in STRUCT_STORES.items()
    )
    + """
[reduce]
result = { inputs.x = "f64", operator = "sum", result = "f16" }
finished = { inputs.x = "f64", operator = "sum", finish = "acc / n", result = "f16" }
unmapped = { inputs.x = "f64", operator = "max", accumulator = "f16" }
mapped = { inputs.x = "f64", map = "x", operator = "last", accumulator = "f16" }
loaded = { inputs.x = { type = "f16", via = "wide" }, operator = "max" }
braced = { inputs.x = "f64", operator = "sum", finish = "{acc}", result = "cell" }

count = { inputs.x = "bool", operator = "sum" }
every = { inputs.x = "bool", operator = "all" }
parity = { inputs.x = "bool", operator = "bit_xor" }
weighed = { inputs.x = "flagged", map = "x.by * x.on[2]", operator = "sum", accumulator = "i64" }
member = { inputs.x = { type = "flagged", field = "on[1]" }, operator = "sum" }

mean = { inputs.x = "i32", operator = "sum", finish = "acc / n" }
guarded = { inputs.x = "i32", operator = "sum", finish = "(n > 1 ? acc : 0) % (n + 1)" }
local_mean = { inputs.x = "i32", operator = "sum", finish = "i64 s = acc; s /= n; return s;" }
excess = { inputs.x = "i32", operator = "sum", finish = "acc - n", result = "f64" }
[reduce.both]
inputs.x = "i32"
map = "{x, x * x}"
operator = "tally"
finish = "{n ? acc.total / n : 0, acc.squares / (n - 1)}"
"""
)

library = library_fixture(SPEC)


@pytest.mark.parametrize("half", FORMATS)
def test_a_double_is_rounded_to_a_half_once(library, half):
    values = near_ties(half)
    wanted = [half_bits(value, half) for value in values]
    for name in STORES:
        found = library.transform(f"{name}_{half}", "u2", numpy.array(values))
        assert found.tolist() == wanted, name


def test_the_oracle_is_numpys():
    assert half_bits(65519.999, "f16") == 0x7BFF
    with numpy.errstate(over="ignore"):
        wanted = numpy.array(near_ties("f16")).astype("f2").view("u2")
    assert [half_bits(value, "f16") for value in near_ties("f16")] == wanted.tolist()


def test_members_are_rounded_once_and_only_the_half_ones(library):
    values = numpy.array(near_ties("f16")[4:])
    mixed = numpy.dtype([("f", "f4"), ("h", "u2", 2), ("inner", "u2")], align=True)
    for name in STRUCT_STORES:
        found, wanted = (
            library.transform(name, mixed, values),
            [half_bits(v, "f16") for v in values],
        )
        assert found["h"][:, 1].tolist() == found["inner"].tolist() == wanted, name
        assert found["f"].tolist() == values.astype("f4").tolist(), name


def test_an_integer_is_rounded_to_a_half_once(library):
    values = near_ties("bf16", whole=True)
    found = library.transform("whole", "u2", numpy.array(values, "i8"))
    assert found.tolist() == [half_bits(value, "bf16") for value in values]


@pytest.mark.parametrize("unit", ["result", "finished", "unmapped", "mapped", "loaded", "braced"])
def test_a_reduction_rounds_to_a_half_once(library, unit):
    for value, bits in [(65519.999, 0x7BFF), (1 + 2**-11 + 2**-40, 0x3C01)]:
        assert library.reduce(unit, "u2", numpy.array([value])) == bits


def test_arithmetic_on_floats_still_rounds_to_a_float_first(library):
    draw = numpy.random.default_rng(1)
    x, y = draw.random(60000, "f4") + 1, (draw.random(60000) + 1).astype("f2")
    wanted = (y.astype("f4") * x).astype("f2")
    assert (wanted != (y.astype("f8") * x).astype("f2")).any()
    assert (library.floats_stay_floats(len(x), x, y) == wanted).all()


# ---- Bools ----


@pytest.mark.parametrize("copies", [1, 1000])
def test_any_byte_but_zero_is_true(library, copies):
    flags = numpy.tile(numpy.array([0, 1, 2, 255], "u1"), copies)
    assert library.reduce("count", "i8", flags) == 3 * copies
    assert library.reduce("every", "u1", flags[flags > 0]) == 1
    assert library.reduce("parity", "u1", flags) == copies % 2
    structs = numpy.stack([numpy.full_like(flags, 5), flags, flags, flags], 1)
    assert library.reduce("weighed", "i8", structs) == 15 * copies
    assert library.reduce("member", "i8", structs) == 3 * copies


# ---- n ----


def test_a_negative_total_is_divided_as_one(library):
    x = numpy.array([-1, -2, -3], "i4")
    assert library.reduce("mean", "i8", x) == library.reduce("local_mean", "i8", x) == -2
    assert library.reduce("guarded", "i8", x) == -2
    assert library.reduce("excess", "f8", x) == -9
    assert library.reduce("both", "i8,f8", x).tolist() == (-2, 7)


def test_n_stays_unsigned_beside_floats(library):
    squares = library.reduce("both", "i8,f8", numpy.zeros(0, "i4"))[1]
    assert (squares, math.copysign(1, squares)) == (0, 1)
