"""Fills a job's arrays, and compares what was written. Only `tiled` and `sample` see a GPU's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .model import FLOATS, Array, Element, Job, Kernel, width

TILE = 65521
"""The items after which values repeat."""
INDEX_TILE = 1 << 22
SAMPLES = 1 << 16
TOLERANCES = {"bf16": 5e-2, "f16": 1e-2, "f32": 2e-3, "f64": 1e-9}


def dtype_of(scalar: str) -> str:
    return "u2" if scalar == "bf16" else "u1" if scalar == "bool" else f"{scalar[0]}{width(scalar)}"


def draw_values(rng: np.random.Generator, element: Element, count: int) -> np.ndarray:
    items = np.zeros((count, element.size), np.uint8)
    for offset, member in element.layout():
        shape, scalar = (count, max(member.count, 1)), member.scalar
        if scalar in FLOATS:
            values = rng.uniform(0.5, 1.49, shape)
        else:
            values = rng.integers(0, 2 if scalar == "bool" else 100, shape)
        if scalar == "bf16":
            values = values.astype("f4").view("u4") >> 16
        items[:, offset : offset + member.size] = values.astype(dtype_of(scalar)).view(np.uint8)
    return items.reshape(-1)


def draw_offsets(rng: np.random.Generator, law: str, n: int, count: int) -> np.ndarray:
    lengths = {
        "equal": lambda: np.ones(count),
        "ragged": lambda: rng.uniform(0.1, 1, count),
        "skewed": lambda: rng.pareto(1.5, count) + 0.05,
    }[law]().cumsum()
    return np.concatenate([[0], np.rint(lengths * (n / lengths[-1]))]).astype("i8")


def pattern(job: Job, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A tile of an array, and what is added to each copy of it."""
    array, count = job.arrays[name], job.numbers.get("count", 0)
    rng, n = np.random.default_rng([job.number, *name.encode()]), array.items
    if name == "begins":
        return draw_offsets(rng, array.law, job.numbers["n"], count), np.zeros(1, "i8")
    if array.law in ("", "halo"):
        return draw_values(rng, array.element, min(n, TILE)), np.zeros(n // TILE + 1, np.uint8)
    places, starts = np.arange(min(n, INDEX_TILE)), np.arange(0, n, INDEX_TILE)
    even = rng.random(len(places))
    if array.law == "near":  # as in a mesh
        tile = np.maximum(places - even * 4096, 0)
    elif array.law == "sorted":
        tile, starts = places * count // n, starts * count // n
    else:
        ranks = (count + 1) ** even - 1 if array.law == "zipf" else even * count
        tile, starts = rng.permutation(count)[np.minimum(ranks.astype(int), count - 1)], starts * 0
    return tile.astype("i4"), starts.astype("i4")


def tiled(job: Job, name: str, send: Callable[[np.ndarray], Any]) -> Any:
    """At least as much as the array holds. `send` moves a NumPy array to where this is wanted."""
    tile, starts = map(send, pattern(job, name))
    return (starts[:, None] + tile[None, :]).reshape(-1)


def byte_count(array: Array) -> int:
    return array.items * array.element.size


def sample(items: Any) -> list[Any]:
    """Some from all along an array, and its last."""
    return [items[:: len(items) // SAMPLES | 1], items[-1024:]]


def decode(element: Element, items: np.ndarray) -> list[np.ndarray]:
    """Each member as doubles, from a row of bytes for each item."""
    found = []
    for offset, member in element.layout():
        values = items[:, offset : offset + member.size].copy().view(dtype_of(member.scalar))
        if member.scalar == "bf16":
            values = (values.astype("u4") << 16).view("f4")
        found.append(values.astype("f8").reshape(-1))
    return found


def agree(kernel: Kernel, own: list[np.ndarray], peers: list[np.ndarray]) -> bool:
    """Of each member of all that is written. Peers add in other orders, and contract: with floats
    about, that can tip a comparison or a conversion, and so change a few integers outright."""
    scalars = [member.scalar for element in kernel.elements for member in element.members]
    tolerance = max(TOLERANCES.get(scalar, 0) for scalar in scalars)
    for scalar, a, b in zip(written_scalars(kernel), own, peers, strict=True):
        differing = 1 - np.isclose(a, b, rtol=tolerance, atol=tolerance).mean()
        if differing > (1e-3 if tolerance and scalar not in FLOATS else 0):
            return False
    return True


def written_scalars(kernel: Kernel) -> list[str]:
    written = [operand.element for operand in kernel.operands if operand.use != "input"]
    written += [kernel.fold.type] if kernel.fold else []
    return [member.scalar for element in written for member in element.members]
