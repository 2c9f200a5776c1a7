"""The plans of a whole spec, and the runtime headers that they need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..model.datatypes import SCALARS
from ..model.library import Library
from ..model.operators import Operator
from ..model.streams import BitStream
from ..model.units import Unit
from . import tuning
from .gpu import GpuPlan, plan_gpu
from .hazards import Math, find_hazards, find_math
from .host import HostPlan, plan_host
from .host_rows import HostRows, plan_host_rows
from .launches import Launch, plan_launch
from .layers import Layers, plan_layers
from .shims import Shims, plan_shims
from .tuning import Setting, Tuned
from .views import View, plan_view


@dataclass(frozen=True)
class Headers:
    """What generated files include, under foldgen/."""

    first: list[str]
    """Before any code on the CPU."""
    shims: list[str]
    chunks: list[str]
    """For the shims that only kernels have."""
    device: list[str]
    host: list[str]
    gpu: list[str]
    mpi: bool


@dataclass(frozen=True)
class Plan:
    views: dict[Unit, View | None]
    shims: dict[Unit, Shims]
    host: dict[Unit, HostPlan]
    host_rows: dict[Unit, HostRows]
    gpu: dict[Unit, GpuPlan]
    launches: dict[Unit, dict[str, Launch]]
    """By form."""
    layers: dict[Operator, Layers]
    carried: set[Operator]
    """Those of which some warp joins the trees of its runs."""
    collected: set[Operator]
    """Those whose blocks may meet on a board."""
    trees: list[Operator]
    """The operators whose trees the CPU's loops take, a level at a time."""
    tables: dict[str, list[tuple[str, Setting]]]
    math: Math
    headers: Headers


def wanted(headers: Mapping[str, object]) -> list[str]:
    return sorted(name for name, needed in headers.items() if needed)


def choose_headers(
    library: Library,
    hosts: dict[Unit, HostPlan],
    gpu: dict[Unit, GpuPlan],
    layers: dict[Operator, Layers],
    math: Math,
    guarded: bool,
) -> Headers:
    units, operators = library.units, library.operators
    forms = {functions.server for unit in units for functions in library.forms[unit]}
    types = {
        *library.types,
        *(block.type for block in library.blocks),
        *(op.type for op in operators),
    }
    types |= {stream.type for unit in units for stream in unit.streams}
    types |= {param.type for unit in units for param in unit.params}
    types |= {strand.result for u in library.sweeps if u.fold for strand in u.fold.strands}
    types |= {unit.fold.result for unit in units if unit.fold}
    converts = any(t.rounds or t.huge or SCALARS["bool"] in t.scalars for t in types)
    refuses = any(f.mend and f.mend.refusal for f in library.functions)
    opaque = any(datatype.opaque for datatype in types)
    first = {"platform/copies": "rows" in forms, "platform/exact": True}
    first["platform/vectoriser"] = guarded
    exact, saves = any(unit.exact for unit in units), any(unit.saves for unit in units)
    shims = {
        "core/bits": any(isinstance(s, BitStream) for unit in units for s in unit.streams),
        "core/cells": "keys" in forms,
        "core/levels": any(plan.slots for plan in gpu.values()),
        "core/sizes": True,
        "core/opaque": opaque,
        "math": library.portable,
        "math/c_math": math.called or library.includes,
        "math/convert": converts or refuses,
        "math/limbs": exact,
        "core/parts": saves,
        "math/norm": any(op.adder for op in operators),
        "platform/extremes": any(
            op.builtin and op.properties.order_free and op.type.holds_floats for op in operators
        ),
        "platform/platform": True,
    }
    chunks = {
        "gpu/loads": any(plan.wide for plan in gpu.values()),
        "gpu/mixed": any(plan.wide and not plan.packed for plan in gpu.values())
        or any(plan.askew for plan in gpu.values()),
        "gpu/hauling": any(plan.folding and plan.folding.hauled for plan in gpu.values()),
        "gpu/held": any(plan.holding for plan in gpu.values()),
        "gpu/slots": any(plan.slots for plan in gpu.values()),
        "platform/scheduling": any(p.folding and p.folding.run != "ordered" for p in gpu.values()),
        "platform/writing": any(plan.prefixes for plan in gpu.values()),
        "gpu/stores": any(plan.wide and unit.store for unit, plan in gpu.items()),
    }
    device = {
        "gpu/bulk": any(each.bulky for each in layers.values()),
        "gpu/lanes": library.blocks or any(unit.proxied for unit in units),
        "gpu/simt": True,
    }
    host = {f"host/{form}": True for form in forms} | {"host/limbs": exact, "host/parts": saves}
    host["core/fields"] = opaque or any(datatype.c_type for datatype in library.types)
    host["core/fields"] |= any(operand.member for unit in units for operand in unit.operands)
    host["core/overlaps"] = any(plan.checks_overlaps for plan in hosts.values())
    for op in (own.operator for plan in hosts.values() for own in plan.leaves):
        host |= {f"host/sums_{op.type.core.name}": True} if op.properties.adds_floats else {}
    host["host/lanes"] = any(own.method == "unordered" for p in hosts.values() for own in p.leaves)
    host["host/widths"] = any(plan.scan_picks for plan in hosts.values())
    host["host/lanes"] |= host["host/widths"]
    host["host/wide_sums"] = any(plan.widens for plan in hosts.values())
    host["host/scans"] = any(plan.scans_sums for plan in hosts.values())
    launched = {f"gpu/{form}": True for form in forms} | {"gpu/limbs": exact}
    launched["gpu/trays"] = any(plan.sweeping and plan.sweeping.trays for plan in gpu.values())
    launched["gpu/refits"] = any(plan.folding and plan.folding.refits for plan in gpu.values())
    return Headers(
        first=wanted(first),
        shims=wanted(shims),
        chunks=wanted(chunks),
        device=wanted(device),
        host=wanted(host),
        gpu=wanted(launched),
        mpi=any(form.collective for unit in units for form in library.forms[unit]),
    )


def plan_library(library: Library, tuned: Tuned | None = None) -> Plan:
    units, blocks = library.units, library.blocks
    layers = {op: plan_layers(op) for op in (*library.folding, *(b.operator for b in blocks))}
    views = {unit: plan_view(unit) for unit in units}
    gpu = {u: plan_gpu(u, views[u], library.prefix, layers, tuned) for u in units}
    hazards = {unit: find_hazards(library, unit) for unit in library.sweeps}
    # No loop runs a `finish`, so it is always held back.
    guarded = any(h.alternates or h.narrows or u.finishes for u, h in hazards.items())
    host = {unit: plan_host(unit, hazards[unit], guarded) for unit in library.sweeps}
    viewed = ((unit, view) for unit, view in views.items() if view and unit.by_rows)
    rows = {unit: plan_host_rows(library, unit, view, hazards, guarded) for unit, view in viewed}
    for sweep, twin in (pair for each in rows.values() for pair in each.twins.items()):
        # The row is in the cache by then.
        host[twin] = replace(plan_host(twin, hazards[sweep], guarded), prefetches=False)
    leaves = [own for plan in host.values() for own in plan.leaves]
    trees = [own.operator for own in leaves if own.method == "ordered"]
    trees += [
        unit.fold.operator for unit in units if unit.fold and host[unit].strips and not unit.exact
    ]
    math = find_math(library)
    folds = [plan.folding for plan in gpu.values() if plan.folding]
    carried = {fold.layers.operator for fold in folds if fold.run != "unordered"}
    carried |= {s.fold.operator for u in units if u.by_rows for s in u.sweeps if s.fold}
    return Plan(
        views=views,
        shims={unit: plan_shims(unit) for unit in host},
        host=host,
        host_rows=rows,
        gpu=gpu,
        launches={
            u: {f.server: plan_launch(u, gpu[u], f.server) for f in library.forms[u]} for u in units
        },
        layers=layers,
        carried=carried,
        collected={fold.layers.operator for fold in folds if fold.collects},
        trees=list(dict.fromkeys(trees)),
        tables={
            plan.table: tuning.spell(plan.rows)
            for plan in {p.table: p for p in gpu.values()}.values()
        },
        math=math,
        headers=choose_headers(library, host, gpu, layers, math, guarded),
    )
