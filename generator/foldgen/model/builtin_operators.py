"""The built-in operators, as data: C snippets and their properties."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from .datatypes import SCALARS, DataType
from .operators import Properties


@dataclass(frozen=True)
class Builtin:
    summary: str
    """Completes "the ... of x"."""
    identity: Callable[[DataType], str]
    on_integers: str
    on_floats: str | None = None
    """Both may use {T}, the type; {unsigned}, the one that it wraps in; and {f}, f32 or f64."""
    accumulator: Callable[[DataType], DataType] = lambda item: item
    selects: bool = True
    """Whether combining never rounds."""
    adds: bool = False
    extreme: Literal["MIN", "MAX", None] = None
    indexed: bool = False
    fixed: DataType | None = None
    """The accumulator, if it has only one."""

    @property
    def by_member(self) -> bool:
        """Whether it takes a struct, member by member."""
        return (self.selects or self.adds) and not (self.indexed or self.fixed)

    def properties(self, scalar: DataType) -> Properties:
        rounding = self.adds and is_float(scalar)
        return Properties(
            commutes=not self.indexed,
            order_free=not self.indexed and (self.selects or not is_float(scalar)),
            neutral="" if self.indexed else "-0.0F" if rounding else "identity",
            adds_floats=self.adds and scalar.kind == "float",
            extreme=None if is_float(scalar) else self.extreme,
            float_extreme=self.extreme if self.identity(scalar).endswith("INFINITY") else None,
            follows_items=not self.fixed,
            keeps="index" if self.indexed else "value",
        )

    def combine(self, scalar: DataType) -> str | None:
        text = self.on_floats if is_float(scalar) else self.on_integers
        bits = 64 if scalar.width == 8 else 32
        return text and text.format(unsigned=f"uint{bits}_t", f=f"f{bits}", T=scalar.c)


def is_float(scalar: DataType) -> bool:
    return scalar.kind in ("float", "half")


def widened(item: DataType) -> DataType:
    """What a sum of scalars accumulates in."""
    wider = {"signed": "i64", "bool": "i64", "unsigned": "u64", "half": "f32"}.get(item.core.kind)
    return SCALARS[wider] if wider and wider != item.core.name else item


def highest(scalar: DataType) -> str:
    if scalar.kind == "bool":
        return "true"
    return "INFINITY" if is_float(scalar) else f"{scalar.c[:-2].upper()}_MAX"


def lowest(scalar: DataType) -> str:
    if scalar.kind == "signed":
        return f"{scalar.c[:-2].upper()}_MIN"
    return "-INFINITY" if is_float(scalar) else "0"


def nan_or(extreme: Callable[[DataType], str]) -> Callable[[DataType], str]:
    return lambda scalar: "NAN" if is_float(scalar) else extreme(scalar)


def all_bits(scalar: DataType) -> str:
    return "-1" if scalar.kind == "signed" else highest(scalar)


def skipping_nan(extreme: str) -> str:
    return f"a != a ? b : b != b ? a : fg_{extreme}_{{f}}(a, b)"


def first_extreme(better: str, not_better: str) -> tuple[str, str]:
    """`b` wins only if it is strictly better, or is the first NaN."""
    pick = "const bool later = {};\na.index = later ? b.index : a.index;\n"
    pick += "a.value = later ? b.value : a.value;\nreturn a;"
    return (
        pick.format(f"b.value {better} a.value"),
        pick.format(f"(a.value == a.value) & !(b.value {not_better} a.value)"),
    )


MIN, MAX = "b < a ? b : a", "b > a ? b : a"

BUILTINS = {
    "sum": Builtin(
        "sum",
        lambda _: "0",
        "({T})(({unsigned})a + ({unsigned})b)",
        "fg_add_{f}(a, b)",
        widened,
        selects=False,
        adds=True,
    ),
    "product": Builtin(
        "product",
        lambda _: "1",
        "({T})(({unsigned})a * ({unsigned})b)",
        "a * b",
        widened,
        selects=False,
    ),
    "min": Builtin("least", highest, MIN, "fg_lesser_{f}(a, b)", extreme="MIN"),
    "max": Builtin("greatest", lowest, MAX, "fg_greater_{f}(a, b)", extreme="MAX"),
    "nanmin": Builtin(
        "least, skipping NaN,", nan_or(highest), MIN, skipping_nan("lesser"), extreme="MIN"
    ),
    "nanmax": Builtin(
        "greatest, skipping NaN,", nan_or(lowest), MAX, skipping_nan("greater"), extreme="MAX"
    ),
    "argmin": Builtin(
        "first least, with its index,", highest, *first_extreme("<", ">="), indexed=True
    ),
    "argmax": Builtin(
        "first greatest, with its index,", lowest, *first_extreme(">", "<="), indexed=True
    ),
    "all": Builtin("logical AND", lambda _: "true", "a & b", fixed=SCALARS["bool"]),
    "any": Builtin("logical OR", lambda _: "false", "a | b", fixed=SCALARS["bool"]),
    "bit_and": Builtin("bitwise AND", all_bits, "a & b"),
    "bit_or": Builtin("bitwise OR", lambda _: "0", "a | b"),
    "bit_xor": Builtin("bitwise XOR", lambda _: "0", "a ^ b"),
}

# It has sums of its own in place of a value: see foldgen/math/norm.h.
NORM = Properties(commutes=True, neutral="identity", follows_items=True, keeps="squares")

# Its identity is -0, which a sum of no items does not give.
EXACT_SUM = Properties(True, order_free=True, neutral="-0.0F", follows_items=True, keeps="shadow")

HIDEABLE = ("norm", "exact_sum")
"""A spec's own operator may have one of these names."""

COMPLEX_PRODUCT = "{1, 0}", "{a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}"

# What other libraries call them, for suggestions.
OTHER_NAMES = {
    **dict.fromkeys(("+", "plus", "add"), "sum"),
    **dict.fromkeys(("*", "prod", "mul", "multiplies"), "product"),
    **dict.fromkeys(("fsum", "exact", "kahan"), "exact_sum"),
    **{"minimum": "min", "maximum": "max", "and": "all", "or": "any", "xor": "bit_xor"},
}
