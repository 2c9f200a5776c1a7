"""Which transforms take their tiles through shared memory: see foldgen/gpu/trays.h."""

from dataclasses import dataclass

from ..model.streams import Stream
from ..model.tokens import TOKEN, mask
from ..model.units import Unit
from .chunks import LOOPS, size_of

ROOM = 32 << 10
"""For all of a block's trays."""
BURST_BYTES = 64
"""The least that memory gives at once."""
THREAD_BYTES = 32
"""The most that a thread reads, unless one item has more. Members of less than a word take longer,
so a thread asks for twice as much of those."""


@dataclass(frozen=True)
class Trays:
    sizes: dict[Stream, int]
    """Each stream that has one, and its bytes for each item."""
    emptied: list[Stream]
    """The written ones. Single numbers go straight to memory."""
    chunk: int
    """The items of a thread."""
    most: int
    """And of a tile, which fill whole sectors."""


def is_awkward(stream: Stream) -> bool:
    """Whether its items neither divide a wide access nor fill whole ones. Those of three bytes are
    left out, as their chunks are short enough for registers."""
    size = size_of(stream)
    return size > 3 and size % 16 != 0 and 16 % size != 0


def is_sparse(unit: Unit, stream: Stream) -> bool:
    """Whether snippets seem to use less than half of its items, which are long enough that memory
    need not give the rest."""
    words = {word for f in unit.map.functions for word in TOKEN.findall(mask(f.snippet.code))}
    named = [f for f in stream.type.core.fields if f.name in words]
    used = sum(f.type.size * (f.count if words & LOOPS else 1) for f in named)
    return stream.read and stream.type.size > BURST_BYTES and 0 < 2 * used < stream.type.size


def plan_trays(unit: Unit) -> Trays | None:
    if unit.fold or unit.dims or unit.by_rows or unit.gated:
        return None
    streams = unit.streams
    if any(not s.packed or s.type.opaque or s.type.huge or is_sparse(unit, s) for s in streams):
        return None
    # A tray's old bytes would show in the padding.
    if any(s.type.padding and not s.read for s in streams) or not any(map(is_awkward, streams)):
        return None
    emptied = [s for s in streams if s.written and (s.count > 1 or not s.type.is_scalar)]
    sizes = {s: size_of(s) for s in streams if s.read or s in emptied}
    read = sum(size for s, size in sizes.items() if s.read) or sum(sizes.values())
    most = ROOM // sum(sizes.values()) // 32 * 32
    wanted = THREAD_BYTES << any(s.type.alignment < 4 for s in streams if is_awkward(s))
    return Trays(sizes, emptied, max(wanted // read, 1), most) if most else None
