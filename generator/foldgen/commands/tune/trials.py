"""What each build of the timer holds, and the block sizes at which it calls each case."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model.library import Library
from ...model.units import Unit
from ...plan.exact import plan_exact
from ...plan.launches import MANY_BLOCK
from ...plan.tuning import LOADS
from ...targets import BLOCK_SIZES
from .cases import Case

MOST_THREAD_BYTES = 256


def block_sizes(unit: Unit) -> tuple[int, ...]:
    """Unless the spec lists them, the kernels of an axis get no larger blocks than MANY_BLOCK,
    and those of exact sums none whose limbs would not fit."""
    axis, exact = unit.fold and unit.dims.kept and not unit.by_rows, plan_exact(unit)
    most = exact.threads if exact else MANY_BLOCK if axis else max(BLOCK_SIZES)
    return unit.block_sizes or tuple(b for b in BLOCK_SIZES if b <= most)


def threads(case: Case, block: int) -> int:
    """What a choice of block size comes to in a case's own kernels."""
    many = case.functions.name in ("segments", "axis") and not case.unit.block_sizes
    return min(block, MANY_BLOCK) if many else block


def tried(cases: Sequence[Case], loads: int | None) -> list[Case]:
    """The cases that are worth a build with so many loads. All are timed with the default."""
    if not loads:
        return list(cases)
    return [
        case
        for case in cases
        if case.tunable
        and loads * sum(s.count * s.type.size for s in case.unit.streams) <= MOST_THREAD_BYTES
    ]


def widened(unit: Unit) -> Unit:
    return replace(unit, block_sizes=block_sizes(unit), passes=tuple(map(widened, unit.passes)))


def trimmed(unit: Unit, cases: Sequence[Case]) -> Unit:
    """Without the shapes that no case calls. Parts stay: they are in the plain form's kernels."""
    called = {case.functions.name for case in cases if case.unit is unit} | {"parts"}
    shapes = tuple(shape for shape in unit.shapes if shape in called)
    keys, key = (unit.keys, unit.key) if "keys" in shapes else (None, None)
    return replace(unit, shapes=shapes, keys=keys, key=key)


def only(library: Library, units: Iterable[Unit]) -> Library:
    return replace(library, units=tuple(dict.fromkeys(units)), blocks=())


def libraries(library: Library, cases: Sequence[Case]) -> dict[int | None, Library]:
    """By loads. With the default loads, units also have only their default block sizes."""
    found = {}
    for loads in (None, *LOADS):
        if own := tried(cases, loads):
            units = [trimmed(unit, own) for unit in dict.fromkeys(case.unit for case in own)]
            found[loads] = only(library, map(widened, units) if loads else units)
    return found
