"""The `draw` keys, which tell `foldgen check` how to make valid values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import suggest
from ..model.datatypes import DataType
from ..model.snippets import Snippet
from .document import Node
from .snippets import read_snippet


@dataclass(frozen=True)
class UnitDraws:
    line: int
    """Of the unit's table."""
    generic: DataType | None
    variables: Mapping[str, Snippet]


@dataclass(frozen=True)
class Draws:
    types: dict[DataType, Snippet] = field(default_factory=dict)
    references: dict[str, Snippet] = field(default_factory=dict)
    units: dict[str, UnitDraws] = field(default_factory=dict)
    """By symbol. Blocks have a table of their own, as one may share its name with a function."""
    blocks: dict[str, UnitDraws] = field(default_factory=dict)


def read_unit_draws(unit: Node, generic: DataType | None, names: Sequence[str]) -> UnitDraws:
    table = unit["draw"]
    if table and not isinstance(table.value, dict):
        example = f'{{ {names[0] if names else "x"} = "uniform(0, 1)" }}'
        raise table.error(f"a unit's 'draw' names what it draws, as in draw = {example}")
    for node in table.members():
        if node.key not in names:
            raise node.error(f"'{node.key}' is not a param or an operand{suggest(node.key, names)}")
    return UnitDraws(
        unit.line, generic, {node.key: read_snippet(node, draws=True) for node in table.members()}
    )
