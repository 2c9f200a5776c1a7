"""How a unit's loops run on the CPU."""

from dataclasses import dataclass
from typing import Literal

from ..model.operators import Operator
from ..model.units import Fold, Unit
from . import sizes
from .gpu import item_bytes
from .hazards import Hazards
from .sizes import Size

STRETCH = 64
SUM_LEAF = 65536
"""One partial result is kept for each stretch, so a leaf can be long."""
LANEWISE_LEAF = 32768
"""For operators that keep no partial results."""


@dataclass(frozen=True)
class Leaves:
    """How the innermost loops fold."""

    method: Literal["ordered", "summed", "norm", "unordered", "indexed"]
    """Its macro in templates/host/folds.j2."""
    operator: Operator
    """The one whose tree the loops take."""
    items: Size
    """The most in a leaf."""
    levels: Size
    """The room for a leaf's partial results."""


@dataclass(frozen=True)
class HostPlan:
    qualifiers: str
    """Of its loops: see foldgen/platform/vectoriser.h."""
    unrolls: bool
    """Whether a stretch may be unrolled, and left for the compiler to pack."""
    independent: bool
    """Whether the call's checks prove that no item touches memory that another writes."""
    prefetches: bool
    stream_bytes: dict[str, Size]
    loops: list[str]
    """The forms that have loops of their own, in templates/host."""
    description: str
    """The type of the struct that hands those to the runtime."""
    members: dict[str, Size]
    checks_arguments: bool
    """Whether only the C compiler can tell that they fit in a kernel's."""
    leaves: Leaves | None


def plan_leaves(fold: Fold) -> Leaves:
    operator = fold.operator.adder or fold.operator
    properties, size = fold.operator.properties, sizes.of_raw(operator.type)
    # A power of four whose partial results stay in the L1 cache.
    ordered = sizes.by_size(size, 8, 4096, sizes.by_size(size, 32, 1024, 64))
    levels = ordered // 3 + 3 if isinstance(ordered, int) else f"{ordered} / 3 + 3"
    if properties.keeps == "index":
        return Leaves("indexed", operator, LANEWISE_LEAF, levels)
    if properties.order_free:
        return Leaves("unordered", operator, LANEWISE_LEAF, levels)
    if operator.properties.adds_floats:
        return Leaves(
            "norm" if fold.operator.adder else "summed", operator, SUM_LEAF, 2 * SUM_LEAF // STRETCH
        )
    return Leaves("ordered", operator, ordered, levels)


def describe(unit: Unit, leaves: Leaves | None) -> dict[str, Size]:
    impl, members = unit.impl, {"item_bytes": item_bytes(unit)}
    if not (unit.fold and leaves):
        return members | {"sweep": f"{impl}_sweep"}
    operator = unit.fold.operator
    members |= {"size": f"sizeof({operator.acc})", "leaf": leaves.items, "fold": f"{impl}_fold"}
    members |= {"join": f"{operator.impl}_join", "deliver": f"{impl}_deliver"}
    if "axis" in unit.shapes:
        members |= {"strip": f"{impl}_strip", "join_strips": f"{impl}_joins"}
    if "pieces" in unit.shapes:
        members["identity"] = f"0x{unit.identity:016x}U"
    return members


def plan_host(unit: Unit, hazards: Hazards, guarded: bool) -> HostPlan:
    """`guarded` says that the file holds the vectoriser back."""
    leaves = plan_leaves(unit.fold) if unit.fold else None
    widths = "FG_VECTORISED_UNFUSED" if hazards.alternates else "FG_VECTORISED"
    return HostPlan(
        qualifiers=f"{widths} FG_NEVER_NARROWS" if guarded and not hazards.narrows else widths,
        unrolls=not hazards.narrows,
        independent=not unit.proxied and all(operand.position.packed for operand in unit.operands),
        prefetches=bool(unit.fold) and any(stream.packed for stream in unit.streams),
        stream_bytes={stream.name: sizes.of_stream(stream) for stream in unit.streams},
        loops=["reduce", "axis"] if leaves else ["transform"],
        description="fg_host_reduction" if leaves else "fg_host_transform",
        members=describe(unit, leaves),
        checks_arguments=unit.proxied or any(param.type.opaque for param in unit.params),
        leaves=leaves,
    )
