"""An operator on one accumulator type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from .datatypes import DataType
from .snippets import Function


@dataclass(frozen=True)
class Properties:
    """What is known of an operator. Of a spec's own, nothing is but that it associates."""

    commutes: bool = False
    """Swapping the operands keeps the bits."""
    order_free: bool = False
    """Every order and grouping gives the same bits, and the identity changes none."""
    neutral: str = ""
    """A value that changes no bit of any other, from either side: "identity", or one in C."""
    alternates: bool = False
    """It adds floats in one member and subtracts them in the next."""
    adds_floats: bool = False
    """It is the plain addition of f32 or f64."""
    extreme: Literal["MIN", "MAX", None] = None
    """It keeps the lesser or the greater of two integers."""
    float_extreme: Literal["MIN", "MAX", None] = None
    """It does so with floats, and keeps any NaN."""
    follows_items: bool = False
    """Unless a unit says otherwise, its accumulator comes from the unit's items."""
    keeps: Literal["value", "index", "squares", "shadow"] = "value"
    """What the accumulator holds: a value, a value and its index, a norm's sums, or the shadow of
    an exact sum, whose limbs lie beside the tree."""


@dataclass(frozen=True)
class ExactSum:
    """See foldgen/math/limbs.h."""

    path: str
    """To its part of an accumulator."""
    type: DataType

    @property
    def scalar(self) -> str:
        return self.type.core.name


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    impl: str
    summary: str
    type: DataType
    """The accumulator."""
    item: DataType
    """What `map` gives."""
    identity: Function
    combine: Function
    properties: Properties
    builtin: bool = False
    rounds: bool = False
    """Whether each combination must be rounded to the accumulator's stored form."""
    parts: tuple["Operator", ...] = ()
    """For several results in one pass: the operator of each member."""
    guarded: bool = False
    """Whether its first part is combined only where the second says that both sides have items."""
    adder: "Operator | None" = None
    """For a norm: the sum of its items' type."""
    helpers: tuple[Function, ...] = ()
    """Those that its properties name."""

    @property
    def neutral(self) -> str:
        """Its neutral value in C or, if it has none, its identity."""
        own = self.properties.neutral
        return f"{self.impl}_identity()" if own in ("", "identity") else own

    @property
    def members(self) -> list[tuple["Operator", str]]:
        return [(part, f".{f.name}") for part, f in zip(self.parts, self.type.fields, strict=False)]

    @property
    def singles(self) -> list[tuple["Operator", str]]:
        """Each operator in it that has no parts, and the path to its part of the accumulator."""
        found = [(op, path + rest) for part, path in self.members for op, rest in part.singles]
        return found or [(self, "")]

    @property
    def independents(self) -> list[tuple["Operator", str]]:
        """The same for the smallest parts that can be folded apart from the others."""
        members = [] if self.guarded else self.members
        found = [(op, path + rest) for part, path in members for op, rest in part.independents]
        return found or [(self, "")]

    @property
    def exact(self) -> list[ExactSum]:
        """Its exact sums, in the order of their limbs."""
        singles = self.singles
        return [ExactSum(path, op.type) for op, path in singles if op.properties.keeps == "shadow"]

    @property
    def whole(self) -> str:
        """The type that has those limbs as well as the accumulator."""
        return f"{self.impl}_whole" if self.exact else self.acc

    @property
    def acc(self) -> str:
        return self.type.raw

    @property
    def total(self) -> DataType:
        """What `finish` sees, and the result unless the spec says otherwise."""
        return self.item if self.properties.keeps == "squares" else self.type

    def lowered(self, acc: str, n: str) -> str:
        """That, from an accumulator and the count of its items."""
        if self.properties.keeps == "squares":
            return f"fg_root_{self.item.name}({acc}.plain, {acc}.scaled, {n})"
        return acc

    def lift(self, mapped: Callable[[DataType], str]) -> list[str]:
        """Statements that return the accumulator of item `i`, given its value as a type."""
        if not self.parts and self.properties.keeps in ("value", "shadow"):
            return [f"return {mapped(self.item)};"]
        start = f"{self.acc} value{' = FG_ZERO' if self.type.padding else ''};"
        return [start, *self.set("value", mapped), "return value;"]

    def set(self, target: str, mapped: Callable[[DataType], str]) -> list[str]:
        if self.parts:
            return [s for part, path in self.singles for s in part.set(target + path, mapped)]
        value = mapped(self.item)
        if self.properties.keeps == "squares":
            plain, scaled = f"{target}.plain", f"{target}.scaled"
            square = f"{scaled} = fg_scaled_square_{self.item.name}({plain});"
            return [f"{plain} = {value};", square, f"{plain} *= {plain};"]
        if self.properties.keeps == "index":
            return [f"{target}.index = (int64_t)i;", f"{target}.value = {value};"]
        return [f"{target} = {value};"]

    @property
    def needs_index(self) -> bool:
        return any(part.properties.keeps == "index" for part, _ in self.singles)
