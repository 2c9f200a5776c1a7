"""The [transform] tables."""

from ..datatypes import DataType
from ..document import Node
from ..operands import Operand, Role
from ..snippets import Function, read_snippet
from ..units import Transform
from .context import COMMON_KEYS, Context, brief, check_arguments, describe, read_block_sizes
from .draws import read_unit_draws

KEYS = (*COMMON_KEYS, "inouts", "outputs", "body")
GROUPS: dict[str, Role] = {"inputs": "input", "inouts": "inout", "outputs": "output"}


def first_value(operand: Operand) -> str:
    if operand.type.huge:
        return ""
    return "FG_ZERO" if operand.role == "output" else f"fg_raw->{operand.name}"


def copy(operand: Operand, target: str, value: str) -> str:
    return operand.type.assign(target, value) if operand.type.huge else f"{target} = {value};"


def read_transform(context: Context, node: Node, name: str, generic: DataType | None) -> Transform:
    with node.document.steps():
        with node.document.step():
            snippet = read_snippet(node["body"], assigns=True)
        params, operands = context.signature(node, generic, GROUPS)
    check_arguments(node, params, operands)
    written = [operand for operand in operands if operand.written]
    if not written:
        raise node.error(f"[transform.{node.key}] writes nothing: it needs 'outputs' or 'inouts'")
    for operand in written:
        if operand.role == "output" and operand.name not in snippet.names:
            raise node["body"].error(f"'body' never assigns the output '{operand.name}'")

    symbol = context.symbols.public(name, node, f"[transform.{node.key}]")
    impl = context.symbols.private(name, "unit")
    body = Function(
        f"{impl}_body",
        "void",
        [
            *((p.type.raw, p.name) for p in params),
            (f"{impl}_operands *", "fg_raw"),
            ("size_t", "i"),
        ],
        snippet,
        context.types.scope(generic),
        [
            (("" if o.written or o.type.huge else "const ") + o.type.raw, o.name, first_value(o))
            for o in operands
        ],
        [copy(o, f"fg_raw->{o.name}", o.name) for o in written],
        context.types.typing(generic, {operand.name: operand.type for operand in written}, None),
    )
    context.warn_of_division(node["body"], generic, [*params, *operands])
    variables = [*(param.name for param in params), *(operand.name for operand in operands)]
    context.draws.units[symbol] = read_unit_draws(node, generic, variables)
    return Transform(
        name=name,
        symbol=symbol,
        impl=impl,
        line=node.line,
        doc=describe(node, [f"For each of n items: {brief(snippet.summary, 'body')}"], operands),
        params=tuple(params),
        operands=tuple(operands),
        block_sizes=read_block_sizes(node["block_sizes"]) or context.block_sizes,
        body=body,
    )
