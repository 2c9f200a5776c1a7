"""C text as tokens, with just enough grammar to find where an expression starts and ends."""

import re
from collections.abc import Container, Iterator

NAME = r"[A-Za-z_]\w*"
TOKEN = re.compile(
    rf"{NAME}|\.?\d(?:[eEpP][-+]|[\w.])*|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}

# Comments and literals. One that is left open takes the rest, so that no text is scanned twice.
INERT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|(?P<open>(?:/\*|["']).*)""",
    re.DOTALL,
)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(?:.*\\\n)*.*", re.MULTILINE)


def blank(found: re.Match[str], filler: str = " ") -> str:
    return re.sub(r"[^\n]", filler, found[0])


def mask(text: str) -> str:
    """Text with spaces for its comments and zeros for its literals."""
    return INERT.sub(lambda found: blank(found, " " if found[0][0] == "/" else "0"), text)


def is_name(word: str) -> bool:
    return word.isidentifier()


def is_floating_literal(word: str) -> bool:
    return bool(re.match(r"0[xX].*[pP]|\d*\.\d|\d+[.eE]", word))


class Tokens:
    """A span of tokens is a `range` of their numbers."""

    def __init__(self, masked: str) -> None:
        """`masked` has no comments, literals or directives, and its brackets match."""
        self.found = list(TOKEN.finditer(masked))
        self.words = [found[0] for found in self.found]
        self.partner: dict[int, int] = {}
        opened: list[int] = []
        for k, word in enumerate(self.words):
            if word in CLOSERS:
                opened.append(k)
            elif word in CLOSERS.values():
                self.partner[k] = opened.pop()
                self.partner[self.partner[k]] = k

    def __getitem__(self, k: int) -> str:
        return self.words[k] if 0 <= k < len(self.words) else ""

    def after(self, k: int) -> int:
        """The token after this one, or after the brackets that it opens."""
        return max(k, self.partner.get(k, k)) + 1

    def outermost(self, span: range) -> Iterator[int]:
        k = span.start
        while k < span.stop:
            yield k
            k = self.after(k)

    def enclosed(self, span: range, bracket: str) -> bool:
        return self[span.start] == bracket and self.after(span.start) == span.stop

    def split(self, span: range, separator: str) -> list[range]:
        cuts = [k for k in self.outermost(span) if self[k] == separator]
        starts, stops = [span.start, *(k + 1 for k in cuts)], [*cuts, span.stop]
        return [range(*ends) for ends in zip(starts, stops, strict=True)]

    def value_at(self, start: int, ends: Container[str] = (",", ";")) -> range:
        """The expression that starts here."""
        k, questions = start, 0
        while self[k] not in ("", ")", "]", "}") and (questions or self[k] not in ends):
            questions += (self[k] == "?") - (self[k] == ":")
            if questions < 0:
                break
            k = self.after(k)
        return range(start, k)

    def branches(self, span: range) -> list[range]:
        """The two values of a conditional expression, if this is one."""
        for k in self.outermost(span):
            if self[k] == "=":
                break
            if self[k] == "?":
                first = self.value_at(k + 1, ())
                return [first, range(first.stop + 1, span.stop)] if first else []
        return []

    def path_at(self, start: int) -> range:
        """A name, and the members and indices that follow it."""
        k = start + 1
        while self[k] in (".", "->", "["):
            k = self.after(k) if self[k] == "[" else k + 2
        return range(start, k)

    def is_operand(self, span: range) -> bool:
        """Whether a span has no binary operator outside its brackets."""
        words = [self[k] for k in self.outermost(span)]
        while words[:1] and words[0] in ("-", "+", "*", "("):
            del words[0]
        return all(word in ("(", "[", ".", "->") or word[-1].isalnum() for word in words)

    def names(self, span: range) -> Iterator[int]:
        """The identifiers in a span, members apart."""
        return (k for k in span if is_name(self[k]) and self[k - 1] not in (".", "->"))
