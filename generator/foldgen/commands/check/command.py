"""Tests a spec in a temporary folder, and words the report."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import failure
from ...read import read_spec
from ...read.document import Document
from .. import toolchain
from . import causes, probes, stalls
from .plan import NEEDS_GPU, Plan, UnitTest
from .probes import Fault
from .program import Finding, Outcome, Program

MARGIN = " " * 8


def stops(outcome: Outcome) -> list[Finding]:
    """A unit's failures other than other bits."""
    if outcome.status is None or (outcome.status > 0 and outcome.failures):
        return outcome.failures
    return [*outcome.failures, Finding(outcome.test.line, causes.of_crash(outcome, outcome.status))]


class Report:
    def __init__(self, document: Document, program: Program) -> None:
        self._document, self._program = document, program
        self.faults: dict[str, list[Fault]] = {}
        """For each system that works."""
        self.passed = True

    def _show(self, finding: Finding, warning: bool = False) -> None:
        problem = self._document.problem(finding.line, finding.message)
        print(replace(problem, severity="warning") if warning else problem, file=sys.stderr)
        sys.stderr.writelines(f"{MARGIN}{note}\n" for note in finding.notes)

    def _verdict(self, name: str, failures: Sequence[Finding], passed: Iterable[str]) -> None:
        for finding in failures:
            self._show(finding)
        self.passed &= not failures
        print(f"FAILED  {name}" if failures else f"ok      {name}: {', '.join(passed)}", flush=True)

    def probe(self, system: str) -> None:
        outcomes = list(self._program.run(self._program.probes, [system]))
        failed = {o.test.name.removeprefix("foldgen_probe_") for o in outcomes if o.differences}
        faults = probes.faults(failed)
        messages = dict.fromkeys(finding.message for o in outcomes for finding in stops(o))
        failures = [Finding(0, message) for message in messages]
        failures += [Finding(0, f"the {system} build {f.what}", [f.cure]) for f in faults]
        self._verdict(f"{system} arithmetic", failures, ["no contraction", "no fast math"])
        if any(outcome.status is None for outcome in outcomes):
            self.faults[system] = faults

    def machine_code(self, gpu: toolchain.Gpu) -> None:
        listing = stalls.listing_of(gpu, self._program.built)
        if listing is None:
            print("skipped GPU machine code: it takes cuobjdump and nvdisasm to read it")
            return
        failures = [
            Finding(0, f"ptxas made {kernel} read a register before it is ready", stalls.NOTES)
            for kernel in stalls.hasty_kernels(listing)
        ]
        self._verdict("GPU machine code", failures, ["no known fault of ptxas"])

    def _unit(self, outcome: Outcome) -> None:
        test, failures = outcome.test, stops(outcome)
        if outcome.differences:
            (system, name), notes = next(iter(outcome.differences.items()))
            message = f"{name} gives other bits on the {system} than its definition does"
            why = causes.of_difference(outcome, self._program, self.faults)
            failures = [Finding(test.line, message, notes + why), *failures]
        for finding in outcome.warnings:
            self._show(finding, warning=True)
        passed = ["identity", "associativity"] if test.laws else []
        for system in (systems := self.systems_of(test)):
            near = system == "GPU" and test.approximate
            passed.append(f"{system} {'within rounding' if near else 'bits'}")
        self._verdict(test.name, failures, passed)
        if systems and len(test.forms) > 1 and not failures:
            called = "called " + ", ".join(name for form in test.forms for name in form.symbols)
            lines = textwrap.fill(called, 100 - len(MARGIN), break_long_words=False)
            print(textwrap.indent(lines, MARGIN), flush=True)

    def systems_of(self, test: UnitTest) -> list[str]:
        """Where a unit is called."""
        return [s for s in self.faults if test.forms and (s == "GPU" or test.kind != "block")]

    def units(self, tests: Sequence[UnitTest]) -> None:
        runnable = [test for test in tests if test.laws or self.systems_of(test)]
        for outcome in self._program.run(runnable, self.faults):
            self._unit(outcome)


def run(path: Path, includes: Sequence[Path], wanted_gpu: str) -> int:
    spec = read_spec(path)
    if spec.library.stem == Path(probes.FILE).stem:
        raise failure(path, f"the check has a spec of its own called {probes.FILE}; rename yours")
    gpu = toolchain.find_gpu(wanted_gpu)
    plan = Plan(spec, "fg_check_units", bool(gpu))
    with TemporaryDirectory(prefix="foldgen-") as name:
        report = Report(spec.document, Program(plan, Path(name), includes, gpu))
        for system in ["CPU", "GPU"] if gpu else ["CPU"]:
            report.probe(system)
        if gpu and gpu.vendor == "cuda":
            report.machine_code(gpu)
        report.units(plan.tests)
    stranded = [(t.name, NEEDS_GPU) for t in plan.tests if t.kernels and not report.systems_of(t)]
    for symbol, why in plan.skipped + stranded:
        print(f"skipped {symbol}: {why}")
    if not gpu:
        print(
            f"skipped GPU: {'not asked for' if wanted_gpu == 'none' else 'this machine has none'}"
        )
    return 0 if report.passed else 1
