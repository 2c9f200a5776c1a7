"""A unit's map stage: its `where` and `body`, and the `map` that gives each item's value."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..model.conversions import Code, unstored
from ..model.datatypes import SCALARS, DataType
from ..model.dims import Dims
from ..model.operands import Operand
from ..model.params import Param
from ..model.snippets import Function
from ..model.tokens import TOKEN
from ..model.units import values_of
from .document import Node
from .snippets import read_snippet
from .types import Types


def free_names(node: Node) -> frozenset[str]:
    """What a snippet may take for a variable that it is given."""
    snippet = read_snippet(node)
    return frozenset(name for name in snippet.names - snippet.declared if not snippet.calls(name))


@dataclass(frozen=True)
class Scope:
    """What a unit's snippets see."""

    types: Types
    generic: DataType | None
    impl: str
    params: Sequence[Param]
    operands: Sequence[Operand]
    dims: Dims

    @property
    def variables(self) -> dict[str, DataType]:
        variables: list[Param | Operand] = [*self.params, *self.operands]
        return {variable.name: variable.type for variable in variables}

    def seeing(self, found: Sequence[Param], *nodes: Node) -> "Scope":
        """With those of some folds' results that these snippets name."""
        names = {name for node in nodes if node for name in free_names(node)}
        return replace(self, params=[*self.params, *(p for p in found if p.name in names)])

    @property
    def before_body(self) -> "Scope":
        return replace(self, operands=[o for o in self.operands if o.use != "output"])

    def parameters(self, node: Node) -> list[tuple[str, str]]:
        """The params and the dims, as a snippet's function takes them. An index has a cost, so it
        is passed only if the snippet itself names it."""
        named = [name for name in self.dims.names if name in read_snippet(node).names]
        sizes = [("size_t", name) for name in (*self.dims.extents, *named)]
        return sizes + [(param.seen, param.name) for param in self.params]

    def on_item(self, name: str, node: Node, returns: DataType, **mends: Any) -> Function:
        """A function that gives a value for one item."""
        variables = {name: unstored(datatype) for name, datatype in self.variables.items()}
        operands = [(operand.type.raw, operand.name) for operand in self.operands]
        seen = [*self.parameters(node), *operands, ("size_t", "i")]
        typing = replace(self.types.typing(self.generic, variables, returns), **mends)
        scope = self.types.scope(self.generic)
        return Function(name, returns.raw, seen, read_snippet(node), scope, mend=typing).pruned()

    def call(self, function: Function) -> str:
        return function.call(values_of(self.params, self.operands, self.dims))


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


def warn_of_division(node: Node, scope: Scope, sees: Mapping[str, DataType] | None = None) -> None:
    """`sees` are the variables of a `finish`, which has no `i`."""
    snippet = read_snippet(node)
    sizes = {*scope.dims.names, *scope.dims.extents, *([] if sees else ["i"])}
    for size in sorted(sizes & snippet.names - snippet.declared):
        typing = scope.types.typing(scope.generic, sees or scope.variables, None)
        for name in Code(snippet.text, typing).signed_dividends(size):
            node.warn(
                f"'{size}' is unsigned, so a negative '{name}' that is divided by it becomes huge; "
                f"write (i64){size}"
            )


def read_where(node: Node, scope: Scope) -> Function | None:
    if not node["where"]:
        return None
    warn_of_division(node["where"], scope)
    test = scope.on_item(f"{scope.impl}_where", node["where"], SCALARS["bool"], tests=True)
    # The test of `x & 1` stays an int, as conversions.py leaves it.
    snippet = test.snippet
    is_plain = snippet.form == "expression" and snippet.code == snippet.bare
    masks = is_plain and {"&", "%"} & set(TOKEN.findall(snippet.code))
    return replace(test, returns="int") if masks else test


def read_gate(node: Node, scope: Scope) -> Function | None:
    """A unit's own `where`, which comes before its `body`."""
    if not node["where"]:
        return None
    snippet = read_snippet(node["where"])
    for operand in scope.operands:
        if operand.use == "output" and operand.name in snippet.names - snippet.declared:
            raise node["where"].error(
                f"'where' runs before 'body', so the output '{operand.name}' has no value yet: "
                "move it to 'inouts', or test it in a fold's own 'where'"
            )
    for fold in node["folds"].members():
        if (
            fold.key in free_names(node["where"]) - {*scope.variables}
            and fold.key not in scope.types
        ):
            raise node["where"].error(
                f"'where' runs before the fold '{fold.key}': test that in a later fold's own "
                "'where', or in 'body'"
            )
    return read_where(node, scope.before_body)


def read_map(
    node: Node, scope: Scope, implied: list[DataType], functions: dict[str, Function]
) -> Callable[[DataType], str]:
    """Gives an item's value as any type, and adds what that calls to `functions`."""
    if not node["map"]:
        if len(scope.operands) != 1:
            table = ".".join(map(str, node.path))
            what = "arrays" if any(operand.written for operand in scope.operands) else "inputs"
            raise node.error(f"[{table}] has {len(scope.operands)} {what}, so it needs a 'map'")
        [only] = scope.operands
        return lambda to: cast_input(node, only.type, values_of((), [only])[only.name], to)

    floating = any(t.holds_floats or t.opaque for t in scope.variables.values())
    warn_if_narrow(node["map"], implied, scope)
    warn_of_division(node["map"], scope)
    named = next((o.type for o in scope.operands if o.name == read_snippet(node["map"]).code), None)

    def mapped(target: DataType) -> str:
        name, refusal = f"{scope.impl}_map{len(functions) + 1 if functions else ''}", ""
        if floating and target in implied and target.is_scalar and not target.holds_floats:
            refusal = f"'map' is floating, and the accumulator would be {target.name}"
            refusal += ": set 'accumulator'"
        made = scope.on_item(name, node["map"], target, refusal=refusal)
        value = scope.call(functions.setdefault(target.raw, made))
        return value if named is target else target.rounded(value)

    return mapped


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
        raise node.error(
            f"[{node.path[0]}.{node.key}] writes nothing: it needs 'outputs' or 'inouts'"
        )
    for operand in scope.operands:
        if operand.use == "output" and operand.name not in snippet.names:
            raise node["body"].error(f"'body' never assigns the output '{operand.name}'")
    warn_of_division(node["body"], scope)
    body = Function(
        f"{scope.impl}_body",
        "void",
        [*scope.parameters(node["body"]), (f"{scope.impl}_operands *", "fg_raw"), ("size_t", "i")],
        snippet,
        scope.types.scope(scope.generic),
        [local(operand) for operand in scope.operands],
        [datatype.assign(f"fg_raw->{name}", name) for name, datatype in written.items()],
        scope.types.typing(scope.generic, written, None),
    )
    return body.pruned("fg_raw", *written)
