"""The number by which a saved state knows its unit.

It depends on the spec alone and not on foldgen's own C, so states outlive releases. A change to
what goes into it makes every saved state unreadable.
"""

import hashlib
import re
from collections.abc import Iterable

from .datatypes import DataType
from .operators import Operator
from .snippets import Snippet


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()


def of_snippet(snippet: Snippet | None) -> str:
    """The same however the snippet is spaced or commented."""
    if not snippet:
        return ""
    words = re.findall(r"\w+|\S", snippet.summary.rstrip("; "))
    return " ".join(words) + "\0portable" * snippet.portable


def of_type(datatype: DataType) -> str:
    fields = (f"{f.name} {of_type(f.type)}{f.brackets}" for f in datatype.fields)
    return f"{datatype.name}({', '.join(fields)})"


def of_operator(operator: Operator) -> str:
    if operator.parts:
        return digest(*map(of_operator, operator.parts))
    combine = None if operator.builtin else operator.combine.snippet
    return digest(operator.name, of_type(operator.type), of_snippet(combine))


def of_unit(symbol: str, operator: Operator, snippets: Iterable[Snippet | None]) -> int:
    return int(digest(symbol, of_operator(operator), *map(of_snippet, snippets))[:16], 16)
