"""PyTorch's version of a job, eager and compiled."""

import multiprocessing
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from math import prod

import torch
from torch import Tensor

from .model import Job
from .values import byte_count

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i32": torch.int32,
    "i64": torch.int64,
}


def tensors(job: Job, memory: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inputs, from their bytes. With dims, each is a view that has them all."""
    kernel = job.kernel
    found = {"keys": memory["keys"].view(torch.int32)} if "keys" in memory else {}
    for operand in kernel.operands:
        flat = memory[f"{operand.name}_at"].view(DTYPES[operand.element.name])
        extents = [job.numbers[f"n_{dim}"] for dim in operand.dims]
        strides = {
            dim: job.numbers.get(f"{operand.name}_stride_{dim}", prod(extents[k + 1 :]))
            for k, dim in enumerate(operand.dims)
        }
        steps = [strides.get(dim, 0) for dim in kernel.dims]
        if operand.use == "input":
            found[operand.name] = flat.as_strided(job.extents, steps) if steps else flat
    return found


def versions(job: Job, names: list[str]) -> dict[str, Callable[..., object]]:
    """Each returns a new tensor, which costs nothing in a graph."""
    eager = eval(
        f"lambda {', '.join(names)}: {job.kernel.pytorch}", {"torch": torch, **job.numbers}
    )
    torch.compiler.reset()
    # Workers share the GPU, so the launch sizes that they find quickest must not be kept.
    options = {"autotune_local_cache": False}
    compiled = torch.compile(eager, fullgraph=True, dynamic=False, options=options)
    return {"eager": eager, "compiled": compiled}


def compile_once(job: Job) -> None:
    memory = {}
    for name, array in job.arrays.items():
        skew = array.skew * array.element.size
        memory[name] = torch.zeros(skew + byte_count(array), dtype=torch.uint8, device="cuda")[
            skew:
        ]
    given = tensors(job, memory)
    versions(job, list(given))["compiled"](**given)
    torch.cuda.synchronize()
    del memory, given
    torch.cuda.empty_cache()


def warm_cache(jobs: list[Job]) -> None:
    """Fills Inductor's cache on disk from several processes, which end before any timing."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    workers = min(len(os.sched_getaffinity(0)), len(jobs) // 2, 14)
    if workers > 1:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(compile_once, jobs))
