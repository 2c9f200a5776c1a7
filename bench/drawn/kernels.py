"""Draws the code of a job, in each of the forms."""

import re
from collections.abc import Callable
from dataclasses import replace
from random import Random

from . import folds
from .maps import (
    common_type,
    describe,
    draw_heavy,
    draw_inputs,
    draw_light,
    draw_map,
    draw_scalar,
    draw_struct,
    spelt,
)
from .model import FLOATS, INTEGERS, Fold, Kernel, Operand, raw, scalar

HEAVY_FOLDS = ("logsumexp", "welford", "bins")
PYTORCH_TYPES = (*FLOATS, "i32")
PYTORCH_ACCUMULATORS = {"f32": "torch.float32", "f64": "torch.float64", "i64": "torch.int64"}


def made(name: str, form: str, word: str, operands: list[Operand], **rest: object) -> Kernel:
    return Kernel(name, form, f"{word} {describe(operands)}".strip(), tuple(operands), **rest)


def draw_flat_inputs(rng: Random, most: int) -> list[Operand]:
    """A few have one that is strided or gathered."""
    count = rng.choices(range(1, most + 1), [8, 6, 3, 1, 1, 1][:most])[0]
    inputs = draw_inputs(rng, count)
    if rng.random() < 0.1:
        inputs[0] = replace(inputs[0], via=rng.choice(["stride", "index"]))
    return inputs


def assignment(target: Operand, value: str, kind: str) -> str:
    """An inout stays in range however many calls there are."""
    name, own = target.name, raw(target.element.name)
    if own == "bool":
        return f"{name} = ({value}) > 1;"
    if own in INTEGERS and kind in FLOATS:
        value = f"({value}) < 99 ? (i32)({value}) : 99"
    if target.use == "inout":
        value = f"0.5# * {name} + ({value})" if own in FLOATS else f"{name} ^ ({value})"
    return spelt(f"{name} = {value};", own)


def draw_targets(rng: Random, inputs: list[Operand], value: str) -> tuple[list[Operand], str]:
    """What a body writes, and its statements."""
    kind, first = common_type(inputs), inputs[0].element
    element = scalar(draw_scalar(rng)) if rng.random() < 0.25 else first
    use = "inout" if rng.random() < 0.3 and element.name != "bool" else "output"
    targets = [Operand("y0", element, use)]
    values = [value]
    if len(inputs) < 5 and rng.random() < 0.12:
        targets.append(Operand("y1", first, "output"))
        values.append(draw_light(rng, [operand.name for operand in inputs], kind))
    return targets, " ".join(assignment(t, v, kind) for t, v in zip(targets, values, strict=True))


def transform(rng: Random, name: str) -> Kernel:
    inputs = draw_flat_inputs(rng, 5)
    word, value = draw_map(rng, inputs)
    targets, body = draw_targets(rng, inputs, value)
    return made(name, "transform", word or "light", inputs + targets, body=body, heavy=bool(word))


def cast(rng: Random, name: str) -> Kernel:
    x, y = (
        Operand("x0", scalar(draw_scalar(rng))),
        Operand("y0", scalar(draw_scalar(rng)), "output"),
    )
    return made(name, "transform", "cast", [x, y], body="y0 = x0;")


def fill(rng: Random, name: str) -> Kernel:
    y = Operand("y0", scalar(draw_scalar(rng)), "output")
    word, value = rng.choice([("fill", "1"), ("fill", "1"), ("ramp", "(u32)i & 63")])
    if rng.random() < 0.25:
        word, value = draw_heavy(rng, "i", "u32")
    heavy = word not in ("fill", "ramp")
    return made(name, "transform", word, [y], body=assignment(y, value, "u32"), heavy=heavy)


def struct_transform(rng: Random, name: str) -> Kernel:
    struct = draw_struct(rng, f"{name}_item")
    array, tagged = struct.members[0], len(struct.members) > 1
    each, tag = f"for (int k = 0; k < {array.count}; k++)", " y0.tag = x0.tag + 1;" * tagged
    x, number = Operand("x0", struct), scalar(array.scalar)
    y, summed = Operand("y0", struct, "output"), Operand("y0", number, "output")
    word, operands, body = rng.choice(
        [
            ("scale", [x, y], f"{each} y0.v[k] = 2 * x0.v[k];{tag}"),
            ("reverse", [x, y], f"{each} y0.v[k] = x0.v[{array.count - 1} - k];{tag}"),
            ("add", [x, Operand("x1", struct), y], f"{each} y0.v[k] = x0.v[k] + x1.v[k];{tag}"),
            ("length", [x, summed], f"y0 = 0; {each} y0 += x0.v[k] * x0.v[k];"),
            ("move", [Operand("x0", number), replace(y, use="inout")], f"{each} y0.v[k] += x0;"),
        ]
    )
    return made(name, "transform", word, operands, body=body)


def draw_folded(
    rng: Random, name: str, inputs: list[Operand], kinds: dict[str, int]
) -> tuple[str, Fold, bool]:
    """Words for a fold of these, the fold, and whether it is heavy."""
    plain = len(inputs) == 1 and rng.random() < 0.7
    word, value = ("", "x0") if plain else draw_map(rng, inputs)
    kind = inputs[0].element.name if plain else common_type(inputs)
    operator, fold = folds.draw_fold(rng, f"{name}_acc", value, kind, plain, kinds)
    heavy = bool(word) or operator.startswith(HEAVY_FOLDS)
    return operator if plain else f"{operator} of {word or 'light'}", fold, heavy


def plain_reduce(rng: Random, name: str) -> Kernel:
    kind = draw_scalar(rng)
    word, fold = folds.draw_fold(rng, name, "x0", kind, True, {"builtin": 1})
    return made(name, "reduce", word, [Operand("x0", scalar(kind))], fold=fold)


def reduce(rng: Random, name: str) -> Kernel:
    inputs = draw_flat_inputs(rng, 6)
    kinds = {"builtin": 6, "argument": 2, "several": 2, "custom": 3, "bins": 1}
    word, fold, heavy = draw_folded(rng, name, inputs, kinds)
    where = ""
    settled = fold.plain and inputs[0].element.name == "bool"  # A compiler can tell the result.
    if rng.random() < 0.2 and not (settled or fold.native.startswith("arg")):
        word, where = f"{word} where", "x0 > 1" if inputs[0].element.name in FLOATS else "x0 % 2"
    return made(name, "reduce", word, inputs, fold=fold, where=where, heavy=heavy)


def struct_reduce(rng: Random, name: str) -> Kernel:
    struct = draw_struct(rng, f"{name}_item")
    array, word = struct.members[0], rng.choice(["sum", "sum", "max", "sum of lengths"])
    if word == "sum of lengths":
        value = " + ".join(f"x0.v[{k}] * x0.v[{k}]" for k in range(array.count))
        fold = folds.builtin("sum", value, array.scalar, plain=False)
    else:
        keys = {"operator": word, "accumulator": struct.name}
        fold = replace(folds.memberwise(keys, struct, "return x0;", lambda _: word), plain=True)
    return made(name, "reduce", word, [Operand("x0", struct)], fold=fold)


def fused(rng: Random, name: str) -> Kernel:
    inputs = draw_inputs(rng, rng.randint(1, 4), FLOATS)
    word, value = draw_map(rng, inputs)
    y = Operand("y0", inputs[0].element, rng.choice(["inout", "output"]))
    operator = rng.choice(["sum", "sum", "max"])
    fold = folds.builtin(operator, "y0 * y0", y.element.name, plain=False)
    words, body = f"{word or 'light'} and {operator}", assignment(y, value, common_type(inputs))
    return made(name, "reduce", words, [*inputs, y], body=body, fold=fold, heavy=bool(word))


def shaped(form: str, kinds: dict[str, int]) -> Callable[[Random, str], Kernel]:
    def draw(rng: Random, name: str) -> Kernel:
        inputs = draw_inputs(rng, rng.choice([1, 1, 1, 2]))
        word, fold, heavy = draw_folded(rng, name, inputs, kinds)
        return made(name, form, word, inputs, fold=fold, heavy=heavy)

    return draw


def parts(rng: Random, name: str) -> Kernel:
    kind = draw_scalar(rng, ("f32", "f64", "i32", "i64"))
    fold = folds.builtin("sum", "x0", kind, plain=True, exact=kind in FLOATS)
    return made(name, "parts", fold.keys["operator"], [Operand("x0", scalar(kind))], fold=fold)


def keys(rng: Random, name: str) -> Kernel:
    if rng.random() < 0.5:
        x = Operand("x0", scalar(draw_scalar(rng, ("u8", "u16", "i32", "f32"))))
        key = "(i32)((x0 - 0.5F) * 128)" if x.element.name == "f32" else "x0"
        fold = folds.builtin("sum", "1", "u32", plain=False)
        fold = replace(fold, type=scalar("u32"), keys={**fold.keys, "accumulator": "u32"})
        return made(name, "keys", "histogram", [x], fold=fold, key=key)
    kind, operator = rng.choice([("i64", "sum"), ("i32", "max"), ("f32", "max"), ("f32", "sum")])
    fold = folds.builtin(operator, "x0", kind, plain=True, exact=(kind, operator) == ("f32", "sum"))
    lowest = "-torch.inf" if kind == "f32" else "-2**31"
    start = f"x0.new_full((count,), {lowest if operator == 'max' else 0})"
    method = (
        "index_add_(0, keys, x0)" if operator == "sum" else "index_reduce_(0, keys, x0, 'amax')"
    )
    x = Operand("x0", scalar(kind))
    return made(name, "keys", fold.keys["operator"], [x], fold=fold, pytorch=f"{start}.{method}")


def groups(rng: Random, name: str) -> Kernel:
    kind = draw_scalar(rng, ("f32", "f64"))
    fold = folds.builtin("sum", "x0", kind, plain=True)
    pytorch = "x0.new_zeros(count, width).index_add_(0, keys, x0.view(n, width))"
    return made(name, "groups", "sum", [Operand("x0", scalar(kind))], fold=fold, pytorch=pytorch)


def in_python(value: str) -> str:
    return re.sub(r"(?<=\d)F\b", "", value)


def draw_reduced(
    rng: Random, name: str, inputs: list[Operand], axes: tuple[int, ...]
) -> tuple[str, Fold, str]:
    """A word for a fold over these axes, the fold, and PyTorch's spelling."""
    kind, plain = common_type(inputs), len(inputs) == 1 and rng.random() < 0.8
    value = "x0" if plain else draw_light(rng, [o.name for o in inputs], kind, choosing=False)
    operator = rng.choice(["sum", "sum", "max", *["argmax"] * (len(axes) == 1 and plain)])
    if operator == "argmax":
        fold = folds.argument(f"{name}_acc", operator, value, kind, plain)
        return operator, fold, f"torch.max(x0, {axes[0]})[::-1]"
    fold = folds.builtin(operator, value, kind, plain)
    dtype = f", dtype={PYTORCH_ACCUMULATORS[fold.type.name]}" if operator == "sum" else ""
    method = "sum" if operator == "sum" else "amax"
    return operator, fold, f"torch.{method}({in_python(value)}, {axes}{dtype})"


def axis(rng: Random, name: str) -> Kernel:
    dims = ("outer", "length", "inner")
    inputs = [replace(o, dims=dims) for o in draw_inputs(rng, 1, PYTORCH_TYPES)]
    word, fold, pytorch = draw_reduced(rng, name, inputs, (1,))
    return made(name, "axis", word, inputs, fold=fold, dims=dims, over=dims[1:2], pytorch=pytorch)


def with_dims(rng: Random, name: str) -> Kernel:
    """The first operand has every dim, perhaps inside a halo. Others broadcast or transpose."""
    dims, kind = ("p", "q", "r")[: rng.randint(2, 3)], draw_scalar(rng, PYTORCH_TYPES)
    reduces = rng.random() < 0.45
    inputs = [Operand("x0", scalar(kind), via=rng.choice(["", "", "stride"]), dims=dims)]
    for k in range(1, rng.randint(1, 2) if reduces else rng.randint(2, 3)):
        some = tuple(sorted(rng.sample(dims, rng.randint(1, len(dims) - 1))))
        own = (*dims[:-2], dims[-1], dims[-2]) if rng.random() < 0.25 else some
        inputs.append(Operand(f"x{k}", scalar(kind), dims=own))
    layouts = ",".join("".join(operand.dims) for operand in inputs)
    if reduces:
        axes = tuple(sorted(rng.sample(range(len(dims)), rng.randint(1, len(dims) - 1))))
        word, fold, pytorch = draw_reduced(rng, name, inputs, axes)
        over = tuple(dims[k] for k in axes)
        words = f"{word} over {''.join(over)} of {layouts}"
        return made(name, "reduce", words, inputs, fold=fold, dims=dims, over=over, pytorch=pytorch)
    value = draw_light(rng, [operand.name for operand in inputs], raw(kind), choosing=False)
    operands = [*inputs, Operand("y0", scalar(kind), "output", dims=dims)]
    pytorch = f"({in_python(value)}).contiguous()"
    return made(
        name, "transform", layouts, operands, body=f"y0 = {value};", dims=dims, pytorch=pytorch
    )


# The folds as name, operator, map and finish; the body; and PyTorch's spelling.
ROWS = {
    "softmax": (
        [("top", "max", "x0", "acc"), ("scale", "sum", "exp@(x0 - top)", "1 / acc")],
        "exp@(x0 - top) * scale",
        "torch.softmax(x0, 1)",
    ),
    "log softmax": (
        [("top", "max", "x0", "acc"), ("shift", "sum", "exp@(x0 - top)", "log@(acc)")],
        "x0 - top - shift",
        "torch.log_softmax(x0, 1)",
    ),
    "RMS norm": (
        [("scale", "sum", "x0 * x0", "1 / sqrt@(acc / n + 1e-5#)")],
        "x0 * scale * x1",
        "torch.rms_norm(x0, x0.shape[1:], x1[0], 1e-5)",
    ),
    "standardise": (
        [
            ("mean", "sum", "x0", "acc / n"),
            ("scale", "sum", "(x0 - mean) * (x0 - mean)", "1 / sqrt@(acc / n + 1e-2#)"),
        ],
        "(x0 - mean) * scale",
        "torch.layer_norm(x0, x0.shape[1:], eps=1e-2)",
    ),
    "shares": ([("scale", "sum", "x0", "1 / acc")], "x0 * scale", "x0 / x0.sum(1, keepdim=True)"),
}


def rows(rng: Random, name: str) -> Kernel:
    word, element = rng.choice(list(ROWS)), scalar(draw_scalar(rng, FLOATS))
    (listed, value, pytorch), kind, dims = ROWS[word], raw(element.name), ("row", "col")
    passes = {
        fold: {"operator": operator, "map": spelt(each, kind), "finish": spelt(finish, kind)}
        for fold, operator, each, finish in listed
    }
    weights = [Operand("x1", element, dims=dims[1:])] * ("x1" in value)
    operands = [
        Operand("x0", element, dims=dims),
        *weights,
        Operand("y0", element, "output", "", dims),
    ]
    rest = {
        "dims": dims,
        "over": dims[1:],
        "pytorch": pytorch,
        "heavy": "exp" in value + str(listed),
    }
    body = spelt(f"y0 = {value};", kind)
    return made(name, "transform", f"rows {word}", operands, body=body, passes=passes, **rest)


FAMILIES = {
    transform: 19,
    cast: 3,
    fill: 4,
    struct_transform: 7,
    plain_reduce: 10,
    reduce: 16,
    struct_reduce: 5,
    fused: 4,
    shaped("segments", {"builtin": 3, "several": 1, "custom": 1}): 5,
    shaped("prefixes", {"builtin": 3, "ordered": 1}): 5,
    shaped("pieces", {"builtin": 2, "custom": 1}): 1,
    parts: 1,
    keys: 3,
    groups: 2,
    axis: 4,
    with_dims: 7,
    rows: 4,
}
"""Each with its share of the kernels, in hundredths."""


def draw_kernel(seed: int, number: int) -> Kernel:
    rng = Random(f"kernel {seed} {number}")
    family = rng.choices(list(FAMILIES), list(FAMILIES.values()))[0]
    return family(rng, f"k{number}")
