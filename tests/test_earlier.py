"""Output of an earlier release works with today's runtime, which it meets in a shared folder."""

import re
import shutil

import pytest

from projects import SUM, SUM_PROGRAM
from support import CC, ROOT, WARNINGS, foldgen, need, run


@pytest.fixture
def folder(tmp_path):
    """The earlier output, after another spec has been generated beside it."""
    header = (ROOT / "include/foldgen/foldgen.h").read_text()
    version = re.search(r"#define FG_RUNTIME_VERSION (\d+)", header)[1]
    folder = shutil.copytree(ROOT / f"tests/earlier/runtime{version}", tmp_path / "kernels")
    (tmp_path / "other.toml").write_text(SUM)
    foldgen("generate", tmp_path / "other.toml", "-o", folder)
    return folder


def test_its_cpu_code_runs(folder):
    need(CC)
    (folder / "main.c").write_text(SUM_PROGRAM)
    run(CC, *WARNINGS, "-ffp-contract=off", "-I.", *folder.glob("*.c"), "-lm", cwd=folder)
    run(folder / "a.out")


def test_its_gpu_code_compiles(folder):
    need("nvcc")
    flags = ["-arch=sm_90", "--fmad=false", "-DFG_WITH_GPU", "-Werror=all-warnings"]
    run("nvcc", *flags, "-I.", "-c", "demo_gpu.cu", cwd=folder)
