"""Snippets, the only text of a spec that is code, and the C functions that hold them."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

from . import limits
from .document import Node
from .tokens import CLOSERS, NAME

# Comments and literals. One that is left open takes the rest, so that no text is scanned twice.
INERT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|(?P<open>(?:/\*|["']).*)""",
    re.DOTALL,
)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:.*\\\n)*.*", re.MULTILINE)

# C joins such a line to the next before it looks for comments.
SPLICE = r"(?:\\|\?\?/)[ \t]*\n"
SPLIT_COMMENT = re.compile(rf"/(?:{SPLICE})+[/*]|\*(?:{SPLICE})+/")

# C gives each of these one type. C++ would pick an overload instead, and `sqrt(x) * y` on floats
# would round differently on a GPU. foldgen/c_math.h has the same list.
C_MATH = frozenset(
    """abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10
    log1p log2 logb lrint lround modf nearbyint nextafter pow remainder remquo rint round scalbln
    scalbn sin sinh sqrt tan tanh tgamma trunc""".split()
)

# C's macros for classifying and comparing, which GPUs lack or answer with other numbers.
C_MACROS = """fpclassify isfinite isgreater isgreaterequal isinf isless islessequal islessgreater
    isnan isnormal isunordered signbit""".split()


def blank(found: re.Match[str], filler: str = " ") -> str:
    return re.sub(r"[^\n]", filler, found[0])


def mask(text: str) -> str:
    """Text with spaces for its comments and zeros for its literals."""
    return INERT.sub(lambda found: blank(found, " " if found[0][0] == "/" else "0"), text)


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
    def bare(self) -> str:
        """The same without directives."""
        return DIRECTIVE.sub("", self.code).strip()

    @cached_property
    def names(self) -> frozenset[str]:
        """The identifiers that it uses, members apart."""
        words = re.findall(r"((?:\.|->)\s*)?\b([A-Za-z_]\w*)", self.code)
        return frozenset(name for member, name in words if not member)

    @cached_property
    def declared(self) -> frozenset[str]:
        """The names that it seems to declare: those that follow a type, or are given a value."""
        typed = re.findall(rf"\b(?!return\b|else\b){NAME}\s+(?=({NAME})\s*[=;,[])", self.bare)
        return frozenset([*typed, *re.findall(rf"[,*]\s*({NAME})\s*=(?!=)", self.bare)])

    @cached_property
    def summary(self) -> str:
        return " ".join(INERT.sub(lambda m: " " if m[0][0] == "/" else m[0], self.text).split())

    @property
    def form(self) -> Literal["statements", "initialiser", "expression"]:
        if "return" in self.names:
            return "statements"
        return "initialiser" if self.bare.startswith("{") else "expression"


def spell_number(number: float) -> str:
    """A TOML number in C."""
    if type(number) is int and abs(number) >= 2**63:
        return f"{number}U" if number > 0 else "INT64_MIN"
    return str(number).replace("inf", "INFINITY").replace("nan", "NAN")


def read_snippet(node: Node, assigns: bool = False) -> Snippet:
    """Reads a value snippet or, if it `assigns`, a body."""
    if known := node.document.snippets.get(node.path):
        return cast(Snippet, known)
    is_number = type(node.value) in (int, float) and not assigns
    text = spell_number(node.value) if is_number else node.expect(str)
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
    if not snippet.bare.strip("; \t\n"):
        return "is empty"
    if re.search(r"[\x00-\x08\x0b-\x1f]", snippet.text):
        return "has a control character; put a snippet with backslashes in single quotes"
    if odd := re.search(r"[^\x00-\x7f]", code):
        return f"has the character U+{ord(odd[0]):04X} ({odd[0]}), which is not C"
    if re.search(r"""/\*|["']""", code) or snippet.text.endswith(("\\", "??/")):
        return "leaves a comment, a quote or a line open"
    comments = (found for found in INERT.finditer(snippet.text) if found[0].startswith("//"))
    if SPLIT_COMMENT.search(snippet.text) or any(re.search(SPLICE, f"{c[0]}\n") for c in comments):
        return "has a comment that a backslash joins to the next line; delete the backslash"
    depth = 0
    for directive in DIRECTIVE.finditer(code):
        if depth == 0 and directive[1].startswith(("el", "endif")):
            return f"has #{directive[1]} without #if"
        depth += directive[1].startswith("if") - (directive[1] == "endif")
    if depth:
        return "has #if without #endif"
    code = snippet.bare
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
    mend: Callable[[str], str] | None = None
    """Edits its statements: see conversions.py."""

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
    def hides_types(self) -> bool:
        """Whether it declares a variable that has a type's name."""
        return any(name in self.snippet.declared for _, name in self.typedefs)

    @property
    def _opening(self) -> str:
        """What goes before a value. A directive must start its line."""
        if self.returns == "void" or self.snippet.form == "statements":
            return ""
        is_braced = self.snippet.form == "initialiser"
        opening = f"const {self.returns} fg_initial =" if is_braced else "return"
        return opening + ("\n" if self.snippet.code.startswith("#") else " ")

    @property
    def line(self) -> int:
        """The spec's line at which `text` starts."""
        return max(self.snippet.line - self._opening.count("\n"), 1)

    @cached_property
    def text(self) -> str:
        """The snippet as complete statements, on the same lines."""
        text, masked = self.snippet.text, mask(self.snippet.text)
        end = len(masked.rstrip("; \t\n" if self._opening else None))
        ends_in_directive = any(found.end() >= end for found in DIRECTIVE.finditer(masked))
        semicolon = "\n;" if ends_in_directive else ";"
        if self._opening:
            text = self._opening + text[:end] + semicolon
            text += " return fg_initial;" * (self.snippet.form == "initialiser")
        elif not re.search(r";$|[;{}]\s*}$", self.snippet.bare):
            text = text[:end] + semicolon + text[end:]
        return self.mend(text) if self.mend else text
