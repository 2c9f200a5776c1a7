"""The kernels of each form, and the plan that its launcher hands the runtime."""

from dataclasses import dataclass

from ..model.units import Unit
from . import sizes
from .gpu import GpuPlan
from .sizes import Size

MANY_BLOCK = 256
"""Many reductions at once suit smaller blocks."""
BATCH_BLOCK = 64
"""Warps that work alone finish unevenly, so small blocks keep the most busy."""
BALLAST_FROM = 512
"""With fewer threads for each processor, ballast would only make the next kernel start late."""
CHAINED_BALLAST_FROM = 8192
"""A unit with pointer params likely stands between reductions, so that a late start is the rule."""


@dataclass(frozen=True)
class Launch:
    kernels: dict[str, dict[int, int]]
    """For each kind of kernel: each of the unit's block sizes, and that kernel's threads."""
    members: dict[str, Size]
    """The rest of the form's fg_<form>_plan."""

    def threads(self, kind: str) -> list[int]:
        return sorted(set(self.kernels[kind].values()))


def plan_launch(unit: Unit, plan: GpuPlan, form: str) -> Launch:
    one = {size: size for size in plan.blocks}
    if plan.sweeping:
        members: dict[str, Size] = {
            "tunings": plan.table,
            "items": plan.items,
            "streams": str(plan.sweeping.streams).lower(),
            "ballast_from": CHAINED_BALLAST_FROM if unit.pointers else BALLAST_FROM,
            "staged_bytes": plan.sweeping.staged_bytes,
        }
        return Launch({"transform": one}, members)

    assert plan.folding
    many = {size: min(size, MANY_BLOCK) if plan.open else size for size in plan.blocks}
    fold: dict[str, Size] = {"fold": f"&{unit.impl}_folding"}
    columns = plan.folding.columns
    steps = {
        "column_rows": sizes.times(columns.deep, columns.turns),
        "column_levels": columns.levels,
    }
    return {
        "reduce": Launch({"reduce": one}, fold),
        "segments": Launch(
            {"batches": {BATCH_BLOCK: BATCH_BLOCK}, "singles": many, "queued": many}, fold
        ),
        "axis": Launch(
            dict.fromkeys(("teamrows", "warprows", "blockrows", "columns"), many), fold | steps
        ),
        "pieces": Launch({"subtrees": one}, fold),
    }[form]
