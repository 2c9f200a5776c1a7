"""Checks and times drawn jobs on the CPU. Calls repeat on the same arrays, so caches are warm."""

import ctypes
import statistics
import time
from collections.abc import Callable, Iterator
from ctypes import c_size_t, c_void_p
from pathlib import Path

import numpy as np

from dims_jobs import FG_HOST

from . import calls, loops, values
from .model import Job
from .spec import PREFIX

Memory = dict[str, np.ndarray]
"""The bytes of a job's arrays."""
Contender = Callable[[int], None]
"""Makes so many calls."""

LEAST_TURNS, MOST_TURNS = 3, 15
TURN_SECONDS, JOB_SECONDS = 5e-4, 0.3
DRIFTING_ITEMS = 1 << 18
"""Fewer than this cannot make a total of floats drift past the tolerance."""


def processor() -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in described if line.startswith("model name"))
    return next(names, "a CPU")


def allocate(job: Job) -> Memory:
    memory = {}
    for name, array in job.arrays.items():
        start, size = array.skew * array.element.size, values.byte_count(array)
        size = calls.STATE_BYTES if name == "results" and calls.has_state(job) else size
        room = np.zeros(start + size + 64, np.uint8)
        memory[name] = room[start + -room.ctypes.data % 64 :][:size]
    return memory


def fill(job: Job, memory: Memory, use: str) -> None:
    for name, array in job.arrays.items():
        if array.use == use:
            memory[name][:] = values.tiled(job, name, np.asarray).view(np.uint8)[
                : len(memory[name])
            ]


def written_by(
    job: Job, contender: Contender, memory: Memory, own: calls.Own | None
) -> list[np.ndarray]:
    """A sample of each member that one call writes."""
    written, found = {name: a for name, a in job.arrays.items() if a.use != "input"}, []
    for name in written:
        memory[name].fill(0x55 if own else 0x33)
    fill(job, memory, "inout")
    contender(1)
    for name, array in written.items():
        items = memory[name][: values.byte_count(array)].reshape(array.items, -1)
        items = own.finished(memory[name]) if own and calls.has_state(job) else items
        found += values.decode(array.element, np.concatenate(values.sample(items)))
    return found


class Bench:
    def __init__(self, libraries: dict[str, Path], peers: Path, threads: int) -> None:
        self.libraries, self.peers, self.threads = libraries, ctypes.CDLL(str(peers)), threads
        if threads > 1:
            self.peers.omp_set_num_threads(threads)
        # A thread's own clock stops while other programs have its core.
        self.clock = time.thread_time if threads == 1 else time.perf_counter
        self.machine = {"device": processor(), "threads": threads, "peers": "OpenMP loops"}

    def contender(
        self, job: Job, function: object, policy: object, at: dict[str, int]
    ) -> Contender:
        repeat, given = getattr(self.peers, f"repeat_{job.kernel.name}"), calls.arguments(job, at)

        def call(times: int) -> None:
            if status := repeat(function, c_size_t(times), policy, *given):
                raise RuntimeError(f"{job.name}: foldgen gave status {status}")

        return call

    def seconds(self, contender: Contender, times: int) -> float:
        start = self.clock()
        contender(times)
        return (self.clock() - start) / times

    def race(self, contenders: dict[str, Contender]) -> dict[str, float]:
        """Median microseconds of a call. A peer that is far behind another drops out."""
        once = {name: self.seconds(contender, 1) for name, contender in contenders.items()}
        quickest = min(taken for name, taken in once.items() if name not in self.libraries)
        slow = max(2 * quickest, JOB_SECONDS / MOST_TURNS)
        order = [name for name in once if name in self.libraries or once[name] <= slow]
        turns = int(JOB_SECONDS / sum(once[name] for name in order))
        times: dict[str, list[float]] = {name: [] for name in once}
        for turn in range(min(max(turns, LEAST_TURNS), MOST_TURNS)):
            for name in order[turn % len(order) :] + order[: turn % len(order)]:
                latest = (times[name] or [once[name]])[-1]
                times[name].append(self.seconds(contenders[name], int(TURN_SECONDS / latest) + 1))
        return {n: round(1e6 * statistics.median(t or [once[n]]), 3) for n, t in times.items()}

    def measure(self, job: Job, timed: bool = True) -> tuple[dict[str, float], list[str]]:
        """Each contender's microseconds, and those that disagree with the first."""
        kernel, memory, numbers = job.kernel, allocate(job), job.numbers
        fill(job, memory, "input")
        at = {name: array.ctypes.data for name, array in memory.items()}
        keys, contenders = at.get("keys", 0), {}
        options = {"system": FG_HOST, "threads": self.threads}
        owns = {n: calls.Own(str(path), job, keys, **options) for n, path in self.libraries.items()}
        for name, own in owns.items():
            function = getattr(own.foldgen.library, f"{PREFIX}_{kernel.function}")
            given = {**at, "groups": own.groups.value or 0}
            contenders[name] = self.contender(job, function, own.foldgen.policy, given)
        # For each thread, a table of results or a row's values, of up to 16 bytes each.
        cells = job.arrays["results"].items if kernel.fold else numbers.get("n_col", 0)
        scratch = np.empty(16 * self.threads * max(cells, 16), np.uint8)
        groups = (c_size_t * 3)(keys, numbers.get("n", 0), numbers.get("count", 0))
        for name in loops.versions(kernel, self.threads):
            function = getattr(self.peers, f"{name}_{kernel.name}")
            given = {**at, "groups": ctypes.addressof(groups)}
            contenders[name] = self.contender(job, function, c_void_p(scratch.ctypes.data), given)

        found = {n: written_by(job, c, memory, owns.get(n)) for n, c in contenders.items()}
        wrong = [n for n in found if not values.agree(kernel, found["foldgen"], found[n])]
        if "doubles" in found and "doubles" not in wrong and job.items >= DRIFTING_ITEMS:
            contenders = {n: c for n, c in contenders.items() if n in owns or n not in wrong}
            wrong = [name for name in wrong if name in owns]
        times = self.race(contenders) if timed else {}
        for own in owns.values():
            own.close()
        return times, wrong

    def run(self, jobs: list[Job]) -> Iterator[tuple[dict[str, float], list[str]]]:
        return map(self.measure, jobs)
