"""Lays rendered C out: comments, long lines, and the line markers around snippets."""

import re
import string
import textwrap
from functools import lru_cache
from itertools import pairwise

WIDTH = 100
SPRAWL = 4
"""So many lines under one bracket are worth trying to set further left."""

# A template puts this line after a snippet. No snippet can hold it.
RESUME = "\0"


def comment(text: str, indent: int = 0) -> str:
    """A C comment of any text."""
    text = "".join(c if c.isprintable() else " " for c in text)
    text = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", " ".join(text.split()))
    lines = textwrap.wrap(text, WIDTH - indent - 6, break_long_words=False, break_on_hyphens=False)
    lines = [line + " ." if line.endswith("\\") else line for line in lines]
    return "/* " + f"\n{' ' * indent} * ".join(lines) + " */"


def indented(code: str) -> str:
    """Only a line feed ends a line of C. A line that continues a literal must not move."""
    return re.sub(r"(?<!\\\n)^(?=.)", "    ", code, flags=re.MULTILINE)


# Directives, their continuations, and comments, whose later lines have a space after the star.
UNBROKEN = re.compile(r"^\s*(#|/\*|\* )|\\$")
PARTS = re.compile(r'"[^"]*"|[][(){}]|; |, | = | \? | : | \|\| | && | \+ ')
# Where to break, from the loosest binding to the tightest. A conditional's signs start their lines.
LEVELS = (("; ",), (", ",), (" = ",), (" ? ", " : "), (" || ",), (" && ",), (" + ",))


def outline(text: str) -> tuple[list[re.Match[str]], tuple[int, int] | None]:
    """The operators outside all brackets, and the inside of the longest pair of those."""
    operators, depth, start, longest = [], 0, 0, (0, 0)
    for found in PARTS.finditer(text):
        if found[0] in "([{":
            start, depth = start if depth else found.end(), depth + 1
        elif found[0] in ")]}":
            depth -= 1
            if depth == 0 and found.start() - start > longest[1] - longest[0]:
                longest = (start, found.start())
        elif depth == 0 and found[0][0] != '"':
            operators.append(found)
    return operators, longest if longest[1] else None


def fits(laid: str, column: int, tail: int) -> bool:
    return all(len(line) <= WIDTH for line in (" " * column + laid + " " * tail).split("\n"))


def flow(text: str, column: int, tail: int, margin: int) -> str:
    """Lays out an expression that starts at `column`, and has `tail` characters after it. What
    cannot line up with its bracket starts a new line at `margin`."""
    if column + len(text) + tail <= WIDTH:
        return text
    operators, inside = outline(text)
    for level in LEVELS:
        if cuts := [found for found in operators if found[0] in level]:
            return flow_parts(text, cuts, column, tail, margin)
    if not inside:
        return text
    head, inner, rest = text[: inside[0]], text[inside[0] : inside[1]], text[inside[1] :]
    laid = head + flow(inner, column + len(head), tail + len(rest), margin) + rest
    lines_up = fits(laid, column, tail)
    if (lines_up and laid.count("\n") < SPRAWL) or column + len(head) <= margin:
        return laid
    hung = f"{head}\n{' ' * margin}{flow(inner, margin, tail + len(rest), margin + 4)}{rest}"
    return laid if lines_up and laid.count("\n") <= hung.count("\n") else hung


def flow_parts(text: str, cuts: list[re.Match[str]], column: int, tail: int, margin: int) -> str:
    sign = cuts[0][0]
    if sign == " = ":
        head, value = text[: cuts[0].end()], text[cuts[0].end() :]
        if margin + len(value) + tail > WIDTH:
            laid = head + flow(value, column + len(head), tail, margin)
            if fits(laid, column, tail):
                return laid
        return f"{head.rstrip()}\n{' ' * margin}{flow(value, margin, tail, margin + 4)}"
    conditional = sign in LEVELS[3]
    ends = [0, *(cut.start() + 1 if conditional else cut.end() for cut in cuts), len(text)]
    laid, reached, indent = "", column, column + 4 * (conditional or column < margin)
    for start, end in pairwise(ends):
        part, after = (text[start:], tail) if end == len(text) else (text[start:end].rstrip(), 0)
        if laid and not conditional and reached + 1 + len(part) + after <= WIDTH:
            laid, reached = f"{laid} {part}", reached + 1 + len(part)
        else:
            here = indent if laid else column
            part = flow(part, here, after, max(margin, here + 4))
            laid += f"\n{' ' * indent}{part}" if laid else part
            reached = WIDTH if "\n" in part else here + len(part)
    return laid


# Units' lines differ mostly in their words, of which only the lengths matter to a layout.
WORD = re.compile(r"\w+", re.ASCII)
BLANKED = str.maketrans(dict.fromkeys(string.ascii_letters + string.digits, "_"))


@lru_cache(maxsize=4096)
def broken_form(blanked: str, start: int, margin: int) -> str:
    """A long line laid out, as a format that takes its words."""
    laid = blanked[:start] + flow(blanked[start:], start, 0, margin)
    return WORD.sub("%s", laid.replace("%", "%%"))


def break_line(line: str) -> list[str]:
    indent = len(line) - len(line.lstrip())
    start = indent + len("return ") * line.startswith("return ", indent)
    form = broken_form(line.translate(BLANKED), start, indent + 4)
    return (form % tuple(WORD.findall(line))).split("\n")


def lay_out(text: str, name: str, lines_before: int = 0) -> str:
    """Breaks long lines outside snippets, and points the compiler back at `name` after each."""
    lines: list[str] = []
    in_snippet = False
    for line in text.split("\n"):
        if line == RESUME:
            lines.append(f'#line {lines_before + len(lines) + 2} "{name}"')
            in_snippet = False
        elif line.startswith("#line "):
            lines.append(line)
            in_snippet = True
        elif len(line) <= WIDTH or in_snippet or UNBROKEN.search(line):
            lines.append(line)
        else:
            lines += break_line(line)
    return "\n".join(lines)
