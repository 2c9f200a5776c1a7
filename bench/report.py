"""Makes docs/scoreboard.md and its plot from the JSON in bench/results."""

import json
import statistics
from pathlib import Path

from drawn import plot, summary
from drawn.summary import Cell

BENCH = Path(__file__).resolve().parent
GRIDS = ("reduce", "transform")
"""The groups of fixed cells that have every size."""
TITLES = {
    "host result": "a sum returned to the host",
    "reference": "strides, gathers, wrappers and proxies",
    "block": "block reductions in a softmax kernel",
    "copy": "a copy",
    "segments": "segments",
    "rows": "rows",
    "columns": "columns",
    "piece": "a piece",
}
WORST = 8


def speed(cell: Cell, peer: str) -> float:
    """foldgen's speed as a multiple of a peer's."""
    return float(cell["us"][peer]["median"] / cell["us"]["foldgen"]["median"])


def against_cub(cell: Cell) -> float:
    """CUB's best: its atomic mode where that is quicker."""
    return min(speed(cell, peer) for peer in ("CUB", "CUB atomic") if peer in cell["us"])


def share(cell: Cell, gbps: float) -> float:
    return float(cell["bytes"] / cell["us"]["foldgen"]["median"] / gbps / 10)


def size(n: int) -> str:
    return f"2^{n.bit_length() - 1}" if n.bit_count() == 1 else f"{n:,}"


def line(cell: Cell, pin: float) -> str:
    """A cell for the terminal."""
    peers = "  ".join(f"{peer} {speed(cell, peer):.3f}" for peer in list(cell["us"])[1:])
    own = f"{cell['us']['foldgen']['median']:8.1f} us {share(cell, pin):5.1f}%"
    return f"{cell['name']:32}{size(cell['n']):>12} {own}  {peers}"


def ratio(value: float) -> str:
    return f"**{value:.2f}**" if round(value, 2) < 1 else f"{value:.2f}"


def span(texts: list[str]) -> str:
    return " to ".join(dict.fromkeys([texts[0], texts[-1]]))


def table(header: list[str], *rows: list[str]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def grid(cells: list[Cell], pin: float) -> str:
    """A row for each job, and a column for each size."""
    sizes, rows = sorted({cell["n"] for cell in cells}), []
    for name in dict.fromkeys(cell["name"] for cell in cells):
        own = {cell["n"]: cell for cell in cells if cell["name"] == name}
        speeds = [ratio(against_cub(own[n])) if n in own else "" for n in sizes]
        rows.append([name, *speeds, f"{share(own[max(own)], pin):.0f}%"])
    return table(["job", *map(size, sizes), "of the pins, at the largest"], *rows)


def ranges(cells: list[Cell], pin: float) -> str:
    rows = []
    for group, title in TITLES.items():
        own = [cell for cell in cells if cell["group"] == group]
        peers = [
            f"{span([*map(ratio, sorted(speed(c, p) for c in own if p in c['us']))])} of {p}"
            for p in dict.fromkeys(peer for cell in own for peer in list(cell["us"])[1:])
        ]
        shares = span([f"{each:.0f}%" for each in sorted(share(cell, pin) for cell in own)])
        rows.append([title, str(len(own)), shares, "; ".join(peers)])
    return table(["jobs", "cells", "of the pins", "speed"], *rows)


def cpu_table(cells: list[Cell]) -> str:
    rows = [
        [
            f"{cell['name']} f32",
            str(cell["threads"]),
            f"{cell['bytes'] / cell['ms']['foldgen'] / 1e6:.1f}",
            *(ratio(cell["ms"][peer] / cell["ms"]["foldgen"]) for peer in ("omp simd", "NumPy")),
        ]
        for cell in cells
    ]
    return table(["job", "threads", "GB/s", "`omp simd`", "NumPy"], *rows)


def drawn(run: Cell) -> str:
    cells = run["cells"]
    worst = [
        [f"`{cell['name']}`", f"{cell['us']['foldgen']:,.1f}", f"{summary.speed(cell):.2f}"]
        for cell in sorted(cells, key=summary.speed)[:WORST]
    ]
    parts = [table(*summary.distribution(cells)), " ".join(summary.remarks(cells, run.get("pins")))]
    parts.append(table(["the worst jobs", "µs", "speed"], *worst))
    return "\n\n".join(part.strip() for part in parts if part)


def page(gpu: Cell, cpu: Cell, drawn_gpu: Cell, drawn_cpu: Cell) -> str:
    cells, pin = gpu["cells"], gpu["pin_gbps"]
    with_cub = [cell for cell in cells if "CUB" in cell["us"]]
    reductions = [against_cub(cell) for cell in with_cub if cell["group"] == "reduce"]
    worst = min(with_cub, key=against_cub)
    return f"""# Scoreboard

`bench/report.py` writes this page from `bench/results`, which has every timing. [Performance](performance.md) gives the method, and
the causes of the losses. A speed is foldgen's as a multiple of a peer's. The GPU is an {gpu["gpu"]} with {pin:,} GB/s at
the pins, CUDA {gpu["cuda"]}, CUB {gpu["cub"]} and {drawn_gpu["peers"]}.

## Drawn jobs on the GPU

By graph replay, beside the best of each job's peers. Nothing was tuned on this seed, {drawn_gpu["seed"]}.

{drawn(drawn_gpu)}

## Drawn jobs on the CPU

One thread of an {drawn_cpu["device"]}, beside the quickest OpenMP loop. The seed is {drawn_cpu["seed"]}.

{drawn(drawn_cpu)}

## Fixed cells on the GPU

With launches queued from the host, beside the quicker of CUB's default and atomic modes. The defaults were tuned on these.
The geometric mean of the {len(reductions)} reductions is {statistics.geometric_mean(reductions):.2f}. Below 0.99: {sum(against_cub(c) < 0.99 for c in with_cub)} of {len(with_cub)} cells. The lowest is {against_cub(worst):.3f} ({worst["name"]}, {size(worst["n"])}).

{grid([cell for group in GRIDS for cell in cells if cell["group"] == group], pin)}
{ranges(cells, pin)}
## Fixed cells on the CPU

{cpu["cpu"]}, {size(cpu["cells"][0]["n"])} items.

{cpu_table(cpu["cells"])}"""  # noqa: E501


def render() -> dict[Path, str]:
    names = ("gpu", "cpu", "drawn-gpu", "drawn-cpu")
    runs = [json.loads((BENCH / f"results/{name}.json").read_text()) for name in names]
    docs = BENCH.parent / "docs"
    return {docs / "scoreboard.md": page(*runs), docs / "scoreboard.svg": plot.svg(runs[2])}


if __name__ == "__main__":
    for path, content in render().items():
        path.write_text(content, "utf-8")
