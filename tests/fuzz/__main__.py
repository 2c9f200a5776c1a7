"""Builds random units on every core, and compares each with the reference, bit for bit."""

import argparse
import math
import os
import shlex
import shutil
import sys
import tempfile
import textwrap
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from backends import Backend, emulator, real_gpu
from support import CC, ROOT, gpu_vendor, run

from .draft import TRAITS, write_spec
from .runner import Builder, BuildError, Failure, run_units
from .units import draw_unit

MOST_IN_A_BATCH = 16  # Starting the generator, nvcc and a GPU costs as much as a few units do.
GPU_RUNS_AT_ONCE = 4  # They take turns on the GPU, and spend most of their time in the reference.
AS_IN_THE_README = (CC, "-std=c11", "-O2")
PLACES = {"host": "the CPU", "device": "the GPU", "build": "the build"}


def read_options():
    def traits(text):
        names = frozenset(filter(None, text.split(",")))
        if unknown := sorted(names - TRAITS.keys()):
            raise argparse.ArgumentTypeError(f"{unknown[0]} is none of {', '.join(TRAITS)}")
        return names

    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--units", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first unit's number")
    parser.add_argument("--on", choices=["both", "cpu", "gpu", "emulator"], default="both")
    parser.add_argument("--without", type=traits, default=frozenset(), help="traits to leave out")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="whose generator to test")
    options = parser.parse_args()
    if options.units < 1 or options.first < 0 or options.seed < 0:
        parser.error("there must be a unit, and neither its number nor the seed can be negative")
    if not (options.checkout / "generator/launch.py").exists():
        parser.error(f"{options.checkout} has no generator/launch.py")
    return options


def gpu_backend():
    """The GPU's compiler optimises kernels whatever -O says, so their launchers can go without."""
    if gpu_vendor() == "hip":
        return real_gpu()
    arch = "native"  # which makes every nvcc open the GPU to ask
    if gpu_vendor():
        asked = run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader", check=False)
        versions = set(asked.stdout.replace(".", "").split())
        arch = f"sm_{versions.pop()}" if len(versions) == 1 and not asked.returncode else arch
    chosen = real_gpu("-O0", arch=arch)
    return replace(chosen, link=(*chosen.link, "--no-device-link"))


def choose(on):
    """The back end to build, and the systems to run it on."""
    if on == "emulator":
        return emulator(32), ["device"]
    systems = ["host"] * (on != "gpu") + ["device"] * (on != "cpu" and bool(gpu_vendor()))
    if on != "cpu" and not gpu_vendor():
        if not systems:
            sys.exit("fuzz: this machine has no GPU")
        print("This machine has no GPU, so only the CPU is tested.")
    if on == "cpu" or not (gpu_vendor() or "FOLDGEN_TEST_ARCH" in os.environ):
        return Backend("cpu", AS_IN_THE_README, link=(CC,)), systems
    c = AS_IN_THE_README if "host" in systems else (CC, "-std=c11", "-O0", "-DFG_NO_DISPATCH")
    return replace(gpu_backend(), c=(*c, "-DFG_WITH_GPU")), systems


class Campaign:
    """A batch is built and run on the CPU by one worker, and then waits for the GPU without one."""

    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        chosen, self.systems = choose(options.on)
        self.builder = Builder(chosen, options.checkout.resolve())
        self.variables = {"SUITE_SEED": str(options.seed), "EMU_SEED": str(options.seed)}
        self.variables |= {"SUITE_SMALL": "1", "ASAN_OPTIONS": "detect_stack_use_after_return=0"}
        self.failed = {place: set() for place in [*self.systems, "build"]}

    def draw(self):
        """Block units need a GPU, so without one others take their places."""
        options, number, drafts = self.options, self.options.first, []
        while len(drafts) < options.units:
            draft = draw_unit(options.seed, number, options.without)
            drafts += [draft] * (draft.on_cpu or "device" in self.systems)
            number += 1
        return drafts

    def build(self, batch):
        program = self.builder.build(batch, self.scratch / f"{batch[0].name}-{len(batch)}")
        on_cpu = [draft for draft in batch if draft.on_cpu and "host" in self.systems]
        return program, run_units(program, "host", on_cpu, self.variables)

    def run_on_gpu(self, batch, program):
        pooled = {} if self.options.on == "emulator" else {"SUITE_POOL": "1"}
        return None, run_units(program, "device", batch, self.variables | pooled)

    def report(self, failure, batch):
        options, draft = self.options, next(d for d in batch if d.name == failure.unit)
        self.failed[failure.where].add(draft.name)
        kept = write_spec([draft], ROOT / f"build/fuzz/{options.seed}-{draft.name}")
        words = [f"SEED={options.seed}", f"FIRST={draft.name[1:]}", "UNITS=1", f"ON={options.on}"]
        words += [f"WITHOUT={','.join(sorted(options.without))}"] * bool(options.without)
        words += [f"CHECKOUT={options.checkout}"] * (options.checkout != ROOT)
        lines = [failure.report, f"spec: {kept}", f"again: make fuzz {shlex.join(words)}"]
        print(f"FAILED {draft.name} in {PLACES[failure.where]}")
        print(textwrap.indent("\n".join(lines), "    "))

    def run(self, drafts):
        cores, start, finished = len(os.sched_getaffinity(0)), time.monotonic(), 0
        count = min(cores * math.ceil(len(drafts) / cores / MOST_IN_A_BATCH), len(drafts))
        with ThreadPoolExecutor(cores) as cpu, ThreadPoolExecutor(GPU_RUNS_AT_ONCE) as gpu:
            batches = [drafts[k::count] for k in range(count)]
            pending = {cpu.submit(self.build, batch): batch for batch in batches}
            while pending:
                job = wait(pending, return_when=FIRST_COMPLETED).done.pop()
                batch = pending.pop(job)
                try:
                    program, failures = job.result()
                except BuildError as error:
                    if len(batch) > 1:  # Halve it until the unit is found.
                        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
                        pending |= {cpu.submit(self.build, half): half for half in halves}
                        continue
                    program, failures = None, [Failure(batch[0].name, "build", str(error))]
                for failure in failures:
                    self.report(failure, batch)
                if program and "device" in self.systems:
                    pending[gpu.submit(self.run_on_gpu, batch, program)] = batch
                    continue
                shutil.rmtree(self.scratch / f"{batch[0].name}-{len(batch)}")
                finished += len(batch)
                seconds = time.monotonic() - start
                print(f"{finished} of {len(drafts)} units after {seconds:.0f} s: {self.counts()}")

    def counts(self):
        each = ", ".join(f"{len(names)} in {PLACES[at]}" for at, names in self.failed.items())
        return f"{len(set().union(*self.failed.values()))} failed ({each})"


def main():
    sys.stdout.reconfigure(line_buffering=True)
    options = read_options()
    with tempfile.TemporaryDirectory(prefix="fuzz-") as scratch:
        campaign = Campaign(options, Path(scratch))
        campaign.run(campaign.draw())
    places = [PLACES[system] for system in campaign.systems]
    where = "the emulator" if options.on == "emulator" else " and ".join(places)
    print(f"{options.units} units of seed {options.seed} on {where}: {campaign.counts()}")
    return 1 if any(campaign.failed.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
