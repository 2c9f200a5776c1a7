"""A unit's fold stage: its strands, and what becomes of their totals."""

from collections.abc import Mapping
from dataclasses import replace

from ..model.builtin_operators import widened
from ..model.conversions import unstored
from ..model.datatypes import DataType, Field
from ..model.dims import extent_of
from ..model.folds import Fold, Strand
from ..model.operators import Operator
from ..model.snippets import Function
from ..model.units import Map
from .context import Context
from .document import Node
from .maps import Scope, read_map, read_where, warn_of_division
from .snippets import read_snippet

STRAND_KEYS = ("operator", "map", "where", "accumulator", "finish", "result")


def read_finish(node: Node, scope: Scope, totals: Mapping[str, DataType], to: DataType) -> Function:
    types, generic = scope.types, scope.generic
    sees = {param.name: unstored(param.type) for param in scope.params}
    if "acc" in sees and "acc" in totals:
        unit = node.document.root[str(node.path[0])][str(node.path[1])]
        raise unit["params"]["acc"].error("param 'acc' would hide the accumulator; rename it")
    sees |= {name: unstored(total) for name, total in totals.items()}
    snippet, name = read_snippet(node["finish"]), f"{scope.impl}_finish"
    for dim in scope.dims.over:
        if dim in snippet.names - snippet.declared and dim not in types and not snippet.calls(dim):
            raise node["finish"].error(
                f"'finish' runs once '{dim}' is reduced, so it has no such index; its extent is "
                f"'{extent_of(dim)}'"
            )
    warn_of_division(node["finish"], scope, sees)
    seen = [own for own in scope.parameters(node["finish"]) if own[1] not in scope.dims.over]
    seen += [(total.raw, name) for name, total in totals.items()]
    typing = replace(types.typing(generic, sees, to), signs_n="n" in snippet.names)
    return Function(
        name, to.raw, [*seen, ("size_t", "n")], snippet, types.scope(generic), mend=typing
    ).pruned()


def read_strand(
    context: Context, node: Node, scope: Scope, operator: Operator, gate: str, name: str = ""
) -> tuple[Strand, list[str]]:
    """With the statements that set its part of `value`. `gate` is the unit's own condition."""
    result = scope.types.read(node["result"], scope.generic) if node["result"] else operator.total
    finish = read_finish(node, scope, {"acc": operator.total}, result) if node["finish"] else None
    if not finish and not operator.total.converts_to(result):
        raise node["result"].error(
            f"the accumulator '{operator.total.name}' cannot be cast to '{result.name}'; "
            "add a 'finish' that converts it"
        )
    where = read_where(node, scope) if name else None
    test = " && ".join(filter(None, (gate, scope.call(where) if where else "")))
    counts = bool(operator.adder or (finish and "n" in finish.variables))
    held = context.operators.passing(node["operator"], operator, counts) if test else operator
    following = (part for part, _ in operator.singles if part.properties.follows_items)
    implied = () if node["accumulator"] else tuple(following)
    path = name and f".{name}"
    strand = Strand(name, operator, held, counts, path, (), where, finish, result, implied)

    functions: dict[str, Function] = {}
    mapped = read_map(node, scope, [part.item for part in implied], functions)
    alone = not name and not test
    statements = operator.lift(mapped) if alone else operator.set(f"value{strand.total}", mapped)
    if test:
        statements += [f"value{strand.path}.passed = 1;"] * strand.tallied
        inside = (f"    {statement}" for statement in statements)
        statements = [*strand.nothing("value"), f"if ({test}) {{", *inside, "}"]
    return replace(strand, values=tuple(functions.values())), statements


def item_of(fold: Node, scope: Scope) -> DataType | None:
    """The type from which a fold's accumulator follows."""
    if not fold["map"]:
        return scope.operands[0].type if scope.operands else None
    names = read_snippet(fold["map"]).names
    types = [operand.type for operand in scope.operands if operand.name in names]
    for alike in ({*types}, {widened(datatype.core) for datatype in types}):
        if len(alike) == 1 and types[0].is_scalar:
            return alike.pop()
    return None


def check_fold(context: Context, fold: Node, scope: Scope, others: set[str]) -> None:
    context.check_variable(fold, "fold")
    if fold.key == "acc" or fold.key in scope.variables:
        what = "the accumulator" if fold.key == "acc" else "a param or an operand"
        raise fold.error(f"fold '{fold.key}' has the name of {what}; rename it")
    if fold.key in (*scope.dims.names, *scope.dims.extents):
        raise fold.error(f"fold '{fold.key}' has the name of a dim or of its extent; rename it")
    for key in ("map", "where", "finish"):
        if fold[key]:
            snippet = read_snippet(fold[key])
            for name in sorted(others & (snippet.names - snippet.declared - {*scope.variables})):
                if name not in scope.types and not snippet.calls(name):
                    raise fold[key].error(
                        f"fold '{fold.key}' cannot see the fold '{name}'; the unit's own 'finish' "
                        "sees them all"
                    )


def read_named(
    context: Context, node: Node, scope: Scope, unit: str, gate: str
) -> tuple[Fold, list[str]]:
    strands, statements, document = [], [], node.document
    folds = node["folds"].members()
    with document.steps():
        for fold in folds:
            with document.step():
                check_fold(context, fold, scope, {other.key for other in folds} - {fold.key})
                stem = f"{unit}_{fold.key}"
                operator = context.operators.read(fold, stem, scope.generic, item_of(fold, scope))
                own = replace(scope, impl=context.symbols.private(stem, "unit"))
                strand, lift = read_strand(context, fold, own, operator, gate, fold.key)
                strands.append(strand)
                statements += lift

    parts = {strand.name: strand.held for strand in strands}
    results = {strand.name: strand.result for strand in strands}
    fields = [Field(*result) for result in results.items()]
    result = scope.types.offer(scope.types.add(node["folds"], f"{unit}_values", fields))
    finish, count = None, "n"
    if node["finish"]:
        result = scope.types.read(node["result"], scope.generic) if node["result"] else result
        finish = read_finish(node, scope, results, result)
        if gate and "n" in finish.variables:
            parts["fg_passed"] = context.operators.tally(node["where"], counts=True)
            statements.append(f"value.fg_passed = {gate};")
            count = "(size_t)acc.fg_passed"
    operator = context.operators.several(node["folds"], f"{unit}_totals", parts)
    return Fold(operator, tuple(strands), False, result, finish, count), statements


def read_fold(
    context: Context, node: Node, scope: Scope, unit: str, operator: Operator | None, stage: Map
) -> tuple[Fold, Map]:
    """`operator` is the unit's own, if it has no `folds`. Completes the map stage."""
    gate, first = "", []
    if stage.where:
        gate = "item->fg_passes" if stage.body else "passes"
        first = [] if stage.body else [f"const bool passes = {scope.call(stage.where)};"]
    if operator:
        strand, lift = read_strand(context, node, scope, operator, gate)
        fold = Fold(strand.held, (strand,), node["init"].flag(), strand.result)
    else:
        fold, lift = read_named(context, node, scope, unit, gate)
    if gate or fold.named:
        lift = [*first, f"{fold.operator.acc} value = FG_ZERO;", *lift, "return value;"]
    values = (f for strand in fold.strands for f in (strand.where, *strand.values) if f)
    unmapped = any(not strand.values for strand in fold.strands)
    return fold, replace(stage, values=tuple(values), lift=tuple(lift), unmapped=unmapped)
