"""An operator on one accumulator type."""

from collections.abc import Callable
from dataclasses import dataclass

from .datatypes import DataType
from .snippets import Function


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

    @property
    def indexed(self) -> bool:
        return self.item is not self.type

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
            self.name not in ("sum", "product") or self.type.core.kind in ("signed", "unsigned")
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
        return f"{'2 * ' if self.type.rounds else ''}sizeof({self.type.c})"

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
        if self.indexed:
            return [f"{target}.index = (int64_t)i;", f"{target}.value = {mapped(self.item)};"]
        return [f"{target} = {mapped(self.item)};"]
