"""A unit's map stage: its `body`, and the `map` that gives each item's value."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model.conversions import Code, unstored
from ..model.datatypes import DataType
from ..model.operands import Operand
from ..model.snippets import Function
from ..model.units import Fold, Map, Param, values_of
from .document import Node
from .snippets import read_snippet
from .types import Types


@dataclass(frozen=True)
class Scope:
    """What a unit's snippets see."""

    types: Types
    generic: DataType | None
    impl: str
    params: Sequence[Param]
    operands: Sequence[Operand]

    @property
    def variables(self) -> dict[str, DataType]:
        variables: list[Param | Operand] = [*self.params, *self.operands]
        return {variable.name: variable.type for variable in variables}


def cast_input(node: Node, source: DataType, value: str, target: DataType) -> str:
    """An unmapped item as the type that an operator takes."""
    if not source.converts_to(target):
        raise node["operator"].error(
            f"the operator takes '{target.name}', but the input is '{source.name}'; "
            "add a 'map' that converts it"
        )
    value = target.converted(value, source)
    return value if source.core is target.core else target.rounded(value)


def warn_if_narrow(node: Node, implied: list[DataType], scope: Scope) -> None:
    inputs = [operand for operand in scope.operands if operand.name in read_snippet(node).names]
    for item, operand in itertools.product(implied, inputs):
        if 0 < item.core.width < operand.type.core.width:
            node.warn(
                f"'map' is cast to {item.name}, which is narrower than the "
                f"{operand.type.name} of '{operand.name}'; set 'accumulator'"
            )
            return


def warn_of_division(node: Node, scope: Scope) -> None:
    snippet = read_snippet(node)
    if "i" in snippet.names and "i" not in snippet.declared:
        typing = scope.types.typing(scope.generic, scope.variables, None)
        for name in Code(snippet.text, typing).signed_dividends():
            node.warn(
                f"'i' is unsigned, so a negative '{name}' that is divided by it becomes huge; "
                "write (i64)i"
            )


def read_values(node: Node, scope: Scope, fold: Fold) -> Map:
    """The functions of `map`, and the statements that make an accumulator with them."""
    if not node["map"]:
        if len(scope.operands) != 1:
            count = len(scope.operands)
            raise node.error(f"[reduce.{node.key}] has {count} inputs, so it needs a 'map'")
        [only] = scope.operands
        value = values_of((), [only])[only.name]
        return Map(lift=fold.operator.lift(lambda to: cast_input(node, only.type, value, to)))

    snippet, functions = read_snippet(node["map"]), dict[str, Function]()
    variables = {name: unstored(datatype) for name, datatype in scope.variables.items()}
    seen = [(datatype.raw, name) for name, datatype in variables.items()] + [("size_t", "i")]
    implied = [part.item for part in fold.implied]
    floating = any(datatype.holds_floats or datatype.opaque for datatype in variables.values())
    warn_if_narrow(node["map"], implied, scope)
    warn_of_division(node["map"], scope)

    def mapped(target: DataType) -> str:
        name = f"{scope.impl}_map{len(functions) + 1 if functions else ''}"
        typing = scope.types.typing(scope.generic, variables, target)
        if floating and target in implied and target.is_scalar and not target.holds_floats:
            refusal = f"'map' is floating, and the accumulator would be {target.name}"
            typing = replace(typing, refusal=f"{refusal}: set 'accumulator'")
        made = Function(
            name, target.raw, seen, snippet, scope.types.scope(scope.generic), mend=typing
        )
        function = functions.setdefault(target.raw, made.pruned())
        return target.rounded(function.call(values_of(scope.params, scope.operands)))

    lift = fold.operator.lift(mapped)
    return Map(values=tuple(functions.values()), lift=lift)


def local(operand: Operand) -> tuple[str, str, str]:
    """The variable that a body sees. A huge one has no first value, and is copied after."""
    name, raw = operand.name, operand.type.raw
    if operand.type.huge:
        return raw, name, ""
    first = "FG_ZERO" if operand.use == "output" else f"fg_raw->{name}"
    return raw if operand.written else f"const {raw}", name, first


def read_body(node: Node, scope: Scope) -> Function:
    snippet = read_snippet(node["body"], assigns=True)
    written = {operand.name: operand.type for operand in scope.operands if operand.written}
    if not written:
        raise node.error(f"[transform.{node.key}] writes nothing: it needs 'outputs' or 'inouts'")
    for operand in scope.operands:
        if operand.use == "output" and operand.name not in snippet.names:
            raise node["body"].error(f"'body' never assigns the output '{operand.name}'")
    warn_of_division(node["body"], scope)
    params = [(param.type.raw, param.name) for param in scope.params]
    body = Function(
        f"{scope.impl}_body",
        "void",
        [*params, (f"{scope.impl}_operands *", "fg_raw"), ("size_t", "i")],
        snippet,
        scope.types.scope(scope.generic),
        [local(operand) for operand in scope.operands],
        [datatype.assign(f"fg_raw->{name}", name) for name, datatype in written.items()],
        scope.types.typing(scope.generic, written, None),
    )
    return body.pruned("fg_raw", *written)
