"""Draws what a reduction finds: a built-in operator, several at once, or one of the user's own."""

from collections.abc import Callable
from random import Random

from .maps import spelt, spread
from .model import FLOATS, Element, Fold, Member, raw, scalar, width

COMBINES = {
    "sum": "{a} + {b}",
    "min": "{b} < {a} ? {b} : {a}",
    "max": "{b} > {a} ? {b} : {a}",
    "bit_or": "{a} | {b}",
    "bit_xor": "{a} ^ {b}",
    "any": "{a} || {b}",
    "all": "{a} && {b}",
}


def identity_of(operator: str, kind: str) -> str:
    if operator not in ("min", "max"):
        return str(int(operator == "all"))
    if kind in FLOATS:
        return "INFINITY" if operator == "min" else "-INFINITY"
    limit = f"{'U' * (kind[0] == 'u')}INT{8 * width(kind)}"
    return f"{limit}_MAX" if operator == "min" else "0" if kind[0] == "u" else f"{limit}_MIN"


def each_member(element: Element, statement: Callable[[Member, str], str]) -> str:
    """Statements that return a struct `r`. The function is given each member and its path."""
    lines = [
        f"for (int k = 0; k < {m.count}; k++) r.{m.name}[k] = {statement(m, f'.{m.name}[k]')};"
        if m.count
        else f"r.{m.name} = {statement(m, f'.{m.name}')};"
        for m in element.members
    ]
    return " ".join([f"{element.name} r;", *lines, "return r;"])


def memberwise(keys: dict, element: Element, value: str, operator_of: Callable[[str], str]) -> Fold:
    def combined(member: Member, path: str) -> str:
        return COMBINES[operator_of(member.name)].format(a=f"a{path}", b=f"b{path}")

    identity = each_member(element, lambda m, _: identity_of(operator_of(m.name), m.scalar))
    return Fold(keys, element, value, identity, each_member(element, combined))


def builtin(operator: str, value: str, kind: str, plain: bool, exact: bool = False) -> Fold:
    """`kind` is the value's type."""
    wide = "u64" if kind[0] == "u" or kind == "bool" else "i64"
    acc = wide if operator == "sum" and kind not in FLOATS else raw(kind)
    keys = {"operator": "exact_sum" if exact else operator, "accumulator": acc, "map": value}
    if plain:
        del keys["map"]
    combine = COMBINES[operator].format(a="a", b="b")
    snippets = (f"return {text};" for text in (value, identity_of(operator, acc), combine))
    return Fold(keys, scalar(acc), *snippets, native=operator, plain=plain)


def argument(name: str, operator: str, value: str, kind: str, plain: bool) -> Fold:
    kind, better = raw(kind), "<" if operator == "argmin" else ">"
    found = Element(name, (Member("index", "i64"), Member("value", kind)))
    keys = {"operator": operator, "accumulator": kind} | ({} if plain else {"map": value})
    return Fold(
        keys,
        found,
        f"{name} r = {{(i64)i, ({kind})({value})}}; return r;",
        f"{name} r = {{INT64_MAX, {identity_of(operator[3:], kind)}}}; return r;",
        f"return b.value {better} a.value || (b.value == a.value && b.index < a.index) ? b : a;",
        native=operator,
        plain=plain,
    )


def several(rng: Random, name: str, value: str, kind: str) -> Fold:
    kind = raw(kind) if kind in FLOATS else "i64"
    strands = {
        "low": ("min", value),
        "high": ("max", value),
        "total": ("sum", value),
        "squares": ("sum", f"({value}) * ({value})"),
    }
    names = sorted(rng.sample(sorted(strands), rng.randint(2, 4)))
    folds = {
        n: {"operator": strands[n][0], "map": strands[n][1], "accumulator": kind} for n in names
    }
    element = Element(name, tuple(Member(n, kind) for n in names))
    made = each_member(element, lambda member, _: strands[member.name][1])
    return memberwise({"folds": folds}, element, made, lambda member: strands[member][0])


def binned(rng: Random, name: str, value: str, kind: str) -> Fold:
    """A sum with a large accumulator: powers of a value, or its counts in some bins."""
    count = spread(rng, 3, 32)
    if kind in FLOATS and rng.random() < 0.5:
        element = Element(name, (Member("v", raw(kind), count),))
        step = spelt(f"r.v[k - 1] * (0.25# * ({value}))", raw(kind))
        made = each_member(element, lambda *_: f"k ? {step} : 1")
    else:
        element = Element(name, (Member("v", "u32", count),))
        made = each_member(element, lambda *_: f"(u32)(16 * ({value})) % {count} == (u32)k")
    keys = {"operator": "sum", "accumulator": name, "map": made}
    return memberwise(keys, element, made, lambda _: "sum")


# The members, an item's value, the identity, and the statements before and in the combination.
CUSTOM = {
    "logsumexp": (
        "top sum",
        "{0}, 1",
        "-1e30#, 0",
        "const {kind} top = a.top > b.top ? a.top : b.top;",
        "top, a.sum * exp@(a.top - top) + b.sum * exp@(b.top - top)",
    ),
    "welford": (
        "count mean squares",
        "1, {0}, 0",
        "0, 0, 0",
        "const {kind} count = a.count + b.count, step = b.mean - a.mean;"
        " const {kind} moved = count > 0 ? step * b.count / count : 0;",
        "count, a.mean + moved, a.squares + b.squares + step * moved * a.count",
    ),
    "top two": (
        "first second",
        "{0}, -1",
        "-1, -1",
        "const bool later = b.first > a.first;"
        " const {kind} left = later ? a.first : a.second, right = later ? b.second : b.first;",
        "later ? b.first : a.first, left > right ? left : right",
    ),
    # This one does not commute, which CUB allows only in a scan.
    "recurrence": (
        "scale shift",
        "0.75#, {0}",
        "1, 0",
        "",
        "a.scale * b.scale, a.shift * b.scale + b.shift",
    ),
}


def custom(rng: Random, name: str, value: str, kind: str, ordered: bool) -> tuple[str, Fold]:
    kind = "f64" if kind == "f64" else "f32"
    word = rng.choice(list(CUSTOM)[: None if ordered else -1])
    members, lifted, identity, before, combined = CUSTOM[word]
    element = Element(name, tuple(Member(member, kind) for member in members.split()))
    made, *rest = (
        spelt(f"{first} {name} r = {{{{{parts}}}}}; return r;", kind)
        .format(f"({kind})({value})", kind=kind)
        .strip()
        for first, parts in (("", lifted), ("", identity), (before, combined))
    )
    return word, Fold({"operator": name, "map": made}, element, made, *rest)


def draw_fold(
    rng: Random, name: str, value: str, kind: str, plain: bool, kinds: dict[str, int]
) -> tuple[str, Fold]:
    """A word for it, and a fold of one of these kinds, by their weights."""
    chosen = rng.choices(list(kinds), list(kinds.values()))[0]
    if kind == "bool" or chosen == "builtin":
        operators = ["sum"] * 4 + ["min", "max"] + ["bit_or", "bit_xor"] * (kind not in FLOATS)
        operator = rng.choice(["sum", "any", "all"] if kind == "bool" else operators)
        return operator, builtin(operator, value, kind, plain)
    if chosen == "argument":
        operator = rng.choice(["argmin", "argmax"])
        return operator, argument(name, operator, value, kind, plain)
    if chosen in ("custom", "ordered"):
        return custom(rng, name, value, kind, chosen == "ordered")
    fold = (several if chosen == "several" else binned)(rng, name, value, kind)
    return f"{'folds' if chosen == 'several' else 'bins'} of {fold.type.size} bytes", fold
