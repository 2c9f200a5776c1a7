"""Operands, and the kinds of access to them.

An access has two halves. A *position* turns an item's number into a place, and a *storage* says
what is at that place. Each owns its arguments, with their extents, and its streams.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from .arguments import Argument, Extent, Named
from .datatypes import SCALARS, DataType
from .dims import Track
from .snippets import Function
from .streams import BitStream, ProxiedStream, Stream, Use

# ---- Positions ----


class Position:
    """Item i is at place i."""

    in_order = True
    """Whether neighbouring items are a constant distance apart."""
    packed = True
    track: Track | None = None
    """In a unit with dims, what takes the place of the item's number."""
    number: int | None = None
    """That track's, among the unit's."""

    def arguments(self, name: str) -> list[Argument]:
        return []

    def streams(self, name: str) -> list[Stream]:
        return []

    def place(self, name: str) -> str:
        """That of the item at `at`."""
        return "at"

    def unsigned(self, name: str) -> str:
        """The same as a size_t."""
        return "at" if self.place(name) == "at" else f"(size_t)({self.place(name)})"

    def stride(self, name: str) -> str:
        """The argument that packs the items when it is 1."""
        return ""

    def extent(self, operand: "Operand") -> Extent:
        return Extent()

    def describe(self, name: str) -> str:
        return "i"


class Strided(Position):
    packed = False

    def arguments(self, name: str) -> list[Argument]:
        return [Argument(f"{name}_stride", "stride", Named("ptrdiff_t"))]

    def place(self, name: str) -> str:
        # With a signed product, gcc does not see that the steps are even, and does not vectorise.
        return f"(ptrdiff_t)(at * (size_t)args->{name}_stride)"

    def stride(self, name: str) -> str:
        return f"{name}_stride"

    def extent(self, operand: "Operand") -> Extent:
        return Extent(scattered=True, stride=f"{operand.name}_stride" * operand.written)

    def describe(self, name: str) -> str:
        return f"i * {name}_stride"


class Tracked(Position):
    """In a unit with dims: packed over some of them, or with a stride for each."""

    track: Track

    def __init__(self, track: Track, number: int) -> None:
        self.track, self.number = track, number

    def arguments(self, name: str) -> list[Argument]:
        strides = map(self.track.stride, self.track.dims if self.track.owner else ())
        return [Argument(stride, "stride", Named("ptrdiff_t")) for stride in strides]

    def place(self, name: str) -> str:
        return f"(ptrdiff_t)at.on[{self.number}]"

    def unsigned(self, name: str) -> str:
        return f"at.on[{self.number}]"

    def extent(self, operand: "Operand") -> Extent:
        return Extent(track=self.number)

    def describe(self, name: str) -> str:
        return self.track.position


PACKED = Position()


class Indexed(Position):
    in_order = packed = False

    def __init__(self, index: DataType, own: Position = PACKED) -> None:
        """`own` is the position of the index."""
        self.index, self.own, self.track, self.number = index, own, own.track, own.number

    def arguments(self, name: str) -> list[Argument]:
        extent = Extent(track=self.number)
        return [Argument(f"{name}_index", "index", self.index, "array", extent=extent)]

    def streams(self, name: str) -> list[Stream]:
        index = f"{name}_index"
        place = f"args->{index}[{self.own.place(name)}]"
        return [
            Stream(
                name=index,
                type=self.index,
                use="input",
                place=place,
                packed=True,
                track=self.number,
            )
        ]

    def place(self, name: str) -> str:
        return f"item->{name}_index"

    def extent(self, operand: "Operand") -> Extent:
        return Extent(scattered=True)

    def describe(self, name: str) -> str:
        return f"{name}_index[{self.own.describe(name)}]"


POSITIONS: dict[str, Position] = {"stride": Strided(), "index": Indexed(SCALARS["i64"])}


# ---- Storages ----


@dataclass(frozen=True)
class Storage:
    """An array of the element, or of structs of which the operand is one member."""

    def arguments(self, operand: "Operand") -> list[Argument]:
        return [operand.array(operand.name, operand.element, member=operand.member)]

    def streams(self, operand: "Operand", at: str) -> list[Stream]:
        name, seen, place = operand.name, operand.type, f"args->{operand.name}[{at}]"
        if operand.member:
            pointer = f"{'' if operand.written else 'const '}{seen.carrier} *"
            place = f"{f'*({pointer})&' if seen.c != seen.carrier else ''}{place}.{operand.member}"
        stream = Stream(name=name, type=seen, use=operand.use, place=place, path=name)
        packed, stride = operand.position.packed, operand.position.stride(name)
        return [stream if operand.member else replace(stream, packed=packed, stride=stride)]

    def describe(self, operand: "Operand", at: str) -> str | None:
        name, plain = operand.name, operand.position is PACKED and not operand.member
        return None if plain else f"{name} is {name}[{at}]{operand.dotted}"


@dataclass(frozen=True)
class Fields(Storage):
    """An array for each of a struct's fields."""

    def arguments(self, operand: "Operand") -> list[Argument]:
        fields = operand.element.core.fields
        return [operand.array(f"{operand.name}_{f.name}", f.type, f.count) for f in fields]

    def streams(self, operand: "Operand", at: str) -> list[Stream]:
        return [
            Stream(
                name=f"{operand.name}_{f.name}",
                type=f.type,
                use=operand.use,
                place=f"args->{operand.name}_{f.name}[{at}{f' * {f.count} + k' if f.dims else ''}]",
                path=f"{operand.name}.{f.element('k')}",
                packed=operand.position.packed,
                stride=operand.position.stride(operand.name),
                field=f if f.dims else None,
            )
            for f in operand.element.core.fields
        ]

    def describe(self, operand: "Operand", at: str) -> str | None:
        return f"{operand.name} has each field f in {operand.name}_f[{at}]"


@dataclass(frozen=True)
class Bits(Storage):
    """Bools as a bitmap, lowest bit first."""

    def arguments(self, operand: "Operand") -> list[Argument]:
        offset, extent = f"{operand.name}_offset", operand.position.extent(operand)
        track = operand.position.track
        scattered = extent.scattered or (track and track.owner)
        extent = Extent(scattered=True) if scattered else replace(extent, first_bit=offset)
        return [
            Argument(operand.name, "array", SCALARS["u8"], "array", extent=extent),
            Argument(offset, "offset", Named("size_t")),
        ]

    def streams(self, operand: "Operand", at: str) -> list[Stream]:
        name, packed = operand.name, operand.position is PACKED
        place = f"args->{name}_offset + {operand.position.unsigned(name)}"
        return [
            BitStream(
                name=name, type=operand.type, use="input", place=place, path=name, bitmap=packed
            )
        ]

    def describe(self, operand: "Operand", at: str) -> str | None:
        return f"{operand.name} is bit {operand.name}_offset + {at} of {operand.name}"


@dataclass(frozen=True)
class Proxy(Storage):
    """A user's reference, for one element type."""

    name: str
    argument: Argument
    """How it is passed, under any name."""
    load: Function
    store: Function | None

    def arguments(self, operand: "Operand") -> list[Argument]:
        return [replace(self.argument, name=operand.name)]

    def streams(self, operand: "Operand", at: str) -> list[Stream]:
        stream = ProxiedStream(
            name=operand.name,
            type=operand.element,
            use=operand.use,
            place=f"args->{operand.name}, {operand.position.unsigned(operand.name)}",
            path=operand.name,
            getter=self.load,
            setter=self.store,
            member=operand.dotted,
        )
        return [stream]

    def describe(self, operand: "Operand", at: str) -> str | None:
        return f"{operand.name} is item {at} of a '{self.name}' reference"


ARRAY = Storage()
STORAGES: dict[str, Storage] = {"soa": Fields(), "bits": Bits()}


@dataclass(frozen=True)
class Operand:
    name: str
    use: Use
    element: DataType
    """What its storage holds."""
    type: DataType
    """What the snippet sees: the element, or its member."""
    member: str = ""
    position: Position = PACKED
    storage: Storage = ARRAY
    per_row: bool = False
    """Whether it is an output that has only the kept dims."""

    @property
    def written(self) -> bool:
        return self.use != "input"

    @property
    def dotted(self) -> str:
        return f".{self.member}" if self.member else ""

    @property
    def proxy(self) -> Proxy | None:
        return self.storage if isinstance(self.storage, Proxy) else None

    def array(self, name: str, element: DataType, count: int = 1, member: str = "") -> Argument:
        """An argument that points at some of its storage."""
        extent = replace(
            self.position.extent(self), count=count, member=member, per_row=self.per_row
        )
        return Argument(name, "array", element, "array", self.written, extent)

    @cached_property
    def arguments(self) -> list[Argument]:
        return self.storage.arguments(self) + self.position.arguments(self.name)

    @cached_property
    def streams(self) -> list[Stream]:
        at = self.position.place(self.name)
        own = [replace(s, track=self.position.number) for s in self.storage.streams(self, at)]
        return self.position.streams(self.name) + own

    @property
    def bare(self) -> bool:
        """Whether an item holds it as snippets see it, so that there is nothing to unwrap."""
        plain = self.type.is_scalar and not (self.type.cooked or self.type.holds_bools)
        return (plain and self.storage is ARRAY) or isinstance(self.storage, Bits)

    @property
    def description(self) -> str | None:
        """What the prototype's comment says item i is, unless it is plainly `name[i]`."""
        return self.storage.describe(self, self.position.describe(self.name))
