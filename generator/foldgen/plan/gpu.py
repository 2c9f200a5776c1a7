"""How a unit's kernels take its items."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..model.datatypes import struct_size
from ..model.folds import Fold
from ..model.operators import Operator
from ..model.streams import Stream
from ..model.units import Unit
from . import sizes, tuning
from .chunks import (
    REGISTER_BYTES,
    choose_chunk,
    choose_kind,
    choose_loads,
    gathers,
    has_large_accumulator,
    has_small_members,
    is_large,
    is_packed,
    is_plain,
    is_unordered,
    is_wide,
    item_registers,
    longest_share,
    size_of,
    small_streams,
    stream_sizes,
    tile_bytes,
    walks_tables,
    whole_operands,
    widest,
)
from .exact import Exact, plan_exact
from .groups import Groups, plan_groups
from .keys import Keys, plan_keys
from .layers import Layers
from .prefixes import Prefixes, plan_prefixes
from .rows import Holding, plan_holding
from .sizes import Size
from .slots import Slots, plan_slots
from .trays import Trays, plan_trays
from .tuning import Rows, Tuned
from .views import View
from .work import has_branches, is_heavy

LARGE_BLOCK = 128
"""Where few threads fit, several small blocks keep loading while one of them meets the others."""
HAULED_FROM = 96
"""The bytes of a chunk. See foldgen/gpu/hauling.h."""
MOST_HAULERS = 256
"""The threads for whose stages shared memory has room."""
TRUTHS = {"all": "MIN", "any": "MAX"}
ALIGNED = {1: "unsigned char", 2: "fg_bytes2"}
PARTS = {16: "fg_bytes16", 8: "fg_bytes8", 4: "uint32_t"}


@dataclass(frozen=True)
class Folding:
    layers: Layers
    run: Literal["ordered", "unordered", "storing"]
    """How a warp folds what it has loaded. The last loads all first, which also suits a map with a
    branch, as a compiler moves no load past one."""
    branches: bool
    """Whether any other run should load all of a chunk first, for that reason."""
    grows: bool
    """Whether a chunk's values are joined as they are made."""
    quick: Literal["chunks", "positions", None]
    """A quicker way to a run's items: aligned chunks or, through a proxy, 32-bit positions."""
    batch: Size
    """The items that a lane loads at once in an unordered run that cannot go the quick way."""
    splits: bool
    """Whether such a run may need several batches, and so takes its whole chunks first."""
    outlined: bool
    """Whether `leaf` and `output` are too large to inline."""
    shims: str
    """The start of the names by which kernels call those two."""
    leaf: str
    """What they call for an item's value, where a warp takes the items."""
    once: bool
    """Whether an item must be mapped only once. A ragged end loads its last item again in the place
    of each that is missing, and otherwise maps those too, which is quicker than branching."""
    has_chunk: bool
    """Whether anything calls <unit>_chunk."""
    word: str
    """If it finds the least or greatest of an array of bytes, the integer that compares them."""
    pick: str
    """MIN or MAX, for those."""
    item_bytes: Size
    """What an item counts for when a tile is sized."""
    few: Size
    """The most items of a segment that a lane takes."""
    stretches: bool
    """Whether its tiles may be made longer, so that they meet only once."""
    longest: int
    """If its warps take long to meet, the items that a thread of a long call should have."""
    hauled: dict[str, str]
    """By name, the streams whose chunks a warp loads together, and the type of their parts."""
    collects: bool
    """Whether the blocks of a short plain call meet on a board."""
    thins: bool
    """Whether a thread of such a call takes fewer items, as they are slow to take."""
    peels: bool
    """Whether a plain call folds its first items apart, so that the rest are aligned."""
    climb_rows: Size
    """As for its layers, or fewer if a board serves its short calls, to spare registers."""
    light: bool
    """Whether the plain call's kernel should fit the fewest registers."""

    @property
    def refits(self) -> bool:
        """See foldgen/gpu/refits.h."""
        return self.thins or self.peels


@dataclass(frozen=True)
class Sweeping:
    """For a unit that only maps and stores."""

    stage: dict[int, Size]
    """By block size: the 16-byte parts of shared memory through which each thread stores."""
    staged_bytes: Size
    """What that comes to in a block small enough to take ballast."""
    streams: bool
    """Whether it keeps memory busy with fewer threads than would fit."""
    prefetches: bool
    trays: Trays | None
    """If it has those in the place of chunks."""


@dataclass(frozen=True)
class GpuPlan:
    blocks: tuple[int, ...]
    threads: int
    """The most that a block of any of those sizes has."""
    open: bool
    """Whether the spec leaves the block size to foldgen."""
    table: str
    rows: Rows
    wide: bool
    """Whether a flat unit's thread can move several items in one access."""
    packed: bool
    """Whether it can in every stream."""
    needed: list[Stream]
    """Chunks are moved if all of these are aligned or, for those with strides, any."""
    reads: bool
    askew: bool
    """Whether it has such small items that it takes chunks even if its inputs are misaligned."""
    shifted: dict[Stream, str]
    """Those that it then loads by words, each with the widest type that is always aligned."""
    chunk: Size
    chunk_bytes: dict[str, Size]
    """By stream."""
    loads: Size
    items: Size
    folding: Folding | None
    sweeping: Sweeping | None
    slots: Slots | None
    """If it has a view."""
    holding: Holding | None
    """If it goes by rows. It is then neither folding nor sweeping."""
    exact: Exact | None
    prefixes: Prefixes | None
    keys: Keys | None
    groups: Groups | None

    @property
    def prefetches(self) -> bool:
        asks = bool(self.prefixes and self.prefixes.asks)
        return asks or bool(self.sweeping and self.sweeping.prefetches and self.wide)


def plan_hauled(unit: Unit, chunk: Size, threads: int) -> dict[str, str]:
    plain = is_packed(unit) and is_wide(unit) and not (unit.store or unit.exact or unit.dims)
    lengths = {s.name: sizes.times(chunk, sizes.of_stream(s)) for s in unit.streams}
    return {
        name: PARTS[math.gcd(length, 16)]
        for name, length in lengths.items()
        if plain and threads <= MOST_HAULERS and isinstance(length, int)
        if HAULED_FROM <= length <= REGISTER_BYTES and length % 4 == 0
    }


def plan_folding(
    unit: Unit, fold: Fold, layers: Layers, items: Size, light: bool, hauled: dict[str, str]
) -> Folding:
    properties, scalar = fold.operator.properties, fold.operator.type.core
    of_bytes = is_plain(unit, fold) and unit.streams[0].type.core is scalar and scalar.width == 1
    pick = TRUTHS.get(fold.operator.name) if scalar.kind == "bool" else properties.extreme
    of_bytes = of_bytes and bool(pick)
    outlined = layers.bulky or any(stream.type.huge for stream in unit.streams)
    held: Size = struct_size(
        (s.count * s.element_layout[0], s.element_layout[1]) for s in unit.streams
    )
    if any(stream.type.opaque for stream in unit.streams):
        held = f"sizeof({unit.impl}_item)"
    larger = sizes.greatest(layers.size, held)
    shims = f"fg_bulk_{unit.impl}" if outlined else unit.impl
    collects = not (layers.bulky or unit.exact or unit.dims)
    effects = bool(unit.store or unit.exact)
    loads_first = effects or (
        has_branches(unit)
        and is_wide(unit)
        and is_packed(unit)
        and min(stream_sizes(unit)) >= 4
        and not (is_unordered(unit) or unit.dims or "axis" in unit.shapes or outlined or hauled)
    )
    slow = has_branches(unit) or gathers(unit) or (isinstance(items, int) and items >= 16)
    if is_large(unit):  # Each further warp has much to exchange, which an unordered one does last.
        slow = has_branches(unit) and not is_unordered(unit)
    batch = sizes.by_size(items, 8 if unit.proxied else 16, items, 8)
    if has_small_members(unit):
        batch = sizes.least(batch, sizes.fit(item_registers(unit), 16))
    return Folding(
        layers=layers,
        run="storing" if loads_first else "unordered" if is_unordered(unit) else "ordered",
        branches=has_branches(unit) and not is_packed(unit),
        grows=has_large_accumulator(unit) and not (layers.bulky or unit.store),
        quick="chunks" if is_wide(unit) else "positions" if unit.proxied and not effects else None,
        batch=batch,
        splits=is_wide(unit) and (isinstance(items, str) or batch != items),
        outlined=outlined,
        shims=shims,
        leaf=f"{unit.impl}_poured" if unit.exact else f"{shims}_leaf",
        once=outlined,
        has_chunk=not (loads_first or unit.dims)
        and (
            not properties.order_free
            or "axis" in unit.shapes
            or (not of_bytes and (is_wide(unit) or unit.proxied))
        ),
        word=("int32_t" if scalar.kind == "signed" else "uint32_t") if of_bytes else "",
        pick=pick or "",
        item_bytes=tile_bytes(unit),
        few=sizes.least(8, sizes.fit(larger, 128)),
        stretches=not (is_heavy(unit) or gathers(unit)),
        longest=longest_share(unit, fold),
        hauled={} if outlined else hauled,
        collects=collects,
        thins=collects and slow and not (outlined or is_plain(unit, fold)),
        peels=is_unordered(unit) and is_wide(unit) and is_packed(unit) and not outlined,
        climb_rows=sizes.least(layers.climb_rows, 8) if collects else layers.climb_rows,
        light=light,
    )


def streams_memory(unit: Unit) -> bool:
    """Whether each thread has 32 bytes or more of small items in flight, in address order."""
    if unit.proxied or any(s.field or s.type.opaque or s.type.size > 16 for s in unit.streams):
        return False
    if walks_tables(unit) or is_heavy(unit) or gathers(unit):
        return False
    if unit.dims:  # Its loads make up that much, unless some are of a broadcast.
        return len(whole_operands(unit)) == len(unit.operands) and any(s.read for s in unit.streams)
    # A stride may be 0, and so counts only where nothing else is read.
    sure = [s for s in unit.streams if s.read and not s.stride and not s.bitmap]
    read = sum(stream.type.size for stream in sure or unit.streams if stream.read)
    return read >= 2 * math.gcd(16, max(stream.type.size for stream in unit.streams))


def plan_sweeping(
    unit: Unit, chunk: Size, blocks: tuple[int, ...], trays: Trays | None
) -> Sweeping:
    # Lanes that store together must all store.
    length = sizes.times(chunk, widest(unit)) if is_wide(unit) and not unit.gated else 0
    return Sweeping(
        stage={block: sizes.parts(length, 2 if block > 512 else 4) for block in blocks},
        staged_bytes=sizes.times(16, sizes.parts(length, 4)),
        streams=streams_memory(unit) and not trays,
        # Blocks that start early ask for their inputs while they wait. That saves a microsecond.
        prefetches=is_wide(unit) and any(s.read and s.packed for s in unit.streams),
        trays=trays,
    )


def plan_gpu(
    unit: Unit,
    view: View | None,
    prefix: str,
    layers: Mapping[Operator, Layers],
    tuned: Tuned | None,
) -> GpuPlan:
    kind, trays = choose_kind(unit), plan_trays(unit)
    chunk = trays.chunk if trays else choose_chunk(unit)
    flat = not (unit.dims or unit.by_rows)
    named = chunk if isinstance(chunk, int) else f"{unit.impl}_{'CHUNK' if flat else 'SLOTS'}"
    table, rows = f"{prefix}_impl_{kind}", tuning.default_rows(kind)
    loads = default = 1 if trays else choose_loads(unit, named)
    choice = tuned.choices.get(unit.name) if tuned else None
    if tuned and choice:
        table, rows = f"{unit.impl}_tuning", tuning.tuned_rows(rows, tuned, choice)
        loads = choice.loads
    items = sizes.times(named, loads if isinstance(loads, int) else f"{unit.impl}_LOADS")
    blocks = unit.block_sizes or tuple(sorted({row.block for row in rows.values()}))
    light = kind == "folding" and loads == default
    exact, threads = plan_exact(unit), max(blocks)
    if exact:
        threads = exact.threads
    elif flat and is_large(unit) and not (unit.block_sizes or choice):
        threads = LARGE_BLOCK
    folding = None
    if (fold := unit.fold) and not unit.by_rows:
        hauled = plan_hauled(unit, chunk, threads)
        folding = plan_folding(unit, fold, layers[fold.operator], items, light, hauled)
    wide = is_wide(unit) and flat and not trays
    small = small_streams(unit, chunk) if wide else []
    shifted = {s: ALIGNED[s.element_layout[1]] for s in small if int(chunk) * size_of(s) % 4 == 0}
    askew = bool(shifted and folding.run != "storing" if folding else small)
    return GpuPlan(
        blocks=blocks,
        threads=threads,
        open=not unit.block_sizes,
        table=table,
        rows=rows,
        wide=wide,
        packed=is_packed(unit),
        needed=[s for s in unit.streams if s.packed] or [s for s in unit.streams if s.stride],
        askew=askew and any(s.read and not s.written for s in unit.streams),
        shifted=shifted,
        reads=any(stream.read for stream in unit.streams),
        chunk=chunk,
        chunk_bytes={s.name: sizes.times(named, sizes.of_stream(s)) for s in unit.streams},
        loads=loads,
        items=items,
        folding=folding,
        sweeping=plan_sweeping(unit, named, blocks, trays) if flat and not unit.fold else None,
        slots=plan_slots(unit) if view else None,
        holding=plan_holding(unit, view, layers, named, loads) if view and unit.by_rows else None,
        exact=exact,
        groups=plan_groups(unit, fold, named) if fold and "groups" in unit.shapes else None,
        keys=plan_keys(unit, fold, chunk) if fold and "keys" in unit.shapes else None,
        prefixes=plan_prefixes(unit, fold, named) if fold and "prefixes" in unit.shapes else None,
    )
