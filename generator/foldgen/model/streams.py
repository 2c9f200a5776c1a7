"""A stream is one stored value for each item. Kernels know operands only as streams."""

from dataclasses import dataclass
from typing import Literal

from .datatypes import DataType, Field
from .snippets import Function

Use = Literal["input", "inout", "output"]


@dataclass(frozen=True, kw_only=True)
class Stream:
    """A stream in memory. Its statements see the unit's `args`, `at`, `item` and `raw`."""

    name: str
    type: DataType
    use: Use
    place: str
    """The lvalue of the item at `at`."""
    path: str = ""
    """Its part of the raw values, unless it only finds another stream's place."""
    packed: bool = False
    """Whether its items are consecutive, so that one access can move several."""
    stride: str = ""
    """The argument that makes them so when it is 1."""
    bitmap: bool = False
    """Whether they are consecutive bits."""
    field: Field | None = None
    """The array field that it holds whole, if any. Its statements are then for element k."""
    track: int | None = None
    """In a unit with dims, `at` has a position on each track. This is its own."""

    @property
    def seen(self) -> bool:
        """Whether the snippet starts with its value."""
        return bool(self.path) and self.use != "output"

    @property
    def movable(self) -> bool:
        """Whether some calls can move it in wide accesses."""
        return self.packed or bool(self.stride)

    @property
    def read(self) -> bool:
        """An output is read too if the snippet sets only part of what is stored."""
        return self.use != "output" or self.type.partial

    @property
    def written(self) -> bool:
        return self.use != "input"

    @property
    def c(self) -> str:
        return self.type.carrier

    @property
    def count(self) -> int:
        return self.field.count if self.field else 1

    @property
    def element_layout(self) -> tuple[int, int]:
        """The size and alignment of `c`, unless the type is opaque."""
        return self.type.size, self.type.alignment

    @property
    def start(self) -> str:
        """The address of the item at `at`, if its items are consecutive."""
        at = "at" if self.track is None else f"(ptrdiff_t)at.on[{self.track}]"
        return f"args->{self.name} + {at}" + (f" * {self.count}" if self.field else "")

    @property
    def _held(self) -> str:
        return f"item->{self.name}{'[k]' if self.field else ''}"

    @property
    def load(self) -> str:
        return self.type.assign(self._held, self.place)

    @property
    def store(self) -> str:
        return self.type.assign(self.place, self._held)

    @property
    def unwrap(self) -> str:
        raw, value = f"raw.{self.path}", self.type.unwrap(self._held)
        return self.type.assign(raw, value) if value == self._held else f"{raw} = {value};"

    @property
    def wrap(self) -> str:
        return (self.type.wrap if self.type.cooked else self.type.assign)(
            self._held, f"raw.{self.path}"
        )


@dataclass(frozen=True, kw_only=True)
class BitStream(Stream):
    """A stream of bools that are bits in memory. Its `place` is a bit's number."""

    @property
    def load(self) -> str:
        return f"{self._held} = fg_bit(args->{self.name}, {self.place});"

    @property
    def unwrap(self) -> str:
        return f"raw.{self.path} = {self._held};"


@dataclass(frozen=True, kw_only=True)
class ProxiedStream(Stream):
    """A stream that a reference's snippets make. It is held raw; `place` is their arguments."""

    getter: Function
    setter: Function | None
    member: str
    """The part of the value that the operand is, after a dot."""

    @property
    def read(self) -> bool:
        return self.use != "output" or bool(self.member)

    @property
    def c(self) -> str:
        return self.type.raw

    @property
    def element_layout(self) -> tuple[int, int]:
        return self.type.raw_size, self.type.raw_alignment

    @property
    def load(self) -> str:
        return f"{self._held} = {self.type.rounded(f'{self.getter.name}({self.place})')};"

    @property
    def store(self) -> str:
        assert self.setter
        return f"{self.setter.name}({self.place}, {self.type.rounded(self._held)});"

    @property
    def unwrap(self) -> str:
        return f"raw.{self.path} = {self._held}{self.member};"

    @property
    def wrap(self) -> str:
        return f"{self._held}{self.member} = raw.{self.path};"
