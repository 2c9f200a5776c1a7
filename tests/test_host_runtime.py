"""The CPU back end in any floating-point mode, in a forked child, and on a small stack."""

import os
import platform
import re
import shutil
from functools import cache

import pytest

from projects import edit
from support import CC, ROOT, WARNINGS, foldgen, need, only_thorough, run
from test_mpi import mpiexec

HERE = ROOT / "tests/host"
ENVIRONMENT = os.environ | {"OMP_WAIT_POLICY": "passive"}


def build(folder, spec, command, program=None):
    """A program of tests/host, or with none a shared library. Gives its path."""
    need(command[0])
    if not (folder / f"{spec}.c").exists():
        foldgen("generate", HERE / f"{spec}.toml", "-o", folder)
    own = [HERE / program] if program else ["-shared", "-fPIC"]
    flags = ["-std=c11", *WARNINGS, f"-I{folder}", "-pthread"]
    run(*command, *flags, *folder.glob("*.c"), *own, "-lm", "-o", folder / "built")
    return folder / "built"


def check_modes(*command):
    for mode in ("upward", "toward zero", "flush", "trap"):
        run(*command, mode, env=ENVIRONMENT)


@pytest.mark.parametrize("way", ["registers", "inlined", "fenv"])
def test_one_answer_in_every_floating_point_mode(tmp_path, way):
    if platform.machine() not in ("x86_64", "aarch64"):
        pytest.skip("the test cannot set this CPU to flush denormals")
    command = [CC, "-O1", "-fopenmp"]
    if way == "inlined":
        command = ["clang", "-O3", "-Wno-source-uses-openmp"]
    if way == "fenv":
        foldgen("generate", HERE / "small.toml", "-o", tmp_path)
        edit(tmp_path / "foldgen/host/floats.h", f"__{platform.machine()}__", "ANOTHER_CPU")
    check_modes(build(tmp_path, "small", command, "modes.c"))


def test_one_answer_in_every_mode_on_aarch64(tmp_path):
    need("qemu-aarch64")
    command = ["aarch64-linux-gnu-gcc", "-O2", "-fopenmp", "-static"]
    check_modes("qemu-aarch64", build(tmp_path, "small", command, "modes.c"))


@pytest.fixture(scope="module")
def forking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forks")
    library = build(folder, "small", [CC, "-O1", "-fopenmp", "-DFG_NO_DISPATCH"])
    flags = ["-std=c11", "-O1", "-fopenmp", *WARNINGS, f"-I{folder}"]
    run(CC, *flags, HERE / "forks.c", "-ldl", "-o", folder / "forks")
    return folder / "forks", library, shutil.copy(library, folder / "copy")


@pytest.mark.parametrize("user", ["nobody", "one library", "program", "program, before loading"])
def test_a_childs_calls_complete_whoever_used_openmp(forking, user):
    program, *libraries = forking
    run(program, user, *libraries, env=ENVIRONMENT)


@cache
def stated_stacks():
    """What docs/api.md allows, in KiB: optimised and not, for each unit of large.toml."""
    page = (ROOT / "docs/api.md").read_text()
    rows = re.findall(r"(?m)\| (\d+) KiB \| (\d+) KiB \|$", page)
    fold, body, bitmap = map(int, re.findall(r"(\d+) KiB (?:more )?for (?:each|a) ", page))
    fused = {"stored": body + bitmap, "folded": 2 * fold}
    stacks = {unit: [int(size) + more for size in rows[0]] for unit, more in fused.items()}
    return stacks | dict(zip(["scalars", "vectors", "pages"], rows, strict=True))


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
@pytest.mark.parametrize("compiler", [[CC, "-fopenmp"], ["clang"]], ids=["cc", "clang"])
def test_every_shape_fits_the_stated_stack(tmp_path, compiler, level):
    only_thorough(level == "-O3" or compiler == ["clang"])
    program = build(tmp_path, "large", [*compiler, level], "stacks.c")
    for unit, (optimised, unoptimised) in stated_stacks().items():
        run(program, unit, unoptimised if level == "-O0" else optimised, env=ENVIRONMENT)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", [[CC, "-fopenmp"], ["clang"]], ids=["cc", "clang"])
def test_exact_sums_fit_the_stated_stack_and_workspace(tmp_path, compiler, level):
    """A lone exact sum takes the stack of a fold."""
    only_thorough(True)
    program = build(tmp_path, "sums", [*compiler, level, "-DFG_NO_DISPATCH"], "limbs.c")
    plain, two = (int(stated_stacks()[unit][level == "-O0"]) for unit in ("scalars", "folded"))
    for unit, sums in {"one": 1, "three": 3, "most": 16}.items():
        run(program, unit, plain + sums * (two - plain) // 2, env=ENVIRONMENT)


def test_a_collective_needs_three_states_more(tmp_path):
    need("mpiexec")
    program = build(tmp_path, "large", ["mpicc", "-O0", "-DFG_NO_DISPATCH"], "collective.c")
    mpiexec(2, program, stated_stacks()["vectors"][1])


@pytest.mark.parametrize("compiler", [CC, "clang"])
def test_extremes_order_every_float_and_keep_every_nan(tmp_path, compiler):
    run(build(tmp_path, "extremes", [compiler, "-O3"], "extremes.c"))
