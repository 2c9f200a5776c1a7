"""The [reduce] tables."""

import itertools
from dataclasses import replace

from ..conversions import unstored
from ..datatypes import SCALARS, DataType
from ..document import Node
from ..errors import suggest
from ..operands import Operand
from ..operators import Operator
from ..snippets import Function, read_snippet
from ..units import Param, Reduction
from .context import COMMON_KEYS, Context, brief, check_arguments, describe, read_block_sizes
from .draws import read_unit_draws

KEYS = (
    *COMMON_KEYS,
    "map",
    "operator",
    "accumulator",
    "finish",
    "result",
    "init",
    "shapes",
    "offsets",
)

# Each shape, and the endings of the public names that it adds.
SHAPES = {
    "segments": ("segments",),
    "axis": ("axis",),
    "pieces": ("piece", "merge", "result", "state", "allreduce"),
}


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


def check_parts(context: Context, node: Node, generic: DataType | None) -> None:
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


def cast_input(node: Node, source: DataType, value: str, target: DataType) -> str:
    """An unmapped item as the type that an operator takes."""
    if not source.converts_to(target):
        raise node["operator"].error(
            f"the operator takes '{target.name}', but the input is '{source.name}'; "
            "add a 'map' that converts it"
        )
    value = target.converted(value, source)
    return value if source.core is target.core else target.rounded(value)


def warn_if_narrow(node: Node, implied: list[DataType], inputs: list[Operand]) -> None:
    for item, operand in itertools.product(implied, inputs):
        if 0 < item.core.width < operand.type.core.width:
            node["map"].warn(
                f"'map' is cast to {item.name}, which is narrower than the "
                f"{operand.type.name} of '{operand.name}'; set 'accumulator'"
            )
            return


def read_map(
    context: Context,
    node: Node,
    generic: DataType | None,
    impl: str,
    operator: Operator,
    params: list[Param],
    inputs: list[Operand],
) -> tuple[tuple[Function, ...], tuple[str, ...]]:
    """The map's functions, and the statements that make an accumulator with them."""
    if not node["map"]:
        if len(inputs) != 1:
            raise node.error(f"[reduce.{node.key}] has {len(inputs)} inputs, so it needs a 'map'")
        only = inputs[0]
        lift = operator.lift(
            "value", lambda to: cast_input(node, only.type, f"raw.{only.name}", to)
        )
        return (), tuple(lift)

    snippet, maps = read_snippet(node["map"]), dict[str, Function]()
    variables: list[Param | Operand] = [*params, *inputs]
    seen = [(v.type.raw, v.name) for v in variables] + [("size_t", "i")]
    given = [f"args->{p.name}" for p in params] + [f"raw.{o.name}" for o in inputs] + ["i"]

    parts = operator.parts or [operator]
    implied = [part.item for part in parts if context.operators.implies(node, part)]
    truncating = [item for item in implied if item.is_scalar and not item.holds_floats]
    warn_if_narrow(node, implied, [o for o in inputs if o.name in snippet.names])
    context.warn_of_division(node["map"], generic, variables)

    def mapped(target: DataType) -> str:
        name = f"{impl}_map{len(maps) + 1 if maps else ''}"
        typing = context.types.typing(
            generic, {v.name: unstored(v.type) for v in variables}, target
        )
        if target in truncating and any(v.type.holds_floats or v.type.opaque for v in variables):
            refusal = f"'map' is floating, and the accumulator would be {target.name}"
            typing = replace(typing, refusal=f"{refusal}: set 'accumulator'")
        scope = context.types.scope(generic)
        function = Function(name, target.raw, seen, snippet, scope, mend=typing)
        return target.rounded(f"{maps.setdefault(target.raw, function).name}({', '.join(given)})")

    lift = operator.lift("value", mapped)
    return tuple(maps.values()), tuple(lift)


def explain(node: Node, operator: Operator, inputs: list[Operand], result: DataType) -> list[str]:
    value = brief(read_snippet(node["map"]).summary, "map") if node["map"] else inputs[0].name
    what = " and ".join(f"the {part.summary}" for part in operator.parts or [operator])
    sentences = [f"Finds {what} of {value} over n items, as {operator.total.name}."]
    if node["init"].flag():
        sentences.append("`init` is combined in front, once.")
    if node["finish"]:
        finish = brief(read_snippet(node["finish"]).summary, "finish")
        sentences.append(f"With that as acc, the result is {finish.rstrip(';')}.")
    elif result is not operator.total:
        sentences.append(f"The result is that, cast to {result.name}.")
    return sentences


def read_reduction(context: Context, node: Node, name: str, generic: DataType | None) -> Reduction:
    with node.document.steps():
        check_parts(context, node, generic)
        params, inputs = context.signature(node, generic, {"inputs": "input"})
    if not node["inputs"]:
        inputs = default_inputs(context, node, generic)
    item = generic or (inputs[0].type if inputs else None)
    operator = context.operators.read(node, name, generic, item)
    if node["init"].flag():
        params.append(Param("init", operator.type))
    check_arguments(node, params, inputs)

    symbol = context.symbols.public(name, node, f"[reduce.{node.key}]")
    shapes = read_shapes(node)
    for ending in (ending for shape in shapes for ending in SHAPES[shape]):
        context.symbols.public(f"{name}_{ending}", node, f"a shape of [reduce.{node.key}]")
    impl = context.symbols.private(name, "unit")
    maps, lift = read_map(context, node, generic, impl, operator, params, inputs)
    result = context.types.read(node["result"], generic) if node["result"] else operator.total
    finish = None
    if node["finish"]:
        if any(param.name == "acc" for param in params):
            raise node["params"]["acc"].error("param 'acc' would hide the accumulator; rename it")
        sees = {param.name: unstored(param.type) for param in params}
        sees["acc"] = unstored(operator.total)
        seen = [*((datatype.raw, own) for own, datatype in sees.items()), ("size_t", "n")]
        snippet, scope = read_snippet(node["finish"]), context.types.scope(generic)
        typing = replace(context.types.typing(generic, sees, result), signs_n="n" in snippet.names)
        finish = Function(f"{impl}_finish", result.raw, seen, snippet, scope, mend=typing)
    elif not operator.total.converts_to(result):
        raise node["result"].error(
            f"the accumulator '{operator.total.name}' cannot be cast to '{result.name}'; "
            "add a 'finish' that converts it"
        )
    variables = [*(param.name for param in params), *(operand.name for operand in inputs)]
    context.draws.units[symbol] = read_unit_draws(node, generic, variables)
    return Reduction(
        name=name,
        symbol=symbol,
        impl=impl,
        line=node.line,
        doc=describe(node, explain(node, operator, inputs, result), inputs),
        params=tuple(params),
        operands=tuple(inputs),
        block_sizes=read_block_sizes(node["block_sizes"]) or context.block_sizes,
        operator=operator,
        maps=maps,
        lift=lift,
        finish=finish,
        result=result,
        init=node["init"].flag(),
        shapes=shapes,
        offsets=SCALARS[node["offsets"].word() if node["offsets"] else "i64"],
        implied=context.operators.implies(node, operator),
    )
