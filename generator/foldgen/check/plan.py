"""Decides how each unit's arguments are drawn, and what can be tested of it."""

from collections import ChainMap
from dataclasses import dataclass, field
from typing import Literal

from ..datatypes import SCALARS, DataType, Field
from ..operands import Operand
from ..operators import Operator
from ..reader import Spec
from ..reader.draws import UnitDraws
from ..snippets import C_MATH, Function, Snippet
from ..units import BlockUnit, Reduction, Transform

# IEEE 754 fixes the results of these. Vendors' libraries differ in the others.
EXACT_MATH = """abs ceil copysign fabs fdim floor fma fmax fmin fmod frexp ilogb ldexp llrint
    llround logb lrint lround modf nearbyint nextafter remainder remquo rint round scalbln scalbn
    sqrt trunc""".split()
INEXACT_MATH = {name + ending for name in C_MATH if name not in EXACT_MATH for ending in ("", "f")}

DIGITS = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}
DEFAULT_DRAWS = {
    "signed": "fg_check_any_integer(true)",
    "unsigned": "fg_check_any_integer(false)",
    "float": "fg_check_any_float()",
    "half": "fg_check_any_float()",
    "bool": "fg_check_bits() % 2 == 1",
}


class UntestableError(Exception):
    """Says what the spec would have to add."""


@dataclass(frozen=True)
class Layout:
    """A type's stored or raw form, as an fg_check_type."""

    name: str
    c: str
    kind: str
    digits: int
    fields: tuple[tuple[Field, str], ...]


@dataclass(frozen=True)
class Slot:
    name: str
    use: Literal["PARAM", "INPUT", "WRITTEN", "RESULT"]
    width: int
    layout: str


@dataclass(frozen=True)
class Law:
    operator: Operator
    layout: str
    member: str
    """Its part of the unit's accumulator."""
    draw: str | None
    """The function that draws its values, if they do not come from the unit's items."""


@dataclass
class UnitTest:
    unit: Reduction | Transform | BlockUnit
    kind: Literal["reduce", "transform", "block"]
    line: int
    callable: bool = False
    approximate: bool = False
    slots: list[Slot] = field(default_factory=list)
    laws: list[Law] = field(default_factory=list)
    bindings: list[str] = field(default_factory=list)
    """Declarations of the unit's arguments."""
    once: list[str] = field(default_factory=list)
    """Statements that draw the params."""
    each: list[str] = field(default_factory=list)
    """Statements that draw item i of each array."""
    proxied: dict[str, str] = field(default_factory=dict)
    """The function that draws the values behind each reference."""

    @property
    def name(self) -> str:
        return self.unit.symbol


def snippet_names(unit: Reduction | Transform) -> set[str]:
    if isinstance(unit, Transform):
        return set(unit.body.snippet.names)
    combines = [part.combine for part in unit.operator.parts or [unit.operator]]
    functions = [*unit.maps, *combines, unit.finish]
    return {name for function in functions if function for name in function.snippet.names}


class Plan:
    def __init__(self, spec: Spec) -> None:
        library, self._draws = spec.library, spec.draws
        self._scope = {t.name: t.raw for t in (*SCALARS.values(), *library.types)}
        self._type_draws: dict[DataType, str] = {}
        self.layouts: dict[tuple[DataType, bool], Layout] = {}
        self.functions: list[Function] = []
        self.tests: list[UnitTest] = []
        self.skipped: list[tuple[str, str]] = []
        """Each unit that is not wholly tested, and why."""
        units: list[Reduction | Transform | BlockUnit] = [
            *library.reductions,
            *library.transforms,
            *library.blocks,
        ]
        for unit in units:
            try:
                test = self._block(unit) if isinstance(unit, BlockUnit) else self._unit(unit)
            except UntestableError as why:
                self.skipped.append((unit.symbol, str(why)))
                continue
            if test.callable or test.laws:
                self.tests.append(test)

    def _layout(self, datatype: DataType, raw: bool = False, compared: bool = True) -> str:
        core = datatype.core
        key = (core, raw and core.cooked)
        if compared and core.kind == "struct" and not core.fields:
            raise UntestableError(f"list the 'fields' of '{core.name}', so that it can be compared")
        fields = tuple((f, self._layout(f.type, raw, compared)) for f in core.fields)
        if key not in self.layouts:
            kinds = {"bool": "unsigned", "half": "float" if raw else core.name}
            self.layouts[key] = Layout(
                f"fg_check_type{len(self.layouts)}",
                core.raw if raw else core.c,
                kinds.get(core.kind, core.kind).upper(),
                DIGITS.get(core.name, 0),
                fields,
            )
        return self.layouts[key].name

    def _function(self, datatype: DataType, snippet: Snippet, generic: DataType | None) -> str:
        scope = ChainMap({"T": generic.raw} if generic else {}, self._scope)
        name = f"fg_check_draw{len(self.functions)}"
        self.functions.append(Function(name, datatype.raw, [("size_t", "i")], snippet, scope))
        return name

    def _default_draw(self, datatype: DataType) -> Snippet:
        if datatype.kind == "wrapper":
            return Snippet(f"{self._draw(datatype.inner)}(i)")
        if datatype.kind != "struct":
            return Snippet(f"({datatype.raw})({DEFAULT_DRAWS[datatype.kind]})")
        if not datatype.fields:
            raise UntestableError(f"give '{datatype.name}' a 'draw' or 'fields'")
        statements = [
            f"for (int fg_k = 0; fg_k < {f.count}; fg_k++)\n"
            f"    fg_drawn.{f.element('fg_k')} = {self._draw(f.type)}(i);\n"
            for f in datatype.fields
        ]
        return Snippet(f"{datatype.raw} fg_drawn = FG_ZERO;\n{''.join(statements)}return fg_drawn;")

    def _draw(self, datatype: DataType) -> str:
        """The function that draws a raw value of a type."""
        if datatype not in self._type_draws:
            snippet = self._draws.types.get(datatype) or self._default_draw(datatype)
            self._type_draws[datatype] = self._function(datatype, snippet, datatype)
        return self._type_draws[datatype]

    def _draw_variable(self, draws: UnitDraws, name: str, datatype: DataType) -> str:
        if name in draws.variables:
            return self._function(datatype, draws.variables[name], draws.generic)
        return self._draw(datatype)

    def _laws(self, operator: Operator) -> list[Law]:
        return [
            Law(
                part,
                self._layout(part.type, raw=True),
                f".{part.name}" if operator.parts else "",
                self._draw(part.type) if part.type in self._draws.types else None,
            )
            for part in operator.parts or [operator]
            if not part.builtin
        ]

    def _array(self, test: UnitTest, name: str, held: DataType, written: bool, width: int) -> str:
        """Adds an array's slot, and gives a pointer to it."""
        layout = self._layout(held, compared=written)
        test.slots.append(Slot(name, "WRITTEN" if written else "INPUT", width, layout))
        test.bindings.append(f"{held.c} *{name} = fg_slots[{len(test.slots) - 1}];")
        return f"(({held.carrier} *)slots[{len(test.slots) - 1}])"

    def _operand(self, test: UnitTest, operand: Operand, draws: UnitDraws) -> None:
        name, element = operand.name, operand.element
        draw = self._draw_variable(draws, name, element)
        if operand.proxy:
            test.proxied[name] = draw
            test.bindings.append(f"{operand.proxy.c_type} {name} = FG_ZERO;")
        elif operand.soa:
            whole = f"whole{len(test.slots)}"
            test.each.append(f"const {element.raw} {whole} = {draw}(i);")
            for f in element.core.fields:
                array = self._array(test, f"{name}_{f.name}", f.type, operand.written, f.count)
                store = f.type.wrap(f"{array}[i * {f.count} + k]", f"{whole}.{f.element('k')}")
                test.each.append(f"for (size_t k = 0; k < {f.count}; k++) {store}")
        else:
            array = self._array(test, name, element, operand.written, 1)
            test.each.append(element.wrap(f"{array}[i]", f"{draw}(i)"))
        if operand.position == "stride":
            test.bindings.append(f"const ptrdiff_t {name}_stride = 1;")
        elif operand.position == "index":
            array = self._array(test, f"{name}_index", SCALARS["i64"], False, 1)
            test.each.append(f"{array}[i] = (int64_t)i;")

    def _unit(self, unit: Reduction | Transform) -> UnitTest:
        draws = self._draws.units[unit.symbol]
        test = UnitTest(unit, "reduce" if isinstance(unit, Reduction) else "transform", draws.line)
        test.approximate = bool(snippet_names(unit) & INEXACT_MATH)
        for k, param in enumerate(unit.params):
            held, draw = param.type, self._draw_variable(draws, param.name, param.type)
            test.slots.append(Slot(param.name, "PARAM", 1, self._layout(held, compared=False)))
            test.once.append(held.wrap(f"*({held.carrier} *)slots[{k}]", f"{draw}(0)"))
            test.bindings.append(f"const {held.c} {param.name} = *({held.c} *)fg_slots[{k}];")
        for operand in unit.operands:
            self._operand(test, operand, draws)
        if isinstance(unit, Reduction):
            test.slots.append(Slot("result", "RESULT", 1, self._layout(unit.result)))
            test.laws = self._laws(unit.operator)
        test.callable = not test.proxied
        if test.proxied:
            why = f"not called, as only your code can make the reference {next(iter(test.proxied))}"
            self.skipped.append((unit.symbol, why))
        return test

    def _block(self, unit: BlockUnit) -> UnitTest:
        draws = self._draws.blocks[unit.symbol]
        test = UnitTest(unit, "block", draws.line, laws=self._laws(unit.operator))
        draw = self._draw_variable(draws, "x", unit.type)
        array = self._array(test, "x", unit.type, False, 1)
        test.each.append(unit.type.wrap(f"{array}[i]", f"{draw}(i)"))
        self.skipped.append((unit.symbol, "not called, as it runs only inside your kernels"))
        return test
