"""How GPU threads take the items of a view: see foldgen/gpu/slots.h and tiles.h."""

import re
from dataclasses import dataclass

from ..model.datatypes import struct_size
from ..model.folds import Fold
from ..model.snippets import Function
from ..model.streams import Stream
from ..model.tokens import TOKEN
from ..model.units import Unit
from . import sizes
from .chunks import choose_slots, item_bytes, unpacks_several, whole_operands
from .sizes import Size

COLUMN_BLOCK = 256
BRIEF_BLOCK = 512
CELL_BYTES = 16 << 10
"""Of shared memory. Threads' stacks take half as much again. With none, the cells take double."""
STAGE_BYTES = 128
"""For each thread."""
RISKS = frozenset("[ / % /= %= << >> <<= >>= -> & for while do goto return static asm".split())


@dataclass(frozen=True)
class Narrow:
    """See foldgen/gpu/stage.h."""

    turns: int
    """The chunks that a thread stages."""
    lead: Stream
    """The one whose chunks are aligned."""
    way: str


@dataclass(frozen=True)
class Columns:
    deep: Size
    threads: Size
    turn_levels: Size
    levels: Size
    regroups: bool
    """Whether the operator gives the same bits in any grouping."""
    lean: int
    """If it is known, how many threads of their main kernel can run at once with no spill."""
    gathers: bool
    """Whether a thread can make its results in registers, and store them in wide accesses."""
    narrow: Narrow | None
    brief: bool
    """Whether its items and values are small enough for foldgen/gpu/brief.h."""


@dataclass(frozen=True)
class Slots:
    count: Size
    small: dict[str, str]
    """By name, the streams that wait in words, and the integer that is as large as their items."""
    bytes: dict[str, Size]
    """Of each stream in a chunk."""
    once: set[str]
    """The streams of which a call reads no item twice."""
    asked: list[Stream]
    """The streams that a transform's blocks ask for if they start early."""
    eager: bool
    """Whether its snippets may as well run for a slot with no item, which holds zeros."""
    counts_rows: bool
    """Whether the accumulator is a value and its index, so that a short index will do at first."""
    lean: int
    """As for columns, of the kernel for long rows."""
    columns: Columns | None


def is_small(stream: Stream, count: Size) -> bool:
    size, alignment = stream.element_layout
    plain = stream.read and stream.packed and not (stream.field or stream.type.opaque)
    return plain and size == alignment <= 2 and isinstance(count, int) and size * count >= 4


def is_harmless(function: Function) -> bool:
    """Whether it is plain arithmetic, which takes any values and reaches no memory."""
    words = set(TOKEN.findall(function.snippet.code))
    casts_to_pointer = re.search(r"\*[\s\w]*\)\s*[\w(]", function.snippet.code)
    return not (function.foreign or words & RISKS or casts_to_pointer)


def is_eager(unit: Unit) -> bool:
    bulky = any(stream.type.huge for stream in unit.streams)
    return all(map(is_harmless, unit.map.functions)) and not (unit.proxied or bulky or unit.exact)


def is_bare(unit: Unit, fold: Fold) -> bool:
    """Whether a built-in operator folds one array of scalars, so that its registers are known."""
    operator, streams = fold.operator, unit.streams
    simple = operator.builtin and operator.item.is_scalar and not operator.parts
    return (
        simple
        and not unit.exact
        and not unit.map.functions
        and len(streams) == 1
        and streams[0].type.size > 1
    )


def plan_narrow(unit: Unit, count: Size) -> Narrow | None:
    """Only whole arrays of scalars are staged, and only if no snippet names an index."""
    streams, seen = unit.streams, {name for f in unit.map.functions for name in f.variables}
    if unit.store or seen & set(unit.dims.names) or len(whole_operands(unit)) < len(unit.operands):
        return None
    plain = (s.packed and s.type.is_scalar and not (s.field or s.type.opaque) for s in streams)
    if not (streams and all(plain) and isinstance(count, int)):
        return None
    lead = max(streams, key=lambda stream: stream.type.size)
    chunk = count * struct_size(stream.element_layout for stream in streams)
    if count * lead.type.size != 16 or 2 * chunk > STAGE_BYTES:
        return None
    turns = next(turns for turns in (8, 4, 2) if turns * chunk <= STAGE_BYTES)
    return Narrow(turns, lead, "FG_ALIGNED" if len(streams) == 1 else "FG_MIXED")


def plan_columns(unit: Unit, fold: Fold, count: Size) -> Columns:
    acc, properties, result = (
        sizes.of_raw(fold.operator.type),
        fold.operator.properties,
        fold.result,
    )
    larger = sizes.greatest(sizes.times(count, item_bytes(unit)), acc)
    indexed = any(dim in finish.variables for finish in unit.finishes for dim in unit.dims.names)
    regroups, held = properties.order_free or properties.keeps == "index", sizes.times(count, acc)
    return Columns(
        deep=sizes.least(2 if unpacks_several(unit) else 4, sizes.fit(larger, 128)),
        threads=sizes.least(
            COLUMN_BLOCK, sizes.times(16, sizes.fit(held, (CELL_BYTES << regroups) // 16))
        ),
        turn_levels=4 if regroups else sizes.by_size(held, 32, 3, 1),
        levels=sizes.by_size(acc, 16, 16, 24),
        regroups=regroups,
        lean=768
        * (is_bare(unit, fold) and properties.keeps == "index" and len(unit.dims.over) < 2),
        gathers=not (indexed or result.partial or result.opaque) and result.size <= 16,
        narrow=plan_narrow(unit, count),
        brief=all(isinstance(size, int) and size <= 32 for size in (acc, item_bytes(unit))),
    )


def plan_slots(unit: Unit) -> Slots:
    count, fold = choose_slots(unit), unit.fold
    named = count if isinstance(count, int) else f"{unit.impl}_SLOTS"
    whole = [stream for operand in whole_operands(unit) for stream in operand.streams]
    has_columns = fold and (unit.dims.kept or not unit.dims) and not (unit.by_rows or unit.exact)
    return Slots(
        count=count,
        small={s.name: f"uint{8 * s.type.size}_t" for s in unit.streams if is_small(s, count)},
        bytes={s.name: sizes.times(named, sizes.of_stream(s)) for s in unit.streams},
        once={s.name for o in whole_operands(unit) if not o.written for s in o.streams},
        asked=[] if fold and not unit.by_rows else [s for s in whole if s.read and s.packed],
        eager=is_eager(unit),
        counts_rows=bool(fold and fold.operator.properties.keeps == "index"),
        lean=1024
        * bool(fold and unit.dims and is_bare(unit, fold) and fold.operator.type.size <= 4),
        columns=plan_columns(unit, fold, named) if fold and has_columns else None,
    )
