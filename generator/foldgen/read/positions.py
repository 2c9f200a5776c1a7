"""Finds the line of each key in a TOML document, which tomllib does not report."""

import re
import tomllib

KeyPath = tuple[str | int, ...]

# An unclosed string runs to the end, so that no text is scanned twice.
TOKEN = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+(?:"{3,5})?'''
    r"""|'''.*?(?:'{3,5}|\Z)"""
    r"""|"(?:[^"\\]++|\\.)*+"?|'[^']*'?"""
    r"""|\#[^\n]*|[\[\]{},=.\n]|[^\s\[\]{},=.#"']+""",
    re.DOTALL,
)


def line_of_long_key(text: str, most_parts: int) -> int:
    """The first line whose dotted key is too long, or 0. The text need not be valid."""
    dots = 0
    for token in TOKEN.finditer(text):
        dots = 0 if token[0] in ("=", ",", "]", "\n") else dots + (token[0] == ".")
        if dots >= most_parts:
            return text.count("\n", 0, token.start()) + 1
    return 0


class Positions:
    """One pass over a valid document."""

    def __init__(self, text: str) -> None:
        self.lines: dict[KeyPath, int] = {}
        self.opens_on_next_line: set[KeyPath] = set()
        self._tokens = TOKEN.finditer(text)
        self._token, self._line = "", 1
        self._advance()
        table: KeyPath = ()
        while self._token:
            if self._token == "[":
                self._skip("[")
                table = self._key(())
                self._skip("]")
            elif self._token == "\n":
                self._advance()
            else:
                self._pair(table)

    def _advance(self) -> None:
        self._line += self._token.count("\n")
        self._token = next((m[0] for m in self._tokens if m[0][0] != "#"), "")

    def _skip(self, *tokens: str) -> None:
        while self._token in tokens:
            self._advance()

    def _key(self, path: KeyPath) -> KeyPath:
        while self._token not in ("=", "]"):
            if self._token != ".":
                quoted = self._token[0] in "\"'"
                path += (tomllib.loads(f"k={self._token}")["k"] if quoted else self._token,)
                self.lines.setdefault(path, self._line)
            self._advance()
        return path

    def _pair(self, table: KeyPath) -> None:
        path = self._key(table)
        self._advance()
        self._value(path)

    def _value(self, path: KeyPath) -> None:
        closer = {"{": "}", "[": "]"}.get(self._token)
        if not closer:
            if re.match(r"""("{3}\\?|'{3})\r?\n""", self._token):
                self.opens_on_next_line.add(path)
            while self._token not in (",", "]", "}", "\n", ""):
                self._advance()
            return
        self._advance()
        self._skip("\n")
        index = 0
        while self._token != closer:
            if closer == "}":
                self._pair(path)
            else:
                self.lines[(*path, index)] = self._line
                self._value((*path, index))
            index += 1
            self._skip(",", "\n")
        self._advance()
