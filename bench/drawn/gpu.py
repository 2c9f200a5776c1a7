"""Checks and times drawn jobs on an NVIDIA GPU, by graph replay with a cold L2."""

import ctypes
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dims import pins
from dims_jobs import FG_DEVICE, FG_NOSYNC
from keys import Peer

from . import calls, cub, pytorch, values
from .model import Job

Memory = dict[str, Tensor]
"""The bytes of one copy of a job's arrays."""
Contender = Callable[[Memory], Callable[[], object]]

TURNS = 7
GRAPH_BYTES = 1 << 30
MOST_CALLS = 100
SLOW_MILLISECONDS = 20
"""A graph that takes this long is timed only once more."""


def send(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).cuda()


def fetch(items: Tensor) -> np.ndarray:
    return torch.cat(values.sample(items)).cpu().numpy()


def copies_of(job: Job, count: int) -> list[Memory]:
    copies: list[Memory] = [{} for _ in range(count)]
    for name, array in job.arrays.items():
        start, size = array.skew * array.element.size, values.byte_count(array)
        size = calls.STATE_BYTES if name == "results" and calls.has_state(job) else size
        rows = torch.zeros(
            (count, (start + size) // 512 * 512 + 512), dtype=torch.uint8, device="cuda"
        )
        rows = rows[:, start : start + size]
        if array.use != "output":
            rows[:] = values.tiled(job, name, send).view(torch.uint8)[:size]
        for memory, row in zip(copies, rows, strict=True):
            memory[name] = row
    return copies


def addresses(memory: Memory) -> dict[str, int]:
    return {name: tensor.data_ptr() for name, tensor in memory.items()}


class Bench:
    def __init__(self, libraries: dict[str, Path], peers: Path, compiles: bool) -> None:
        if not torch.cuda.is_available():
            raise SystemExit("PyTorch finds no GPU")
        torch.cuda.set_stream(torch.cuda.Stream())
        self.libraries, self.compiles = libraries, compiles
        self.peers, self.stream = ctypes.CDLL(str(peers)), torch.cuda.current_stream().cuda_stream
        self.scratch = torch.zeros(1 << 28, dtype=torch.uint8, device="cuda")
        self.peer = Peer(self.scratch.data_ptr(), len(self.scratch), self.stream)
        self.machine = {"device": torch.cuda.get_device_name(), "pins": pins()}
        self.machine["peers"] = f"PyTorch {torch.__version__}"

    def by_cub(self, job: Job, name: str, memory: Memory) -> Callable[[], None]:
        function = getattr(self.peers, f"{name}_{job.kernel.name}")
        given = calls.arguments(job, addresses(memory))

        def call() -> None:
            if error := function(ctypes.byref(self.peer), *given):
                raise RuntimeError(f"{job.name}: CUB gave error {error}")

        return call

    def peers_of(self, job: Job, first: Memory) -> dict[str, Contender]:
        if not job.kernel.pytorch:
            return {name: partial(self.by_cub, job, name) for name in cub.calls(job.kernel)}
        versions = pytorch.versions(job, list(pytorch.tensors(job, first)))
        return {
            name: lambda memory, run=run: partial(run, **pytorch.tensors(job, memory))
            for name, run in versions.items()
            if self.compiles or name == "eager"
        }

    def written_by(
        self, job: Job, contender: Contender, copies: list[Memory], own: calls.Own | None
    ) -> list[np.ndarray]:
        """A sample of each member that it writes to the first copy, which starts as the second."""
        memory, found = copies[0], []
        written = {name: array for name, array in job.arrays.items() if array.use != "input"}
        for name, array in written.items():
            memory[name].copy_(copies[1][name])
            if array.use == "output":
                memory[name].fill_(0x55 if own else 0x33)
        if (made := contender(memory)()) is not None:
            made = made if isinstance(made, tuple) else (made,)
            return [fetch(each.reshape(-1).double()) for each in made]
        for name, array in written.items():
            items = fetch(memory[name][: values.byte_count(array)].view(array.items, -1))
            if own and calls.has_state(job):
                items = np.concatenate(values.sample(own.finished(memory[name].cpu().numpy())))
            found += values.decode(array.element, items)
        return found

    def race(self, contenders: dict[str, Contender], copies: list[Memory]) -> dict[str, float]:
        """Median microseconds of a call. A graph calls once on each copy, from an empty L2."""
        graphs = {name: torch.cuda.CUDAGraph() for name in contenders}
        for name, contender in contenders.items():
            bound = [contender(memory) for memory in copies]
            graphs[name].capture_begin()
            results = [call() for call in bound]  # held, so that no two write the same memory
            graphs[name].capture_end()
            del results
        times: dict[str, list[float]] = {name: [] for name in graphs}
        order = list(graphs)
        for turn in range(1 + TURNS):
            events = {}
            for name in order[turn % len(order) :] + order[: turn % len(order)]:
                if turn > 1 and times[name][-1] > SLOW_MILLISECONDS:
                    continue
                events[name] = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
                self.scratch.view(torch.float32).sum()
                events[name][0].record()
                graphs[name].replay()
                events[name][1].record()
            torch.cuda.synchronize()
            for name, (start, end) in events.items():
                times[name].append(start.elapsed_time(end))
        each = 1e3 / len(copies)
        return {name: round(each * statistics.median(t[1:]), 3) for name, t in times.items()}

    def measure(self, job: Job) -> tuple[dict[str, float], list[str]]:
        """Each contender's microseconds, and those that disagree with the first."""
        copies = copies_of(job, min(max(GRAPH_BYTES // job.moved, 2), MOST_CALLS))
        keys = addresses(copies[0]).get("keys", 0)
        options = {"system": FG_DEVICE, "stream": self.stream, "flags": FG_NOSYNC}
        owns = {n: calls.Own(str(path), job, keys, **options) for n, path in self.libraries.items()}
        contenders: dict[str, Contender] = {
            name: lambda memory, own=own: own.bound(addresses(memory)) for name, own in owns.items()
        }
        contenders |= self.peers_of(job, copies[0])
        found = {n: self.written_by(job, c, copies, owns.get(n)) for n, c in contenders.items()}
        wrong = [n for n in found if not values.agree(job.kernel, found["foldgen"], found[n])]
        times = self.race(contenders, copies)
        for own in owns.values():
            own.close()
        return times, wrong

    def run(self, jobs: list[Job]) -> Iterator[tuple[dict[str, float], list[str]]]:
        if self.compiles:
            pytorch.warm_cache([job for job in jobs if job.kernel.pytorch])
        for job in jobs:
            yield self.measure(job)
            if torch.cuda.memory_reserved() > 32 << 30:
                torch.cuda.empty_cache()
