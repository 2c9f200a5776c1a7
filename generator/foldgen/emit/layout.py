"""Lays rendered C out: comments, long lines, and the line markers around snippets."""

import re
import textwrap

WIDTH = 100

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
BREAKS = re.compile(r'"[^"]*"|[({]|[)}]|, | = | \? | : | && | \|\| | \+ ')


def break_line(line: str) -> list[str]:
    """Breaks a statement at its outermost operators and commas, aligned with their brackets."""
    lines: list[str] = []
    margin = len(line) - len(line.lstrip()) + 4
    opened: list[int] = []
    while len(line) > WIDTH:
        start, stack, best = len(line) - len(line.lstrip()), list(opened), None
        for found in BREAKS.finditer(line):
            token = found[0]
            if found.end() > WIDTH + 1 and best:
                break
            if token in "({":
                stack.append(found.end())
            elif token in ")}":
                del stack[-1:]
            elif token[0] != '"':
                cut = found.start() + 1 if token in (" ? ", " : ") else found.end()
                rank = (len(stack) or 1, token == " = ", token != ", ")
                indent = stack[-1] if stack and stack[-1] < WIDTH * 2 // 3 else margin
                if cut > max(start, indent) and (not best or rank <= best[0]):
                    best = (rank, cut, indent, list(stack))
        if not best:
            break
        _, cut, indent, opened = best
        lines.append(line[:cut].rstrip())
        line = " " * indent + line[cut:]
    return [*lines, line]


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
