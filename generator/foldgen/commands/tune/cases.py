"""The calls that are timed: each function, at each of its sizes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod

from ...model.arguments import Argument
from ...model.datatypes import DataType
from ...model.dims import extent_of
from ...model.forms import Functions
from ...model.operands import Operand
from ...model.units import Unit
from ...plan.views import choose_lead
from .wanted import Size, size_names

CALL_BYTES = 256 << 20
"""What a call moves by default: several times any GPU's cache."""
SEGMENT_LENGTHS = (16, 4096)
"""The means, by default: for teams of lanes, and for warps or blocks."""
KEYS = 256
HALO = 2
UNTUNED = ("keys", "groups", "prefixes")
"""Their kernels have block sizes and loads of their own."""

TypeSizes = Mapping[DataType, int]
"""Those that only the C compiler knows."""


@dataclass(frozen=True, eq=False)
class Case:
    unit: Unit
    functions: Functions = field(repr=False)
    sizes: Mapping[str, int]
    """In the order of `size_names`."""

    def __str__(self) -> str:
        return f"{self.functions.run.symbol} at {self.spelt}"

    @property
    def spelt(self) -> str:
        """Its sizes, as --size takes them."""
        return ",".join(f"{name}={size}" for name, size in self.sizes.items())

    @property
    def extents(self) -> list[int]:
        """Of its box, if it has one."""
        return [] if "n" in self.sizes else list(self.sizes.values())

    @property
    def items(self) -> int:
        return prod(self.extents or [self.sizes["n"], self.sizes.get("width", 1)])

    def along(self, dims: Sequence[str]) -> int:
        return prod(self.sizes[extent_of(dim)] for dim in dims)

    def items_of(self, operand: Operand) -> int:
        return self.along(operand.position.track.dims) if operand.position.track else self.items

    @property
    def results(self) -> int:
        """A state counts for none."""
        name, sizes = self.functions.name, self.sizes
        if self.functions.state:
            return 0
        if self.functions.server == "prefixes":
            return self.items + (name == "prefixes_before")
        if name == "axis":
            return sizes["outer"] * sizes["inner"]
        return sizes.get("count", self.along(self.unit.dims.kept)) * sizes.get("width", 1)

    @property
    def reach(self) -> int:
        """The values of an array param that its items may look at, as in `foldgen check`."""
        if self.unit.dims:
            return prod(extent + 2 * HALO for extent in self.extents)
        return self.items + self.items // 3

    @property
    def has_columns(self) -> bool:
        """Whether it surely takes the kernels for columns. Its operands are packed."""
        unit = self.unit
        if self.functions.server != "axis" or unit.exact or self.items == max(self.results, 1):
            return False
        if not unit.dims:
            return self.sizes["inner"] > 1
        lead = choose_lead(unit)
        if not (lead and lead.position.track and self.items_of(lead) == self.items > 1):
            return False
        return [dim for dim in lead.position.track.dims if self.along([dim]) > 1][
            -1
        ] in unit.dims.kept

    @property
    def tunable(self) -> bool:
        """Whether a choice reaches its kernels."""
        return self.functions.server not in UNTUNED and not self.has_columns


def element_bytes(argument: Argument, known: TypeSizes) -> int:
    """What an array has for each item. A bit counts for a byte, and a reference for nothing."""
    if not (argument.extent and isinstance(argument.type, DataType)):
        return 0
    return argument.extent.count * known.get(argument.type, argument.type.size)


def operand_bytes(operand: Operand, known: TypeSizes) -> int:
    referred = known.get(operand.element, operand.element.size) if operand.proxy else 0
    return referred + sum(element_bytes(argument, known) for argument in operand.arguments)


def default_items(unit: Unit, functions: Functions, known: TypeSizes) -> int:
    tracks = ((operand, operand.position.track) for operand in unit.operands)
    whole = [o for o, track in tracks if not track or len(track.dims) == len(unit.dims.names)]
    arrays = [a for a in functions.run.arguments if a.role == "table" or a.key == "keys"]
    arrays += [functions.result] if functions.result and functions.server == "prefixes" else []
    each = sum(operand_bytes(o, known) for o in whole) + sum(
        element_bytes(a, known) for a in arrays
    )
    return max(CALL_BYTES // (each or 4), 1)


def box(names: Sequence[str], given: Mapping[str, int], items: int) -> dict[str, int]:
    """The extents that are not given make nearly a cube. All but the first are powers of two."""
    missing = [name for name in names if name not in given]
    left = max(items // prod(given.get(name, 1) for name in names), 1)
    bits = left.bit_length() - 1
    found = {name: 1 << (bits + k) // len(missing) for k, name in enumerate(missing) if k}
    first = left // prod(found.values())
    return {name: given.get(name) or found.get(name, first) for name in names}


def completed(
    unit: Unit, functions: Functions, given: Mapping[str, int], items: int
) -> list[dict[str, int]]:
    """Where a size that is left out decides among kernels, there are two ways to fill it in."""
    names, n = size_names(unit, functions), given.get("n", items)
    if functions.name == "axis":
        rows = box(names, {"inner": 1, **given}, n)
        return [rows] if {"outer", "length"} <= set(given) else [rows, box(names, given, n)]
    if unit.dims:
        return [box(names, given, n)]
    if functions.name == "segments":
        counts = [given.get("count", max(n // length, 1)) for length in SEGMENT_LENGTHS]
        return [{"n": n, "count": count} for count in counts]
    width = given.get("width", 1)
    usual = {"n": max(items // width, 1), "count": KEYS, "width": width}
    return [{name: given.get(name, usual[name]) for name in names}]


def cases_of(
    unit: Unit, functions: Functions, sizes: Sequence[Size], known: TypeSizes
) -> Iterator[Case]:
    items = default_items(unit, functions, known)
    stated = [given for size in sizes if (given := size.of(unit, functions))] or [{}]
    found = (each for given in stated for each in completed(unit, functions, given, items))
    for each in {tuple(each.values()): each for each in found}.values():
        yield Case(unit, functions, each)
