"""The [reduce] and [transform] tables. They differ only in the stages that their keys give."""

from dataclasses import replace

from ..errors import suggest
from ..model.datatypes import SCALARS, DataType
from ..model.forms import SHAPES
from ..model.operands import Operand
from ..model.streams import Use
from ..model.units import Fold, Map, Param, Unit
from .context import Context, check_arguments, read_block_sizes
from .document import Node
from .draws import read_unit_draws
from .folds import read_fold
from .maps import Scope, read_body, read_values
from .snippets import read_snippet

COMMON_KEYS = ("doc", "types", "params", "inputs", "block_sizes", "draw")
FOLD_KEYS = ("map", "operator", "accumulator", "finish", "result", "init", "shapes", "offsets")
STORE_KEYS = ("inouts", "outputs", "body")
KEYS = {"reduce": (*COMMON_KEYS, *FOLD_KEYS), "transform": (*COMMON_KEYS, *STORE_KEYS)}
GROUPS: dict[str, Use] = {"inputs": "input", "inouts": "inout", "outputs": "output"}


def read_shapes(node: Node) -> tuple[str, ...]:
    for item in node["shapes"].items():
        if item.word() not in SHAPES:
            hint = suggest(
                item.word(), SHAPES, {"rows": "axis", "columns": "axis", "mpi": "pieces"}
            )
            raise item.error(f"unknown shape '{item.word()}'{hint}")
    listed = {item.word() for item in node["shapes"].items()}
    if node["offsets"] and "segments" not in listed:
        raise node["offsets"].error("'offsets' needs \"segments\" in 'shapes'")
    if node["offsets"] and node["offsets"].word() not in ("i32", "i64"):
        raise node["offsets"].error(
            f"offsets must be 'i32' or 'i64', not '{node['offsets'].word()}'"
        )
    return tuple(shape for shape in SHAPES if shape in listed)


def check_fold_keys(context: Context, node: Node, generic: DataType | None) -> None:
    """Reads each key alone, so that one run reports the mistakes in all of them."""
    document = node.document
    with document.step():
        context.operators.check_names(node)
    with document.step():
        read_shapes(node)
    for key in ("map", "finish"):
        with document.step():
            if node[key]:
                read_snippet(node[key])
    for key in ("accumulator", "result"):
        with document.step():
            if node[key]:
                context.types.read(node[key], generic)


def default_inputs(context: Context, node: Node, generic: DataType | None) -> list[Operand]:
    element = generic or (None if node["map"] else context.operators.own_type(node))
    if element:
        return [Operand("x", "input", element, element)]
    if not node["map"]:
        raise node.error(f"[reduce.{node.key}] needs 'types', 'inputs' or 'map'")
    return []


def brief(node: Node) -> str:
    summary = read_snippet(node).summary
    return summary if len(summary) <= 160 else f"the spec's '{node.key}'"


def explain(node: Node, fold: Fold, inputs: list[Operand]) -> list[str]:
    value, total = brief(node["map"]) if node["map"] else inputs[0].name, fold.operator.total
    what = " and ".join(f"the {part.summary}" for part, _ in fold.operator.singles)
    sentences = [f"Finds {what} of {value} over n items, as {total.name}."]
    if fold.init:
        sentences.append("`init` is combined in front, once.")
    if fold.finish:
        sentences.append(f"With that as acc, the result is {brief(node['finish']).rstrip(';')}.")
    elif fold.result is not total:
        sentences.append(f"The result is that, cast to {fold.result.name}.")
    return sentences


def describe(node: Node, fold: Fold | None, operands: list[Operand]) -> str:
    """The comment on a prototype: the user's own words, or else what the spec says it computes."""
    if node["doc"]:
        sentences = [node["doc"].word()]
    elif fold:
        sentences = explain(node, fold, operands)
    else:
        sentences = [f"For each of n items: {brief(node['body'])}"]
    if references := [text for operand in operands if (text := operand.description)]:
        sentences.append(f"For item i, {' and '.join(references)}.")
    return " ".join(sentences)


def read_unit(context: Context, node: Node, name: str, generic: DataType | None) -> Unit:
    kind, document = str(node.path[0]), node.document
    folds, stores = "operator" in KEYS[kind], "body" in KEYS[kind]
    with document.steps():
        if folds:
            check_fold_keys(context, node, generic)
        if stores:
            with document.step():
                read_snippet(node["body"], assigns=True)
        groups = {key: use for key, use in GROUPS.items() if key in KEYS[kind]}
        params, operands = context.signature(node, generic, groups)

    operator, shapes = None, read_shapes(node) if folds else ()
    if folds:
        operands = operands if node["inputs"] else default_inputs(context, node, generic)
        item = generic or (operands[0].type if operands else None)
        operator = context.operators.read(node, name, generic, item)
        params += [Param("init", operator.type)] if node["init"].flag() else []
    check_arguments(node, params, operands)

    symbol = context.symbols.public(name, node, f"[{kind}.{node.key}]")
    for ending in (ending for shape in shapes for ending in SHAPES[shape].endings):
        context.symbols.public(f"{name}_{ending}", node, f"a shape of [{kind}.{node.key}]")
    scope = Scope(context.types, generic, context.symbols.private(name, "unit"), params, operands)
    fold = read_fold(node, scope, operator) if operator else None
    stage = read_values(node, scope, fold) if fold else Map()
    context.draws.units[symbol] = read_unit_draws(node, generic, list(scope.variables))
    return Unit(
        name=name,
        symbol=symbol,
        impl=scope.impl,
        line=node.line,
        map=replace(stage, body=read_body(node, scope)) if stores else stage,
        fold=fold,
        doc=describe(node, fold, operands),
        params=tuple(params),
        operands=tuple(operands),
        shapes=shapes,
        offsets=SCALARS[node["offsets"].word() if shapes and node["offsets"] else "i64"],
        block_sizes=read_block_sizes(node["block_sizes"]) or context.block_sizes,
    )
