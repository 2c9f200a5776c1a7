"""A unit's fold stage: its strands, and what becomes of their totals."""

from collections.abc import Mapping
from dataclasses import replace

from ..model.conversions import unstored
from ..model.datatypes import DataType
from ..model.dims import extent_of
from ..model.folds import FIRST, Fold, Strand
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
    context: Context, node: Node, scope: Scope, operator: Operator, gate: str, path: str = ""
) -> tuple[Strand, list[str]]:
    """With the statements that set its part of `value`. `gate` is the unit's own condition."""
    name = node.key if len(node.path) > 2 else ""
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


def gating(scope: Scope, stage: Map) -> tuple[str, list[str]]:
    """The test of a unit's own `where` in a leaf, and the statements that come before it.
    It is true if it is not 0, and may be -1."""
    if not stage.where or stage.body:
        return "item->fg_passes" if stage.where else "", []
    return "passes", [f"const int passes = {scope.call(stage.where)};"]


def with_leaf(scope: Scope, stage: Map, fold: Fold, lift: list[str]) -> Map:
    """Completes a map stage, given the statements of its strands."""
    gate, first = gating(scope, stage)
    if gate or fold.named:
        lift = [*first, f"{fold.operator.acc} value = FG_ZERO;", *lift, "return value;"]
    values = (f for strand in fold.strands for f in (strand.where, *strand.values) if f)
    unmapped = any(not strand.values and strand.name != FIRST for strand in fold.strands)
    return replace(stage, values=tuple(values), lift=tuple(lift), unmapped=unmapped)


def read_fold(
    context: Context, node: Node, scope: Scope, operator: Operator, stage: Map
) -> tuple[Fold, Map]:
    """Of a unit with an `operator` of its own."""
    strand, lift = read_strand(context, node, scope, operator, gating(scope, stage)[0])
    fold = Fold(strand.held, (strand,), node["init"].flag(), strand.result)
    return fold, with_leaf(scope, stage, fold, lift)
