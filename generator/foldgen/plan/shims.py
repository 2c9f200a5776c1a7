"""What each of a unit's shims has to do, so that none is written with work or names that it lacks."""

from dataclasses import dataclass

from ..model.snippets import Function
from ..model.streams import Stream
from ..model.units import Unit, values_of


@dataclass(frozen=True)
class Step:
    """A shim that unwraps an item and runs snippets on it."""

    unwraps: list[Stream]
    unused: list[str]
    """Which of `args`, `item` and `i` it must take and has no use for."""


@dataclass(frozen=True)
class Shims:
    loads: list[Stream]
    apply: Step | None
    body: str
    """The call of it."""
    store_unused: list[str]
    leaf: Step | None
    finished: str
    """The raw result, from `args`, `acc` and `n`."""
    output_unused: list[str]


def lacking(**used: object) -> list[str]:
    return [name for name, is_used in used.items() if not is_used]


def step(unit: Unit, names: set[str], indexed: bool, in_place: bool = False) -> Step:
    """For snippets that see these variables. Bare ones may be passed `in_place`, from the item."""
    seen = [operand for operand in unit.operands if operand.name in names]
    unwraps = [s for o in seen if not (in_place and o.bare) for s in o.streams if s.seen]
    params = any(param.name in names for param in unit.params)
    return Step(unwraps, lacking(args=params, item=seen or unit.store, i=indexed or "i" in names))


def seen_by(*functions: Function) -> set[str]:
    return {name for function in functions for name in function.variables}


def plan_shims(unit: Unit) -> Shims:
    body, fold, values = unit.map.body, unit.fold, values_of(unit.params)
    leaf, finished, unused = None, "", []
    if fold:
        operator, finish = fold.operator, fold.finish
        names = seen_by(*unit.map.values) if unit.map.values else {unit.operands[0].name}
        leaf = step(unit, names, operator.needs_index, in_place=True)
        seen = seen_by(finish) if finish else {"acc"}
        finished = fold.result.converted(operator.lowered, operator.total)
        finished = finish.call(values | {"acc": operator.lowered}) if finish else finished
        counts = "n" in seen or (operator.adder and "acc" in seen)
        unused = lacking(
            args=fold.init or seen & values.keys(),
            acc=fold.init or "acc" in seen,
            n=fold.init or counts,
        )
    return Shims(
        loads=[stream for stream in unit.streams if stream.read],
        apply=step(unit, seen_by(body), False) if body else None,
        body=body.call(values | {"fg_raw": "&raw"}) if body else "",
        # An index is in the item by then.
        store_unused=lacking(at=any(o.position.in_order for o in unit.operands if o.written)),
        leaf=leaf,
        finished=finished,
        output_unused=unused,
    )
