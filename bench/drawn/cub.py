"""Writes CUB's version of a kernel, by its quickest call, with 32-bit counts."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from .model import FLOATS, Kernel, Operand, raw

SCRATCH = "peer->scratch, bytes"
# CUB has tunings and vector instructions for these.
OPERATORS = {"sum": "cuda::std::plus<>{}", "min": "cuda::minimum<>{}", "max": "cuda::maximum<>{}"}


def sees_index(kernel: Kernel) -> bool:
    fold = kernel.fold
    return bool((fold and kernel.body) or re.search(r"\bi\b", fold.value if fold else kernel.body))


def iterator(operand: Operand) -> str:
    name = operand.name
    return {
        "stride": f"strided({name}_at, {name}_stride)",
        "index": f"cuda::permutation_iterator{{{name}_at, {name}_index}}",
    }.get(operand.via, f"{name}_at")


def sources(kernel: Kernel) -> list[str]:
    read = [iterator(operand) for operand in kernel.operands if operand.use != "output"]
    return read + ["cuda::counting_iterator{0}"] * sees_index(kernel)


def transform(kernel: Kernel) -> str:
    targets = [f"{o.name}_at" for o in kernel.operands if o.use != "input"]
    target = targets[0] if len(targets) == 1 else f"cuda::std::make_tuple({', '.join(targets)})"
    if not sources(kernel):
        return f"DeviceTransform::Generate({target}, int(n), {kernel.name}_map{{}}, peer->stream)"
    # Its bulk copies are only for functions that do not need their arguments' addresses.
    function = f"cuda::proclaim_copyable_arguments({kernel.name}_map{{}})"
    read = f"cuda::std::make_tuple({', '.join(sources(kernel))})"
    return f"DeviceTransform::Transform({read}, {target}, int(n), {function}, peer->stream)"


def histogram(kernel: Kernel) -> str:
    ends = "0.5F, 1.5F" if kernel.operands[0].element.name in FLOATS else "0, int(count)"
    arguments = f"x0_at, results, int(count) + 1, {ends}, int(n), peer->stream"
    return f"DeviceHistogram::HistogramEven({SCRATCH}, {arguments})"


def calls(kernel: Kernel) -> dict[str, str]:
    """By the name of the peer. There are none if the job is PyTorch's."""
    fold, k, first = kernel.fold, kernel.name, kernel.operands[0]
    if kernel.pytorch:
        return {}
    if not fold or kernel.key:
        return {"CUB": histogram(kernel) if fold else transform(kernel)}
    read = sources(kernel)
    written = ", ".join(f"{o.name}_at" for o in kernel.operands if o.use != "input")
    items, function = read[0], f"{k}_map{{{written}}}"
    if len(read) > 1:
        items = f"cuda::make_zip_iterator({', '.join(read)})"
        function = f"Unzip<{k}_map>{{{function}}}"
    bare = fold.plain and not kernel.where and first.element.name == raw(first.element.name)
    mapped = f"cuda::transform_iterator{{{items}, {function}}}"
    values = iterator(first) if bare else mapped
    operator, identity = OPERATORS.get(fold.native, f"{k}_combine{{}}"), f"{k}_identity()"
    if kernel.form == "segments":
        arguments = f"{values}, results, int(count), begins, ends, {operator}, {identity}"
        return {"CUB": f"DeviceSegmentedReduce::Reduce({SCRATCH}, {arguments}, peer->stream)"}
    if kernel.form == "prefixes":
        # With no initial value it would accumulate in the input's type.
        widens = bare and first.element != fold.type
        name, start = ("InclusiveScanInit", f"{identity}, ") if widens else ("InclusiveScan", "")
        arguments = f"{values}, results, {operator}, {start}int(n), peer->stream"
        return {"CUB": f"DeviceScan::{name}({SCRATCH}, {arguments})"}
    total = f"DeviceReduce::Sum({values}, results, int(n), with(*peer, determinism::%s))"
    if fold.keys.get("operator") == "exact_sum":  # Only this mode is the same in any order.
        return {"CUB": total % "gpu_to_gpu"}
    if bare and fold.native.startswith("arg"):
        arguments = f"{values}, &results->value, &results->index, int(n), peer->stream"
        return {"CUB": f"DeviceReduce::Arg{fold.native[3:].title()}({SCRATCH}, {arguments})"}
    if 16 < fold.type.size <= 32:
        # CUB 3.5 then takes 2 or 3 items a thread, but from a pointer it loads 4, misaligned.
        call = f"Reduce({SCRATCH}, {mapped}, results, int(n), {operator}, "
    elif bare:
        call = f"Reduce({SCRATCH}, {values}, results, int(n), {operator}, "
    else:
        call = f"TransformReduce({SCRATCH}, {items}, results, int(n), {operator}, {function}, "
    found = {"CUB": f"DeviceReduce::{call}{identity}, peer->stream)"}
    if fold.native == "sum" and fold.type.name in FLOATS:
        found["atomic"] = total % "not_guaranteed"
    return found


def source_of(kernels: Iterable[Kernel]) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_name("cub.cu.j2").read_text())
    chosen = [kernel for kernel in kernels if not kernel.pytorch]
    return template.render(kernels=chosen, calls=calls, raw=raw, sees_index=sees_index)
