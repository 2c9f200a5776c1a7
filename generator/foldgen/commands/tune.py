"""`foldgen tune`: times each unit's kernels in several ways on this machine's GPU."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from ..emit import output, render, runtime
from ..errors import failure
from ..model.arguments import Argument
from ..model.library import Library
from ..model.units import Unit
from ..plan import tuning
from ..plan.chunks import choose_kind
from ..plan.tuning import LOADS, Choice, Tuned
from ..read import read_library, tuning_file
from ..targets import BLOCK_SIZES
from . import toolchain

# A choice must beat the default by more than timings vary.
WORTHWHILE = 0.99
MOST_THREAD_BYTES = 256

Timings = dict[str, dict[int, float]]
"""Microseconds, by unit and block size."""


def candidates(library: Library, loads: int | None) -> Library:
    """The units to time with this many loads, or with their default, at every size they allow."""

    units = tuple(
        replace(unit, shapes=(), block_sizes=unit.block_sizes or BLOCK_SIZES)
        for unit in library.units
        if not unit.proxied
        and (loads or 0) * sum(s.count * s.type.size for s in unit.streams) <= MOST_THREAD_BYTES
    )
    return replace(library, units=units, blocks=())


def timed_call(library: Library, unit: Unit) -> str:
    """The plain function, on the timer's arrays. Params are variables of their own names."""
    function = library.forms[unit][0].run
    arrays = [argument for argument in function.arguments if argument.extent]

    def value(argument: Argument) -> str:
        if argument.extent:
            array = f"fg_arrays[{arrays.index(argument)}]"
            # A stencil reaches before its table's start.
            return f"({argument.declared}){array} + n" if argument.role == "table" else array
        return {"policy": "fg_with", "stride": "1", "offset": "0"}.get(argument.role, argument.name)

    return f"{function.symbol}({', '.join(map(value, function.arguments))})"


def measure(
    spec: Path, library: Library, loads: int | None, includes: list[Path], gpu: toolchain.Gpu
) -> tuple[int, Timings]:
    """The GPU's architecture as the runtime numbers it, and the timings."""
    choices = {unit.name: Choice(256, loads) for unit in library.units if loads}
    files = render.render_spec(library, Tuned("nvidia", (9, 0), choices))
    calls = {unit: timed_call(library, unit) for unit in library.units}
    files["timer/main.c"] = render.fill("tune.c.j2", lib=library, calls=calls)
    with tempfile.TemporaryDirectory(prefix="foldgen-") as name:
        folder = Path(name)
        output.write_files(folder, runtime.with_runtime(files, []), spec)
        done = toolchain.capture(
            [toolchain.build(spec, folder, [folder / "timer/main.c"], includes, gpu)]
        )
    if done.returncode:
        raise failure(spec, f"timing failed: {done.stdout.strip().rpartition(chr(10))[2]}")
    architecture, *lines = done.stdout.splitlines()
    timings: Timings = {}
    for unit, block, microseconds in map(str.split, lines):
        timings.setdefault(unit, {})[int(block)] = float(microseconds)
    return int(architecture), timings


def choose(name: str, default_block: int, rounds: dict[int | None, Timings]) -> Choice | None:
    """The fastest choice for a unit, if it is worth leaving the default for. Prints the verdict."""
    defaults = rounds[None][name]
    default = defaults[max((b for b in defaults if b <= default_block), default=min(defaults))]
    tried = [
        (time, block, loads)
        for loads, timings in rounds.items()
        if loads
        for block, time in timings.get(name, {}).items()
    ]
    time, block, loads = min(tried, default=(default, 0, 0))
    if time > WORTHWHILE * default:
        print(f"{name}: the default, {default:.1f} us")
        return None
    print(f"{name}: {block} threads with {loads} loads, {time:.1f} us instead of {default:.1f}")
    return Choice(block, loads)


def run(spec: Path, target: Path | None, includes: list[Path]) -> int:
    library, target = read_library(spec), target or tuning_file.default_path(spec)
    if target.exists():
        tuning_file.read(spec, target)  # Any other kind of file is refused, and so kept.
    if not target.parent.is_dir():
        raise failure(target, "its folder does not exist")
    if all(unit.proxied for unit in library.units):  # Only its owner can make a proxy.
        raise failure(spec, "there is nothing to tune: only units without a proxy can be timed")
    gpu = toolchain.find_gpu()
    if not gpu:
        raise failure(spec, "tuning needs a GPU, and this machine has none")

    rounds: dict[int | None, Timings] = {}
    for number, loads in enumerate((None, *LOADS), 1):
        what = f"{loads} in flight" if loads else "the defaults"
        print(
            f"[{number}/{len(LOADS) + 1}] building and timing {what}", file=sys.stderr, flush=True
        )
        if (chosen := candidates(library, loads)).units:
            architecture, rounds[loads] = measure(spec, chosen, loads, includes, gpu)

    vendor, version = "amd" if architecture >= 1000 else "nvidia", divmod(architecture % 1000, 10)
    choices = {}
    for unit in library.units:
        if unit.proxied:
            print(f"{unit.name}: not timed, as it has a proxy reference")
        elif choice := choose(
            unit.name,
            tuning.nearest(tuning.default_rows(choose_kind(unit)), vendor, version).block,
            rounds,
        ):
            choices[unit.name] = choice
    staged = target.with_name(f"{target.name}.{os.getpid()}{output.STAGED}")
    with output.uninterrupted():
        try:
            staged.write_text(tuning_file.spell(Tuned(vendor, version, choices)))
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
    print(f"wrote {target}")
    return 0
