"""A run's distribution as a picture: a dot for each job, in a strip for each family."""

from math import log2

from .summary import Cell, is_level, speed

AHEAD, BEHIND, INK = "#1f77b4", "#d62728", "#555"
TICKS = (0.25, 0.5, 1, 2, 4, 8)
LEFT, TOP, OCTAVE, STRIP, MARGIN = 150, 66, 120, 44, 36


def across(value: float) -> float:
    """What is off the scale stands just beyond its end."""
    within = min(max(value, TICKS[0] / 1.1), TICKS[-1] * 1.1)
    return LEFT + OCTAVE * log2(within / TICKS[0])


def strip(family: str, cells: list[Cell], top: int) -> list[str]:
    """Within it, larger jobs are higher."""
    parts = [
        f'<rect x="4" y="{top}" width="{across(TICKS[-1]) + MARGIN - 8:.0f}" '
        f'height="{STRIP - 4}" fill="#f4f4f4"/>',
        f'<text x="12" y="{top + STRIP // 2 + 2}">{family} ({len(cells)})</text>',
    ]
    for rank, cell in enumerate(sorted(cells, key=lambda cell: -cell["bytes"])):
        y = top + 4 + (STRIP - 12) * (rank + 0.5) / len(cells)
        parts.append(
            f'<circle cx="{across(speed(cell)):.1f}" cy="{y:.1f}" r="2.6" fill-opacity="0.7" '
            f'fill="{AHEAD if is_level(speed(cell)) else BEHIND}"/>'
        )
    return parts


def svg(run: Cell) -> str:
    cells = run["cells"]
    families = sorted({cell["family"] for cell in cells})
    width, height = round(across(TICKS[-1]) + MARGIN), TOP + STRIP * len(families)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="8" y="20" font-size="14">{len(cells)} random jobs on an {run["device"]}: '
        "speed as a multiple of the best of CUB and PyTorch</text>",
        f'<text x="8" y="38" fill="{INK}">Red is under 0.99. In each strip, larger jobs are '
        "higher. What is off the scale stands at its end.</text>",
    ]
    for row, family in enumerate(families):
        parts += strip(family, [c for c in cells if c["family"] == family], TOP + row * STRIP)
    for tick in TICKS:
        x, weight = across(tick), 1 if tick == 1 else 0.25
        parts.append(f'<text x="{x:.0f}" y="{TOP - 7}" text-anchor="middle">{tick}</text>')
        parts.append(
            f'<path d="M{x:.0f} {TOP - 3}V{height - 4}" stroke="{INK}" stroke-width="{weight}"/>'
        )
    return "\n".join([*parts, "</svg>\n"])
