"""The kernels of each form, and the plan that its launcher hands the runtime."""

from dataclasses import dataclass

from ..model.units import Unit
from .gpu import Folding, GpuPlan, streams_memory
from .groups import GROUP_BLOCK
from .keys import truth
from .sizes import Size
from .slots import BRIEF_BLOCK, COLUMN_BLOCK
from .work import is_heavy

MANY_BLOCK = 256
"""Many reductions at once suit smaller blocks."""
BATCH_BLOCK = 64
"""Warps that work alone finish unevenly, so small blocks keep the most busy."""
CROWDED_BLOCK = 768
"""Its threads have a quarter more registers than those of the largest block."""
BALLAST_FROM = 512
"""With fewer threads for each processor, ballast would only make the next kernel start late."""
CHAINED_BALLAST_FROM = 8192
"""A unit with pointer params likely stands between reductions, so that a late start is the rule."""
AXIS_KERNELS = ("blockrows", "warprows", "teamrows", "columns", "shallow", "brief", "narrow")
GROUP_KERNELS = ("slender", "broad")
ROW_KERNELS = ("looping", "shallow", "brief", "aligned", "loose")


@dataclass(frozen=True)
class Launch:
    kernels: dict[str, dict[int, int]]
    """For each kind of kernel: each of the unit's block sizes, and that kernel's threads. It
    has no sizes if the unit has no use for it."""
    members: dict[str, Size]
    """The rest of the form's fg_<form>_plan."""

    def threads(self, kind: str) -> list[int]:
        return sorted(set(self.kernels.get(kind, {}).values()))


def among(kinds: tuple[str, ...], kernels: dict[str, dict[int, int]]) -> dict[str, dict[int, int]]:
    return {kind: kernels.get(kind, {}) for kind in kinds}


def describe_plain(folding: Folding) -> dict[str, Size]:
    refit = f"fg_refit<{truth(folding.peels)}, {truth(folding.thins)}>"
    return {"collects": truth(folding.collects), "refit": refit if folding.refits else "NULL"}


def plan_launch(unit: Unit, plan: GpuPlan, form: str) -> Launch:
    impl, one = unit.impl, {size: min(size, plan.threads) for size in plan.blocks}
    ballast_from = CHAINED_BALLAST_FROM if unit.pointers else BALLAST_FROM
    if plan.sweeping:
        members: dict[str, Size] = {
            "tunings": plan.table,
            "items": plan.items,
            "most_on_trays": plan.sweeping.trays.most if plan.sweeping.trays else 0,
            "streams": truth(plan.sweeping.streams),
            "heavy": truth(is_heavy(unit)),
            "ballast_from": ballast_from,
            "staged_bytes": plan.sweeping.staged_bytes,
        }
        return Launch({"transform": one}, members)

    if plan.holding:
        kinds: tuple[str, ...] = ROW_KERNELS[
            : 1 if plan.exact else None if plan.holding.deep else 3
        ]
        members = {"tunings": plan.table, "holding": f"&{impl}_holding"}
        kernels = dict.fromkeys(kinds, one)
        if "loose" in kinds and plan.holding.crowded:
            kernels["loose"] = {size: min(size, CROWDED_BLOCK) for size in plan.blocks}
        return Launch(among(ROW_KERNELS, kernels), members)

    if not plan.folding:
        members = {
            "tunings": plan.table,
            "slots": f"{impl}_SLOTS",
            "loads": f"{impl}_LOADS",
            "streams": truth(streams_memory(unit)),
            "ballast_from": ballast_from,
        }
        small = isinstance(plan.chunk, int) and plan.chunk > 1
        brief = {MANY_BLOCK: MANY_BLOCK} if small else {}
        return Launch({"patches": one, "brief": brief}, members)

    if form == "prefixes" and plan.prefixes:
        members = {"fold": f"&{impl}_folding"}
        for length in ("short", "long"):
            members[f"{length}_items"] = (
                f"{impl}_{length.upper()}_LOADS * {impl}_{length.upper()}_CHUNK"
            )
        members["costly"] = truth(plan.prefixes.costly)
        threads = {plan.prefixes.threads: plan.prefixes.threads}
        return Launch({"short_tiles": threads, "long_tiles": threads}, members)

    if form == "keys" and plan.keys:
        members = {"cells": f"{impl}_CELLS_EACH", "sweeps": plan.keys.sweeps}
        members["chunk"] = plan.chunk if plan.keys.loads else 1
        blocks = {"keyed": plan.keys.threads, "results": MANY_BLOCK}
        return Launch({kind: {block: block} for kind, block in blocks.items()}, members)

    if form == "groups" and plan.groups:
        members = {"chunk": f"{impl}_BREADTH", "partial_bytes": f"sizeof({impl}_partial)"}
        members["shares"] = truth(plan.groups.shares)
        kinds = GROUP_KERNELS[: 1 if plan.groups.chunk == 1 else 2]
        kernels = {kind: {GROUP_BLOCK: GROUP_BLOCK} for kind in kinds}
        return Launch(among(GROUP_KERNELS, kernels), members)

    many = {
        size: min(threads, MANY_BLOCK) if plan.open else threads for size, threads in one.items()
    }
    fold: dict[str, Size] = {"fold": f"&{impl}_folding"}
    kernels, tiles = {"blockrows": one}, "NULL"
    if plan.exact and (unit.dims.kept or not unit.dims):
        kernels = dict.fromkeys(AXIS_KERNELS[:3], many)
    elif plan.slots and (columns := plan.slots.columns):
        kernels, tiles = dict.fromkeys(AXIS_KERNELS[:3], many), f"&{impl}_tiles"
        kinds = ("columns", "shallow", *["narrow"] * bool(columns.narrow))
        kernels |= {kind: {COLUMN_BLOCK: COLUMN_BLOCK} for kind in kinds}
        kernels |= {"brief": {BRIEF_BLOCK: BRIEF_BLOCK}} if columns.brief else {}
    plain = "NULL" if unit.dims else f"{impl}_reduce"
    return {
        "reduce": Launch({"reduce": one}, fold | describe_plain(plan.folding)),
        "segments": Launch(
            {"batches": {BATCH_BLOCK: BATCH_BLOCK}, "singles": many, "queued": many}, fold
        ),
        "axis": Launch(among(AXIS_KERNELS, kernels), fold | {"tiles": tiles, "plain": plain}),
        "pieces": Launch({"subtrees": one}, fold),
    }[form]
