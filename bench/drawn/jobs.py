"""Draws the sizes and layouts at which kernels are called."""

from math import prod
from random import Random

from .kernels import draw_kernel
from .maps import spread
from .model import Array, Job, Kernel, Operand, scalar

SIZES_EACH = 2
"""The jobs that share one kernel, as compiling takes far longer than timing."""
MOST_ITEMS = 1 << 30
MOST_SEGMENTS = 1 << 22


def draw_length(rng: Random, near: float) -> int:
    """A power of two, a multiple of 64 or any number."""
    length, chance = max(round(near), 1), rng.random()
    if chance < 0.3:
        return 1 << length.bit_length() - 1
    return length - length % 64 if chance < 0.5 and length > 64 else length


def draw_extents(rng: Random, kernel: Kernel, items: int) -> dict[str, int]:
    """One dim takes what the others leave."""
    *others, last = (
        kernel.dims[::-1] if kernel.passes else rng.sample(kernel.dims, len(kernel.dims))
    )
    extents = {}
    for dim in others:
        low, high = (16, min(items, 1 << 16)) if kernel.passes else (2, max(items**0.6, 2))
        lacking = kernel.form == "axis" and dim != "length" and rng.random() < 0.5
        extents[dim] = 1 if lacking else draw_length(rng, spread(rng, low, high))
        items //= extents[dim]
    extents[last] = draw_length(rng, items)
    return {f"n_{dim}": extents[dim] for dim in kernel.dims}


def draw_numbers(rng: Random, kernel: Kernel, items: int) -> dict[str, int]:
    if kernel.dims:
        return draw_extents(rng, kernel, items)
    n = draw_length(rng, items)
    if kernel.form == "segments":
        return {"n": n, "count": min(max(n // spread(rng, 3, 20000), 1), MOST_SEGMENTS)}
    if kernel.form == "keys":
        return {"n": n, "count": 128 if kernel.key else spread(rng, 8, min(n, 1 << 20))}
    if kernel.form == "groups":
        width = draw_length(rng, spread(rng, 1, min(n // 16, 2048)))
        return {"n": n // width, "width": width, "count": spread(rng, 4, min(n // width, 1 << 16))}
    return {"n": n, "first": 0}


def lay_out(rng: Random, operand: Operand, numbers: dict[str, int], skew: int) -> tuple[Array, int]:
    """Its memory, and the items that are used. Its strides go into `numbers`."""
    extents = [numbers[f"n_{dim}"] for dim in operand.dims]
    used = prod(extents or [numbers["n"], numbers.get("width", 1)])
    if operand.via != "stride":
        return Array(operand.element, used, operand.use, skew), used
    if not operand.dims:
        step = numbers[f"{operand.name}_stride"] = rng.choice([1, 2, 3, 4])
        return Array(operand.element, step * used, operand.use, skew), used
    halo, step, skew = rng.randint(1, 2), 1, 0
    for dim, extent in reversed(list(zip(operand.dims, extents, strict=True))):
        own = halo * (extent >= 16)
        numbers[f"{operand.name}_stride_{dim}"] = step
        skew, step = skew + own * step, step * (extent + 2 * own)
    return Array(operand.element, step - skew, operand.use, skew, "halo"), used


def result_count(kernel: Kernel, numbers: dict[str, int]) -> int:
    if kernel.form == "prefixes":
        return numbers["n"]
    kept = prod(numbers[f"n_{dim}"] for dim in kernel.dims if dim not in kernel.over)
    return kept * numbers.get("count", 1) * numbers.get("width", 1)


def draw_job(seed: int, number: int, least_bytes: int, most_bytes: int) -> Job:
    kernel, rng = draw_kernel(seed, number // SIZES_EACH), Random(f"job {seed} {number}")
    whole = [o for o in kernel.operands if len(o.dims) == len(kernel.dims)]
    each = sum(o.element.size * (2 if o.use == "inout" else 1) for o in whole)
    each += kernel.fold.type.size if kernel.fold and kernel.form == "prefixes" else 0
    items = min(max(spread(rng, least_bytes, most_bytes) // each, 256), MOST_ITEMS)
    numbers, arrays, moved = draw_numbers(rng, kernel, items), {}, 0
    loose = rng.random() < 0.2
    for operand in kernel.operands:
        array, used = lay_out(rng, operand, numbers, rng.randint(0, 3) * loose)
        arrays[f"{operand.name}_at"] = array
        moved += used * operand.element.size * (2 if operand.use == "inout" else 1)
        if operand.via == "index":
            arrays[f"{operand.name}_index"] = Array(scalar("i32"), used, "input", law="near")
    if kernel.form == "segments":
        law = rng.choice(["equal", "ragged", "skewed"])
        arrays["begins"] = Array(scalar("i64"), numbers["count"] + 1, "input", law=law)
    if kernel.form in ("keys", "groups") and not kernel.key:
        law = rng.choice(["even", "zipf", "sorted"])
        arrays["keys"] = Array(scalar("i32"), numbers["n"], "input", law=law)
    if kernel.fold:
        arrays["results"] = Array(kernel.fold.type, result_count(kernel, numbers), "output")
    moved += sum(a.items * a.element.size for name, a in arrays.items() if not name.endswith("_at"))
    return Job(number, kernel, numbers, arrays, moved)
