"""How kernels hold an operator's accumulators, and move them between threads."""

from dataclasses import dataclass

from ..model.operators import Operator
from . import sizes
from .sizes import Size

MOST_REGISTERS = 96
MOST_NARROW_MEMBERS = 128
"""A thread can hold one of so many, and an item whose members are still packed."""
MOST_UNROLLED_BYTES = 64


@dataclass(frozen=True)
class Layers:
    operator: Operator
    bulky: bool
    """Whether a thread has too few registers for two: see foldgen/gpu/bulk.h."""
    acc: str
    """The type that holds one."""
    impl: str
    """The start of the names of the functions on that type."""
    size: Size
    bytes: Size
    """How much of one travels between lanes: all but the padding at its end."""
    words: Size
    unroll: str
    """How to compile a loop of exchanges. Copies of a long one gain nothing, and take time."""
    climb_rows: Size
    """The blocks' values that each lane folds when they meet."""
    few_warps: Size
    """In a block of at most so many, each thread folds their values sooner than it is told."""


def plan_layers(operator: Operator) -> Layers:
    core, size = operator.type.core, sizes.of_raw(operator.type)
    bulky = core.registers > (MOST_NARROW_MEMBERS if core.raw_size <= 256 else MOST_REGISTERS)
    travels = core.offsets[-1] if core.fields and not core.opaque and not core.cooked else size
    return Layers(
        operator=operator,
        bulky=bulky,
        acc=f"fg_bulk<{operator.acc}>" if bulky else operator.acc,
        impl=f"fg_bulk_{operator.impl}" if bulky else operator.impl,
        size=size,
        bytes=travels,
        words=sizes.words(travels),
        unroll="FG_ROLLED" if core.raw_size > MOST_UNROLLED_BYTES else "FG_UNROLL",
        climb_rows=sizes.least(16, sizes.fit(size, 64)),
        few_warps=sizes.least(8, sizes.fit(size, 64)),
    )
