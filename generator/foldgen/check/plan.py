"""Decides what can be tested of each unit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..datatypes import Field
from ..operands import Argument, Operand
from ..operators import Operator
from ..reader import Spec
from ..snippets import C_MATH, Function
from ..units import BlockUnit, Reduction, Transform
from .drawing import Drawing, Drawn
from .forms import Form, Kernel, can_declare, forms_of, kernels_of
from .layouts import Layouts, UntestableError

# IEEE 754 fixes the results of these. Vendors' libraries differ in the others.
EXACT_MATH = """abs ceil copysign fabs fdim floor fma fmax fmin fmod frexp ilogb ldexp llrint
    llround logb lrint lround modf nearbyint nextafter remainder remquo rint round scalbln scalbn
    sqrt trunc""".split()
INEXACT_MATH = {name + ending for name in C_MATH if name not in EXACT_MATH for ending in ("", "f")}

NEEDS_GPU = "not called, as it runs only on a GPU"

AnyUnit = Reduction | Transform | BlockUnit


@dataclass(frozen=True)
class Law:
    operator: Operator
    layout: str
    member: str
    """Its part of the unit's accumulator."""
    draw: str | None
    """The function that draws its values, if they do not come from the unit's items."""


@dataclass(frozen=True)
class Casts:
    """Of an item's value to the implied accumulators that hold only whole numbers."""

    line: int
    exact: str
    """The value before them."""
    targets: Sequence[tuple[str, str]]
    """Each type's name, and its member of the unit's accumulator."""
    seen: Sequence[tuple[str, str, str]]
    """The name, layout and lvalue of each variable that the value is made from."""


@dataclass
class UnitTest:
    unit: AnyUnit
    kind: Literal["reduce", "transform", "block"]
    id: str
    """Starts its C names."""
    line: int
    arguments: Sequence[Argument]
    drawn: Drawn
    forms: list[Form] = field(default_factory=list)
    """Empty if it cannot be called."""
    kernels: list[Kernel] = field(default_factory=list)
    laws: list[Law] = field(default_factory=list)
    casts: Casts | None = None
    result: str = ""
    """A layout, as `outputs` is."""
    outputs: str = ""
    snippets: list[Function] = field(default_factory=list)
    """The unit's own, in functions that show what the shims' would hide."""

    @property
    def name(self) -> str:
        return self.unit.symbol

    @property
    def approximate(self) -> bool:
        return any(f.snippet.names & INEXACT_MATH for f in functions_of(self.unit) if f)


def functions_of(unit: AnyUnit) -> list[Function | None]:
    """Those whose snippets compute a unit's results."""
    functions: list[Function | None] = []
    if not isinstance(unit, Transform):
        functions += [part.combine for part in unit.operator.parts or [unit.operator]]
    if not isinstance(unit, BlockUnit):
        functions += [f for o in unit.operands if o.proxy for f in (o.proxy.load, o.proxy.store)]
        functions += [unit.body] if isinstance(unit, Transform) else [*unit.maps, unit.finish]
    return functions


def parts_of(operator: Operator) -> list[tuple[Operator, str]]:
    """Each single operator, and its member of the accumulator."""
    return [(part, f".{part.name}") for part in operator.parts] or [(operator, "")]


class Plan:
    def __init__(self, spec: Spec, table: str, gpu: bool) -> None:
        self.spec, self.table, self._gpu = spec, table, gpu
        self.layouts = Layouts()
        self.drawing = Drawing(spec, self.layouts)
        self.tests: list[UnitTest] = []
        self.skipped: list[tuple[str, str]] = []
        """Each unit that is not wholly tested, and why."""
        library = spec.library
        units: list[AnyUnit] = [*library.reductions, *library.transforms, *library.blocks]
        for number, unit in enumerate(units):
            name = f"{table}{number}"
            try:
                if isinstance(unit, BlockUnit):
                    test = self._block(unit, name)
                else:
                    test = self._unit(unit, name)
            except UntestableError as why:
                self.skipped.append((unit.symbol, str(why)))
                continue
            if test.forms or test.laws:
                self.tests.append(test)

    def _laws(self, operator: Operator) -> list[Law]:
        return [
            Law(
                part,
                self.layouts.of(part.type, raw=True),
                member,
                self.drawing.of_type(part.type) if part.type in self.spec.draws.types else None,
            )
            for part, member in parts_of(operator)
            if not part.builtin
        ]

    def _may_narrow(self, part: Operator) -> bool:
        """Whether an operator takes whole numbers only because the unit's items are such."""
        if part.builtin:
            follows = part.name not in ("all", "any")
        else:
            follows = self.spec.document.root["operators"][part.name]["type"].word() == "T"
        return follows and part.item.core.kind in ("signed", "unsigned", "bool")

    def _add_casts(self, test: UnitTest, unit: Reduction) -> None:
        targets = [
            (part.item.name, member + ".value" * part.indexed)
            for part, member in parts_of(unit.operator)
            if unit.implied and self._may_narrow(part)
        ]
        if not targets:
            return
        variables = [(p.name, p.type, f"args->{p.name}") for p in unit.params]
        variables += [(o.name, o.type, f"raw.{o.name}") for o in unit.operands]
        if unit.maps:
            snippet = unit.maps[0].snippet
            test.snippets.append(
                replace(unit.maps[0], name=f"{test.id}_snippet", returns="long double", mend=None)
            )
            exact = f"{test.id}_snippet({', '.join([*(v[2] for v in variables), 'i'])})"
            line, variables = snippet.line, [v for v in variables if v[0] in snippet.names]
        else:
            line, exact, variables = test.line, variables[-1][2], variables[-1:]
        seen = [
            (name, self.layouts.of(datatype, raw=True, compared=False), place)
            for name, datatype, place in variables
        ]
        test.casts = Casts(line, exact, targets, seen)

    def _add_outputs(self, test: UnitTest, unit: Transform) -> None:
        outputs = [Field(o.name, o.type) for o in unit.operands if o.role == "output"]
        if outputs:
            test.outputs = self.layouts.of_members(f"{unit.impl}_operands", outputs)
            given = [(c, name, f"fg_raw->{name}") for c, name, _ in unit.body.locals]
            test.snippets.append(replace(unit.body, name=f"{test.id}_snippet", locals=given))

    def _unit(self, unit: Reduction | Transform, name: str) -> UnitTest:
        draws = self.spec.draws.units[unit.symbol]
        drawn = self.drawing.of_unit(unit.params, unit.operands, draws)
        test = UnitTest(unit, "transform", name, draws.line, unit.arguments, drawn)
        if isinstance(unit, Reduction):
            test.kind, test.result = "reduce", self.layouts.of(unit.result)
            test.laws = self._laws(unit.operator)
            drawn.item_bytes += [f"sizeof({unit.operator.acc})", f"sizeof({unit.result.c})"]
        if lacking := [o.proxy for o in unit.operands if o.proxy and o.name in drawn.unreachable]:
            advice = f"[references.{lacking[0].name}] a 'draw' that makes a reference to n items"
            why = f'not called; give {advice}, as draw = "array(T, n)" does for a pointer'
            self.skipped.append((unit.symbol, why))
            return test
        test.forms = forms_of(unit, name)
        if isinstance(unit, Reduction):
            self._add_casts(test, unit)
        else:
            self._add_outputs(test, unit)
        return test

    def _block(self, unit: BlockUnit, name: str) -> UnitTest:
        draws, item = (
            self.spec.draws.blocks[unit.symbol],
            Operand("x", "input", unit.type, unit.type),
        )
        drawn = self.drawing.of_unit([], [item], draws)
        test = UnitTest(unit, "block", name, draws.line, item.arguments, drawn)
        test.laws, test.result = self._laws(unit.operator), self.layouts.of(unit.operator.type)
        if not self._gpu:
            self.skipped.append((unit.symbol, NEEDS_GPU))
            return test
        test.kernels = kernels_of(unit, name)
        test.forms = [form for kernel in test.kernels for form in kernel.forms]
        why = "not called, as its storage is more shared memory than a kernel can declare"
        self.skipped += [(s.symbol, why) for s in unit.shapes if not can_declare(unit, s)]
        return test
