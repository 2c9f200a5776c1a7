"""How much of a unit's streams a GPU thread takes: `loads` chunks of `chunk` items at once."""

from collections.abc import Iterable
from functools import reduce

from ..model.datatypes import DataType
from ..model.folds import Fold
from ..model.operands import Operand
from ..model.streams import ProxiedStream, Stream
from ..model.units import Unit
from ..model.vocabulary import INEXACT_MATH
from . import sizes
from .sizes import Size
from .tuning import Kind
from .work import combining, has_branches, is_heavy, most_unrolled

# What one thread has in flight, and how much of it is consecutive.
REDUCE_THREAD_BYTES = 64
HEAVY_THREAD_BYTES = 128
LONGEST_THREAD_BYTES = 320
TRANSFORM_THREAD_BYTES = 16
PATCH_THREAD_BYTES = 32
CHEAP_CHUNK_BYTES = 16
COSTLY_CHUNK_BYTES = 32
LOOSE_CHUNK_BYTES = 64
"""Of the streams that a chunk moves item by item."""
REGISTER_BYTES = 512
"""The longest chunk that stays in registers."""
STAGED_BYTES = 128
"""The most of a chunk's prefixes that pass through shared memory. More would split sectors."""
THREAD_REGISTERS = 256
LARGE_ACCUMULATOR = 32
LARGE_ITEM = 64
"""More bytes than these leave registers for few threads."""
COSTLY_COMBINE = 4
"""Instructions."""
WALK_BYTES = 32
"""What an item that loops over a table is taken to read."""

LOOPS = frozenset(["for", "while"])


def is_packed(unit: Unit) -> bool:
    return bool(unit.streams) and all(stream.packed for stream in unit.streams)


def walks_tables(unit: Unit) -> bool:
    """Whether an item has a loop over an array param, whose loads wait on one another."""
    tables = {param.name for param in unit.params if param.via == "array"}
    functions = (f for sweep in unit.sweeps for f in sweep.map.functions)
    return any(f.snippet.names & tables and f.snippet.names & LOOPS for f in functions)


def is_wide(unit: Unit) -> bool:
    """An index alone is no reason: a gather does best with neighbouring lanes on neighbours."""
    return not walks_tables(unit) and any(s.path and (s.movable or s.bitmap) for s in unit.streams)


def is_plain(unit: Unit, fold: Fold) -> bool:
    """Whether a built-in operator folds one array of scalars as they are."""
    operator = fold.operator
    return (
        is_packed(unit)
        and not unit.dims
        and not unit.map.functions
        and operator.builtin
        and operator.item is operator.type
        and operator.type.is_scalar
    )


def gathers(unit: Unit) -> bool:
    return not all(operand.position.in_order for operand in unit.operands)


def is_unordered(unit: Unit) -> bool:
    """Whether each lane keeps a total of its own until its warp's last item."""
    free = unit.fold and unit.fold.operator.properties.order_free
    return bool(free) and not (unit.store or unit.exact or unit.dims or unit.by_rows)


def widest(unit: Unit) -> Size:
    """The bytes of the widest stream that moves in chunks."""
    operands = whole_operands(unit) if unit.by_rows else unit.operands
    each = dict.fromkeys(sizes.of_stream(s) for o in operands for s in o.streams if s.movable)
    known = [size for size in each if isinstance(size, int)]
    others: list[Size] = [size for size in each if isinstance(size, str)]
    if len(others) > 2:  # Each FG_MAX would double the text.
        return f"((size_t)fg_widest<{', '.join(map(str, [*others, *known]))}>::bytes)"
    return reduce(
        sizes.greatest, [*others, *([max(known, default=1)] if known or not others else [])]
    )


def item_registers(unit: Unit) -> int:
    """What an item takes if it is loaded alone, with each member in a register of its own."""
    return sum(stream.count * stream.type.registers for stream in unit.streams)


def has_small_members(unit: Unit) -> bool:
    """Whether some struct or array takes more bytes in registers than in memory."""
    return any(4 * s.count * s.type.registers > size_of(s) > 2 for s in unit.streams)


def size_of(stream: Stream) -> int:
    """Its bytes for each item, as far as the spec knows them."""
    return stream.count * stream.type.size


def stream_sizes(unit: Unit) -> list[int]:
    return list(map(size_of, unit.streams))


def small_streams(unit: Unit, chunk: Size) -> list[Stream]:
    """Those whose chunks have several items, and may start in the middle of a word."""
    several = is_packed(unit) and isinstance(chunk, int) and chunk > 1
    return [stream for stream in unit.streams if several and stream.element_layout[1] < 4]


def traffic(streams: Iterable[Stream]) -> Size:
    return sizes.total(sizes.of_stream(stream) for stream in streams if not stream.bitmap)


def item_bytes(unit: Unit) -> Size:
    return traffic(unit.streams) or 4


def tile_bytes(unit: Unit) -> Size:
    """What an item counts for when a tile is sized."""
    if walks_tables(unit):
        return WALK_BYTES
    # A large accumulator takes long to pass between lanes, which a long tile repays.
    size = unit.fold.operator.type.size if unit.fold and not gathers(unit) else 0
    if size > (16 if is_unordered(unit) else LARGE_ACCUMULATOR):
        return 1
    return item_bytes(unit)


def longest_share(unit: Unit, fold: Fold) -> int:
    """Where a meeting takes many instructions, the items that a thread should have before one."""
    costly = sum(combining(single) for single, _ in fold.operator.singles) >= COSTLY_COMBINE
    costly = costly or (is_heavy(unit) and not gathers(unit))
    return min(LONGEST_THREAD_BYTES // max(sum(stream_sizes(unit)), 1), 128) * costly


def has_large_accumulator(unit: Unit) -> bool:
    return bool(unit.fold and unit.fold.operator.type.size > LARGE_ACCUMULATOR)


def is_large(unit: Unit) -> bool:
    items = any(size > LARGE_ITEM for size in stream_sizes(unit))
    return bool(unit.fold and items) or has_large_accumulator(unit)


def stores_heavily(unit: Unit) -> bool:
    """Whether a fold that stores has enough in flight with two chunks, and so few registers."""
    return bool(unit.store) and is_wide(unit) and chunk_reads(unit) >= 2 * CHEAP_CHUNK_BYTES


def chunk_reads(unit: Unit) -> int:
    """About how many bytes a chunk loads, if its widest stream has 16."""
    each = [(s.count * s.type.size, s.read) for s in unit.streams if s.movable]
    most = max((size for size, _ in each), default=1)
    return CHEAP_CHUNK_BYTES * sum(size for size, read in each if read) // most


def row_accumulator(unit: Unit) -> Size:
    """The bytes of the largest in any of its sweeps."""
    each = dict.fromkeys(sizes.of_raw(s.fold.operator.type) for s in unit.sweeps if s.fold)
    known = max((size for size in each if isinstance(size, int)), default=1)
    return sizes.total([*(size for size in each if isinstance(size, str)), known])


def choose_kind(unit: Unit) -> Kind:
    if unit.exact:
        return "exact"
    if unit.by_rows:
        each = (row_accumulator(unit), *map(sizes.of_stream, unit.streams))
        return "holding" if all(isinstance(s, int) and s <= 16 for s in each) else "reducing"
    if not unit.fold:
        return "transforming"
    if is_plain(unit, unit.fold) and not unit.finishes:
        return "folding"
    if is_wide(unit) and unit.fold.operator.type.size > 8:
        return "accumulating"
    return "storing" if stores_heavily(unit) else "reducing"


def fit_chunk(unit: Unit, length: int, accumulators: int) -> Size:
    """The items in `length` bytes of the widest stream, if that many bytes hold their values."""
    if walks_tables(unit) or (unit.streams and not is_wide(unit)):
        return 1
    items = sizes.chunk(widest(unit), length) if unit.streams else 16
    if loose := traffic(stream for stream in unit.streams if not stream.movable):
        items = sizes.least(items, sizes.fit(loose, LOOSE_CHUNK_BYTES))
    if unit.by_rows:
        return sizes.least(sizes.least(items, 16), sizes.fit(row_accumulator(unit), accumulators))
    if not unit.fold:
        return items
    return sizes.least(items, sizes.fit(sizes.of_raw(unit.fold.operator.type), accumulators))


def choose_slots(unit: Unit) -> Size:
    """The chunk of a view. In columns, each slot keeps an accumulator."""
    return fit_chunk(unit, CHEAP_CHUNK_BYTES, 128)


def lengthen_chunk(unit: Unit, accumulator: DataType) -> Size:
    """A large accumulator takes long to pass between lanes, so a thread folds all that it can."""
    larger = sizes.greatest(item_bytes(unit), sizes.of_raw(accumulator))
    usual = sizes.least(4, sizes.fit(larger, REGISTER_BYTES))
    holds_each = "prefixes" in unit.shapes or "groups" in unit.shapes
    if holds_each or accumulator.opaque or unit.exact:
        return usual
    # The tree of a chunk of 2^k items has k + 1 accumulators at once, and one more waits for it.
    own, words = accumulator.core.registers, sum(stream_sizes(unit)) / 4
    levels = max(
        (k for k in range(5) if (k + 2) * own + words * 2**k <= THREAD_REGISTERS), default=0
    )
    most = min(1 << levels, most_unrolled(unit))
    length = REDUCE_THREAD_BYTES if has_branches(unit) else HEAVY_THREAD_BYTES
    return sizes.greatest(usual, sizes.least(sizes.fit(item_bytes(unit), length), most))


def choose_chunk(unit: Unit) -> Size:
    if unit.dims or unit.by_rows:
        return choose_slots(unit)
    # Lanes share the work of folding by exchanging accumulators. Where those are costly, a thread
    # does better to take a longer chunk and fold it alone, unless its stores would split sectors.
    operator = unit.fold.operator if unit.fold else None
    costly = operator and not (operator.properties.commutes and operator.type.size <= 8)
    # Beside many streams a built-in operator costs little, and long chunks would crowd L1.
    builtin = operator and all(single.builtin for single, _ in operator.singles)
    costly = costly and not (builtin and chunk_reads(unit) >= 4 * CHEAP_CHUNK_BYTES)
    length = COSTLY_CHUNK_BYTES if costly and not unit.store else CHEAP_CHUNK_BYTES
    chunk = fit_chunk(unit, length, 1024 if is_unordered(unit) else 256)
    large = has_large_accumulator(unit) and not (unit.store or is_unordered(unit))
    if operator and large and is_wide(unit):
        return sizes.greatest(chunk, lengthen_chunk(unit, operator.type))
    if unit.fold and "prefixes" in unit.shapes:
        chunk = sizes.least(chunk, max(int(sizes.fit(unit.fold.result.size, STAGED_BYTES)), 4))
    return sizes.least(chunk, most_unrolled(unit)) if operator and is_heavy(unit) else chunk


def whole_operands(unit: Unit) -> list[Operand]:
    """Those that lack no dim."""
    tracks = ((operand, operand.position.track) for operand in unit.operands)
    return [o for o, track in tracks if not track or len(track.dims) == len(unit.dims.names)]


def unpacks_several(unit: Unit) -> bool:
    """Whether a view's chunk has several streams of small items, and so takes many registers."""
    slots = choose_slots(unit)
    return len(unit.streams) > 1 and isinstance(slots, int) and slots > 4


def choose_view_loads(unit: Unit, chunk: Size) -> Size:
    """To a fold, an operand that lacks a dim counts for little: it is mostly in the cache."""
    whole = whole_operands(unit) if unit.fold and not unpacks_several(unit) else unit.operands
    read = traffic(stream for o in whole for stream in o.streams if stream.read) or item_bytes(unit)
    wanted = sizes.fit(
        sizes.times(chunk, read), REDUCE_THREAD_BYTES if unit.fold else PATCH_THREAD_BYTES
    )
    held = sizes.fit(sizes.times(chunk, item_bytes(unit)), HEAVY_THREAD_BYTES)
    most = sizes.least(sizes.least(4, held), sizes.fit(chunk, 32))
    if unit.fold:
        most = sizes.least(most, sizes.fit(sizes.of_raw(unit.fold.operator.type), 64))
    return sizes.least(wanted, most)


def early_operands(unit: Unit) -> list[Operand]:
    """Those that a thread holds through all the sweeps of a row. Any other lacks a dim, so it is
    likely in the cache, and only `body` needs it."""
    maps = [sweep.map for sweep in unit.sweeps if sweep.fold]
    names = {name for each in maps for f in each.functions for name in f.variables}
    whole = whole_operands(unit)
    bare = (
        any(each.unmapped for each in maps) and sum(o.use != "output" for o in unit.operands) == 1
    )
    return [
        o
        for o in unit.operands
        if o in whole or o.name in names or bare or len(unit.dims.over) > 2 or not varies(unit, o)
    ]


def varies(unit: Unit, operand: Operand) -> bool:
    """Whether the items of a row have more than one of it."""
    track = operand.position.track
    return not track or not set(track.dims).isdisjoint(unit.dims.over)


def choose_row_loads(unit: Unit, chunk: Size) -> Size:
    """An item takes a register or more, as snippets' results are kept between sweeps."""
    read = (s for o in early_operands(unit) if varies(unit, o) for s in o.streams if s.read)
    held = sizes.fit(sizes.times(chunk, sizes.greatest(traffic(read), 4)), HEAVY_THREAD_BYTES)
    if any(f.snippet.names & INEXACT_MATH for sweep in unit.sweeps for f in sweep.map.functions):
        # For doubles, those functions take many registers, and their results are not kept.
        singles = (op for s in unit.sweeps if s.fold for op, _ in s.fold.operator.singles)
        held = sizes.least(held, 4 if any(op.type.raw_size > 4 for op in singles) else 8)
    return sizes.least(sizes.least(held, 8), sizes.fit(row_accumulator(unit), 64))


def choose_loads(unit: Unit, chunk: Size) -> Size:
    if walks_tables(unit):
        return 1
    if unit.by_rows:
        return choose_row_loads(unit, chunk)
    if unit.dims:
        return choose_view_loads(unit, chunk)
    # Beside plain arrays, a proxy may well read nothing.
    streams = (s for s in unit.streams if not (is_wide(unit) and isinstance(s, ProxiedStream)))
    read = traffic(stream for stream in streams if stream.read) or item_bytes(unit)
    if not unit.fold:
        # A GPU starts blocks no faster than they move 16 bytes a thread, and little more.
        loaded = sum(s.count * s.type.size for s in unit.streams if s.read)
        stored = sum(s.count * s.type.size for s in unit.streams if s.written)
        one_way = (not loaded or loaded >= 4 * stored) and not is_heavy(unit)
        # A thread whose items widen has much to store for each load.
        widens = is_wide(unit) and 0 < loaded <= stored // 2
        length = TRANSFORM_THREAD_BYTES << one_way >> widens
        return sizes.least(sizes.fit(sizes.times(chunk, read), length), 8)
    # Warps that spend long folding small items must ask for more at once to keep memory busy.
    small = all(size <= 8 for size in stream_sizes(unit))
    heavy = small and choose_kind(unit) in ("accumulating", "exact")
    wanted = sizes.fit(
        sizes.times(chunk, read), HEAVY_THREAD_BYTES if heavy else REDUCE_THREAD_BYTES
    )
    if gathers(unit):
        # A gather does best if each warp asks for all of its items at once.
        wanted = sizes.fit(sizes.times(chunk, read), HEAVY_THREAD_BYTES)
    if stores_heavily(unit):
        wanted = sizes.least(sizes.fit(sizes.times(chunk, read), HEAVY_THREAD_BYTES), 2)
    # Each chunk takes an accumulator and, if order matters, each misaligned item takes a register.
    operator = unit.fold.operator
    free = operator.properties.order_free
    accumulators = sizes.fit(sizes.of_raw(operator.type), 64)
    if is_unordered(unit) and gathers(unit):
        accumulators = 16
    if is_heavy(unit):
        wanted = sizes.least(wanted, sizes.fit(chunk, most_unrolled(unit)))
    return sizes.least(wanted, sizes.least(sizes.fit(chunk, 64 if free else 32), accumulators))
