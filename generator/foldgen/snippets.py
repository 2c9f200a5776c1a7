"""Snippets, the only text of a spec that is code, and the C functions that hold them."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

from . import limits
from .document import Node

# Comments and literals. One that is left open takes the rest, so that no text is scanned twice.
INERT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|(?P<open>(?:/\*|["']).*)""",
    re.DOTALL,
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}

# C converts these functions' arguments to the types below. C++ would pick an overload instead,
# and `sqrt(x) * y` on floats would round differently on a GPU.
C_MATH: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor
        ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint rint round sin
        sinh sqrt tan tanh tgamma trunc""".split(),
        ("double",),
    ),
    **dict.fromkeys(
        "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder".split(),
        ("double", "double"),
    ),
    **dict.fromkeys(("frexp", "ldexp", "modf", "scalbn", "scalbln"), ("double", "")),
    "remquo": ("double", "double", ""),
    "fma": ("double", "double", "double"),
    "abs": ("int",),
}


@dataclass(frozen=True)
class Snippet:
    text: str
    line: int = 0
    """Where the text starts in the spec; 0 for foldgen's own."""

    @cached_property
    def code(self) -> str:
        """The text without comments and literals."""
        return INERT.sub(lambda m: m["open"] or (" " if m[0][0] == "/" else "0"), self.text).strip()

    @cached_property
    def names(self) -> frozenset[str]:
        """The identifiers that it uses, members apart."""
        words = re.findall(r"((?:\.|->)\s*)?\b([A-Za-z_]\w*)", self.code)
        return frozenset(name for member, name in words if not member)

    @cached_property
    def summary(self) -> str:
        return " ".join(INERT.sub(lambda m: " " if m[0][0] == "/" else m[0], self.text).split())

    @property
    def form(self) -> Literal["statements", "initialiser", "expression"]:
        if "return" in self.names:
            return "statements"
        return "initialiser" if self.code.startswith("{") else "expression"


def read_snippet(node: Node, assigns: bool = False) -> Snippet:
    """Reads a value snippet or, if it `assigns`, a body."""
    if known := node.document.snippets.get(node.path):
        return cast(Snippet, known)
    text = str(node.value) if type(node.value) in (int, float) and not assigns else node.expect(str)
    text = {"inf": "INFINITY", "-inf": "-INFINITY"}.get(text, text) if text != node.value else text
    if len(text) > limits.SNIPPET_BYTES:
        raise node.error(f"'{node.key}' is past the limit of {limits.SNIPPET_BYTES} characters")
    line = node.line + (node.path in node.document.positions.opens_on_next_line)
    snippet = Snippet(textwrap.dedent(text).rstrip(), line)
    if why := fault(snippet, assigns):
        raise node.error(f"'{node.key}' {why}")
    node.document.snippets[node.path] = snippet
    return snippet


def fault(snippet: Snippet, assigns: bool) -> str | None:
    """What would make the C compiler blame the generated code around a snippet."""
    code = snippet.code
    if not code.strip("; \t\n"):
        return "is empty"
    if re.search(r"[\x00-\x08\x0b-\x1f]", snippet.text):
        return "has a control character; put a snippet with backslashes in single quotes"
    if odd := re.search(r"[^\x00-\x7f]", code):
        return f"has the character U+{ord(odd[0]):04X} ({odd[0]}), which is not C"
    if re.search(r"""/\*|["']""", code) or snippet.text.endswith(("\\", "??/")):
        return "leaves a comment, a quote or a line open"
    opened: list[str] = []
    for bracket in re.findall(r"[][(){}]", code):
        if bracket in CLOSERS:
            opened.append(bracket)
        elif not opened or CLOSERS[opened.pop()] != bracket:
            return f"has an unmatched '{bracket}'"
    if opened:
        return f"has an unmatched '{opened[-1]}'"
    if assigns and snippet.form == "statements":
        return "must assign its outputs, not return"
    if not assigns and snippet.form != "statements" and ";" in code.rstrip("; \t\n"):
        return "has statements but no 'return'"
    return None


@dataclass(frozen=True)
class Function:
    """A snippet with what it sees: parameters as (C type, name), and spec types by their names."""

    name: str
    returns: str
    parameters: Sequence[tuple[str, str]]
    snippet: Snippet
    types: Mapping[str, str]
    locals: Sequence[tuple[str, str, str]] = ()
    """More variables, as (C type, name, first value)."""
    epilogue: Sequence[str] = ()

    @property
    def variables(self) -> list[str]:
        return [variable[1] for variable in (*self.parameters, *self.locals)]

    @property
    def typedefs(self) -> list[tuple[str, str]]:
        used = sorted(self.snippet.names.difference(self.variables, ["bool"]))
        return [(self.types[name], name) for name in used if name in self.types]

    @property
    def unused(self) -> list[str]:
        return [name for name in self.variables if name not in self.snippet.names]

    @property
    def text(self) -> str:
        """The snippet as complete statements, on the same lines."""
        snippet = self.snippet
        masked = INERT.sub(lambda m: (" " if m[0][0] == "/" else "0") * len(m[0]), snippet.text)
        if self.returns == "void" or snippet.form == "statements":
            end = len(masked.rstrip())
            closed = masked[end - 1] == ";" or masked[:end].rsplit("\n")[-1].lstrip()[0] == "#"
            block = masked[end - 1] == "}" and re.search(r"[;{}]\s*}$", masked[:end])
            return snippet.text[:end] + ("" if closed or block else ";") + snippet.text[end:]
        end = len(masked.rstrip("; \t\n"))
        value = snippet.text[:end]
        if snippet.form == "initialiser":
            return f"const {self.returns} fg_initial = {value}; return fg_initial;"
        return f"return {value};"


def math_macros(functions: Sequence[Function]) -> dict[str, str]:
    """For each math function that snippets call, a macro that gives it C's meaning in C++."""
    macros = {}
    for name in sorted(C_MATH.keys() & {n for f in functions for n in f.snippet.names}):
        names = "xyz"[: len(C_MATH[name])]
        casts = [f"({c})({x})" if c else x for c, x in zip(C_MATH[name], names, strict=True)]
        macros[name] = f"{name}({', '.join(names)}) {name}({', '.join(casts)})"
    return macros
