"""The units, forms and sizes that the command line asks for."""

import re
from argparse import ArgumentTypeError
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from ...errors import failure, printable, suggest
from ...model.forms import SHAPES, Functions
from ...model.library import Library
from ...model.units import Unit

FORMS = ("plain", *SHAPES)
SIZE_BITS = 63

Function = tuple[Unit, Functions]


def form_of(functions: Functions) -> str:
    """Its word in FORMS."""
    name = functions.name.removesuffix("_before")
    return name if name in SHAPES else "plain"


def size_names(unit: Unit, functions: Functions) -> list[str]:
    """The sizes of a call. Groups have the first two from when they were set."""
    if unit.dims:
        return unit.dims.extents
    own = [key for key, a in functions.run.own.items() if a.role == "size" and key != "first"]
    return ["n", "count", *own] if functions.name == "groups" else own


@dataclass(frozen=True)
class Size:
    """One --size. An empty unit or form stands for all."""

    text: str
    unit: str
    form: str
    values: Mapping[str, int]

    def covers(self, unit: Unit, functions: Functions) -> bool:
        return self.unit in ("", unit.name, unit.table) and self.form in ("", form_of(functions))

    def of(self, unit: Unit, functions: Functions) -> dict[str, int]:
        """What it says of one function. Any takes `n`, for all its items."""
        names = ["n", *size_names(unit, functions)] if self.covers(unit, functions) else []
        return {name: value for name, value in self.values.items() if name in names}


def parse_number(name: str, text: str) -> int:
    if power := re.fullmatch(r"2\^([0-9]{1,3})", text):
        value = Fraction(1 << int(power[1]))
    elif re.fullmatch(r"[0-9]{1,40}(_[0-9]{3}){0,9}(\.[0-9]{1,40})?([eE][0-9]{1,3})?", text):
        value = Fraction(text)
    else:
        shown = printable(text, 40)
        raise ArgumentTypeError(f"{name} is '{shown}', not a number such as 5000, 1e6 or 2^20")
    if value < 1 or value.denominator > 1:
        raise ArgumentTypeError(f"{name} must be a whole number, and at least 1")
    if value >= 1 << SIZE_BITS:
        raise ArgumentTypeError(f"{name} must be less than 2^{SIZE_BITS}")
    return int(value)


def parse_size(text: str) -> Size:
    scope, _, listed = text.rpartition(":")
    unit, _, form = scope.strip().partition(".")
    if form and form not in FORMS:
        raise ArgumentTypeError(f"unknown form '{printable(form, 40)}'{suggest(form, FORMS)}")
    values: dict[str, int] = {}
    for pair in listed.split(","):
        name, equals, number = map(str.strip, pair.partition("="))
        if not (equals and name.isidentifier()):
            raise ArgumentTypeError(f"'{printable(pair, 40)}' is not NAME=N, as n=1000000 is")
        if name in values:
            raise ArgumentTypeError(f"{name} is given twice: repeat --size for another size")
        values[name] = parse_number(name, number)
    return Size(text, unit, form, values)


@dataclass(frozen=True)
class Wanted:
    units: Sequence[str] = ()
    forms: Sequence[str] = ()
    sizes: Sequence[Size] = ()

    @property
    def narrowed(self) -> bool:
        return bool(self.units or self.forms)

    def functions(self, spec: Path, library: Library) -> list[Function]:
        """Those to time. Whatever names nothing among them is refused."""
        names = dict.fromkeys(name for unit in library.units for name in (unit.table, unit.name))
        for name in (*self.units, *(size.unit for size in self.sizes if size.unit)):
            if name not in names:
                raise failure(spec, f"no reduction or transform is '{name}'{suggest(name, names)}")
        chosen = [
            (unit, functions)
            for unit in library.units
            if not self.units or unit.name in self.units or unit.table in self.units
            for functions in library.forms[unit]
            if not self.forms or form_of(functions) in self.forms
        ]
        for form in self.forms:
            if all(form_of(functions) != form for _, functions in chosen):
                raise failure(spec, f"--form {form}: no unit that is tuned has that form")
        for size in self.sizes:
            check_size(spec, size, [each for each in chosen if size.covers(*each)])
        return chosen


def check_size(spec: Path, size: Size, covered: Sequence[Function]) -> None:
    if not covered:
        raise failure(spec, f"--size {size.text}: that is for no function that is timed")
    known = dict.fromkeys(name for each in covered for name in ("n", *size_names(*each)))
    for name in size.values:
        if name not in known:
            message = f"no function that it is for has a size '{name}'{suggest(name, known)}"
            raise failure(spec, f"--size {size.text}: {message}")
