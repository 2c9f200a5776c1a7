"""Meson builds for every architecture, chooses among them, and links from C."""

import os
import re
import shutil

import pytest

from support import ROOT, foldgen, need, run
from toolchains import AMD, NVIDIA, configure, kernel_command, options_for

HERE = ROOT / "tests/architectures"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A C program with the generated folder as its subproject."""
    folder = shutil.copytree(HERE, tmp_path_factory.mktemp("architectures") / "user")
    foldgen("generate", folder / "small.toml", "-o", folder / "subprojects/small")
    with (folder / "subprojects/small/small_gpu.cu").open("a") as kernels:
        kernels.write((HERE / "own_kernel.cu").read_text())
    return folder


def build_and_run(project, build, options):
    """Builds the program and runs it with no GPU in sight. Gives the object with its kernels."""
    need("readelf", "nm")
    configure(project, build, options, "small")
    run("ninja", "-C", build)
    program, kernels = build / "user", build / "subprojects/small/small_gpu.o"
    assert "c++" not in run("readelf", "--dynamic", program).stdout
    assert not re.findall(r" U (?:_Z|__gxx|__cxa_guard)\w+", run("nm", program).stdout)
    assert b"own_kernel" in kernels.read_bytes()

    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
    refusal, fallback = run(program, env=hidden).stdout.splitlines()
    assert refusal.startswith("FG_ERROR_NO_DEVICE: no GPU was found")
    assert fallback == "FG_AUTO took the CPU: 7"
    return kernels


def test_nvcc_builds_every_architecture_and_ptx_for_later_ones(project, tmp_path):
    need("cuobjdump")
    kernels = build_and_run(project, tmp_path, options_for("nvcc") | {"nvidia_archs": "all"})
    for listing, expected in [("--list-elf", NVIDIA), ("--list-ptx", NVIDIA[-1:])]:
        found = re.findall(r"\.(sm_\d+)\.", run("cuobjdump", listing, kernels).stdout)
        assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(
    ("compiler", "wanted", "expected"),
    [("clang", "all", AMD), ("hipcc", "gfx90a,gfx1030", ["gfx90a", "gfx1030"])],
    ids=["clang", "hipcc"],
)
def test_one_binary_holds_every_amd_architecture(project, tmp_path, compiler, wanted, expected):
    kernels = build_and_run(project, tmp_path, options_for(compiler) | {"hip_archs": wanted})
    found = re.findall(r"amdhsa--(gfx\d+a?)", kernels.read_bytes().decode("latin-1"))
    assert set(found) == set(expected)


# ---- Choosing ----


def with_gpus(folder, nvidia="", amd=""):
    """An environment in which the vendors' tools report these GPUs, and fail if there are none."""
    for tool, answer in [("nvidia-smi", nvidia), ("amdgpu-arch", amd)]:
        script = f"printf '%s\\n' {answer}" if answer else "echo No devices were found; exit 6"
        (folder / tool).write_text(f"#!/bin/sh\n{script}\n")
        (folder / tool).chmod(0o755)
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("compiler", "options", "gpus", "expected"),
    [
        (
            "nvcc",
            {"nvidia_archs": "native"},
            {"nvidia": "12.0 8.6 8.6"},
            "sm_120 sm_86 compute_120",
        ),
        ("nvcc", {}, {"nvidia": "9.0"}, "sm_90 compute_90"),
        ("nvcc", {}, {}, " ".join([*NVIDIA, "compute_120"])),
        ("nvcc", {"nvidia_archs": "8.9,75"}, {"nvidia": "9.0"}, "sm_89 sm_75 compute_89"),
        ("nvcc", {"cuda_archs": "sm_80,sm_89"}, {"nvidia": "9.0"}, "sm_80 sm_89 compute_89"),
        ("clang", {"hip_archs": "native"}, {"amd": "gfx942 gfx942 gfx1100"}, "gfx942 gfx1100"),
        ("hipcc", {"gpu": "auto", "gpu_compiler": ""}, {"amd": "gfx000 gfx90a"}, "gfx90a"),
    ],
    ids=["native", "auto", "auto, no GPU", "numbers", "cuda_archs", "native AMD", "auto AMD"],
)
def test_options_choose_architectures(project, tmp_path, compiler, options, gpus, expected):
    options, env = options_for(compiler) | options, with_gpus(tmp_path, **gpus)
    configure(project / "subprojects/small", tmp_path / "build", options, env=env)
    command = " ".join(kernel_command(tmp_path / "build", "small"))
    assert re.findall(r"(?:,code|--offload-arch)=(\w+)", command) == expected.split()


def test_cuda_archs_reaches_a_subproject(project, tmp_path):
    configure(project, tmp_path, options_for("nvcc") | {"cuda_archs": "sm_86"}, "small")
    command = " ".join(kernel_command(tmp_path, "small"))
    assert re.findall(r",code=(\w+)", command) == ["sm_86", "compute_86"]


@pytest.mark.parametrize(
    ("compiler", "option", "value", "message"),
    [
        ("nvcc", "nvidia_archs", "native", "this machine has no such GPU"),
        ("nvcc", "nvidia_archs", "sm_12", "the compiler refuses"),
        ("clang", "hip_archs", "native", "this machine has no such GPU"),
        ("clang", "hip_archs", "gfx12345", "the compiler refuses"),
    ],
)
def test_what_cannot_be_built_is_named(project, tmp_path, compiler, option, value, message):
    options, env = options_for(compiler) | {option: value}, with_gpus(tmp_path)
    done = configure(project, tmp_path / "build", options, "small", env=env, check=False)
    assert done.returncode != 0
    assert f"{option} has {value}" in done.stdout
    assert message in done.stdout
