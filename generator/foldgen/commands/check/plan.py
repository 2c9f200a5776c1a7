"""Decides what can be tested of each unit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ...model.arguments import Argument
from ...model.blocks import BlockUnit
from ...model.datatypes import Field
from ...model.dims import Dims
from ...model.folds import Fold
from ...model.operands import Operand
from ...model.operators import Operator
from ...model.snippets import Function
from ...model.units import Unit, values_of
from ...model.vocabulary import INEXACT_MATH
from ...read import Spec
from .boxes import Boxes, plan_boxes
from .drawing import Drawing, Drawn
from .forms import Form, Kernel, can_declare, form_of, kernels_of
from .layouts import Layouts, UntestableError

NEEDS_GPU = "not called, as it runs only on a GPU"

AnyUnit = Unit | BlockUnit


@dataclass(frozen=True)
class Law:
    operator: Operator
    layout: str
    member: str
    """Its part of the unit's accumulator."""
    draw: str | None
    """The function that draws its values, if they do not come from the unit's items."""
    values: str
    """Starts the C names of the reduction whose items those are."""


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
    operator: Operator | None = None
    boxes: Boxes | None = None
    """If it has dims."""
    forms: list[Form] = field(default_factory=list)
    """Empty if it cannot be called."""
    kernels: list[Kernel] = field(default_factory=list)
    passes: dict[str, Unit] = field(default_factory=dict)
    """By what starts their C names."""
    laws: list[Law] = field(default_factory=list)
    casts: Casts | None = None
    result: str = ""
    """A layout, as `outputs` is."""
    outputs: str = ""
    body: str = ""
    """The call that sets those outputs."""
    snippets: list[Function] = field(default_factory=list)
    """The unit's own, in functions that show what the shims' would hide."""

    @property
    def name(self) -> str:
        return self.unit.symbol

    @property
    def shapes(self) -> tuple[str, ...]:
        return self.unit.shapes if isinstance(self.unit, Unit) else ()

    @property
    def computes_keys(self) -> bool:
        return isinstance(self.unit, Unit) and bool(self.unit.key)

    @property
    def approximate(self) -> bool:
        snippets = (function.snippet for function in functions_of(self.unit) if function)
        return any(snippet.names & INEXACT_MATH and not snippet.portable for snippet in snippets)


def functions_of(unit: AnyUnit) -> list[Function | None]:
    """Those whose snippets compute a unit's results."""
    if isinstance(unit, BlockUnit):
        return [part.combine for part, _ in unit.operator.singles]
    return [f for sweep in unit.sweeps for f in (*sweep.item_functions, *sweep.finishes)]


class Plan:
    def __init__(self, spec: Spec, table: str, gpu: bool, compares: bool = True) -> None:
        self.spec, self.table, self._gpu = spec, table, gpu
        self.layouts = Layouts(compares)
        self.drawing = Drawing(spec, self.layouts)
        self.tests: list[UnitTest] = []
        self.skipped: list[tuple[str, str]] = []
        """Each unit that is not wholly tested, and why."""
        library = spec.library
        units: list[AnyUnit] = [*library.units, *library.blocks]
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

    @property
    def has_groups(self) -> bool:
        return any("groups" in test.shapes for test in self.tests)

    def _laws(self, operator: Operator, values: str) -> list[Law]:
        return [
            Law(
                part,
                self.layouts.of(part.type, raw=True),
                member,
                self.drawing.of_type(part.type) if part.type in self.spec.draws.types else None,
                values,
            )
            for part, member in operator.singles
            if not part.builtin
        ]

    def _add_casts(self, test: UnitTest, unit: Unit, fold: Fold) -> None:
        targets = [
            (part.item.name, member + ".value" * (part.properties.keeps == "index"))
            for part, member in fold.operator.singles
            if part in fold.strands[0].implied
            and part.item.is_scalar
            and not part.item.holds_floats
        ]
        if not targets or fold.named or unit.map.where or unit.store:
            return
        places = values_of(unit.params, unit.operands, unit.dims)
        types = {p.name: p.type for p in unit.params if p.via != "array"} | {
            o.name: o.type for o in unit.operands
        }
        if unit.map.values:
            own = replace(
                unit.map.values[0], name=f"{test.id}_snippet", returns="long double", mend=None
            )
            test.snippets.append(own)
            line, exact, names = (
                own.snippet.line,
                own.call(places),
                [n for n in types if n in own.snippet.names],
            )
        else:
            line, exact, names = test.line, places[unit.operands[0].name], [unit.operands[0].name]
        seen = [(n, self.layouts.of(types[n], raw=True, compared=False), places[n]) for n in names]
        test.casts = Casts(line, exact, targets, seen)

    def _add_outputs(self, test: UnitTest, unit: Unit, body: Function) -> None:
        outputs = [Field(o.name, o.type) for o in unit.operands if o.use == "output"]
        if outputs and not unit.map.where:
            test.outputs = self.layouts.of_members(f"{unit.impl}_operands", outputs)
            given = [(c, name, f"fg_raw->{name}") for c, name, _ in body.locals]
            test.snippets.append(own := replace(body, name=f"{test.id}_snippet", locals=given))
            test.body = own.call(values_of(unit.constants, (), unit.dims) | {"fg_raw": "&raw"})

    def _unit(self, unit: Unit, name: str) -> UnitTest:
        draws = self.spec.draws.units[unit.symbol]
        drawn = self.drawing.of_unit(unit.params, unit.operands, unit.dims, draws)
        test = UnitTest(unit, "transform", name, draws.line, unit.arguments, drawn)
        test.boxes = plan_boxes(unit)
        test.passes = {f"{name}_pass{k}": each for k, each in enumerate(unit.passes, 1)}
        for values, sweep in (test.passes | {name: unit}).items():
            if sweep.fold:
                test.laws += self._laws(sweep.fold.operator, values)
                drawn.item_bytes.append(f"sizeof({sweep.fold.operator.acc})")
        if fold := unit.fold:
            test.kind, test.result = "reduce", self.layouts.of(fold.result)
            test.operator = fold.operator
            drawn.item_bytes.append(f"sizeof({fold.result.c})")
        if lacking := [o.proxy for o in unit.operands if o.proxy and o.name in drawn.unreachable]:
            advice = f"[references.{lacking[0].name}] a 'draw' that makes a reference to n items"
            why = f'not called; give {advice}, as draw = "array(T, n)" does for a pointer'
            self.skipped.append((unit.symbol, why))
            return test
        test.forms = [form_of(each, name, self.layouts) for each in self.spec.library.forms[unit]]
        if unit.fold:
            self._add_casts(test, unit, unit.fold)
        if unit.map.body:
            self._add_outputs(test, unit, unit.map.body)
        return test

    def _block(self, unit: BlockUnit, name: str) -> UnitTest:
        draws, item = (
            self.spec.draws.blocks[unit.symbol],
            Operand("x", "input", unit.type, unit.type),
        )
        drawn = self.drawing.of_unit([], [item], Dims(), draws)
        test = UnitTest(unit, "block", name, draws.line, item.arguments, drawn, unit.operator)
        test.laws = self._laws(unit.operator, name)
        test.result = self.layouts.of(unit.operator.type)
        if not self._gpu:
            self.skipped.append((unit.symbol, NEEDS_GPU))
            return test
        test.kernels = kernels_of(unit, name)
        test.forms = [form for kernel in test.kernels for form in kernel.forms]
        why = "not called, as its storage is more shared memory than a kernel can declare"
        self.skipped += [(s.symbol, why) for s in unit.layouts if not can_declare(unit, s)]
        return test
