"""Builds the test program in a temporary folder, runs it and words its report."""

import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import output, render, resources, toolchain, tuning_file
from ..document import Document
from ..errors import failure
from ..reader import Spec, read_library, read_spec
from .plan import Plan

SOURCES = resources.TEMPLATES / "check"
PROBE = SOURCES / "foldgen_probe.toml"


def write_sources(spec: Spec, plan: Plan, folder: Path) -> list[Path]:
    """Writes the library into `folder`. Gives the sources of the program that tests it."""
    library, path = spec.library, spec.document.path
    if library.stem == PROBE.stem:
        raise failure(path, f"the check has a spec of its own called {PROBE.name}; rename yours")
    files = render.render_spec(library, tuning_file.read(path, None))
    output.write_files(folder, files | render.render_shared([]), path)
    output.write_files(folder, render.render_spec(read_library(PROBE)), PROBE)
    # Under `objects`, no name of the spec's can clash with these.
    program = shutil.copytree(SOURCES, folder / "objects/check", copy_function=shutil.copyfile)
    program.chmod(0o700)
    units = render.fill_c("check/units.c.j2", "units.c", "", lib=library, plan=plan)
    (program / "units.c").write_text(units, "utf-8")
    return sorted(program.glob("*.c"))


def report(program: Path, document: Document) -> bool:
    """Runs the program, whose lines fg_check.h describes. Tells whether everything passed."""
    name, line, failed = "the check", 0, False
    with subprocess.Popen([program], stdout=subprocess.PIPE, errors="replace") as process:
        for message in process.stdout or ():
            word, _, rest = message.rstrip("\n").partition(" ")
            number, _, text = rest.partition(" ")
            if word == "begin" and number.isdecimal():
                name, line, failed = text, int(number), False
            elif word == "fail" and number.isdecimal():
                print(document.problem(int(number) or line, text), file=sys.stderr)
                failed = True
            elif word == "note":
                print(f"        {rest}", file=sys.stderr)
            elif word == "end":
                print(f"FAILED  {name}" if failed else f"ok      {name}: {rest}", flush=True)
            else:  # A snippet printed it.
                print(message, end="")
    if process.returncode < 0:
        why = signal.strsignal(-process.returncode)
        advice = "if some values are not valid for it, say which are with 'draw'"
        print(document.problem(line, f"{name} crashed ({why}); {advice}"), file=sys.stderr)
    return process.returncode == 0


def run(path: Path, includes: Sequence[Path], wanted_gpu: str) -> int:
    spec = read_spec(path)
    plan, gpu = Plan(spec), toolchain.find_gpu(wanted_gpu)
    with TemporaryDirectory(prefix="foldgen-") as name:
        sources = write_sources(spec, plan, Path(name))
        passed = report(toolchain.build(path, Path(name), sources, includes, gpu), spec.document)
    for symbol, why in plan.skipped:
        print(f"skipped {symbol}: {why}")
    if not gpu:
        print(
            f"skipped GPU: {'not asked for' if wanted_gpu == 'none' else 'this machine has none'}"
        )
    return 0 if passed else 1
