"""The distribution of a run's results, as text."""

import statistics
from typing import Any

from .model import Job

Cell = dict[str, Any]
LARGE = 256 << 20
WORST = 15


def cell_of(job: Job, times: dict[str, float], wrong: list[str]) -> Cell:
    kernel, fold = job.kernel, job.kernel.fold
    is_plain = fold and fold.plain and fold.native in ("sum", "min", "max") and not kernel.where
    is_plain = is_plain and kernel.form == "reduce" and not (kernel.dims or kernel.operands[0].via)
    # Strides, gathers and halos read bytes that are not counted, and keys wait for atomics.
    streams = not kernel.heavy and kernel.form != "keys" and not any(o.via for o in kernel.operands)
    traits = ["plain"] * bool(is_plain) + ["streaming"] * streams + ["heavy"] * kernel.heavy
    family = "rows" if kernel.passes else "dims" if kernel.dims else kernel.form
    family = {"pieces": "reduce", "parts": "reduce", "groups": "keys"}.get(family, family)
    facts = {"name": job.name, "family": family, "traits": traits, "items": job.items}
    return facts | {"bytes": job.moved, "us": times} | ({"wrong": wrong} if wrong else {})


def speed(cell: Cell, own: str = "foldgen") -> float:
    """As a multiple of the best peer's."""
    peers = [time for name, time in cell["us"].items() if not name.startswith("foldgen")]
    return float(min(peers) / cell["us"][own])


def is_level(multiple: float) -> bool:
    return multiple >= 0.99


def share(cell: Cell, pins: float) -> float:
    return float(1e6 * cell["bytes"] / cell["us"]["foldgen"] / pins)


def line(cell: Cell, pins: float | None) -> str:
    (_, own), *others = cell["us"].items()
    words = [f"{cell['name']:78}{own:9.2f} us", *([f"{share(cell, pins):4.0%}"] if pins else [])]
    words += [f"{name} {taken / own:.2f}" for name, taken in others]
    return "  ".join([*words, *(f"WRONG: {name}" for name in cell.get("wrong", []))])


def distribution(cells: list[Cell]) -> list[list[str]]:
    """A table, with a row for each family and one for all."""
    rows = [["jobs", "count", "least", "5%", "median", "95%", "geometric mean", "0.99 or more"]]
    for family in [*sorted({cell["family"] for cell in cells}), "all"]:
        speeds = sorted(speed(cell) for cell in cells if family in ("all", cell["family"]))
        ends = speeds[len(speeds) // 20], speeds[-1 - len(speeds) // 20]
        figures = [speeds[0], ends[0], statistics.median(speeds), ends[1]]
        figures.append(statistics.geometric_mean(speeds))
        level = sum(map(is_level, speeds)) / len(speeds)
        rows.append([family, str(len(speeds)), *(f"{f:.2f}" for f in figures), f"{level:.1%}"])
    return rows


def remarks(cells: list[Cell], pins: float | None) -> list[str]:
    found = []
    large = [c for c in cells if pins and c["bytes"] >= LARGE and "streaming" in c["traits"]]
    if shares := sorted(share(cell, pins or 1) for cell in large):
        found.append(
            f"The {len(shares)} memory-bound jobs of 256 MiB or more have a median of "
            f"{statistics.median(shares):.0%} of the pins, and at least {shares[0]:.0%}."
        )
    short = [c for c in cells if "plain" in c["traits"] and 1 << 14 <= c["items"] <= 1 << 20]
    if leads := [c["us"]["CUB"] / c["us"]["foldgen"] for c in short if "CUB" in c["us"]]:
        found.append(
            f"The {len(leads)} plain reductions of 2^14 to 2^20 items have "
            f"{statistics.geometric_mean(leads):.2f} of CUB's speed by geometric mean."
        )
    return found


def summary(cells: list[Cell], pins: float | None) -> str:
    table = ["".join(f"{word:>15}" for word in row) for row in distribution(cells)]
    worst = [line(cell, pins) for cell in sorted(cells, key=speed)[:WORST]]
    heading = "foldgen's speed as a multiple of the best peer's:"
    return "\n".join(["", heading, *table, *remarks(cells, pins), "", "The worst:", *worst])
