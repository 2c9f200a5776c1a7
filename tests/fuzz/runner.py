"""Builds a batch of drawn units as one program, and runs it on past each failure."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass

from backends import INCLUDES, SAMPLED_SOURCES, TESTS, compile_object
from suite import unit_list

from .draft import write_spec


@dataclass(frozen=True)
class Failure:
    unit: str
    where: str
    report: str


class BuildError(Exception):
    pass


def step(*command):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        lines = [line[:300] for line in (done.stdout + done.stderr).splitlines()]
        errors = [line for line in lines if re.search("error|undefined", line)]
        raise BuildError("\n".join([shlex.join(words), *(errors or lines)[:8]]))


class Builder:
    def __init__(self, chosen, checkout):
        self.chosen, self.checkout = chosen, checkout

    def generate(self, drafts, folder):
        spec, generated = write_spec(drafts, folder), folder / "generated"
        step(
            sys.executable, self.checkout / "generator/launch.py", "generate", spec, "-o", generated
        )
        for name, text in unit_list.render(spec, blocks=bool(self.chosen.gpu)).items():
            (generated / name).write_text(text)
        return generated

    def command(self, source):
        if source.name.endswith("_list.c"):
            return self.chosen.reference
        return self.chosen.gpu if source.suffix == ".cu" else self.chosen.c

    def build(self, drafts, folder):
        """The runtime and the harness are the same for every batch, and are compiled once."""
        generated, chosen = self.generate(drafts, folder), self.chosen
        sources = [
            s
            for s in sorted(generated.glob("*.c*"))
            if s.suffix == ".c" or (s.suffix == ".cu" and chosen.gpu)
        ]
        objects = []
        for source in (s for s in sources if s.name.startswith("drawn")):
            objects.append(folder / f"{source.stem}.o")
            includes = [f"-I{generated}", f"-I{folder}", *INCLUDES]
            step(*self.command(source), *includes, "-c", source, "-o", objects[-1])
        shared = [(self.command(s), s) for s in sources if not s.name.startswith("drawn")]
        shared += [((*chosen.c, "-O2"), TESTS / "suite" / name) for name in SAMPLED_SOURCES]
        objects += [compile_object(*job, generated) for job in shared + chosen.emulator_jobs]
        step(*chosen.link, *objects, "-lm", "-o", folder / "suite")
        shutil.rmtree(generated)
        return folder / "suite"


def run_units(program, system, drafts, variables):
    """The failures of these units, which are in the program. Every one of them must be tried."""
    failures, untried, after = [], {draft.name for draft in drafts}, {}
    while untried:
        done = subprocess.run(
            [program, system, "sampled"],
            env=os.environ | variables | after,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        symbols = re.findall(r"(?m)^drawn_u\d+\w*$", done.stdout)
        tried = [symbol.split("_")[1] for symbol in symbols]
        untried -= set(tried)
        report = done.stderr.strip()[:3000] or f"the program gave {done.returncode}"
        if not done.returncode or not tried:
            return failures + [Failure(name, system, f"never ran: {report}") for name in untried]
        failures.append(Failure(tried[-1], system, report))
        after = {"SUITE_AFTER": symbols[-1]}
    return failures
