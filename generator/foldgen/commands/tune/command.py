"""Times a spec in a temporary folder and writes the tuning file."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ...emit import output
from ...errors import failure
from ...model.library import Library
from ...model.units import Unit
from ...plan.tuning import Choice, Tuned
from ...read import Spec, read_spec, tuning_file
from .. import toolchain
from . import trials
from .builds import Builder, plan_draws
from .cases import Case, cases_of
from .choosing import Rounds, choose, score
from .report import report
from .room import check_room
from .timer import Timer
from .wanted import Function, Wanted

Timers = Mapping[int | None, Timer]
"""By loads. None has the defaults."""


def say(step: str) -> None:
    print(step, file=sys.stderr, flush=True)


def drawable(spec: Spec, functions: Sequence[Function]) -> list[Function]:
    """Says why any other unit is left out."""
    skipped = dict(plan_draws(spec, trials.only(spec.library, [u for u, _ in functions])).skipped)
    for unit in (unit for unit in spec.library.units if unit.symbol in skipped):
        print(f"{unit.name}: not timed; {skipped[unit.symbol].removeprefix('not called; ')}")
    if left := [each for each in functions if each[0].symbol not in skipped]:
        return left
    raise failure(spec.document.path, "there is nothing to tune: no unit can be timed")


def time_all(timers: Timers, cases: Sequence[Case]) -> Rounds:
    rounds = {}
    for number, (loads, timer) in enumerate(timers.items(), 1):
        say(f"[{number}/{len(timers)}] timing {f'{loads} in flight' if loads else 'the defaults'}")
        blocks = {
            case: {trials.threads(case, b) for b in trials.block_sizes(case.unit) if loads}
            for case in trials.tried(cases, loads)
        }
        rounds[loads] = timer.time(blocks)
    return rounds


def time_again(
    timers: Timers, tunable: Mapping[Unit, Sequence[Case]], choices: Mapping[Unit, Choice]
) -> Rounds:
    """The best of many timings is also the luckiest, so a choice must win a second time."""
    say("timing the choices and their defaults again")
    blocks: dict[int | None, dict[Case, list[int]]] = {None: {}}
    for unit, choice in choices.items():
        for case in tunable[unit]:
            blocks[None][case] = []
            blocks.setdefault(choice.loads, {})[case] = [trials.threads(case, choice.block_size)]
    return {loads: timers[loads].time(own) for loads, own in blocks.items()}


def decide(library: Library, timers: Timers, cases: Sequence[Case]) -> dict[str, Choice | None]:
    """For each unit that has something to tune, by name."""
    every: dict[Unit, list[Case]] = {}
    for case in cases:
        every.setdefault(case.unit, []).append(case)
    tunable = {u: found for u, own in every.items() if (found := [c for c in own if c.tunable])}
    rounds = time_all(timers, cases)
    choices = {unit: choice for unit, own in tunable.items() if (choice := choose(own, rounds))}
    if choices:
        again = time_again(timers, tunable, choices)
        choices = {unit: c for unit, c in choices.items() if score(tunable[unit], c, again)}
        rounds = {loads: times | again.get(loads, {}) for loads, times in rounds.items()}
    for unit, own in every.items():
        report(library, own, choices.get(unit), rounds)
    return {unit.name: choices.get(unit) for unit in tunable}


def write(target: Path, tuned: Tuned) -> None:
    staged = target.with_name(f"{target.name}.{os.getpid()}{output.STAGED}")
    with output.uninterrupted():
        try:
            staged.write_text(tuning_file.spell(tuned))
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
    print(f"wrote {target}")


def run(path: Path, target: Path | None, includes: Sequence[Path], wanted: Wanted) -> int:
    spec, target = read_spec(path), target or tuning_file.default_path(path)
    # Any other kind of file is refused, and so kept.
    earlier = tuning_file.read(path, target) if target.exists() else None
    if not target.parent.is_dir():
        raise failure(target, "its folder does not exist")
    functions = drawable(spec, wanted.functions(path, spec.library))
    with TemporaryDirectory(prefix="foldgen-") as name:
        builder = Builder(spec, Path(name), includes)
        known = builder.type_sizes()
        cases = [case for each in functions for case in cases_of(*each, wanted.sizes, known)]
        check_room(path, cases, known)
        if not (gpu := toolchain.find_gpu()):
            raise failure(path, "tuning needs a GPU, and this machine has none")
        libraries = trials.libraries(spec.library, cases)
        say(f"compiling {len(libraries)} build{'s' * (len(libraries) > 1)}")
        timers = {k: Timer(path, each) for k, each in builder.timers(libraries, gpu).items()}
        vendor, version = timers[None].gpu()
        kept = earlier.choices if earlier and wanted.narrowed else {}
        if earlier and kept and (earlier.vendor, earlier.version) != (vendor, version):
            raise failure(target, "its choices are for another GPU: tune all, or give another -o")
        choices = {**kept, **decide(spec.library, timers, cases)}
    write(target, Tuned(vendor, version, {unit: c for unit, c in choices.items() if c}))
    return 0
