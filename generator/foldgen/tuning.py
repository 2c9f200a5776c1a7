"""Chooses how each unit's kernels are shaped. Tuning changes speed, never a result."""

from dataclasses import dataclass

from .units import Reduction, Unit


@dataclass(frozen=True)
class Architecture:
    name: str
    version: tuple[int, int]
    """The major and minor numbers that its driver reports."""
    reduce_block: int
    reduce_runs: int
    """How many runs of items a warp folds before it meets the rest of its block."""
    transform_block: int
    source: str

    @property
    def c(self) -> str:
        return f"{'FG_SM' if self.name.startswith('sm') else 'FG_GFX'}{self.version}"


MEASURED = "measured on an H100"
BORROWED = "not measured: as sm_90"
CONVENTIONAL = "not measured: the block size that rocPRIM mostly uses"

ARCHITECTURES = (
    Architecture("sm_75", (7, 5), 256, 2, 256, BORROWED),
    Architecture("sm_80", (8, 0), 256, 2, 256, BORROWED),
    Architecture("sm_86", (8, 6), 256, 2, 256, BORROWED),
    Architecture("sm_89", (8, 9), 256, 2, 256, BORROWED),
    Architecture("sm_90", (9, 0), 256, 2, 256, MEASURED),
    Architecture("sm_100", (10, 0), 256, 2, 256, BORROWED),
    Architecture("sm_120", (12, 0), 256, 2, 256, BORROWED),
    Architecture("gfx90a", (9, 0), 256, 4, 256, CONVENTIONAL),
    Architecture("gfx942", (9, 4), 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1030", (10, 3), 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1100", (11, 0), 256, 4, 256, CONVENTIONAL),
    Architecture("gfx1201", (12, 0), 256, 4, 256, CONVENTIONAL),
)

# What one thread has in flight, and how much of it is consecutive.
REDUCE_THREAD_BYTES = 64
TRANSFORM_THREAD_BYTES = 32
CHEAP_CHUNK_BYTES = 16
COSTLY_CHUNK_BYTES = 64


@dataclass(frozen=True)
class Shape:
    """A unit's kernels. A thread takes `loads` chunks of `chunk` items; both are C constants."""

    blocks: tuple[int, ...]
    chunk: str
    loads: str


def widest(unit: Unit) -> str:
    sizes = list(dict.fromkeys(stream.bytes for stream in unit.streams))
    if len(sizes) == 1:
        return sizes[0]
    if any(stream.type.opaque for stream in unit.streams):
        return f"sizeof(union {unit.impl}_widest)"
    return max(unit.streams, key=lambda stream: stream.count * stream.type.size).bytes


def choose_shape(unit: Unit) -> Shape:
    chunk, read = f"{unit.impl}_CHUNK", [s.bytes for s in unit.streams if s.read]
    per_item = " + ".join(read) or unit.item_bytes
    per_chunk = f"{chunk} * ({per_item})" if "+" in per_item else f"{chunk} * {per_item}"
    if not isinstance(unit, Reduction):
        return Shape(
            unit.block_sizes or tuple(sorted({row.transform_block for row in ARCHITECTURES})),
            f"FG_CHUNK({widest(unit)}, {CHEAP_CHUNK_BYTES})" if unit.wide else "1",
            f"FG_MIN(FG_FIT({per_chunk}, {TRANSFORM_THREAD_BYTES}), 8)",
        )
    # Lanes share the work of folding by exchanging accumulators. Where those are costly, a thread
    # does better to take a longer chunk and fold it alone.
    acc = unit.operator.acc
    cheap = unit.operator.commutes and unit.operator.type.size <= 8
    items = f"FG_CHUNK({widest(unit)}, {CHEAP_CHUNK_BYTES if cheap else COSTLY_CHUNK_BYTES})" if unit.wide else "1" if unit.streams else "16"
    return Shape(
        unit.block_sizes or tuple(sorted({row.reduce_block for row in ARCHITECTURES})),
        items if items == "1" else f"FG_MIN({items}, FG_FIT(sizeof({acc}), 256))",
        f"FG_MIN(FG_FIT({per_chunk}, {REDUCE_THREAD_BYTES}), FG_FIT(sizeof({acc}), 64))",
    )
