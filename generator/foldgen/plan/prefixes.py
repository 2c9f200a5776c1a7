"""How GPU threads take the items of prefixes: see foldgen/gpu/prefixes.h."""

from dataclasses import dataclass

from ..model.folds import Fold
from ..model.units import Unit
from . import sizes
from .chunks import STAGED_BYTES, is_wide, item_bytes
from .sizes import Size

THREADS = 256
"""Enough for a warp at each level of the board, on any GPU."""
HELD_BYTES = 128
"""Of a thread's values in a long tile. Their items, held only at first, may have twice that."""


@dataclass(frozen=True)
class Prefixes:
    threads: int
    costly: bool
    """Whether its operator or its `finish` is the user's own."""
    short_chunk: Size
    """The consecutive items that a thread of a short tile takes."""
    short_loads: Size
    long_loads: Size
    unroll: str
    """How to compile the loop over the levels of a warp."""
    defers: bool
    """Whether, as the order is free, a chunk's values take up all that is to their left at once."""
    asks: bool
    """Whether blocks ask for the memory of later tiles."""
    chunk_bytes: Size
    """Of a chunk's results."""
    wide: bool
    """Whether a thread can make those in registers, and store them in one access."""
    deals: bool
    """Whether lanes deal them out, where they do not."""


def plan_prefixes(unit: Unit, fold: Fold, chunk: Size) -> Prefixes:
    operator, result = fold.operator, fold.result
    # Each item's value is combined a dozen times, in code that is all unrolled.
    cheap = all(single.builtin for single, _ in operator.singles) and not unit.finishes
    values = sizes.fit(sizes.times(chunk, sizes.of_raw(operator.type)), HELD_BYTES)
    items = sizes.fit(sizes.times(chunk, item_bytes(unit)), 2 * HELD_BYTES)
    loads = sizes.least(
        sizes.least(values, items), sizes.fit(chunk, HELD_BYTES // 4 if cheap else 16)
    )
    stored = sizes.times(chunk, result.size)
    held = isinstance(stored, int) and not (result.partial or result.opaque)
    held = held and int(stored) <= STAGED_BYTES
    return Prefixes(
        threads=THREADS,
        costly=not cheap,
        short_chunk=chunk if cheap else sizes.least(chunk, 2),
        short_loads=sizes.least(loads, 4) if cheap else 1,
        long_loads=sizes.least(loads, 16),
        unroll="FG_UNROLL" if cheap and operator.type.raw_size <= 16 else "FG_ROLLED",
        defers=operator.properties.order_free and isinstance(chunk, int) and chunk > 2,
        asks=is_wide(unit) and any(stream.packed for stream in unit.streams),
        chunk_bytes=stored,
        wide=held and chunk != 1 and int(stored) <= 16,
        deals=held and chunk != 1,
    )
