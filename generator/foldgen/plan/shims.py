"""What each of a unit's shims has to do, so that none is written with needless work or names."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..model.folds import FIRST, Fold
from ..model.operands import Operand
from ..model.repeats import KEPT
from ..model.snippets import Function
from ..model.streams import ProxiedStream, Stream
from ..model.units import Unit, values_of

MOST_DRAFTED = 64
"""Bytes."""


@dataclass(frozen=True)
class Step:
    """A shim that runs snippets."""

    unwraps: list[Stream]
    statements: list[str]
    unused: list[str]
    """Which of its parameters it must take and has no use for."""


@dataclass(frozen=True)
class Shims:
    loads: list[Stream]
    apply: Step | None
    store_unused: list[str]
    store_row_unused: list[str]
    reloads: list[Stream]
    """What a fold sees of a store through a proxy, which only its `load` can tell."""
    leaf: Step | None
    output: Step | None
    drafts: bool
    """Whether that makes the result in a variable first."""


def lacking(**used: object) -> list[str]:
    return [name for name, is_used in used.items() if not is_used]


def seen_by(functions: Iterable[Function | None]) -> set[str]:
    return {name for function in functions if function for name in function.variables}


def streams_of(operands: Iterable[Operand]) -> list[Stream]:
    return [stream for operand in operands for stream in operand.streams if stream.path]


def takes_params(unit: Unit, names: set[str]) -> bool:
    held = [*(param.name for param in unit.constants), *unit.dims.extents, KEPT]
    return not names.isdisjoint(held)


def plan_apply(unit: Unit, body: Function) -> Step:
    where, own = unit.map.where, seen_by([body])
    names = own | seen_by([where])
    gathered = (o for o in unit.operands if o.name in (own if o.bare else names))
    # A transform with dims may take its items in any order, so each holds its own `i`.
    counted = {"i": "item->fg_index_i"} if unit.dims and not (unit.fold or unit.by_rows) else {}
    values = values_of(unit.constants, unit.operands, unit.dims) | counted
    statements = [body.call(values | {"fg_raw": "&raw"}) + ";"]
    if where:
        test = f"item->fg_passes = {where.call(values)};"
        statements = [test, "if (!item->fg_passes)", "    return;", *statements]
    unwraps = [stream for stream in streams_of(gathered) if stream.seen]
    unused = lacking(args=takes_params(unit, names), i="i" in names and not counted)
    return Step(unwraps, statements, unused)


def plan_leaf(unit: Unit, fold: Fold) -> Step:
    names = seen_by([*unit.map.values, None if unit.store else unit.map.where])
    seen = [o for o in unit.operands if o.name in names or unit.map.unmapped]
    unused = lacking(
        args=takes_params(unit, names),
        item=seen or unit.gated or names.intersection(unit.dims.names),
        i=fold.operator.needs_index or "i" in names or FIRST in (s.name for s in fold.strands),
    )
    return Step(streams_of(o for o in seen if not o.bare), list(unit.map.lift), unused)


def drafts(fold: Fold) -> bool:
    """nvcc stores a struct's padding byte by byte, unless all of it is copied at once."""
    return bool(fold.result.padding) and fold.result.size <= MOST_DRAFTED and not fold.feeds


def plan_output(unit: Unit, fold: Fold) -> Step:
    strands = fold.finishing
    names = seen_by([fold.finish, *(strand.finish for strand in strands)])
    totals = [s for s in strands if not s.finish or "acc" in s.finish.variables]
    counting = [s for s in strands if fold.init or "n" in seen_by([s.finish])]
    counting += [s for s in totals if s.operator.adder]
    counts = "n" in seen_by([fold.finish])
    names -= {strand.name for strand in strands}
    if unit.found and not (fold.feeds or fold.finish):
        names |= {param.name for param in unit.found}
    unused = lacking(
        args=fold.init or takes_params(unit, names) or names.intersection(unit.dims.kept),
        acc=fold.init or totals or any(s.tallied for s in counting) or (counts and unit.map.where),
        n=any(not s.tallied for s in counting) or (counts and not unit.map.where),
    )
    if unit.saves:
        unused = []
    elif any(strand.operator.exact for strand in strands):
        unused = lacking(n=any(not s.tallied for s in strands if s.operator.exact))
    row = "args->fg_row" if unit.by_rows else "(size_t)(result - args->fg_results)"
    indices = {dim: unit.dims.kept_index(dim, row) for dim in unit.dims.kept}
    values = values_of(unit.constants, (), unit.dims) | indices
    return Step([], fold.output(values, "fg_draft" if drafts(fold) else "*result"), unused)


def plan_store(unit: Unit, per_row: bool) -> list[str]:
    """An index is in the item by then."""
    written = [o for o in unit.operands if o.written and o.per_row == per_row]
    return lacking(args=written, at=any(o.position.in_order for o in written), item=written)


def plan_shims(unit: Unit) -> Shims:
    body, fold = unit.map.body, unit.fold
    leaf = plan_leaf(unit, fold) if fold else None
    folded = leaf.unwraps if leaf else []
    return Shims(
        loads=[stream for stream in unit.streams if stream.read],
        apply=plan_apply(unit, body) if body else None,
        store_unused=plan_store(unit, per_row=False),
        store_row_unused=plan_store(unit, per_row=True),
        reloads=[s for s in folded if s.written and isinstance(s, ProxiedStream)],
        leaf=leaf,
        output=plan_output(unit, fold) if fold else None,
        drafts=bool(fold and drafts(fold)),
    )
