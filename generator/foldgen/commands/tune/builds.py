"""Compiles the timer: once with the defaults, and once for each number of loads."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ... import resources
from ...emit import output, render, runtime
from ...model.library import Library
from ...plan.tuning import Choice, Tuned
from ...read import Spec
from ...targets import BLOCK_SIZES
from .. import toolchain
from ..check.plan import Plan
from .cases import TypeSizes

CHECK_ONLY = ("main.c", "results.c")
UNUSED_LOOPS = ("-O0", "-DFG_NO_DISPATCH")
"""The CPU's loops never run, and the host's share of a call is not timed."""

Step = list[object]
"""A compiler's command line, which ends with its object."""


def plan_draws(spec: Spec, library: Library) -> Plan:
    return Plan(replace(spec, library=library), "fg_check_units", gpu=True, compares=False)


def copy_timer(own: Path) -> list[Path]:
    """Puts the hand-written code in a build's folder. Gives the sources that no choice changes."""
    sources = [own.parent / "fg_runtime.c", own.parent / "fg_runtime_gpu.cu"]
    for name in ("check", "tune"):
        (own / name).mkdir(exist_ok=True)
        paths = (p for p in (resources.RUNTIME / name).glob("*.*") if p.name not in CHECK_ONLY)
        sources += [Path(shutil.copyfile(path, own / name / path.name)) for path in sorted(paths)]
    return [source for source in sources if source.suffix in (".c", ".cu")]


class Builder:
    def __init__(self, spec: Spec, folder: Path, includes: Sequence[Path]) -> None:
        self._spec, self._path, self._folder = spec, spec.document.path, folder
        self._includes = [self._path.parent, *includes]
        compiler, flags = toolchain.find_c_compiler()
        self._cc = [*compiler, *flags]

    def _write(self, name: str, files: dict[str, str]) -> tuple[Path, list[str]]:
        """A folder for a build's own files, and the flags that find its headers."""
        folder = self._folder / name
        (own := folder / "objects").mkdir(parents=True)  # No name of the spec's can clash there.
        output.write_files(folder, runtime.with_runtime(files, []), self._path)
        return own, toolchain.include_flags(own, [folder, *self._includes])

    def type_sizes(self) -> TypeSizes:
        library = self._spec.library
        if not (types := [datatype for datatype in library.types if datatype.opaque]):
            return {}
        files = render.render_spec(replace(library, units=(), blocks=()))
        files["objects/sizes.c"] = render.fill("type_sizes.c.j2", lib=library, types=types)
        own, found = self._write("sizes", files)
        toolchain.run_all([[*self._cc, *found, own / "sizes.c", "-o", own / "sizes"]], self._path)
        printed = toolchain.capture([own / "sizes"]).stdout.split()
        return dict(zip(types, map(int, printed), strict=True))

    def _files(self, library: Library, loads: int | None) -> dict[str, str]:
        # Each call forces its block size, so neither that nor the GPU matters here.
        choices = {unit.name: Choice(min(BLOCK_SIZES), loads) for unit in library.units if loads}
        files = render.render_spec(library, Tuned("nvidia", (9, 0), choices))
        plan = plan_draws(self._spec, library)
        units = render.fill_c("check/units.c.j2", "units.c", "", lib=library, plan=plan)
        return files | {"objects/check/units.c": units}

    def _step(self, gpu: toolchain.Gpu, source: Path, *flags: str) -> Step:
        command = gpu.command if source.suffix == ".cu" else [*self._cc, *toolchain.EXACT_FLAGS]
        return [*command, *flags, "-DFG_WITH_GPU", "-c", source, "-o", f"{source}.o"]

    def timers(
        self, libraries: Mapping[int | None, Library], gpu: toolchain.Gpu
    ) -> dict[int | None, Path]:
        """The executables, by their loads. All are compiled side by side."""
        stem, programs = self._spec.library.stem, {}
        builds: dict[Path, list[Step]] = {}
        shared: list[Step] = []
        for loads, library in libraries.items():
            own, found = self._write(f"loads{loads or 0}", self._files(library, loads))
            common = copy_timer(own)
            shared = shared or [self._step(gpu, source, *found) for source in common]
            programs[loads] = own / "timer"
            builds[own / "timer"] = [
                self._step(gpu, own.parent / f"{stem}_gpu.cu", *found),
                self._step(gpu, own.parent / f"{stem}.c", *found, *UNUSED_LOOPS),
                self._step(gpu, own / "check/units.c", *found),
            ]
        # Kernels are the slowest, so all of them start first.
        toolchain.run_all([*chain(*zip(*builds.values(), strict=True)), *shared], self._path)
        links = [
            [*self._cc, *(step[-1] for step in steps + shared), "-o", program]
            for program, steps in builds.items()
        ]
        toolchain.run_all([[*link, *toolchain.libraries(gpu)] for link in links], self._path)
        return programs
