"""Compiles drawn kernels and their peers, a batch to a file, with Ninja."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from build import newest_cccl

from . import cub, loops, spec
from .model import Kernel

HERE = Path(__file__).resolve().parent
BATCH = 20


def run(*command: object) -> None:
    if subprocess.call([str(word) for word in command]):
        sys.exit(f"{command[0]} failed")


def write(path: Path, text: str) -> str:
    """A file that is already so keeps its time. Gives its name."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path.name


def batches(kernels: list[Kernel]) -> Iterator[tuple[int, list[Kernel]]]:
    return enumerate(kernels[first : first + BATCH] for first in range(0, len(kernels), BATCH))


def generate(folder: Path, kernels: list[Kernel]) -> list[str]:
    """The names of the specs' C sources, and of the runtime's."""
    folder.mkdir(parents=True, exist_ok=True)
    stems = []
    for number, batch in batches(kernels):
        stems.append(f"batch{number}")
        write(path := folder / f"{stems[-1]}.toml", spec.spec_of(batch))
        run(sys.executable, HERE.parents[1] / "generator/launch.py", "generate", path, "-o", folder)
    return [*stems, "fg_runtime"]


def link(folder: Path, libraries: dict[str, dict[str, list[str]]], linker: list[str]) -> None:
    """Each library has its sources, and the command that compiles each."""
    lines = [
        "rule compile\n command = $with -MD -MF $out.d -c $in -o $out\n depfile = $out.d",
        f"rule link\n command = {shlex.join(linker)} -shared $in -lm -o $out",
    ]
    for library, sources in libraries.items():
        for source, command in sources.items():
            spelt = shlex.join(command).replace("$", "$$")
            lines.append(f"build {source}.o: compile {source}\n with = {spelt}")
        lines.append(f"build {library}: link {' '.join(f'{source}.o' for source in sources)}")
    write(folder / "build.ninja", "\n".join(lines) + "\n")
    run("ninja", "--quiet", "-C", folder, "-j", len(os.sched_getaffinity(0)))


def for_gpu(folder: Path, kernels: list[Kernel], arch: str) -> None:
    """foldgen is built as its users build it, but for its CPU code. CUB keeps FMA contraction."""
    nvcc = ["nvcc", "-O3", "-std=c++17", f"-arch={arch}", "-Xcompiler=-fPIC", "-I."]
    host = ["cc", "-std=c11", "-O0", "-fPIC", "-I.", "-DFG_WITH_GPU", "-DFG_NO_DISPATCH"]
    stems = generate(folder, kernels)
    own = {f"{stem}_gpu.cu": [*nvcc, "--fmad=false", "-DFG_WITH_GPU"] for stem in stems}
    own |= {f"{stem}.c": host for stem in stems}
    command = [*nvcc, "-DNDEBUG", f"-I{HERE}", *newest_cccl(folder.parent)]
    peers = {
        write(folder / f"cub{n}.cu", cub.source_of(batch)): command for n, batch in batches(kernels)
    }
    link(folder, {"libdrawn.so": own, "libpeers.so": peers}, ["nvcc", "--no-device-link"])


def for_cpu(folder: Path, kernels: list[Kernel], threads: int) -> None:
    """foldgen has the flags of its Meson build. The loops are for this CPU alone, and contract."""
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-fopenmp"]
    common = [*compiler, "-O3", "-fPIC", "-I."]
    exact = import_module("foldgen.targets").C_FLAGS  # A GPU's run needs no generator on its path.
    own = {
        f"{stem}.c": [*common, "-std=c11", "-fvisibility=hidden", *exact]
        for stem in generate(folder, kernels)
    }
    # The last two change no value, and let loops with choices and roots vectorise.
    free = ["-ffp-contract=fast", "-fno-trapping-math", "-fno-math-errno"]
    command = [*common, "-march=native", *free, f"-I{HERE}"]
    peers = {
        write(folder / f"loops{number}.c", loops.source_of(batch, threads)): command
        for number, batch in batches(kernels)
    }
    link(folder, {"libdrawn.so": own, "libpeers.so": peers}, compiler)
