"""How GPU threads take the rows of groups: see foldgen/gpu/groups.h."""

from dataclasses import dataclass

from ..model.folds import Fold
from ..model.units import Unit
from . import sizes
from .chunks import item_bytes
from .sizes import Size
from .slots import is_eager

GROUP_BLOCK = 128
"""Threads finish unevenly, so small blocks keep the most busy."""
LOADED_BYTES = 64
"""What a thread has in flight."""


@dataclass(frozen=True)
class Groups:
    chunk: Size
    """The columns that a thread takes, where that divides the width."""
    depth: Size
    """The rows that it loads at once."""
    fan: Size
    """The pieces whose trees it joins at once."""
    shares: bool
    """Whether several lanes may take one piece."""
    eager: bool
    """As for slots."""
    gathers: bool
    """Whether it can make a chunk's results in registers, and store them in wide accesses."""


def plan_groups(unit: Unit, fold: Fold, chunk: Size) -> Groups:
    acc, result = sizes.of_raw(fold.operator.type), fold.result
    chunk = 1 if unit.exact else chunk
    loaded = sizes.fit(sizes.times(chunk, item_bytes(unit)), LOADED_BYTES)
    depth = sizes.least(
        sizes.least(loaded, 8), sizes.least(sizes.fit(chunk, 64), sizes.fit(acc, 128))
    )
    return Groups(
        chunk=chunk,
        depth=depth,
        fan=4
        if unit.exact
        else sizes.greatest(sizes.least(sizes.fit(sizes.times(chunk, acc), 128), 16), 2),
        shares=not unit.exact,
        eager=is_eager(unit),
        gathers=chunk != 1 and not (result.partial or result.opaque) and result.size <= 16,
    )
