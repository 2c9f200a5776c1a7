"""Describes types to the test program, which compares and prints their values."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model.datatypes import DataType, Field

DIGITS = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}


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


class Layouts:
    def __init__(self, compares: bool) -> None:
        self._compares = compares
        self._names: dict[tuple[DataType, bool], str] = {}
        self.all: list[Layout] = []
        """Each after those that it holds."""

    def _add(self, c: str, kind: str, digits: int, fields: tuple[tuple[Field, str], ...]) -> str:
        self.all.append(Layout(f"fg_check_type{len(self.all)}", c, kind.upper(), digits, fields))
        return self.all[-1].name

    def of(self, datatype: DataType, raw: bool = False, compared: bool = True) -> str:
        core = datatype.core
        key = (core, raw and core.cooked)
        if compared and self._compares and core.kind == "struct" and not core.fields:
            raise UntestableError(f"list the 'fields' of '{core.name}', so that it can be compared")
        fields = tuple((f, self.of(f.type, raw, compared)) for f in core.fields)
        if key not in self._names:
            kinds = {"bool": "unsigned", "half": "float" if raw else core.name}
            self._names[key] = self._add(
                core.raw if raw else core.c,
                kinds.get(core.kind, core.kind),
                DIGITS.get(core.name, 0),
                fields,
            )
        return self._names[key]

    def of_members(self, c: str, fields: Sequence[Field]) -> str:
        """Some members of a struct of raw values."""
        members = tuple((f, self.of(f.type, raw=True, compared=False)) for f in fields)
        return self._add(c, "struct", 0, members)
