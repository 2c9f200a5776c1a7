"""The tables from which the runtime picks a block size and a tile's length for its GPU."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ..targets import VENDORS, Defaults

LOADS = (1, 2, 4, 8)

Kind = Literal["transforming", "storing", "folding", "accumulating", "reducing", "holding", "exact"]
"""Which default table a unit takes."""


@dataclass(frozen=True)
class Choice:
    """What `foldgen tune` found best for one unit."""

    block_size: int
    loads: int
    """How many chunks a thread has in flight."""


@dataclass(frozen=True)
class Tuned:
    """The choices for one GPU, by unit."""

    vendor: str
    version: tuple[int, int]
    choices: Mapping[str, Choice] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """The members of an fg_tuning, but for its architecture."""

    block: int
    thread_bytes: int
    flat_runs: int
    ballast: int


Rows = Mapping[tuple[str, tuple[int, int]], Setting]
"""By vendor and version. A GPU takes the newest that is not newer, or else its vendor's oldest."""


def setting(defaults: Defaults, kind: Kind) -> Setting:
    if kind == "transforming":
        return Setting(defaults.transform_block, 0, 0, defaults.ballast)
    blocks = {"folding": defaults.light_block, "storing": defaults.storing_block}
    blocks["holding"] = defaults.row_block
    block = blocks.get(kind, defaults.reduce_block)
    length = defaults.heavy_bytes if kind == "accumulating" else defaults.reduce_bytes
    length = defaults.exact_bytes if kind == "exact" else length
    runs = defaults.flat_runs // 2 if kind == "accumulating" else defaults.flat_runs
    return Setting(block, length, runs, 0)


def default_rows(kind: Kind) -> Rows:
    return {
        (vendor.name, architecture.version): setting(architecture.defaults, kind)
        for vendor in VENDORS.values()
        for architecture in vendor.architectures
    }


def nearest(rows: Rows, vendor: str, version: tuple[int, int]) -> Setting:
    versions = sorted(known for owner, known in rows if owner == vendor)
    return rows[vendor, max((known for known in versions if known <= version), default=versions[0])]


def tuned_rows(rows: Rows, tuned: Tuned, choice: Choice) -> Rows:
    own = replace(nearest(rows, tuned.vendor, tuned.version), block=choice.block_size)
    return {**rows, (tuned.vendor, tuned.version): own}


def spell(rows: Rows) -> list[tuple[str, Setting]]:
    """Each architecture as C numbers it, less those that would only repeat the one before."""
    spelt: list[tuple[str, Setting]] = []
    for vendor in VENDORS.values():
        before = None
        for version in sorted(known for owner, known in rows if owner == vendor.name):
            if (own := rows[vendor.name, version]) != before:
                spelt.append((f"{vendor.numbering}{version}", own))
            before = own
    return spelt
