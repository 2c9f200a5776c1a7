"""An operator on one accumulator type."""

from collections.abc import Callable
from dataclasses import dataclass

from . import limits
from .datatypes import DataType
from .snippets import Function

MOST_NODE_BYTES = 1074  # With more, a state would not fit FG_MAX_RESULT_BYTES.


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    impl: str
    summary: str
    type: DataType
    """The accumulator."""
    item: DataType
    """What `map` gives: the accumulator, or its `value` if that is indexed."""
    identity: Function
    combine: Function
    builtin: bool = False
    rounds: bool = False
    """Whether each combination must be rounded to the accumulator's stored form."""
    parts: tuple["Operator", ...] = ()
    """For several results in one pass: the operator of each member."""
    squares: "Operator | None" = None
    """For a norm: the sum that each member of its accumulator takes."""

    @property
    def indexed(self) -> bool:
        return self.item is not self.type and not self.squares

    @property
    def total(self) -> DataType:
        """What `finish` sees, and the result unless the spec says otherwise."""
        return self.item if self.squares else self.type

    @property
    def lowered(self) -> str:
        """That, from `acc` and `n`."""
        if self.squares:
            return f"fg_root_{self.item.name}(acc.plain, acc.scaled, n)"
        return "acc"

    @property
    def commutes(self) -> bool:
        """Whether swapping the operands is known to keep the bits."""
        if self.parts:
            return all(part.commutes for part in self.parts)
        return self.builtin and not self.indexed

    @property
    def unordered(self) -> bool:
        """Whether every order and grouping gives the same bits."""
        if self.parts:
            return all(part.unordered for part in self.parts)
        return self.commutes and (
            self.name not in ("sum", "product", "norm")
            or self.type.core.kind in ("signed", "unsigned")
        )

    @property
    def adds_floats(self) -> bool:
        """Whether combining is plain addition of f32 or f64."""
        return self.builtin and self.name == "sum" and self.type.core.kind == "float"

    @property
    def node_bytes(self) -> str:
        """Room for a raw accumulator, in terms that the public header has."""
        if self.type.is_scalar or not self.type.cooked:
            return f"sizeof({self.type.raw})"
        if self.type.rounds and 2 * self.type.size > MOST_NODE_BYTES:
            return str(limits.ACCUMULATOR_BYTES)
        return f"{'2 * ' if self.type.rounds else ''}sizeof({self.type.c})"

    @property
    def bulky(self) -> bool:
        """Whether a kernel has too few registers for two accumulators: see foldgen/bulk.h."""
        return self.type.registers > 96

    @property
    def held(self) -> str:
        """The type in which kernels hold an accumulator."""
        return f"fg_bulk<{self.acc}>" if self.bulky else self.acc

    @property
    def device(self) -> str:
        """The start of the names of the functions on that type."""
        return f"{self.impl}_bulk" if self.bulky else self.impl

    @property
    def unroll(self) -> str:
        """How to compile a loop of exchanges. Copies of a long one gain nothing, and take time."""
        return "FG_ROLLED" if self.type.raw_size > 64 else "FG_UNROLL"

    @property
    def acc(self) -> str:
        return self.type.raw

    @property
    def bytes(self) -> str:
        """How much of an accumulator must travel between lanes: all but the padding at its end."""
        core = self.type.core
        if core.fields and not core.opaque and not core.cooked and core.offsets[-1] < core.size:
            last = core.fields[-1]
            return f"(offsetof({self.acc}, {last.name}) + {last.count * last.type.size})"
        return f"sizeof({self.acc})"

    def lift(self, target: str, mapped: Callable[[DataType], str]) -> list[str]:
        """Statements that make the accumulator `target` of item `i`, given its value as a type."""
        if self.parts:
            return [s for part in self.parts for s in part.lift(f"{target}.{part.name}", mapped)]
        if self.squares:
            return [
                f"const {self.item.raw} next = {mapped(self.item)};",
                f"{target}.plain = next * next;",
                f"{target}.scaled = fg_scaled_square_{self.item.name}(next);",
            ]
        if self.indexed:
            return [f"{target}.index = (int64_t)i;", f"{target}.value = {mapped(self.item)};"]
        return [f"{target} = {mapped(self.item)};"]
