"""The [types] tables."""

import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace

from .. import limits
from ..errors import FoldgenError, suggest
from ..model.conversions import Typing
from ..model.datatypes import COMPLEX, SCALARS, SPELLINGS, DataType, Field, Kind
from ..model.snippets import Snippet
from .document import Node
from .names import Symbols, check_identifier
from .snippets import read_snippet

HALVES_WIDEN = " once half floats are widened to f32"


def read_c_type(node: Node, pointers: bool = False) -> str:
    """A type's name, which is not a snippet: it can be nothing else."""
    spelling = " ".join(node.word().split())
    if not re.fullmatch(
        r"[A-Za-z_][\w *]*" if pointers else r"[A-Za-z_][\w ]*", spelling, re.ASCII
    ):
        raise node.error(
            f"'{spelling}' is not the plain name of a C type; give it one with a typedef"
        )
    return spelling


class Types:
    """The types of one spec, each defined when it is first needed."""

    def __init__(self, table: Node, symbols: Symbols, has_headers: bool) -> None:
        self._nodes = {node.key: node for node in table.members()}
        self._symbols = symbols
        self._known: dict[str, DataType | None] = dict(SCALARS)
        self._open: list[str] = []
        self._indexed: dict[DataType, DataType] = {}
        self._squares: dict[DataType, DataType] = {}
        self._raw = {name: scalar.raw for name, scalar in SCALARS.items()}
        self._widened: dict[DataType, DataType] = {}
        self._tallied: dict[tuple[DataType, DataType], DataType] = {}
        self._complex = {name: t for name, t in COMPLEX.items() if name not in self._nodes}
        # A header may have a meaning of its own for these names, unless the spec uses the types.
        for name in () if has_headers else self._complex:
            self.named(table, name)
        self.defined: list[DataType] = []
        self.draws: dict[DataType, Snippet] = {}
        if len(self._nodes) > limits.TYPES:
            raise table.error(f"the spec has more than the limit of {limits.TYPES} types")
        for name, node in self._nodes.items():
            with table.document.step():
                if name in SCALARS or name == "T":
                    raise node.error(f"'{name}' is built in; choose another name for this type")
                self.named(node, name)

    def scope(self, generic: DataType | None) -> Mapping[str, str]:
        """The C type that each type's name means in a snippet."""
        return ChainMap({"T": generic.raw} if generic else {}, self._raw)

    def typing(
        self, generic: DataType | None, variables: Mapping[str, DataType], returns: DataType | None
    ) -> Typing:
        return Typing(ChainMap({"T": generic}, self._known), variables, returns)

    def __contains__(self, name: str) -> bool:
        return name in self._known

    def read(self, node: Node, generic: DataType | None = None) -> DataType:
        name = node.word()
        if name == "T" and generic:
            return generic
        if name == "T":
            raise node.error("'T' needs a 'types' list in the unit")
        if "[" in name:
            raise node.error(f"only a field can be an array: put '{name}' in a struct in [types]")
        return self.named(node, name)

    def named(self, node: Node, name: str) -> DataType:
        if name in self._open:
            cycle = " -> ".join([*self._open[self._open.index(name) :], name])
            raise node.error(f"type '{name}' contains itself: {cycle}")
        if name in self._complex:
            self._known[name], self._raw[name] = self._complex[name], self._complex[name].raw
        if name not in self._known:
            whole = name.removesuffix("_f32")
            if name not in self._nodes and whole in self._nodes:
                halves = self.named(node, whole)
                if halves.kind == "struct" and halves.rounds:
                    return self.widened(node, halves)
            value = name.removeprefix("indexed_")
            if name not in self._nodes and (value in SCALARS or value in self._nodes):
                return self.indexed(node, self.named(node, value))
            if name not in self._nodes:
                hint = suggest(name, [*SCALARS, *COMPLEX, *self._nodes], SPELLINGS)
                raise node.error(f"unknown type '{name}'{hint}")
            if len(self._open) > limits.NESTING:
                raise node.error(f"types nest deeper than the limit of {limits.NESTING}")
            self._known[name] = None
            self._open.append(name)
            try:
                self._known[name] = found = self._define(self._nodes[name])
                self._raw[name] = found.raw
            finally:
                self._open.pop()
        if known := self._known[name]:
            return known
        raise FoldgenError

    def _define(self, node: Node) -> DataType:
        name, fields, c_type = node.key, [], None
        with node.document.steps():
            node.allow("fields", "c_type", "wraps", "draw")
            with node.document.step():
                check_identifier(node, name, "type")
                c_type = read_c_type(node["c_type"]) if node["c_type"] else None
            with node.document.step():
                draw = read_snippet(node["draw"], draws=True) if node["draw"] else None
            for member in node["fields"].members():
                with node.document.step():
                    fields.append(self._field(member))
        if node["wraps"] and node["fields"]:
            raise node["wraps"].error(f"type '{name}' has both 'wraps' and 'fields'")
        if node["wraps"]:
            fields = [Field("value", self.read(node["wraps"]))]
        elif not fields and not c_type:
            raise node.error(f"type '{name}' needs 'fields', 'wraps' or 'c_type'")
        made = self.add(node, name, fields, c_type, bool(node["wraps"]))
        if draw:
            self.draws[made] = draw
        return made

    def _field(self, node: Node) -> Field:
        check_identifier(node, node.key, "field")
        found = re.fullmatch(
            r"([^\[\]]*?)\s*((?:\[\s*\d{1,9}\s*\]\s*){0,8})", node.word(), re.ASCII
        )
        dims = tuple(map(int, re.findall(r"\d+", found[2]))) if found else ()
        if not found or 0 in dims:
            raise node.error(f"'{node.word()}' is not a type or an array such as 'f32[3]'")
        return Field(node.key, self.named(node, found[1]), dims)

    def add(
        self,
        node: Node,
        name: str,
        fields: list[Field],
        c_type: str | None = None,
        wraps: bool = False,
        widens: DataType | None = None,
    ) -> DataType:
        symbol = self._symbols.public(name, node, f"type '{name}'")
        impl = self._symbols.private(name, "type")
        kind: Kind = "wrapper" if wraps else "struct"
        made = DataType(name, symbol, kind, 0, tuple(fields), c_type, impl, node.line, widens)
        if made.depth > limits.NESTING + 1:
            raise node.error(f"type '{name}' nests deeper than the limit of {limits.NESTING}")
        if made.size > limits.ITEM_BYTES:
            raise node.error(
                f"type '{name}' takes {made.size} bytes, past the limit of {limits.ITEM_BYTES}"
            )
        self.defined.append(made)
        return made

    def offer(self, made: DataType) -> DataType:
        """Lets the spec name a type that foldgen has made."""
        self._known.setdefault(made.name, made)
        self._raw.setdefault(made.name, made.raw)
        return made

    def widened(self, node: Node, datatype: DataType) -> DataType:
        """What a sum holds a member in: the same, but with floats for half floats."""
        core = datatype.core
        if not core.rounds or core.is_scalar:
            return SCALARS["f32"] if core.rounds else datatype
        if core not in self._widened:
            fields = [replace(f, type=self.widened(node, f.type.core)) for f in core.fields]
            made = self.add(node, f"{core.name}_f32", fields, widens=core)
            self._widened[core] = self.offer(made)
        return self._widened[core]

    def tallied(self, node: Node, value: DataType, tally: DataType) -> DataType:
        """An accumulator with a tally of the items that passed a `where`."""
        if (value, tally) not in self._tallied:
            fields = [Field("value", value), Field("passed", tally)]
            name = f"tallied_{tally.name}_{value.name}"
            self._tallied[value, tally] = self.add(node, name, fields)
        return self._tallied[value, tally]

    def indexed(self, node: Node, value: DataType) -> DataType:
        """The result of argmin and argmax."""
        if value not in self._indexed:
            fields = [Field("index", SCALARS["i64"]), Field("value", value)]
            self._indexed[value] = self.offer(self.add(node, f"indexed_{value.name}", fields))
        return self._indexed[value]

    def squares(self, node: Node, value: DataType) -> DataType:
        """What a norm accumulates: see foldgen/math/norm.h."""
        if value not in self._squares:
            fields = [Field(name, value) for name in ("plain", "scaled")]
            self._squares[value] = self.add(node, f"norm_sums_{value.name}", fields)
        return self._squares[value]
