"""Mends the conversions that C would make in a snippet, in silence and against the spec's types.

A half float is a `float` to C, so a double that is stored in one would be rounded twice. And `n` is
a `size_t`, so a negative total that is divided by it would first become a huge one.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from .datatypes import SCALARS, DataType
from .tokens import DIRECTIVE, Tokens, blank, is_name, mask
from .vocabulary import C_MATH, C_TYPES

GIVE_INTEGERS = ("abs", "ilogb", "llrint", "llround", "lrint", "lround")
SEPARATORS = frozenset(", ; ? : = && || return".split())
CHANGES = re.compile(r"\+\+|--|n ([-+*/%&|^]|<<|>>)=")
DEEPEST = 100


@dataclass(frozen=True)
class Place:
    """A type, and the lengths of the arrays around it."""

    type: DataType
    dims: tuple[int, ...] = ()

    @property
    def is_scalar(self) -> bool:
        return self.type.is_scalar and not self.dims

    def member(self, name: str) -> "Place | None":
        fields = (f for f in self.type.core.fields if f.name == name)
        return next((Place(f.type, f.dims) for f in fields), None)


@dataclass(frozen=True)
class Typing:
    """The spec's types of what a snippet sees and gives."""

    types: Mapping[str, DataType | None]
    variables: Mapping[str, DataType]
    returns: DataType | None = None
    refusal: str = ""
    """What the C compiler says if the snippet gives a floating value."""
    signs_n: bool = False
    tests: bool = False
    """Whether any value but zero is true. Compilers warn of a product that is taken for a bool."""

    def __call__(self, text: str) -> str:
        """The statements `text`, mended, on the same lines."""
        stored = filter(None, (self.returns, *self.variables.values()))
        if not (
            self.refusal
            or self.signs_n
            or self.tests
            or any(datatype.rounds for datatype in stored)
        ):
            return text
        code = Code(text, self)
        code.mend_stores()
        if self.signs_n:
            code.sign_n()
        return code.edited()


@dataclass
class Code:
    text: str
    typing: Typing
    before: dict[int, str] = field(default_factory=lambda: defaultdict(str))
    after: dict[int, str] = field(default_factory=lambda: defaultdict(str))
    instead: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.masked = mask(self.text)
        self.tokens = tokens = Tokens(DIRECTIVE.sub(blank, self.masked))
        self.names = list(tokens.names(range(len(tokens.words))))
        self.variables = {name: Place(known) for name, known in self.typing.variables.items()}
        for k in self.names:
            declared = self.type_named(k)
            if declared and (is_name(tokens[k + 1]) or tokens[k + 1] == "*"):
                self.declare(declared, k + 1)

    # ---- Types ----

    def type_named(self, k: int) -> DataType | None:
        word = self.tokens[k]
        return None if word in self.variables else self.typing.types.get(word) or C_TYPES.get(word)

    def declare(self, declared: DataType, start: int) -> None:
        tokens = self.tokens
        for declarator in tokens.split(tokens.value_at(start, ";"), ","):
            k = next((k for k in declarator if tokens[k] not in ("*", "const")), start)
            if is_name(tokens[k]) and not self.type_named(k) and tokens[k] not in self.variables:
                dims = (0,) * sum(tokens[j] == "[" for j in tokens.outermost(tokens.path_at(k)))
                self.variables[tokens[k]] = Place(unstored(declared), dims)

    def place_of(self, path: range, start: Place | None = None) -> Place | None:
        """What a variable's members and indices lead to, or those of `start` if it is given."""
        tokens = self.tokens
        place = start or self.variables.get(tokens[path.start])
        for k in tokens.outermost(path):
            if place and tokens[k] == "[":
                place = Place(place.type, place.dims[1:])
            elif place and tokens[k] in (".", "->"):
                place = place.member(tokens[k + 1])
        return place

    def cast_at(self, k: int) -> DataType | None:
        tokens = self.tokens
        return self.type_named(k + 1) if (tokens[k], tokens[k + 2]) == ("(", ")") else None

    # ---- Half floats ----

    def mend_stores(self) -> None:
        tokens, returns = self.tokens, self.typing.returns
        for k in self.names:
            path = tokens.path_at(k)
            sign, place = tokens[path.stop], self.place_of(path)
            if tokens[k] == "return" and returns and (value := tokens.value_at(k + 1, ";")):
                self.give(value, returns)
            elif tokens[k] == "fg_initial" and returns and sign == "=":
                self.give(tokens.value_at(k + 2), returns)
            elif (literal := self.cast_at(k - 1)) and tokens[k + 2] == "{":
                self.store(range(k + 2, tokens.after(k + 2)), Place(literal))
            elif place and sign == "=":
                self.store(tokens.value_at(path.stop + 1), place)
            elif place and sign in ("+=", "-=", "*=", "/=") and place.type.core.kind == "half":
                whole = range(k, tokens.value_at(path.stop + 1).stop)
                if not self.directives_in(whole):
                    self.instead[path.stop] = f", {sign[0]},"
                    self.wrap(whole, f"FG_UPDATE({place.type.rounder}, ", ")")

    def give(self, value: range, returns: DataType) -> None:
        if self.tokens[value.start] == "fg_initial":
            return
        if self.typing.refusal:
            value = value[1:-1] if self.tokens.enclosed(value, "{") else value
            test = f'static_assert(!FG_IS_FLOATING(fg_value), "{self.typing.refusal}")'
            self.name_value(self.tokens.split(value, ",")[0], f"{test}; fg_value")
        elif self.typing.tests and {"*", "<<", "?", "&", "%"} & {
            *self.tokens.words[value.start : value.stop]
        }:
            if not self.directives_in(value) and not self.tokens.enclosed(value, "{"):
                # gcc makes a bool of `(x & 1) != 0`, and then vectorises no loop that has it.
                masks = {"&", "%"} & {*self.tokens.words[value.start : value.stop]}
                self.wrap(value, *(("((", ") == 0) - 1") if masks else ("(", ") != 0")))
        else:
            self.store(value, Place(returns))

    def store(self, value: range, place: Place, depth: int = 0) -> None:
        """Makes each half float that `value` sets be rounded once."""
        tokens = self.tokens
        if not value or not place.type.rounds:
            return
        if tokens.enclosed(value, "{"):
            self.initialise([part for part in tokens.split(value[1:-1], ",") if part], place)
        elif not place.is_scalar:
            return
        elif self.directives_in(value):
            self.name_value(value, f"{place.type.rounder}(fg_value)")
        elif parts := depth < DEEPEST and self.alternatives(value, place.type):
            for part in parts:
                self.store(part, place, depth + 1)
        else:
            self.wrap(value, f"{place.type.rounder}(", ")")

    def alternatives(self, value: range, half: DataType) -> list[range]:
        """The parts of an expression of which it passes one on. A cast to `half` is dropped."""
        tokens = self.tokens
        if tokens.enclosed(value, "("):
            return [value[1:-1]]
        cast = self.cast_at(value.start)
        if cast and cast.core is half.core and tokens.is_operand(value[3:]):
            self.instead |= dict.fromkeys(value[:3], "")
            return [value[3:]]
        return tokens.branches(value)

    def initialise(self, values: list[range], place: Place) -> None:
        tokens, fields = self.tokens, place.type.core.fields
        if place.dims:
            slots = [Place(place.type, place.dims[1:])] * len(values)
        else:
            slots = [Place(f.type, f.dims) for f in fields] or [place]
        slots.reverse()
        for count, value in enumerate(values):
            if tokens[value.start] in (".", "["):
                designator = tokens.value_at(value.start, "=")
                if named := self.place_of(designator, place):
                    self.store(range(designator.stop + 1, value.stop), named)
                if not place.dims:
                    later = [f.name for f in fields[::-1]] + [tokens[value.start + 1]]
                    slots = [Place(f.type, f.dims) for f in fields[::-1]][: later.index(later[-1])]
                continue
            # Where inner braces are left out, the values go on to fill an array's elements, and a
            # struct's members if there are too many values for it to be one of them.
            while slots and not slots[-1].is_scalar and tokens[value.start] != "{":
                if slots[-1].dims:
                    array = slots.pop()
                    slots += [Place(array.type, array.dims[1:])] * array.dims[0]
                elif len(values) - count > len(slots):
                    slots += [Place(f.type, f.dims) for f in slots.pop().type.core.fields[::-1]]
                else:
                    break
            if slots:
                self.store(value, slots.pop())

    # ---- Signed and unsigned ----

    def is_signed(self, k: int) -> bool:
        """Whether the name here may stand for a negative integer."""
        tokens, word = self.tokens, self.tokens[k]
        cast = self.type_named(k) if self.cast_at(k - 1) else self.cast_at(k - 3)
        place = Place(cast) if cast else self.place_of(tokens.path_at(k))
        if place:
            scalar = place.type.core  # C widens a small unsigned integer to an int.
            return scalar.kind == "signed" or (scalar.kind == "unsigned" and scalar.width < 4)
        root = word if word in C_MATH else word.removesuffix("f")
        return root in GIVE_INTEGERS or not (root in C_MATH or word in ("NAN", "INFINITY"))

    def sign_n(self) -> None:
        """Casts n in each stretch of arithmetic that may have a negative integer."""
        tokens, stretches = self.tokens, [Stretch()]
        done = []
        for k, word in enumerate(tokens.words):
            if word in (")", "]", "}"):
                done.append(stretches.pop())
                if word == ")":  # Its value is part of the stretch around it.
                    before = tokens[tokens.partner[k] - 1]
                    stretches[-1].take(done[-1], is_name(before) and before != "return")
            elif word in ("(", "[", "{"):
                stretches.append(Stretch())
            elif word in SEPARATORS:
                done.append(stretches[-1])
                stretches[-1] = Stretch(earlier=stretches[-1].passes_on(word))
            elif is_name(word) and tokens[k - 1] not in (".", "->"):
                if word != "n":
                    stretches[-1].signed |= word != "if" and self.is_signed(k)
                elif not self.cast_at(k - 3) and not CHANGES.search(
                    " ".join(tokens.words[k - 1 : k + 2])
                ):
                    stretches[-1].counts.append(k)
        for k in (k for stretch in done if stretch.signed for k in stretch.counts):
            self.instead[k] = "(int64_t)n"

    def signed_dividends(self, name: str) -> list[str]:
        """The signed variables that are divided by `name`, or by its sum with a whole number."""
        tokens, found = self.tokens, []
        for k in self.names:
            path = tokens.path_at(k)
            rest = " ".join(tokens.words[path.stop : path.stop + 6])
            divided = re.match(rf"[/%] ({name}\b|\( ({name} \+ \d+|\d+ \+ {name}) \))", rest)
            if (
                divided
                and tokens[k - 1] not in ("*", "/")
                and self.place_of(path)
                and self.is_signed(k)
            ):
                found.append("".join(tokens.words[k : path.stop]))
        return found

    # ---- Edits ----

    def directives_in(self, span: range) -> list[str]:
        found = self.tokens.found
        start = found[span.start - 1].end() if span.start else 0
        stop = found[span.stop].start() if span.stop < len(found) else len(self.text)
        return [directive[1] for directive in DIRECTIVE.finditer(self.masked[start:stop])]

    def wrap(self, span: range, before: str, after: str) -> None:
        self.before[span.start] += before
        self.after[span.stop - 1] = after + self.after[span.stop - 1]

    def name_value(self, value: range, then: str) -> None:
        """Passes a value on through a variable. Unlike a macro's argument, it may hold an #if."""
        opening, closing = "__extension__({ FG_LET fg_value = +(", f"); {then}; }})"
        directives = self.directives_in(value)
        if not directives:
            self.wrap(value, opening, closing)
        elif sum(d.startswith("if") for d in directives) == directives.count("endif") > 0:
            self.after[value.start - 1] += f" {opening}"
            self.before[value.stop] = closing + self.before[value.stop]

    def edited(self) -> str:
        parts, done = [], 0
        for k, found in enumerate(self.tokens.found):
            own = self.instead.get(k, self.text[found.start() : found.end()])
            parts += [self.text[done : found.start()], self.before[k], own, self.after[k]]
            done = found.end()
        return "".join([*parts, self.text[done:]])


@dataclass
class Stretch:
    """Operands that arithmetic joins, so that C converts them to one type."""

    counts: list[int] = field(default_factory=list)
    """Where `n` stands."""
    signed: bool = False
    earlier: "Stretch | None" = None
    """The other branches of the conditional expression that it ends."""

    def passes_on(self, separator: str) -> "Stretch | None":
        if separator == ":":
            merged = Stretch()
            merged.take(self, False)
            return merged
        return self.earlier if separator == "?" else None

    def take(self, inner: "Stretch", is_argument: bool) -> None:
        for part in filter(None, (inner, inner.earlier)) if not is_argument else ():
            self.counts += part.counts
            self.signed |= part.signed


def unstored(datatype: DataType) -> DataType:
    """A half float that is never stored is simply a float."""
    return SCALARS["f32"] if datatype.core.kind == "half" else datatype
