"""The [operators] tables, and the operator that a unit asks for."""

from collections.abc import Mapping
from dataclasses import replace

from .. import limits
from ..errors import FoldgenError, suggest
from ..model.builtin_operators import (
    BUILTINS,
    COMPLEX_PRODUCT,
    EXACT_SUM,
    HIDEABLE,
    NORM,
    OTHER_NAMES,
)
from ..model.conversions import unstored
from ..model.datatypes import COMPLEX, SCALARS, DataType, Field
from ..model.operators import Operator, Properties
from ..model.snippets import Function, Snippet
from .document import Node
from .names import Symbols, check_identifier, check_name
from .snippets import read_snippet
from .types import HALVES_WIDEN, Types


def lacks_type(node: Node) -> FoldgenError:
    if node.path[2] == "folds":
        return node.error(
            f"the arrays and folds that fold '{node.path[3]}' names do not widen to one scalar "
            "type; set its 'accumulator'"
        )
    return node.error(f"'{node.word()}' has no input to take its type from; set 'accumulator'")


def check_size(node: Node, operator: Operator) -> Operator:
    if operator.type.raw_size > limits.ACCUMULATOR_BYTES:
        raise node.error(
            f"the accumulator '{operator.type.name}' takes {operator.type.raw_size} bytes"
            f"{HALVES_WIDEN * operator.type.rounds}, past the limit of {limits.ACCUMULATOR_BYTES}"
        )
    if len(operator.exact) > limits.EXACT_SUMS:
        raise node.error(
            f"{len(operator.exact)} exact sums in a pass are past the limit of {limits.EXACT_SUMS}"
        )
    return operator


def each_member(fields: Mapping[Field, Operator], statement: str) -> str:
    """A statement for each element of a struct, given its {path}, and its operator's {impl} and
    {neutral} value."""
    return "".join(
        f"for (int k = 0; k < {field.count}; k++)\n    " * bool(field.dims)
        + statement.format(path=field.element("k"), impl=operator.impl, neutral=operator.neutral)
        + "\n"
        for field, operator in fields.items()
    )


def struct_of(acc: DataType, fields: Mapping[Field, Operator], value: str) -> str:
    """Statements that return a struct with such a value in each element."""
    members = each_member(fields, f"value.{{path}} = {value};")
    return f"{acc.raw} value = FG_ZERO;\n{members}return value;"


class Operators:
    """Makes each operator once for each accumulator that it is used with."""

    def __init__(self, table: Node, types: Types, symbols: Symbols) -> None:
        self._types, self._symbols = types, symbols
        self._custom: dict[str, Node | None] = {}
        self._made: dict[tuple[str, DataType], Operator] = {}
        for node in table.members():
            with table.document.step():
                self._declare(node)

    @property
    def used(self) -> tuple[Operator, ...]:
        return tuple(self._made.values())

    def _declare(self, node: Node) -> None:
        document = node.document
        if node.key in BUILTINS:
            raise node.error(f"'{node.key}' is built in; choose another name for this operator")
        self._custom[node.key] = None
        with document.steps():
            node.allow("type", "identity", "combine")
        with document.steps():
            with document.step():
                check_name(node, node.key, "operator")
                self._types.read(node["type"], SCALARS["f64"])
            for key in ("identity", "combine"):
                with document.step():
                    read_snippet(node[key])
        self._custom[node.key] = node

    def own_type(self, unit: Node) -> DataType | None:
        """The type that a unit's one operator fixes, if it does."""
        names = unit["operator"].items()
        node = self._custom.get(names[0].word()) if len(names) == 1 else None
        return self._types.read(node["type"]) if node and node["type"].word() != "T" else None

    def check_names(self, unit: Node) -> None:
        for node in unit["operator"].some_items() or [unit["operator"]]:
            if node.word() not in (*BUILTINS, *HIDEABLE) and node.word() not in self._custom:
                hint = suggest(node.word(), [*BUILTINS, *HIDEABLE, *self._custom], OTHER_NAMES)
                raise node.error(f"unknown operator '{node.word()}'{hint}")

    def read(
        self, unit: Node, name: str, generic: DataType | None, item: DataType | None
    ) -> Operator:
        """`item` is the type from which a built-in operator's rule finds the accumulator."""
        self.check_names(unit)
        given = self._types.read(unit["accumulator"], generic) if unit["accumulator"] else None
        for node in unit["operator"].items():
            if node.word() == "norm" and "norm" not in self._custom:
                return self._norm(unit, given or (item and unstored(item.core)))
        kinds = {"exact_sum": self._exact} | dict.fromkeys(self._custom, self._defined)
        parts = [
            kinds.get(node.word(), self._builtin)(node, given, item)
            for node in unit["operator"].items()
        ]
        node = unit["operator"]
        if not isinstance(node.value, list):
            return check_size(node, parts[0])
        named = {check_identifier(node, part.name, "result"): part for part in parts}
        return self.several(node, f"{name}_values", named)

    def _make(
        self,
        name: str,
        stem: str,
        acc: DataType,
        item: DataType,
        snippets: tuple[Snippet, Snippet],
        properties: Properties,
        parts: tuple[Operator, ...] = (),
    ) -> Operator:
        builtin = BUILTINS.get(name)
        impl, scope = self._symbols.private(stem, "operator"), self._types.scope(acc)
        rounds = (
            acc.rounds and not parts and not (builtin and (builtin.selects or not acc.is_scalar))
        )
        operands = [(acc.raw, "a"), (acc.raw, "b")]
        typing = self._types.typing(acc, {"a": acc, "b": acc}, acc)
        mend = None if builtin or parts else typing
        self._made[name, acc] = Operator(
            name=name,
            impl=impl,
            summary=builtin.summary if builtin else f"'{name}' reduction",
            type=acc,
            item=item,
            identity=Function(f"{impl}_identity", acc.raw, [], snippets[0], scope, mend=mend),
            combine=Function(
                f"{impl}_{'unrounded' if rounds else 'combine'}",
                acc.raw,
                operands,
                snippets[1],
                scope,
                mend=mend,
            ),
            properties=properties,
            builtin=bool(builtin),
            rounds=rounds,
            parts=parts,
        )
        return self._made[name, acc]

    def _norm(self, unit: Node, value: DataType | None) -> Operator:
        node = unit["operator"]
        if isinstance(node.value, list) or unit["init"].flag() or unit.path[0] == "block":
            raise node.error("'norm' cannot be in a list or a [block], or have 'init'")
        if not value or value.kind != "float":
            raise node.error("'norm' accumulates in f32 or f64; set 'accumulator' to one of them")
        acc = self._types.squares(node, value)
        if ("norm", acc) not in self._made:
            add = self._builtin(replace(node, value="sum"), value, value)
            sums = f"{{a.plain + b.plain, fg_add_scaled_{value.name}(a.scaled, b.scaled)}}"
            snippets = Snippet("{0, 0}"), Snippet(sums)
            made = self._make("norm", f"norm_{value.name}", acc, value, snippets, NORM)
            self._made["norm", acc] = replace(
                made, summary="Euclidean norm", builtin=True, adder=add
            )
        return self._made["norm", acc]

    def _exact(self, node: Node, given: DataType | None, item: DataType | None) -> Operator:
        if node.path[0] == "block":
            raise node.error("a [block] has no 'exact_sum': use 'sum', or a [reduce]")
        value = given or (item and BUILTINS["sum"].accumulator(item))
        if not value:
            raise lacks_type(node)
        if not value.is_scalar or value.core.kind != "float":
            advice = "set 'accumulator' to one of them"
            if not value.is_scalar:
                advice = "give each member a fold of its own"
            elif not (given or value.holds_floats):
                advice = "'sum' is exact on integers"
            raise node.error(
                f"'exact_sum' accumulates in f32 or f64, not in '{value.name}': {advice}"
            )
        if ("exact_sum", value) not in self._made:
            snippets = Snippet("-0.0F"), Snippet("a + b")
            made = self._make(
                "exact_sum", f"exact_sum_{value.name}", value, value, snippets, EXACT_SUM
            )
            self._made["exact_sum", value] = replace(made, summary="exact sum", builtin=True)
        return self._made["exact_sum", value]

    def _builtin(self, node: Node, given: DataType | None, item: DataType | None) -> Operator:
        name, builtin = node.word(), BUILTINS[node.word()]
        item = builtin.fixed or item
        if builtin.fixed and given and given.core is not item:
            raise node.error(f"'{name}' accumulates in {builtin.fixed.name}, not in '{given.name}'")
        value = given or (item and builtin.accumulator(item))
        if not value:
            raise lacks_type(node)
        if not value.is_scalar:
            widens = builtin.adds and not given
            return self._on_struct(node, self._types.widened(node, value) if widens else value)
        combine = builtin.combine(value.core)
        if not combine:
            raise node.error(f"'{name}' needs integers, not '{value.name}'")
        if value.core.kind == "bool" and not builtin.selects:
            raise node.error(f"'{name}' cannot accumulate in bool; use 'any' or 'all'")
        acc = self._types.indexed(node, value) if builtin.indexed else value
        identity = builtin.identity(value.core)
        snippets = Snippet(f"{{-1, {identity}}}" if builtin.indexed else identity), Snippet(combine)
        return self._made.get((name, acc)) or self._make(
            name, f"{name}_{value.name}", acc, value, snippets, builtin.properties(value.core)
        )

    def _on_struct(self, node: Node, acc: DataType) -> Operator:
        name, fields = node.word(), acc.core.fields
        if (name, acc) in self._made:
            return self._made[name, acc]
        neutral = ""
        if name == "product" and acc.core in COMPLEX.values():
            identity, combine = COMPLEX_PRODUCT
            properties = Properties(commutes=True, alternates=True)
        elif BUILTINS[name].by_member and fields:
            members = {field: self._builtin(node, field.type, None) for field in fields}
            identity = struct_of(acc, members, "{impl}_identity()")
            combine = each_member(members, "a.{path} = {impl}_combine(a.{path}, b.{path});")
            combine += "return a;"
            # Members that the spec does not list stay those of the first item.
            known = [member.properties for member in members.values()] * (not acc.opaque)
            free = bool(known) and all(each.order_free for each in known)
            properties = Properties(bool(known), free, "identity" * free)
            if known and not free and all(each.neutral for each in known):
                neutral = struct_of(acc, members, "{neutral}")
        else:
            raise node.error(
                f"'{name}' needs a scalar, and '{acc.name}' is a struct: "
                + "list its 'fields', " * BUILTINS[name].by_member
                + "map each item to a scalar and set 'accumulator', or define an operator in "
                "[operators]"
            )
        snippets = Snippet(identity), Snippet(combine)
        made = self._make(name, f"{name}_{acc.name}", acc, acc, snippets, properties)
        if neutral:
            giver = replace(made.identity, name=f"{made.impl}_neutral", snippet=Snippet(neutral))
            properties = replace(properties, neutral=f"{giver.name}()")
            made = self._made[name, acc] = replace(made, properties=properties, helpers=(giver,))
        return made

    def _defined(self, node: Node, given: DataType | None, item: DataType | None) -> Operator:
        name, table = node.word(), self._custom[node.word()]
        if not table:
            raise FoldgenError
        generic = table["type"].word() == "T"
        acc = (given or item) if generic else self._types.read(table["type"])
        if not acc:
            raise lacks_type(node)
        if given and given is not acc:
            raise node.error(f"operator '{name}' works on '{acc.name}', not on '{given.name}'")
        snippets = read_snippet(table["identity"]), read_snippet(table["combine"])
        stem = f"{name}_{acc.name}" if generic else name
        return self._made.get((name, acc)) or self._make(
            name, stem, acc, acc, snippets, Properties(follows_items=generic)
        )

    def _compound(self, stem: str, acc: DataType, parts: list[Operator], combine: str) -> Operator:
        name = f"[{', '.join(part.name for part in parts)}]"
        identity = ", ".join(f"{part.impl}_identity()" for part in parts)
        snippets = Snippet(f"{{{identity}}}"), Snippet(combine + "return a;")
        shared = Properties(
            commutes=all(part.properties.commutes for part in parts),
            order_free=all(part.properties.order_free for part in parts),
        )
        return self._made.get((name, acc)) or self._make(
            name, stem, acc, acc, snippets, shared, tuple(parts)
        )

    def several(self, node: Node, name: str, parts: Mapping[str, Operator]) -> Operator:
        """Operators side by side, in a new type of this name."""
        members = {Field(member, part.type): part for member, part in parts.items()}
        acc = self._types.add(node, name, list(members))
        combine = each_member(members, "a.{path} = {impl}_combine(a.{path}, b.{path});")
        return check_size(node, self._compound(name, acc, list(parts.values()), combine))

    def on_scalar(self, node: Node, name: str, scalar: str) -> Operator:
        return self._builtin(replace(node, value=name), SCALARS[scalar], None)

    def tally(self, node: Node, counts: bool) -> Operator:
        """Of the items that pass: their count, or only whether there are any."""
        return self.on_scalar(node, *(("sum", "u64") if counts else ("bit_or", "u32")))

    def passing(self, node: Node, operator: Operator, counts: bool) -> Operator:
        """What folds only the items that pass. One that fails is a neutral value if there is any.
        If that is not the identity, a tally must say whether none passed."""
        neutrals = {single.properties.neutral for single, _ in operator.singles}
        if neutrals == {"identity"} and not counts:
            return operator
        tally = self.tally(node, counts)
        acc = self._types.tallied(node, operator.type, tally.type)
        combine = f"a.value = {operator.impl}_combine(a.value, b.value);\n"
        if guarded := "" in neutrals:
            combine = f"if (a.passed && b.passed)\n    {combine}"
            combine += "else if (b.passed)\n    a.value = b.value;\n"
        combine += f"a.passed = {tally.impl}_combine(a.passed, b.passed);\n"
        made = self._compound(acc.name, acc, [operator, tally], combine)
        if made.guarded != guarded:
            made = self._made[made.name, acc] = replace(made, guarded=guarded)
        return check_size(node, made)
