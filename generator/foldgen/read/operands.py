"""A unit's operands, and the [references] tables that they may name."""

import re

from ..errors import FoldgenError, suggest
from ..model.arguments import Argument, Named, Passing
from ..model.datatypes import SCALARS, DataType
from ..model.operands import ARRAY, PACKED, POSITIONS, STORAGES, Indexed, Operand, Proxy
from ..model.snippets import Function, Snippet
from ..model.streams import Use
from .document import Node
from .names import Symbols, check_name
from .snippets import read_snippet
from .types import Types, read_c_type

BUILT_IN = (*POSITIONS, *STORAGES)
RESERVED = ("stride", "index", "soa")
"""A spec's own reference may hide any other."""


def read_member(node: Node, element: DataType) -> tuple[DataType, list[str]]:
    """Follows a path such as `pos[0]` or `body.mass`. Gives its type and stored form's steps."""
    steps, found = [], element
    for step in node.word().replace(" ", "").split("."):
        parts = re.fullmatch(r"(\w+)((?:\[\d{1,9}\])*)", step, re.ASCII)
        if not parts:
            raise node.error(f"'{node.word()}' is not a member such as 'mass', 'pos[0]' or 'a.b'")
        while found.kind == "wrapper" and not found.c_type:
            steps.append("value")
            found = found.inner
        fields = {f.name: f for f in found.fields if found.kind == "struct"}
        if parts[1] not in fields:
            raise node.error(f"'{found.name}' has no field '{parts[1]}'{suggest(parts[1], fields)}")
        field = fields[parts[1]]
        indices = [int(index) for index in re.findall(r"\d+", parts[2])]
        if len(indices) != len(field.dims) or any(map(int.__ge__, indices, field.dims)):
            raise node.error(
                f"'{step}' is not one element of '{field.name}', which is "
                f"{field.type.name}{field.brackets}"
            )
        steps.append(field.name + "".join(f"[{index}]" for index in indices))
        found = field.type
    return found, steps


def passing(c_type: str) -> Argument:
    """How a reference of this C type is passed."""
    words, stars = c_type.replace("*", " ").split(), c_type.count("*")
    base = "void *" if stars > 1 else " ".join(word for word in words if word != "const")
    written = stars == 1 and "const" not in c_type.partition("*")[0].split()
    how: Passing = "array" if stars else "value"
    return Argument("ref", "reference", Named(base), how, written, spelling=c_type)


class Operands:
    def __init__(self, references: Node, types: Types, symbols: Symbols) -> None:
        self._types, self._symbols = types, symbols
        self._references: dict[str, Node | None] = {}
        self._proxies: dict[tuple[str, DataType], Proxy] = {}
        self.draws: dict[str, Snippet] = {}
        for node in references.members():
            with references.document.step():
                self._declare(node)

    @property
    def proxies(self) -> tuple[Proxy, ...]:
        return tuple(self._proxies.values())

    def _declare(self, node: Node) -> None:
        if node.key in RESERVED:
            raise node.error(f"'{node.key}' is built in; choose another name for this reference")
        self._references[node.key] = None
        with node.document.steps():
            node.allow("c_type", "load", "store", "draw")
        check_name(node, node.key, "reference")
        read_c_type(node["c_type"], pointers=True)
        read_snippet(node["load"])
        if node["store"]:
            read_snippet(node["store"], assigns=True)
        if node["draw"]:
            self.draws[node.key] = read_snippet(node["draw"], draws=True)
        self._references[node.key] = node

    def _proxy(self, name: str, element: DataType) -> Proxy:
        node = self._references[name]
        if not node:
            raise FoldgenError
        if (name, element) not in self._proxies:
            c_type = read_c_type(node["c_type"], pointers=True)
            c_type = self._types.named(node, c_type).c if c_type in self._types else c_type
            impl = self._symbols.private(f"{name}_{element.name}", "reference")
            seen, scope = [(c_type, "ref"), ("size_t", "i")], self._types.scope(element)
            snippet, typing = read_snippet(node["load"]), self._types.typing(element, {}, element)
            load = Function(f"{impl}_get", element.raw, seen, snippet, scope, mend=typing)
            store = None
            if node["store"]:
                snippet = read_snippet(node["store"], assigns=True)
                store = Function(
                    f"{impl}_set", "void", [*seen, (element.raw, "value")], snippet, scope
                )
            self._proxies[name, element] = Proxy(name, passing(c_type), load, store)
        return self._proxies[name, element]

    def _ways(self, node: Node) -> list[str]:
        """The `via` of an operand: at most one way to find a position and one way to read there."""
        known = [*BUILT_IN, *self._references]
        ways = [item.word() for item in node.items()]
        for way in ways:
            if way in ("pointer", "array") and way not in known:
                raise node.error(
                    f"via = \"{way}\" is for a param: move '{node.path[-2]}' to 'params'"
                )
            if way not in known:
                raise node.error(f"unknown reference '{way}'{suggest(way, known)}")
        for positional in (True, False):
            alike = [way for way in ways if (way in POSITIONS) == positional]
            if len(alike) > 1:
                raise node.error(f"'{alike[0]}' and '{alike[1]}' cannot be used together")
        return ways

    def read(self, node: Node, use: Use, generic: DataType | None) -> Operand:
        if not isinstance(node.value, dict):
            element = self._types.read(node, generic)
            return Operand(node.key, use, element, element)
        with node.document.steps():
            node.allow("type", "via", "field", "index", "dims")
        element = seen = self._types.read(node["type"], generic)
        ways, steps = self._ways(node["via"]), list[str]()
        proxy = next((self._proxy(way, element) for way in ways if way in self._references), None)
        if proxy and use != "input" and not proxy.store:
            raise node.error(
                f"'{node.key}' is written, but reference '{proxy.name}' has no 'store'"
            )
        if node["field"]:
            seen, steps = read_member(node["field"], element)
            if proxy:  # It gives raw values, which have no wrappers to step through.
                steps = node["field"].word().replace(" ", "").split(".")
        if "soa" in ways and (steps or not element.core.fields):
            raise node.error(
                f"'soa' with 'field' is one plain array: give '{node.key}' the field's type"
                if steps
                else f"'soa' needs a struct with fields, and '{element.name}' has none"
            )
        if "bits" in ways and not proxy and (use != "input" or element is not SCALARS["bool"]):
            raise node["via"].error(
                f"'bits' is for an input of type 'bool'; to use '{node.key}' as it is, drop it"
            )
        position = next((POSITIONS[way] for way in ways if way in POSITIONS), PACKED)
        if index := node["index"]:
            if "index" not in ways:
                raise index.error("'index' is the type of the indices: add via = \"index\"")
            if index.word() not in ("i32", "i64"):
                raise index.error(f"index must be 'i32' or 'i64', not '{index.word()}'")
            position = Indexed(SCALARS[index.word()])
        storage = proxy or next((STORAGES[way] for way in ways if way in STORAGES), ARRAY)
        return Operand(node.key, use, element, seen, ".".join(steps), position, storage)
