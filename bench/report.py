"""Makes docs/scoreboard.md and its chart from the JSON in bench/results."""

import json
import statistics
from pathlib import Path
from typing import Any

Cell = dict[str, Any]

BENCH = Path(__file__).resolve().parent
TITLES = {
    "reduce": "Reductions",
    "transform": "Transforms",
    "host result": "A call that returns its result to the host",
    "reference": "References",
    "block": "Block reductions in a softmax kernel",
    "copy": "A device-to-device copy",
    "segments": "Segments",
    "rows": "Rows",
    "columns": "Columns",
    "piece": "A piece",
}
AHEAD, BEHIND, INK = "#1f77b4", "#d62728", "#555"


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
    text = f"{value:.3f}" if value < 1.1 else f"{value:.2f}"
    return f"**{text}**" if round(value, 3) < 1 else text


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def gpu_table(cells: list[Cell], pin: float) -> str:
    peers = list(dict.fromkeys(peer for cell in cells for peer in list(cell["us"])[1:]))
    names = list(dict.fromkeys(cell["name"] for cell in cells))
    rows = [
        [
            cell["name"],
            size(cell["n"]),
            f"{cell['us']['foldgen']['median']:.1f}",
            f"{cell['us']['foldgen']['spread']:.1%}",
            f"{share(cell, pin):.1f}%",
            *(ratio(speed(cell, peer)) if peer in cell["us"] else "" for peer in peers),
        ]
        for cell in sorted(cells, key=lambda cell: (names.index(cell["name"]), cell["n"]))
    ]
    return table(["job", "items", "µs", "spread", "of the pins", *peers], rows)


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
    return table(["job", "threads", "GB/s", "`omp simd`", "NumPy"], rows)


def page(gpu: Cell, cpu: Cell) -> str:
    cells = gpu["cells"]
    with_cub = [cell for cell in cells if "CUB" in cell["us"]]
    reductions = [against_cub(cell) for cell in with_cub if cell["group"] == "reduce"]
    worst = min(with_cub, key=against_cub)
    text = f"""# Scoreboard

`bench/report.py` writes this page from `bench/results`. [Performance](performance.md) gives the method.
A peer's column is foldgen's speed as a multiple of the peer's, so **bold** figures are losses.

{gpu["gpu"]}, {gpu["pin_gbps"]:,} GB/s at the pins; CUDA {gpu["cuda"]}, CUB {gpu["cub"]}, PyTorch {gpu["pytorch"]}.

Against the quicker of CUB's default and atomic modes, the geometric mean of the {len(reductions)} reductions is
{statistics.geometric_mean(reductions):.2f}. Of {len(with_cub)} cells, {sum(against_cub(c) < 0.99 for c in with_cub)} are below 0.99; the lowest is {against_cub(worst):.3f} ({worst["name"]}, {size(worst["n"])}).
"""  # noqa: E501
    for group, title in TITLES.items():
        chosen = [cell for cell in cells if cell["group"] == group]
        text += f"\n## {title}\n\n{gpu_table(chosen, gpu['pin_gbps'])}"
    items = size(cpu["cells"][0]["n"])
    return f"{text}\n## CPU\n\n{cpu['cpu']}, {items} items.\n\n{cpu_table(cpu['cells'])}"


def chart(gpu: Cell) -> str:
    """A grid of bars: a row for each job and a column for each size, with a mark at CUB's speed."""
    cells = [cell for cell in gpu["cells"] if cell["group"] in ("reduce", "transform")]
    names = list(dict.fromkeys(c["name"] for c in sorted(cells, key=lambda c: c["group"])))
    sizes = sorted({cell["n"] for cell in cells})
    left, top, across, down = 160, 56, 110, 19
    unit = 68 / max(map(against_cub, cells))
    width, height = left + across * len(sizes), top + down * len(names) + 8
    parts = [
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="8" y="20" font-size="14">Speed as a multiple of CUB {gpu["cub"]}\'s on an '
        f"{gpu['gpu']}. The line is CUB, and red is behind it.</text>",
    ]
    for row, name in enumerate(names):
        parts.append(f'<text x="8" y="{top + row * down + 11}">{name}</text>')
    for cell in cells:
        x, y = left + across * sizes.index(cell["n"]), top + down * names.index(cell["name"])
        value = against_cub(cell)
        colour = BEHIND if round(value, 2) < 1 else AHEAD
        parts.append(
            f'<rect x="{x}" y="{y}" width="{value * unit:.1f}" height="14" fill="{colour}"/>'
        )
        parts.append(f'<text x="{x + value * unit + 4:.1f}" y="{y + 11}">{value:.2f}</text>')
    for column, n in enumerate(sizes):
        x = left + across * column
        parts.append(f'<text x="{x}" y="{top - 9}" font-weight="bold">{size(n)}</text>')
        parts.append(f'<path d="M{x + unit:.1f} {top - 3}V{height - 9}" stroke="{INK}"/>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
    head += 'font-family="sans-serif" font-size="11">'
    return "\n".join([head, *parts, "</svg>\n"])


def render() -> dict[Path, str]:
    gpu, cpu = (json.loads((BENCH / f"results/{name}.json").read_text()) for name in ("gpu", "cpu"))
    docs = BENCH.parent / "docs"
    return {docs / "scoreboard.md": page(gpu, cpu), docs / "scoreboard.svg": chart(gpu)}


if __name__ == "__main__":
    for path, content in render().items():
        path.write_text(content, "utf-8")
