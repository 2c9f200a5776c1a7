"""Draws types, and the arithmetic of one item.

Floats are from 0.5 to 1.5 and integers below 100, so each expression here is finite and positive.
"""

from math import exp, log
from random import Random

from .model import FLOATS, INTEGERS, SCALARS, Element, Member, Operand, raw, scalar, width

WEIGHTS = {"f32": 10, "f64": 5, "bf16": 3, "f16": 2, "i32": 4, "u8": 3, "i64": 2}

# Each # is the suffix of a constant, and each @ that of a function.
HEAVY_FLOATS = {
    "gelu": "0.5# * {0} * (1 + tanh@(0.79788456# * ({0} + 0.044715# * {0} * {0} * {0})))",
    "sigmoid": "1 / (1 + exp@(-{0}))",
    "softplus": "log@(1 + exp@({0}))",
    "sine": "2 + sin@({0}) * cos@(3 * {0})",
    "roots": "sqrt@({0} + 1) / ({0} + 2) + 1 / sqrt@({0} + 0.25#)",
    "power": "pow@({0} + 0.25#, 1.7#)",
}
HEAVY_INTEGERS = {
    "hash": "(((u32){0} * 0x85ebca6bU ^ (u32){0} * 0x85ebca6bU >> 13) * 0xc2b2ae35U >> 16) % 97",
    "division": "((u32){0} + 4096) / ((u32){0} % 7 + 1) % 100",
}


def spread(rng: Random, low: float, high: float) -> int:
    """Evenly in its logarithm."""
    return round(exp(rng.uniform(log(low), log(high))))


def draw_scalar(rng: Random, among: tuple[str, ...] = SCALARS) -> str:
    return rng.choices(among, [WEIGHTS.get(name, 1) for name in among])[0]


def draw_inputs(rng: Random, count: int, among: tuple[str, ...] = SCALARS) -> list[Operand]:
    """Most have the first one's type."""
    first = draw_scalar(rng, among)
    types = [draw_scalar(rng, among) if k and rng.random() < 0.25 else first for k in range(count)]
    return [Operand(f"x{k}", scalar(name)) for k, name in enumerate(types)]


def draw_struct(rng: Random, name: str) -> Element:
    """Of 3 to 256 bytes: an array `v` and, in some, a `tag`."""
    size = spread(rng, 3, 256) if rng.random() < 0.6 else spread(rng, 3, 32)
    among = ("u8", "u16", "u32", "f32", "f64")
    kind = draw_scalar(rng, tuple(s for s in among if 2 * width(s) <= size))
    count, tagged = size // width(kind), kind in FLOATS and rng.random() < 0.3
    if rng.random() < 0.4 and size >= 8:
        count = 1 << count.bit_length() - 1
    tag = [Member("tag", f"u{8 * width(kind)}")] * tagged
    return Element(name, (Member("v", kind, count - tagged), *tag))


def describe(operands: list[Operand]) -> str:
    def one(operand: Operand) -> str:
        members = operand.element.members
        text = "+".join(m.scalar + f"[{m.count}]" * bool(m.count) for m in members)
        return text + f"/{operand.via}" * bool(operand.via)

    uses = [[one(o) for o in operands if o.use == use] for use in ("input", "inout", "output")]
    marks = zip(("", "&", ">"), uses, strict=True)
    return "".join(mark + ",".join(names) for mark, names in marks if names)


def common_type(operands: list[Operand]) -> str:
    """That in which C would compute with them, more or less."""
    kinds = {raw(operand.element.members[0].scalar) for operand in operands}
    return next((kind for kind in ("f64", "f32", "u64", "i64", "u32") if kind in kinds), "i32")


def spelt(text: str, kind: str) -> str:
    single = kind == "f32"
    return text.replace("#", "F" * single).replace("@", "f" * single)


def draw_light(rng: Random, names: list[str], kind: str, choosing: bool = True) -> str:
    """A few operations on each operand. Without `choosing`, it is Python too but for suffixes."""
    real = kind in FLOATS
    terms = [f"({kind}){name}" if choosing else name for name in names]
    if len(terms) == 1:
        shapes = (
            ["1.5# * {0} + 0.25#", "{0} * {0}"] if real else ["{0} + 7", "({0} & 15) + ({0} >> 4)"]
        )
        shapes += ["({0} > 1 ? {0} : 1)"] * choosing
        return spelt(rng.choice(shapes).format(*terms), kind)
    joins = ["({} + {})", "{} * {}", "(0.5# * {} + {})"] if real else ["({} + {})", "({} ^ {})"]
    while len(terms) > 1:
        a, b, *terms = terms
        chooses = choosing and len(a) < 12 and rng.random() < 0.2
        terms.append(f"({a} > {b} ? {a} : {b})" if chooses else rng.choice(joins).format(a, b))
    return spelt(terms[0], kind)


def draw_heavy(rng: Random, light: str, kind: str) -> tuple[str, str]:
    """A word for it, and the expression. Compilers find each use of `light` once."""
    if kind in INTEGERS:
        word = rng.choice(list(HEAVY_INTEGERS))
        return word, HEAVY_INTEGERS[word].format(f"({light})")
    if rng.random() < 0.2:
        degree, text = rng.randint(6, 16), "0.01#"
        for power in range(degree):
            text = f"({text} * (0.125# * {{0}}) + 0.{power + 10}#)"
        return f"degree {degree}", spelt(text, kind).format(f"({light})")
    word = rng.choice(list(HEAVY_FLOATS))
    return word, spelt(HEAVY_FLOATS[word], kind).format(f"({light})")


def draw_map(rng: Random, inputs: list[Operand]) -> tuple[str, str]:
    """A word for it, which is empty if it is light, and the expression."""
    kind = common_type(inputs)
    light = draw_light(rng, [operand.name for operand in inputs], kind)
    return draw_heavy(rng, light, kind) if rng.random() < 0.25 else ("", light)
