from typing import Any


def line(cell: dict[str, Any], pin: float) -> str:
    us = cell["us"]
    own = us["foldgen"]["median"]
    peers = "  ".join(f"{k} {v['median'] / own:.3f}" for k, v in us.items() if k != "foldgen")
    return f"{cell['name']:24}{cell['n']:>10} {own:8.1f} us {cell['bytes'] / own / pin / 10:5.1f}%  {peers}"
