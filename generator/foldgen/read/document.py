"""A TOML file whose values know their lines, and the problems found in it so far."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .. import limits
from ..errors import FoldgenError, Problem, failure, suggest, warn
from .positions import KeyPath, Positions, line_of_long_key

Value = TypeVar("Value")

KINDS: dict[type, str] = {
    str: "a string",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
    float: "a fraction",
}


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: dict[Problem, None] = {}
        self.warnings: dict[Problem, None] = {}
        self.failures = 0
        self.portable = False
        """Whether [library] asks for portable mathematics."""
        self.snippets: dict[KeyPath, Any] = {}
        """Those read so far. A unit reads its own again for each of its types."""
        text = read_text(path)
        self.lines = text.split("\n")
        # tomllib takes time and memory that grow with the square of a key's length.
        if line := line_of_long_key(text, limits.KEY_PARTS):
            message = f"a key has more than the limit of {limits.KEY_PARTS} parts"
            raise FoldgenError(self.problem(line, message))
        try:
            self.root = Node(self, (), tomllib.loads(text))
            self.positions = Positions(text)
            check_integers(self.root)
        except tomllib.TOMLDecodeError as error:
            raise FoldgenError(self._syntax_problem(str(error))) from None
        except (RecursionError, ValueError):
            raise failure(path, "a value is nested too deeply or has too many digits") from None

    def _syntax_problem(self, message: str) -> Problem:
        found = re.search(r" \(at line (\d+), column (\d+)\)$", message)
        line = int(found[1]) if found else len("\n".join(self.lines).rstrip().split("\n"))
        text = self.lines[line - 1]
        message = message[: found.start()] if found else message
        if re.search("[\u201c\u201d\u2018\u2019]", text):
            message += '; replace the curly quotes with straight ones (")'
        elif odd := re.search("[\u00a0\u200b\u202f\u3000\ufeff]", text):
            message += f"; replace the invisible U+{ord(odd[0]):04X} with a plain space"
        elif "\r" in text.rstrip("\r"):
            message += "; save the file with LF or CRLF line endings"
        elif text.startswith("```"):
            message += "; delete the Markdown fence"
        elif message == "Invalid value":
            message += "; names and snippets go in quotes"
        elif text.count("{") > text.count("}"):
            message += "; a table in braces must fit on one line"
        return self.problem(line, f"not valid TOML: {message}")

    def problem(self, line: int, message: str) -> Problem:
        return Problem(str(self.path), line, message, self.lines[line - 1] if line else "")

    def report(self, error: FoldgenError) -> None:
        self.failures += 1
        self.problems.update(dict.fromkeys(error.problems))
        if len(self.problems) > limits.ERRORS_SHOWN:
            self.finish()

    @contextmanager
    def step(self) -> Iterator[None]:
        """A mistake ends this step alone, so that one run finds them all."""
        try:
            yield
        except FoldgenError as error:
            self.report(error)

    @contextmanager
    def steps(self) -> Iterator[None]:
        """Runs several steps, and goes no further if any of them failed."""
        before = self.failures
        yield
        if self.failures > before:
            raise FoldgenError

    def finish(self) -> None:
        problems = sorted(self.problems, key=lambda problem: problem.line)
        if len(problems) > limits.ERRORS_SHOWN:
            problems[limits.ERRORS_SHOWN :] = [self.problem(0, "too many errors to show")]
        if problems:
            raise FoldgenError(*problems)
        for problem in sorted(self.warnings, key=lambda p: p.line)[: limits.ERRORS_SHOWN]:
            warn(problem)


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(limits.SPEC_BYTES + 1)
    if len(data) > limits.SPEC_BYTES:
        raise failure(path, f"the file is larger than the limit of {limits.SPEC_BYTES} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = "the file is not UTF-8 text; save it as UTF-8"
        raise FoldgenError(Problem(str(path), line, message)) from None


@dataclass(frozen=True)
class Node:
    """A value in a document. It is false if its key is absent."""

    document: Document
    path: KeyPath
    value: Any

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Node":
        table = self.expect(dict) if self else {}
        return Node(self.document, (*self.path, key), table.get(key))

    @property
    def key(self) -> str:
        return next(part for part in reversed(self.path) if isinstance(part, str))

    @property
    def line(self) -> int:
        """The value's line or, if it is absent, its table's."""
        lines = self.document.positions.lines
        paths = (self.path[:length] for length in range(len(self.path), 0, -1))
        return next((lines[path] for path in paths if path in lines), 0)

    def error(self, message: str) -> FoldgenError:
        return FoldgenError(self.document.problem(self.line, message))

    def warn(self, message: str) -> None:
        self.document.warnings[self.document.problem(self.line, message)] = None

    def expect(self, kind: type[Value]) -> Value:
        if not self:
            table = ".".join(map(str, self.path[:-1]))
            raise self.error(f"{f'[{table}]' if table else 'the file'} needs '{self.key}'")
        if type(self.value) is not kind:
            what = f"each item of '{self.key}'" if type(self.path[-1]) is int else f"'{self.key}'"
            found = KINDS.get(type(self.value), "a date")
            raise self.error(f"{what} must be {KINDS[kind]}, not {found}")
        return self.value

    def word(self) -> str:
        return self.expect(str).strip()

    def flag(self) -> bool:
        return bool(self) and self.expect(bool)

    def members(self) -> list["Node"]:
        return [self[key] for key in self.expect(dict)] if self else []

    def items(self) -> list["Node"]:
        """A list's items, all different. A lone value stands for a list of one."""
        if not isinstance(self.value, list):
            return [self] if self else []
        items = [Node(self.document, (*self.path, k), v) for k, v in enumerate(self.value)]
        seen = set()
        for item in items:
            spelling = repr(item.value.strip() if isinstance(item.value, str) else item.value)
            if spelling in seen:
                raise item.error(f"'{self.key}' lists {spelling} twice")
            seen.add(spelling)
        return items

    def some_items(self) -> list["Node"]:
        """The same, for a list that may be absent but not empty."""
        if self.value == []:
            raise self.error(f"'{self.key}' is empty")
        return self.items()

    def allow(self, *keys: str) -> None:
        """Reports every key of this table that is not one of `keys`."""
        where = f"in [{'.'.join(map(str, self.path))}]" if self.path else "at the top level"
        for member in self.members():
            if member.key not in keys:
                message = f"unknown key '{member.key}' {where}{suggest(member.key, keys)}"
                self.document.report(member.error(message))


def check_integers(node: Node) -> None:
    """tomllib reads a hexadecimal number of any length, which neither C nor Python can print."""
    if type(node.value) is int and not -(2**63) <= node.value < 2**64:
        raise node.error(f"'{node.key}' has a whole number that does not fit in 64 bits")
    if isinstance(node.value, dict | list):
        parts = node.value.items() if isinstance(node.value, dict) else enumerate(node.value)
        for key, value in parts:
            if not isinstance(value, str):
                check_integers(Node(node.document, (*node.path, key), value))
