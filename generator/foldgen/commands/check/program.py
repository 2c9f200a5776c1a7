"""Builds the test program, runs it, and reads the events that fg_check.h describes."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO
from pathlib import Path

from ... import resources
from ...emit import output, render, runtime
from ...errors import FoldgenError
from ...read import tuning_file
from .. import progress, toolchain
from . import probes
from .plan import Plan, UnitTest

SOURCES = resources.RUNTIME / "check"
EVENT = "\x1e"


@dataclass
class Finding:
    line: int
    message: str
    notes: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    """What the program said of one unit."""

    test: UnitTest
    failures: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    differences: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """The notes on each system and function that gave other bits."""
    doing: str = "as it started"
    items: int | None = None
    status: int | None = None
    """The program's, if it ended during this unit."""

    @property
    def passed(self) -> bool:
        return not self.failures and not self.differences and self.status is None

    def read(self, lines: Iterable[str]) -> bool:
        """Takes in one unit's events. False if they stop short."""
        notes: list[str] = []
        for line in lines:
            printed, _, event = line.partition(EVENT)
            print(printed, end="")  # By a snippet.
            word, _, rest = event.rstrip("\n").partition(" ")
            first, _, text = rest.partition(" ")
            if word == "end":
                return True
            if word == "note":
                notes.append(rest)
            elif word == "differs":
                notes = self.differences[first, text] = []
            elif word == "doing" and first.isdecimal():
                self.items, self.doing = int(first), text
            elif word in ("fail", "warn") and first.isdecimal():
                finding = Finding(int(first) or self.test.line, text, notes := [])
                (self.failures if word == "fail" else self.warnings).append(finding)
        return False


class Program:
    """The user's spec and the probes, built in a folder with what tests them."""

    def __init__(
        self, plan: Plan, folder: Path, includes: Sequence[Path], gpu: toolchain.Gpu | None
    ) -> None:
        self._spec, self._folder, self._gpu = plan.spec.document.path, folder, gpu
        files = render.render_spec(plan.spec.library, tuning_file.read(self._spec, None))
        # Under `objects`, no name of the spec's can clash with these.
        own = shutil.copytree(SOURCES, folder / "objects/check", copy_function=shutil.copyfile)
        for made in (own, own / "probes"):
            made.chmod(0o700)
        probing = Plan(probes.read(own, bool(gpu)), "fg_check_probes", bool(gpu))
        files |= render.render_spec(probing.spec.library)
        wanted = [("units.c", "probes.c", probing), ("units.c", "units.c", plan)]
        if any(test.kernels for test in plan.tests):
            wanted.append(("blocks.cu", "blocks.cu", plan))
        for template, name, of in wanted:
            text = render.fill_c(f"check/{template}.j2", name, "", lib=of.spec.library, plan=of)
            files[f"objects/check/{name}"] = text
        output.write_files(folder, runtime.with_runtime(files, []), self._spec)

        self.probes = probing.tests
        self._numbers = {test.id: k for k, test in enumerate([*probing.tests, *plan.tests])}
        self._sources = sorted([*own.glob("*.c"), *own.glob("*.cu")])
        self._includes = [*includes, own / "probes"]
        self.built = self._build(optimised=True)

    def _build(self, optimised: bool) -> Path:
        return toolchain.build(
            self._spec, self._folder, self._sources, self._includes, self._gpu, optimised
        )

    @cached_property
    def _unoptimised(self) -> Path | None:
        try:
            with redirect_stderr(StringIO()):
                return self._build(optimised=False)
        except FoldgenError:
            return None

    def _run(
        self, program: Path, tests: Sequence[UnitTest], systems: Iterable[str]
    ) -> Iterator[Outcome]:
        waiting, named = list(reversed(tests)), ",".join(systems).lower()
        while waiting:  # If a unit ends the program, it starts again for the others.
            command = [str(program), named, *(str(self._numbers[t.id]) for t in reversed(waiting))]
            with subprocess.Popen(command, stdout=subprocess.PIPE, errors="replace") as process:
                running = True
                while waiting and running:
                    outcome = Outcome(waiting.pop())
                    with progress.doing(f"testing {outcome.test.name}, with {len(waiting)} to go"):
                        running = outcome.read(process.stdout or ())
                    outcome.status = None if running else process.wait()
                    yield outcome

    def run(self, tests: Sequence[UnitTest], systems: Iterable[str]) -> Iterator[Outcome]:
        return self._run(self.built, tests, systems)

    def run_unoptimised(self, test: UnitTest, systems: Iterable[str]) -> Outcome | None:
        """None if the spec does not build so."""
        if not self._unoptimised:
            return None
        [outcome] = self._run(self._unoptimised, [test], systems)
        return outcome
