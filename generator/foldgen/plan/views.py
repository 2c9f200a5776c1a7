"""How a unit with dims, or with an axis, finds its items: see foldgen/core/levels.h."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..model.arguments import Argument
from ..model.dims import Dims, Track, extent_of
from ..model.operands import Operand
from ..model.units import Unit

AXIS = Dims(("outer", "length", "inner"), ("length",))
WHOLE = Dims(("n",), ("n",))
"""The one row of a flat unit."""


@dataclass(frozen=True)
class Loop:
    """A loop on the CPU along one level. It is compiled a second time for the likeliest steps, so
    that it vectorises."""

    steps: str
    """Its row of them."""
    likely: list[int | None]
    """For each track, unless only a call knows."""

    @property
    def test(self) -> str:
        known = [(k, step) for k, step in enumerate(self.likely) if step is not None]
        return " && ".join(f"step[{k}] == {step}" for k, step in known)

    @property
    def constants(self) -> str:
        return ", ".join(f"step[{k}]" if s is None else str(s) for k, s in enumerate(self.likely))


@dataclass(frozen=True)
class View:
    dims: Dims
    flat: bool
    """Whether the unit has no dims, so that its shims take the first track alone."""
    trimmed: bool
    """Whether kernels that do not use it are launched without it, and copy the other arguments.
    nvcc compiles them worse for more than 128 bytes of args, but a copy of a struct might leave
    constant memory."""
    tracks: list[Track]
    counters: dict[str, int]
    """The track of each index that snippets see, which an item then holds."""
    lead: int
    result: int | None
    """The track of the results, if a dim is kept."""
    inner: int
    outer: int
    ordered: bool
    """Whether its lines are what `over` says. A plain transform's are whatever suits memory."""
    any_order: bool
    track_of: list[int | None]
    """Each of the unit's arrays."""
    along: Loop
    """A line."""
    across: Loop
    """The lines of a reduction."""

    def steps(self, level: int) -> str:
        return f"args->fg_steps + {level * len(self.tracks)}"

    @property
    def spare(self) -> str:
        return self.steps(self.inner + self.outer)

    @property
    def consecutive(self) -> str:
        """Steps of 1 on every track."""
        return ", ".join("1" for _ in self.tracks)

    def levels(self, first: int, count: int) -> str:
        """The initialiser of an fg_levels."""
        return f"{{args->fg_levels + {first}, {self.steps(first)}, {count}, {len(self.tracks)}}}"

    def at(self, place: str) -> str:
        """A place, as the shims of one item take it."""
        return f"{place}.on[0]" if self.flat else place

    def extents(self, own: Mapping[str, Argument]) -> dict[str, str]:
        """The argument for each dim. An axis has `own` ones."""
        return {dim: own[dim].name if self.flat else extent_of(dim) for dim in self.dims.names}

    def strides(self, own: Mapping[str, Argument]) -> list[str]:
        """A row for each track."""
        extents, cast = self.extents(own), "(size_t)"
        return [
            ", ".join(cast * bool(track.owner) + track.stride(dim, extents) for dim in extents)
            for track in self.tracks
        ]

    @property
    def over(self) -> int:
        """A bit for each dim that a line has."""
        names = self.dims.names
        return sum(
            1 << k for k, dim in enumerate(names) if dim in self.dims.over or not self.ordered
        )


def choose_lead(unit: Unit) -> Operand | None:
    """A transform's stores must be in order, and a reduction's largest array."""

    def weight(operand: Operand) -> tuple[bool, int, bool, int]:
        assert operand.position.track
        moves = any(stream.packed and stream.path for stream in operand.streams)
        stores = operand.written and not (unit.fold or unit.by_rows)
        return stores, len(operand.position.track.dims), moves, operand.element.size

    return max(unit.operands, key=weight, default=None)


def likely_step(track: Track, dim: str) -> int | None:
    """A stride is taken to be 1 along an operand's last dim, as in C."""
    return 0 if dim not in track.dims else 1 if dim == track.dims[-1] else None


def plan_view(unit: Unit) -> View | None:
    if not (unit.dims or unit.by_rows or "axis" in unit.shapes):
        return None
    dims, rows = unit.dims or (WHOLE if unit.by_rows else AXIS), unit.by_rows
    fold, ordered = None if rows else unit.fold, bool(unit.fold or rows)
    own = [operand.position.track for operand in unit.operands if operand.position.track]
    own = own if unit.dims else [Track(dims.names)]
    seen = {name for sweep in unit.sweeps for f in sweep.map.functions for name in f.variables}
    counted = {name: Track((name,)) for name in unit.dims.names if name in seen}
    counted |= {"i": Track(dims.over)} if "i" in seen and not ordered else {}
    used = list(dict.fromkeys([*own, *counted.values()]))
    results = Track(dims.kept)
    tracks = list(dict.fromkeys([*used, *([results] if (fold and dims.kept) or not used else [])]))

    leader = choose_lead(unit) if unit.dims else None
    lead = (leader.position.number or 0) if leader else 0
    order = [*dims.names, *tracks[lead].dims]

    def loop(level: int, dim: str) -> Loop:
        likely = [likely_step(track, dim) if track in used else None for track in tracks]
        whole = (s for s, t in zip(likely, tracks, strict=True) if len(t.dims) == len(dims.names))
        # The lead's later dims then have one item, unless a transposed array makes columns.
        if likely[lead] is None and tracks[lead] in used and not (level and 1 in whole):
            likely[lead] = 1
        return Loop(f"fg_steps + {level * len(tracks)}", likely)

    inner, outer = min(len(dims.names), 2), max(len(dims.names) - 1, 1)
    if ordered:
        inner, outer = len(dims.over), max(len(dims.kept), 2 * bool(fold)) if dims.kept else 0
    return View(
        dims=dims,
        flat=not unit.dims,
        trimmed=not (unit.dims or unit.proxied or rows)
        and all(p.type.is_scalar for p in unit.params),
        tracks=tracks,
        counters={name: tracks.index(track) for name, track in counted.items()},
        lead=lead,
        result=tracks.index(results) if fold and dims.kept else None,
        inner=inner,
        outer=outer,
        ordered=ordered,
        any_order=bool(fold and fold.operator.properties.order_free and "i" not in seen),
        track_of=[
            a.extent.track if a.extent and not a.extent.first_bit else None for a in unit.arrays
        ],
        along=loop(0, dims.over[-1] if ordered else order[-1]),
        across=loop(inner, next((dim for dim in reversed(order) if dim in dims.kept), "")),
    )
