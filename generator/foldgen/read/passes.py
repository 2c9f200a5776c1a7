"""A unit's `folds`. Each is in the first pass over a row by which all that it names is known."""

from dataclasses import dataclass, field, replace

from ..model.builtin_operators import widened
from ..model.datatypes import DataType, Field
from ..model.folds import FIRST, Fold, Strand
from ..model.operators import Operator
from ..model.params import Param
from ..model.units import Map
from .context import Context
from .document import Node
from .folds import gating, read_finish, read_strand, with_leaf
from .maps import Scope, free_names
from .snippets import read_snippet

SNIPPETS = ("map", "where", "finish")

Stages = tuple[Fold, Map]


@dataclass
class Pass:
    """One that is being read."""

    alone: bool
    """Whether its accumulator is that of its one strand, and not a struct."""
    strands: list[Strand] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)

    def path(self, name: str) -> str:
        return "" if self.alone else f".{name}"

    def add(self, strand: Strand, statements: list[str]) -> None:
        self.strands.append(strand)
        self.statements += statements

    def operator(self, context: Context, node: Node, name: str, **more: Operator) -> Operator:
        parts = {strand.name: strand.held for strand in self.strands} | more
        return self.strands[0].held if self.alone else context.operators.several(node, name, parts)


def results_of(strands: list[Strand]) -> list[Param]:
    return [Param(strand.name, strand.result, "fold") for strand in strands]


def item_of(fold: Node, scope: Scope) -> DataType | None:
    """The type from which a fold's accumulator follows."""
    if not fold["map"]:
        return scope.operands[0].type if scope.operands else None
    names = read_snippet(fold["map"]).names
    types = [operand.type for operand in scope.operands if operand.name in names]
    types += [param.type for param in scope.params if param.via == "fold" and param.name in names]
    for alike in ({*types}, {widened(datatype.core) for datatype in types}):
        if len(alike) == 1 and types[0].is_scalar:
            return alike.pop()
    return None


def check_name(context: Context, fold: Node, scope: Scope) -> None:
    context.check_variable(fold, "fold")
    if fold.key == "acc" or fold.key in scope.variables:
        what = "the accumulator" if fold.key == "acc" else "a param or an operand"
        raise fold.error(f"fold '{fold.key}' has the name of {what}; rename it")
    if fold.key in (*scope.dims.names, *scope.dims.extents):
        raise fold.error(f"fold '{fold.key}' has the name of a dim or of its extent; rename it")


def check_named(node: Node, fold: Node, key: str, name: str, earlier: bool) -> None:
    """A snippet of one fold names a fold."""
    if not earlier:
        what = "itself" if name == fold.key else f"the later fold '{name}'"
        advice = "its 'finish' sees acc" if name == fold.key else f"move '{name}' before it"
        raise fold[key].error(f"fold '{fold.key}' cannot see {what}: {advice}")
    if node.path[0] == "reduce" and (node["body"] or node["shapes"].items()):
        advice = (
            "for a 'body' that comes after the folds, write a [transform]"
            if node["body"]
            else "for rows, use 'dims' and 'over'"
        )
        raise fold[key].error(
            f"fold '{fold.key}' names the fold '{name}', so its unit has no 'body' or 'shapes': "
            + advice
        )


def number_passes(context: Context, node: Node, scope: Scope) -> dict[str, int]:
    """Each fold's. A `finish` can see those of its own pass."""
    folds, document = node["folds"].members(), node.document
    numbers: dict[str, int] = {}
    names = {fold.key for fold in folds}.difference(scope.variables)
    outputs = {o.name for o in scope.operands if o.use == "output" and node.path[0] == "transform"}
    with document.steps():
        for fold in folds:
            number = 0
            with document.step():
                check_name(context, fold, scope)
                for key in (key for key in SNIPPETS if fold[key]):
                    if written := sorted(outputs & free_names(fold[key])):
                        raise fold[key].error(
                            f"a transform's folds run before 'body', so the output '{written[0]}' "
                            "has no value yet: to fold what is written, use a [reduce] with a "
                            "'body'"
                        )
                    for name in sorted(names & free_names(fold[key])):
                        if name in numbers or name not in scope.types:
                            check_named(node, fold, key, name, name in numbers)
                            number = max(number, numbers[name] + (key != "finish"))
            numbers[fold.key] = number
    return numbers


def read_result(
    context: Context,
    node: Node,
    scope: Scope,
    unit: str,
    last: Pass,
    every: list[Strand],
    gate: str,
) -> Fold:
    """Of a reduction, from `every` strand and the last of its passes."""
    fields = [Field(strand.name, strand.result) for strand in every]
    result = scope.types.offer(scope.types.add(node["folds"], f"{unit}_values", fields))
    finish, count, more = None, "n", {}
    if node["finish"]:
        result = scope.types.read(node["result"], scope.generic) if node["result"] else result
        finish = read_finish(node, scope, {each.name: each.type for each in fields}, result)
        if gate and "n" in finish.variables:
            more["fg_passed"] = context.operators.tally(node["where"], counts=True)
            last.statements.append(f"value.fg_passed = {gate} != 0;")
            count = "(size_t)acc.fg_passed"
    operator = last.operator(context, node["folds"], f"{unit}_totals", **more)
    return Fold(operator, tuple(last.strands), False, result, finish, count)


def read_passes(context: Context, node: Node, scope: Scope, unit: str, stage: Map) -> list[Stages]:
    """In a reduction the last is the unit's own. `stage` has what comes before its folds."""
    numbers, document = number_passes(context, node, scope), node.document
    reduces, (gate, _) = node.path[0] == "reduce", gating(scope, stage)
    seeks = bool(gate) and any(operand.per_row for operand in scope.operands)
    scope = scope if reduces else scope.before_body
    places = [*numbers.values(), *[0] * seeks]
    count = max(places, default=-1) + 1
    passes = [Pass(places.count(k) == 1 and k < count - reduces) for k in range(count)]
    every: list[Strand] = []
    with document.steps():
        for fold in node["folds"].members():
            own = scope.seeing(results_of(every), *(fold[key] for key in SNIPPETS))
            named = {name for key in SNIPPETS if fold[key] for name in free_names(fold[key])}
            if any(
                name in named for name in numbers.keys() - own.variables if name not in own.types
            ):
                continue  # It names one that has an error.
            with document.step():
                stem, within = f"{unit}_{fold.key}", passes[numbers[fold.key]]
                operator = context.operators.read(fold, stem, scope.generic, item_of(fold, own))
                own = replace(own, impl=context.symbols.private(stem, "unit"))
                within.add(*read_strand(context, fold, own, operator, gate, within.path(fold.key)))
                every.append(within.strands[-1])
    if seeks:
        least, path = (
            context.operators.on_scalar(node["where"], "min", "u64"),
            passes[0].path(FIRST),
        )
        strand = Strand(FIRST, least, least, False, path, (), None, None, least.type, ())
        passes[0].add(strand, [f"value{path} = {gate} ? i : UINT64_MAX;"])

    folds = []
    for number, each in enumerate(passes[: count - reduces], 1):
        operator = each.operator(context, node["folds"] or node, f"{unit}_totals{number}")
        folds.append(Fold(operator, tuple(each.strands), False, operator.type, feeds=True))
    if reduces:
        folds.append(read_result(context, node, scope, unit, passes[-1], every, gate))
    return [
        (fold, with_leaf(scope, stage, fold, each.statements))
        for fold, each in zip(folds, passes, strict=True)
    ]
