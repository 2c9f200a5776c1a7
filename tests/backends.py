"""Builds the C suite for a back end. Objects are kept in build/tests, named by their inputs."""

import fcntl
import hashlib
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from foldgen.emit import render, runtime
from foldgen.read import read_library, tuning_file
from suite import unit_list
from support import CC, CXX, EXHAUSTIVE, ROOT, THOROUGH, WARNINGS, gpu_vendor, need, run

TESTS = ROOT / "tests"
CACHE = ROOT / "build/tests"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
INCLUDES = [f"-I{TESTS / folder}" for folder in ("suite", "specs", "emulator")]

# The references paste snippets as they are, and are not the code under test. Vectorisers have
# fused products and dropped casts whatever the other flags said.
REFERENCE_FLAGS = ["-std=gnu11", "-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-w"]
REFERENCE_FLAGS += ["-fno-tree-vectorize", "-fno-tree-slp-vectorize"]
UNIT_SOURCES = ["harness.c", "trial.c", "terms.c", "strides.c", "results.c"]
UNIT_SOURCES += ["test_units.c", "test_shapes.c", "test_dims.c"]
SAMPLED_SOURCES = [*UNIT_SOURCES, "test_parts.c", "test_prefixes.c", "test_keys.c"]
SAMPLED_SOURCES += ["test_sampled.c"]


@dataclass(frozen=True)
class Backend:
    name: str
    c: tuple
    gpu: tuple = ()
    link: tuple = ()
    warp: int = 0
    reference: tuple = (CC, *REFERENCE_FLAGS)

    @property
    def system(self):
        return "device" if self.gpu else "host"

    @property
    def emulator_jobs(self):
        flags = (CC, "-std=c11", "-O2", f"-DEMU_WARP={self.warp}", *WARNINGS)
        return [(flags, TESTS / "emulator" / name) for name in ("simt.c", "driver.c") if self.warp]


def emulator(warp):
    """The wider one also has small grids and boards, so that calls take several launches and meet
    by tickets. Its kernels have sanitizers only in thorough runs, and UBSan's checks of each
    pointer, which are slow to compile, only in exhaustive ones."""
    some = [*SANITIZERS, "-fno-sanitize=null,alignment,object-size,pointer-overflow"] * THOROUGH
    small = ["-DFG_MAX_BLOCKS=300", "-DFG_MOST_POSTED=4"]
    flags = [f"-DEMU_WARP={warp}", *small * (warp == 64)]
    gpu = (
        CXX,
        "-x",
        "c++",
        "-std=c++17",
        "-O1",
        "-fno-inline-functions-called-once",
        "-ffp-contract=off",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wno-narrowing",
        "-Wno-maybe-uninitialized",
        "-DFG_WITH_GPU",
        '-DFG_PLATFORM_HEADER="platform_emulated.h"',
        *flags,
        *(SANITIZERS if EXHAUSTIVE or warp == 32 else some),
    )
    c = (
        CC,
        "-std=c11",
        "-O0",
        "-fopenmp",
        "-DFG_WITH_GPU",
        "-DFG_NO_DISPATCH",
        *WARNINGS,
        *SANITIZERS,
    )
    return Backend(f"emulated{warp}", c, gpu, (CXX, "-fopenmp", *SANITIZERS), warp)


def real_gpu(*extra, arch="native"):
    """The machine's own GPU. $FOLDGEN_TEST_ARCH names another architecture to build for."""
    arch = os.environ.get("FOLDGEN_TEST_ARCH", arch)
    c = (CC, "-std=c11", "-O1", "-fPIC", "-DFG_WITH_GPU", "-DFG_NO_DISPATCH", *WARNINGS)
    if arch.startswith("gfx") or gpu_vendor() == "hip":
        target = [] if arch == "native" else [f"--offload-arch={arch}"]
        gpu = (
            "hipcc",
            "-x",
            "hip",
            "-std=c++17",
            "-O3",
            "-ffp-contract=off",
            "-Wno-c++11-narrowing",
            "-DFG_WITH_GPU",
            *target,
        )
        return Backend("gpu", c, gpu, ("hipcc", "-pthread", *target))
    gpu = ("nvcc", *(extra or ["-O3"]), "--fmad=false", "-DFG_WITH_GPU", f"-arch={arch}")
    return Backend("gpu", c, gpu, ("nvcc", f"-arch={arch}"))


def backend(name):
    if name == "cpu":
        return Backend(name, (CC, "-std=c11", "-O2", "-fopenmp", *WARNINGS), (), (CXX, "-fopenmp"))
    if name.startswith("gpu"):
        if not gpu_vendor() and "FOLDGEN_TEST_ARCH" not in os.environ:
            pytest.skip("this machine has no GPU")
        return real_gpu("-G") if name == "gpu-debug" else real_gpu()
    need(CXX)
    return emulator(int(name.removeprefix("emulated")))


def digest(*parts):
    text = "\0".join(map(str, parts)).replace(str(ROOT), "")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def once(target, make):
    """Makes a file or folder unless it is there, even when several test processes want it."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{target.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            staged = target.with_name(f"new-{target.name}")
            shutil.rmtree(staged, ignore_errors=True)
            make(staged)
            staged.rename(target)
    return target


def some_units(spec, names):
    """A copy of a spec with only these of its units."""
    others = rf"(?s)\[(?:reduce|transform)\.(?!({'|'.join(names)})]).*?(\n\n|\Z)"
    text = re.sub(others, "", spec.read_text())

    def write(folder):
        folder.mkdir()
        (folder / spec.name).write_text(text)

    return once(CACHE / f"spec-{digest(spec.name, text)}", write) / spec.name


def announce(text, function, test, way):
    """Makes each function whose name ends so print "is WAY" as it starts, if the test holds."""
    say = f'if ({test}) printf("is {way}\\\\n");'
    return re.sub(rf"_{function}\([^;{{)]*\)\n{{", rf"\g<0> {say}", text)


def generate(specs, edit=None, blocks=False):
    """A folder of generated code and unit lists. `edit` may change the text of each file."""
    libraries = [read_library(spec) for spec in specs]
    files = {}
    for spec, library in zip(specs, libraries, strict=True):
        files |= render.render_spec(library, tuning_file.read(spec, None))
        files |= unit_list.render(spec, blocks)
        files |= {
            header.name: header.read_text() for header in spec.parent.glob(f"{spec.stem}_own.h")
        }
    files = runtime.with_runtime(files, [library.stem for library in libraries])
    files = {name: edit(name, text) if edit else text for name, text in files.items()}

    def write(folder):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return once(CACHE / f"generated-{digest(*files.items())}", write)


def reached(path, folders, seen):
    """The text of a source and of the project's headers that it includes."""
    seen[path] = path.read_text()
    for name in re.findall(r'#include "(.+)"', seen[path]):
        header = next((f / name for f in folders if (f / name).exists()), None)
        if header and header not in seen:
            reached(header, folders, seen)
    return list(seen.values())


def compile_object(command, source, folder):
    folders = [folder, *(Path(flag[2:]) for flag in INCLUDES)]
    texts = reached(source, folders, {})
    if any("PLATFORM_HEADER" in flag for flag in command):
        texts += reached(TESTS / "emulator/platform_emulated.h", folders, {})
    target = CACHE / f"{source.stem}-{digest(*command, *texts)}.o"
    return once(target, lambda to: run(*command, f"-I{folder}", *INCLUDES, "-c", source, "-o", to))


def build(chosen, specs, sources, edit=None):
    """The suite's program, of these specs and these files of tests/suite."""
    folder = generate(specs, edit, blocks=bool(chosen.gpu) and "test_sampled.c" in sources)
    jobs = [(chosen.gpu, path) for path in sorted(folder.glob("*.cu")) if chosen.gpu]
    for path in sorted(folder.glob("*.c")):
        jobs.append((chosen.reference if path.name.endswith("_list.c") else chosen.c, path))
    for path in (TESTS / "suite" / name for name in sources):
        cxx = (CXX, "-std=c++17", "-O1", "-fPIC", *WARNINGS)
        jobs.append(({".c": (*chosen.c, "-O2"), ".cu": chosen.gpu, ".cpp": cxx}[path.suffix], path))
    jobs += chosen.emulator_jobs
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(lambda job: compile_object(*job, folder), jobs))
    target = CACHE / f"suite-{chosen.name}-{digest(*chosen.link, *objects)}"
    return once(target, lambda to: run(*chosen.link, *objects, "-lm", "-o", to))


def run_suite(chosen, program, *words, system=None, prefix=(), check=True, **variables):
    if chosen.name == "gpu" and not gpu_vendor():
        pytest.skip("built, but this machine has no GPU")
    environment = os.environ | {"OMP_WAIT_POLICY": "passive"} | variables
    environment["ASAN_OPTIONS"] = "allocator_may_return_null=1:detect_stack_use_after_return=0"
    if chosen.warp or prefix:
        environment["SUITE_SMALL"] = "1"
    done = run(*prefix, program, system or chosen.system, *words, env=environment, check=False)
    if done.returncode == 77:
        pytest.skip(done.stderr.strip())
    assert not check or done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done
