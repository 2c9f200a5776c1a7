"""Reads a snippet, and finds what a C compiler would blame on the code around it."""

import re
import textwrap
from dataclasses import replace
from typing import cast

from .. import limits
from ..model.snippets import Snippet
from ..model.tokens import CLOSERS, DIRECTIVE, INERT
from ..model.vocabulary import PORTABLE, PORTABLE_MATH, UNPORTABLE_MATH
from .document import Node

# C joins such a line to the next before it looks for comments.
SPLICE = r"(?:\\|\?\?/)[ \t]*\n"
SPLIT_COMMENT = re.compile(rf"/(?:{SPLICE})+[/*]|\*(?:{SPLICE})+/")


def spell_number(number: float) -> str:
    """A TOML number in C."""
    if type(number) is int and abs(number) >= 2**63:
        return f"{number}U" if number > 0 else "INT64_MIN"
    return str(number).replace("inf", "INFINITY").replace("nan", "NAN")


def read_snippet(node: Node, assigns: bool = False, draws: bool = False) -> Snippet:
    """Reads a value snippet or, if it `assigns`, a body. One that `draws` gives no result."""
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
    if node.document.portable and not draws:
        snippet = make_portable(node, snippet)
    node.document.snippets[node.path] = snippet
    return snippet


def make_portable(node: Node, snippet: Snippet) -> Snippet:
    for name in sorted(snippet.names & UNPORTABLE_MATH):
        if snippet.calls(name):
            raise node.error(
                f"'{node.key}' calls {name}, whose bits differ between vendors: write it with "
                f"sqrt, fma, {', '.join(PORTABLE[:-2])} or their float forms, "
                'or set math = "vendor" in [library]'
            )
    return replace(snippet, portable=bool(snippet.names & PORTABLE_MATH))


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
