"""Errors, worded as a compiler words them."""

import difflib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

SHOWN_WIDTH = 160


@dataclass(frozen=True)
class Problem:
    """One mistake, and where it is. Line 0 is the file as a whole."""

    file: str
    line: int
    message: str
    text: str = ""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        report = f"{place}: {self.severity}: {printable(self.message, 600)}"
        if self.text.strip():
            report += f"\n{self.line:5} | {printable(self.text.rstrip(), SHOWN_WIDTH)}"
        return report


class FoldgenError(Exception):
    """Stops the run, or the part of the spec being read. It may have been reported already."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def failure(file: object, message: str) -> FoldgenError:
    return FoldgenError(Problem(str(file), 0, message))


def warn(problem: Problem) -> None:
    """Reports a problem that does not stop the run."""
    print(replace(problem, severity="warning"), file=sys.stderr)


def printable(text: str, width: int) -> str:
    """Shortens text and spells out its invisible characters, which are often the mistake."""
    shown = "".join(
        c if c.isprintable() or c == "\t" else c.encode("unicode_escape").decode()
        for c in text[:width]
    )
    return shown + ("..." if len(text) > width else "")


def suggest(word: str, choices: Iterable[str], aliases: dict[str, str] | None = None) -> str:
    """The end of a message about an unknown word: its near miss, or else the choices."""
    known = list(choices)
    word = word.strip().lower()[:100]
    if aliases and aliases.get(word) in known:
        return f"; did you mean '{aliases[word]}'?"
    lowered = {choice.lower(): choice for choice in known}
    if near := difflib.get_close_matches(word, lowered, n=1):
        return f"; did you mean '{lowered[near[0]]}'?"
    return f"; expected one of: {', '.join(known)}" if 0 < len(known) <= 24 else ""
