"""Output of an earlier release works with today's runtime, which it meets in a shared folder."""

import shutil

import pytest

from foldgen.resources import runtime_version
from projects import SUM, SUM_PROGRAM, build_and_run, write
from support import ROOT, WARNINGS, foldgen, need, run


@pytest.fixture
def folder(tmp_path):
    """The earlier output, after another spec has been generated beside it."""
    folder = shutil.copytree(
        ROOT / f"tests/earlier/runtime{runtime_version()}", tmp_path / "kernels"
    )
    foldgen("generate", write(tmp_path / "other.toml", SUM), "-o", folder)
    return folder


def test_its_cpu_code_runs(folder):
    program = write(folder.parent / "main.c", SUM_PROGRAM)
    build_and_run(folder, program, *WARNINGS, "-ffp-contract=off")


def test_its_gpu_code_compiles(folder):
    need("nvcc")
    flags = ["-arch=sm_90", "--fmad=false", "-DFG_WITH_GPU", "-Werror=all-warnings"]
    run("nvcc", *flags, "-I.", "-c", "demo_gpu.cu", cwd=folder)
