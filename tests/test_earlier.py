"""Output of an earlier release meets today's, in a folder that they share or in one program."""

import shutil

import pytest

from projects import SUM, SUM_PROGRAM, build_and_run, snapshot, write
from support import CC, ROOT, WARNINGS, foldgen, need, run

EARLIER = ROOT / "tests/earlier"
FLAGS = [*WARNINGS, "-ffp-contract=off"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EARLIER / "runtime1", tmp_path / "kernels")


@pytest.fixture
def mixed(folder):
    """The earlier output, after another spec has been generated beside it."""
    foldgen("generate", write(folder.parent / "other.toml", SUM), "-o", folder)
    return folder


def test_its_cpu_code_runs_beside_new_code(mixed):
    build_and_run(mixed, write(mixed.parent / "main.c", SUM_PROGRAM), *FLAGS)


def test_its_gpu_code_compiles_beside_new_code(mixed):
    need("nvcc")
    flags = ["-arch=sm_90", "--fmad=false", "-DFG_WITH_GPU", "-Werror=all-warnings"]
    run("nvcc", *flags, "-I.", "-c", "demo_gpu.cu", cwd=mixed)


def test_its_objects_run_on_the_new_runtime(folder, tmp_path):
    need(CC)
    sources = [folder / "demo.c", write(tmp_path / "main.c", SUM_PROGRAM)]
    run(CC, "-std=c11", *FLAGS, f"-I{folder}", "-c", *sources, cwd=tmp_path)
    runtime = [f"-I{ROOT / 'generated'}", ROOT / "generated/fg_runtime.c"]
    run(CC, "-std=c11", "demo.o", "main.o", *runtime, "-lm", cwd=tmp_path)
    run(tmp_path / "a.out")


def test_generating_over_it_gives_what_a_new_folder_gets(folder, tmp_path):
    for to in (folder, tmp_path / "new"):
        foldgen("generate", EARLIER / "demo.toml", "-o", to)
    assert snapshot(folder) == snapshot(tmp_path / "new")


def test_its_sources_without_their_headers_say_what_to_do(folder, tmp_path):
    """As when --no-runtime output stays behind while the installed headers move on."""
    need(CC)
    shutil.rmtree(folder / "foldgen")
    includes = [f"-I{ROOT / name}" for name in ("include", "runtime")]
    done = run(CC, *includes, "-c", folder / "demo.c", cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "generate every spec in this program again" in done.stderr.split("\n")[1]
