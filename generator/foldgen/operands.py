"""Operands, and how their references turn into loads and stores.

An operand has arguments, which the caller passes; and streams, each one stored value per item.
Kernels move streams. The shims turn streams into the raw value that a snippet sees, and back.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from .datatypes import SCALARS, DataType, Field
from .snippets import Function

Role = Literal["input", "inout", "output"]


@dataclass(frozen=True)
class Proxy:
    """A user's reference type, for one element type."""

    name: str
    c_type: str
    load: Function
    store: Function | None


@dataclass(frozen=True)
class Argument:
    """A C argument as the prototype declares it, and as the unit's `args` struct holds it."""

    name: str
    declared: str
    held: str
    value: str
    check: str | None = None
    """For a pointer, the rest of its fg_array after the name and start."""
    item_bytes: str = ""
    indexes: bool = False


@dataclass(frozen=True)
class Stream:
    name: str
    type: DataType
    place: str
    """The stored lvalue of the item at `at`; for a proxy, the arguments of its functions."""
    path: str
    """Its part of the raw values; empty for an index."""
    role: Role
    contiguous: bool
    field: Field | None = None
    """The array field that it holds whole, if any."""
    member: str = ""
    """The member of a proxy's value that the operand is."""
    proxy: Proxy | None = None

    @property
    def seen(self) -> bool:
        """Whether the snippet starts with its value."""
        return bool(self.path) and self.role != "output"

    @property
    def read(self) -> bool:
        """An output is read too if the snippet sets only part of what is stored."""
        return self.role != "output" or bool(self.member if self.proxy else self.type.partial)

    @property
    def written(self) -> bool:
        return self.role != "input"

    @property
    def c(self) -> str:
        return self.type.raw if self.proxy else self.type.carrier

    @property
    def count(self) -> int:
        return self.field.count if self.field else 1

    @property
    def size(self) -> int:
        """An item's bytes as far as the generator knows them. `bytes` asks the C compiler."""
        return self.count * self.type.size

    @property
    def bytes(self) -> str:
        return f"{self.count} * sizeof({self.c})" if self.field else f"sizeof({self.c})"

    @property
    def _held(self) -> str:
        return f"item->{self.name}{'[k]' if self.field else self.member}"

    @property
    def load(self) -> str:
        if self.proxy:
            return (
                f"item->{self.name} = {self.type.rounded(f'{self.proxy.load.name}({self.place})')};"
            )
        return self.type.assign(self._held, self.place)

    @property
    def store(self) -> str:
        if self.proxy and self.proxy.store:
            return (
                f"{self.proxy.store.name}({self.place}, {self.type.rounded(f'item->{self.name}')});"
            )
        return self.type.assign(self.place, self._held)

    @property
    def unwrap(self) -> str:
        raw, value = f"raw.{self.path}", self._held if self.proxy else self.type.unwrap(self._held)
        return self.type.assign(raw, value) if value == self._held else f"{raw} = {value};"

    @property
    def wrap(self) -> str:
        raw = f"raw.{self.path}"
        if self.proxy or not self.type.cooked:
            return self.type.assign(self._held, raw)
        return self.type.wrap(self._held, raw)


@dataclass(frozen=True)
class Operand:
    name: str
    role: Role
    element: DataType
    """What the array holds."""
    type: DataType
    """What the snippet sees: the element, or its member."""
    member: str = ""
    position: Literal["stride", "index"] | None = None
    soa: bool = False
    proxy: Proxy | None = None

    @property
    def written(self) -> bool:
        return self.role != "input"

    def _pointer(self, name: str, element: DataType, count: int = 1, member: str = "") -> Argument:
        extent = (
            f"FG_MEMBERS({element.carrier}, {member})"
            if member
            else f"FG_ITEMS({element.carrier}, {count})"
        )
        const = self._const
        use = "FG_WRITTEN" if self.written else "FG_READ"
        if self.position:
            use += " | FG_SCATTERED"
        if self.position == "stride" and self.written:
            use += f" | ({self.name}_stride == 0 ? FG_REPEATED : 0)"
        declared, held = f"{const}{element.c} *", f"{const}{element.carrier} *"
        value = name if declared == held else f"({held}){name}"
        return Argument(
            name, declared, held, value, f"{use}, {extent}", f"{count} * sizeof({element.c})"
        )

    @cached_property
    def arguments(self) -> list[Argument]:
        name, element = self.name, self.element
        if self.proxy:
            arguments = [Argument(name, self.proxy.c_type, self.proxy.c_type, name)]
        elif self.soa:
            arguments = [
                self._pointer(f"{name}_{f.name}", f.type, f.count) for f in element.core.fields
            ]
        else:
            arguments = [self._pointer(name, element, member=self.member)]
        extra = f"{name}_{self.position}"
        if self.position == "stride":
            arguments.append(Argument(extra, "ptrdiff_t", "ptrdiff_t", extra))
        elif self.position == "index":
            check = "FG_READ, FG_ITEMS(int64_t, 1)"
            arguments.append(
                Argument(extra, "const int64_t *", "const int64_t *", extra, check, "8", True)
            )
        return arguments

    @cached_property
    def streams(self) -> list[Stream]:
        name, at, streams = self.name, "at", []
        if self.position == "stride":
            at = f"(ptrdiff_t)at * args->{name}_stride"
        elif self.position == "index":
            index = f"{name}_index"
            at = f"item->{index}"
            streams.append(Stream(index, SCALARS["i64"], f"args->{index}[at]", "", "input", True))
        if self.proxy:
            place = f"args->{name}, {at if at == 'at' else f'(size_t)({at})'}"
            member = f".{self.member}" if self.member else ""
            proxied = Stream(
                name, self.element, place, name, self.role, False, None, member, self.proxy
            )
            return [*streams, proxied]
        if self.soa:
            return streams + [self._field_stream(f, at) for f in self.element.core.fields]
        place = f"args->{name}[{at}]"
        if self.member:
            cast = (
                ""
                if self.type.c == self.type.carrier
                else f"*({self._const}{self.type.carrier} *)&"
            )
            place = f"{cast}{place}.{self.member}"
        return [*streams, self._stream(name, self.type, place, name, not self.member)]

    @property
    def _const(self) -> str:
        return "" if self.written else "const "

    def _field_stream(self, field: Field, at: str) -> Stream:
        name = f"{self.name}_{field.name}"
        if field.dims:
            place = f"args->{name}[{at} * {field.count} + k]"
            return self._stream(
                name, field.type, place, f"{self.name}.{field.element('k')}", True, field
            )
        return self._stream(
            name, field.type, f"args->{name}[{at}]", f"{self.name}.{field.name}", True
        )

    def _stream(
        self,
        name: str,
        held: DataType,
        place: str,
        path: str,
        whole: bool,
        field: Field | None = None,
    ) -> Stream:
        return Stream(name, held, place, path, self.role, whole and not self.position, field)

    @property
    def description(self) -> str | None:
        """What the prototype's comment says item i is, unless it is plainly `name[i]`."""
        name = self.name
        at = {None: "i", "stride": f"i * {name}_stride", "index": f"{name}_index[i]"}[self.position]
        member = f".{self.member}" if self.member else ""
        if self.proxy:
            return f"{name} is item {at} of a '{self.proxy.name}' reference"
        if self.soa:
            return f"{name} has each field f in {name}_f[{at}]"
        return f"{name} is {name}[{at}]{member}" if self.position or member else None
