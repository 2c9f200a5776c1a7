"""Chooses how each unit's kernels are shaped. Tuning changes speed, never a result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from .units import Library, Reduction, Unit


@dataclass(frozen=True)
class Architecture:
    name: str
    version: tuple[int, int]
    """The major and minor numbers that its driver reports."""
    reduce_block: int
    light_block: int
    """For a built-in operator on one array of scalars, whose kernel needs few registers."""
    reduce_bytes: int
    """What a thread reads before its block meets the others."""
    heavy_bytes: int
    """The same for plain arrays and an accumulator of over 8 bytes, which makes meetings costly.
    Gathers must not take it: with tiles twice as long they lose 30% of their speed."""
    flat_runs: int
    """How many times that it may read, if that saves a level of meetings."""
    transform_block: int
    source: str
    ballast: int = 0
    """Shared bytes that each thread of a streaming transform holds, to run fewer at once."""


MEASURED = "measured on an H100"
BORROWED = "not measured: as sm_90"
CONVENTIONAL = "not measured: as sm_90, with longer blocks"

ARCHITECTURES = (
    Architecture("sm_70", (7, 0), 256, 512, 64, 128, 4, 256, BORROWED),
    Architecture("sm_75", (7, 5), 256, 512, 64, 128, 4, 256, BORROWED),
    Architecture("sm_80", (8, 0), 256, 512, 64, 128, 4, 256, BORROWED),
    Architecture("sm_86", (8, 6), 256, 512, 64, 128, 4, 256, BORROWED),
    Architecture("sm_89", (8, 9), 256, 512, 64, 128, 4, 256, BORROWED),
    Architecture("sm_90", (9, 0), 256, 512, 64, 128, 4, 256, MEASURED, ballast=152),
    Architecture("sm_100", (10, 0), 256, 512, 64, 128, 4, 256, BORROWED),
    Architecture("sm_120", (12, 0), 256, 512, 64, 128, 4, 256, BORROWED),
    # These two report one version, so the runtime takes the second row for both.
    Architecture("gfx908", (9, 0), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx90a", (9, 0), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx942", (9, 4), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx950", (9, 5), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1030", (10, 3), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1100", (11, 0), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1151", (11, 5), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1201", (12, 0), 256, 512, 256, 256, 4, 256, CONVENTIONAL),
)

BLOCK_SIZES = (64, 128, 256, 512, 1024)
LOADS = (1, 2, 4, 8)
MANY_BLOCK = 256

# What one thread has in flight, and how much of it is consecutive.
REDUCE_THREAD_BYTES = 64
HEAVY_THREAD_BYTES = 128
TRANSFORM_THREAD_BYTES = 16
CHEAP_CHUNK_BYTES = 16
COSTLY_CHUNK_BYTES = 32


@dataclass(frozen=True)
class Choice:
    """What `foldgen tune` found best for one unit."""

    block_size: int
    loads: int
    """How many chunks a thread has in flight."""


@dataclass(frozen=True)
class Tuned:
    """The choices for one GPU, by unit."""

    vendor: str
    version: tuple[int, int]
    choices: Mapping[str, Choice] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    """A line of a generated fg_tuning table."""

    amd: bool
    version: tuple[int, int]
    block: int
    thread_bytes: int
    flat_runs: int
    note: str
    ballast: int = 0

    @property
    def architecture(self) -> str:
        return f"{'FG_GFX' if self.amd else 'FG_SM'}{self.version}"


@dataclass(frozen=True)
class Shape:
    """A unit's kernels. A thread takes `loads` chunks of `chunk` items; both are C constants."""

    blocks: tuple[int, ...]
    chunk: str
    loads: str
    widest: str
    """The bytes of its widest stream."""
    kernel: str
    """The macro that declares its main kernels."""
    piece_kernel: str
    table: str
    rows: tuple[Row, ...]
    open: bool
    """Whether the spec leaves the block size to foldgen."""
    streaming: str
    prefetches: bool
    item_bytes: str
    """What an item counts for when a tile is sized."""

    @property
    def many_blocks(self) -> list[int]:
        return sorted({block for _, block in self.sizes(many=True)})

    def sizes(self, many: bool) -> list[tuple[int, int]]:
        """Each block size, and its kernel's threads. Segments and axes suit smaller blocks."""
        return [
            (size, min(size, MANY_BLOCK) if many and self.open else size) for size in self.blocks
        ]


def default_rows(kind: str) -> tuple[Row, ...]:
    def row(a: Architecture) -> Row:
        amd, note = a.name.startswith("gfx"), f"{a.name}, {a.source}"
        if kind == "transforming":
            return Row(amd, a.version, a.transform_block, 0, 0, note, a.ballast)
        block = a.light_block if kind == "folding" else a.reduce_block
        length = a.heavy_bytes if kind == "accumulating" else a.reduce_bytes
        return Row(amd, a.version, block, length, a.flat_runs, note)

    return tuple(map(row, ARCHITECTURES))


def nearest_row(rows: tuple[Row, ...], amd: bool, version: tuple[int, int]) -> Row:
    """The row that the runtime takes for a GPU."""
    same_vendor = [row for row in rows if row.amd == amd]
    return next((row for row in reversed(same_vendor) if row.version <= version), same_vendor[0])


def tuned_rows(rows: tuple[Row, ...], tuned: Tuned, choice: Choice) -> tuple[Row, ...]:
    key = (tuned.vendor == "amd", tuned.version)
    nearest = nearest_row(rows, *key)
    own = replace(nearest, version=key[1], block=choice.block_size, note="from the tuning file")
    others = [row for row in rows if (row.amd, row.version) != key]
    return tuple(sorted([*others, own], key=lambda row: (row.amd, row.version)))


def widest(unit: Unit) -> str:
    if len({stream.bytes for stream in unit.streams}) > 1 and any(
        s.type.opaque for s in unit.streams
    ):
        return f"sizeof(union {unit.impl}_widest)"
    return max(unit.streams, key=lambda stream: stream.size).bytes


def choose_kind(unit: Unit) -> str:
    """Which default table a unit takes."""
    if not isinstance(unit, Reduction):
        return "transforming"
    if unit.plain and not unit.finish:
        return "folding"
    return "accumulating" if unit.wide and unit.operator.type.size > 8 else "reducing"


def bytes_in_flight(unit: Reduction) -> int:
    """Warps that spend long folding small items must ask for more at once to keep memory busy."""
    small = all(stream.size <= 8 for stream in unit.streams)
    return (
        HEAVY_THREAD_BYTES if small and choose_kind(unit) == "accumulating" else REDUCE_THREAD_BYTES
    )


def choose_chunk(unit: Unit) -> str:
    if not isinstance(unit, Reduction):
        return f"FG_CHUNK({widest(unit)}, {CHEAP_CHUNK_BYTES})" if unit.wide else "1"
    if unit.streams and not unit.wide:
        return "1"
    # Lanes share the work of folding by exchanging accumulators. Where those are costly, a thread
    # does better to take a longer chunk and fold it alone.
    cheap = unit.operator.commutes and unit.operator.type.size <= 8
    length = CHEAP_CHUNK_BYTES if cheap else COSTLY_CHUNK_BYTES
    items = f"FG_CHUNK({widest(unit)}, {length})" if unit.wide else "16"
    return f"FG_MIN({items}, FG_FIT(sizeof({unit.operator.acc}), 256))"


def choose_loads(unit: Unit) -> str:
    chunk = f"{unit.impl}_CHUNK"
    per_item = " + ".join(stream.bytes for stream in unit.streams if stream.read) or unit.item_bytes
    per_chunk = f"{chunk} * ({per_item})" if "+" in per_item else f"{chunk} * {per_item}"
    if not isinstance(unit, Reduction):
        return f"FG_MIN(FG_FIT({per_chunk}, {TRANSFORM_THREAD_BYTES}), 8)"
    # Each chunk takes an accumulator and, if order matters, each misaligned item takes a register.
    most = 64 if unit.operator.unordered else 32
    room = 128 if unit.operator.unordered and unit.proxied else 64
    registers = f"FG_MIN(FG_FIT({chunk}, {most}), FG_FIT(sizeof({unit.operator.acc}), {room}))"
    return f"FG_MIN(FG_FIT({per_chunk}, {bytes_in_flight(unit)}), {registers})"


def streams_memory(unit: Unit) -> bool:
    """Whether each thread has 32 bytes or more of small items in flight, in address order."""
    if unit.proxied or any(s.field or s.type.opaque or s.type.size > 16 for s in unit.streams):
        return False
    read = sum(stream.type.size for stream in unit.streams if stream.read)
    if positions := {operand.position for operand in unit.operands if operand.position}:
        return positions == {"stride"} and read > 0
    return read >= 2 * math.gcd(16, max((s.type.size for s in unit.streams), default=1))


def streaming(unit: Unit) -> str:
    """The plan's member of this name."""
    if not streams_memory(unit):
        return "0"
    return f"1 + 16 * FG_STAGE({unit.impl}_CHUNK * {widest(unit)}, 256)" if unit.wide else "1"


def prefetches(unit: Unit) -> bool:
    """Whether blocks that start early ask for their inputs while they wait. That saves a transform
    a microsecond, unless it mostly writes. Reductions gain nothing on the whole."""
    if isinstance(unit, Reduction) or not unit.wide:
        return False
    read = sum(s.size for s in unit.streams if s.read)
    written = sum(s.size for s in unit.streams if s.written)
    return read >= written > 0


def choose_shape(library: Library, unit: Unit, tuned: Tuned | None) -> Shape:
    kind = choose_kind(unit)
    light = kind == "folding"
    table, rows, loads = f"{library.prefix}_impl_{kind}", default_rows(kind), choose_loads(unit)
    if tuned and (choice := tuned.choices.get(unit.name)):
        table, rows, loads = (
            f"{unit.impl}_tuning",
            tuned_rows(rows, tuned, choice),
            str(choice.loads),
        )
    kernel = "FG_LIGHT_KERNEL" if light and loads == choose_loads(unit) else "FG_KERNEL"
    # An unordered run holds a batch of items. With a piece's state too, a light kernel would spill.
    unordered = isinstance(unit, Reduction) and unit.operator.unordered
    blocks = unit.block_sizes or tuple(sorted({row.block for row in rows}))
    return Shape(
        blocks=blocks,
        chunk=choose_chunk(unit),
        loads=loads,
        widest=widest(unit) if unit.wide else "",
        kernel=kernel,
        piece_kernel="FG_KERNEL" if unordered else kernel,
        table=table,
        rows=rows,
        open=not unit.block_sizes,
        streaming=streaming(unit),
        prefetches=prefetches(unit),
        # Longer tiles let more of a gather hit the L1 cache, so its items count as small.
        item_bytes="4" if any(o.position == "index" for o in unit.operands) else unit.item_bytes,
    )
