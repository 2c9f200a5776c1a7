"""Meson builds for every architecture, chooses among them, and links from C."""

import os
import re
import shutil

import pytest

from backends import some_units
from projects import write
from support import (
    CC,
    CXX,
    EXHAUSTIVE,
    ROOT,
    foldgen,
    gpu_vendor,
    hip_clang,
    need,
    only_exhaustive,
    only_thorough,
    run,
)
from toolchains import AMD, NVIDIA, configure, kernel_command, known_to, old_nvcc, options_for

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
    only_thorough(True)
    need("cuobjdump")
    known = known_to("nvcc")
    kernels = build_and_run(project, tmp_path, options_for("nvcc") | {"nvidia_archs": "all"})
    for listing, expected in [("--list-elf", known), ("--list-ptx", known[-1:])]:
        found = re.findall(r"\.(sm_\d+)\.", run("cuobjdump", listing, kernels).stdout)
        assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(
    ("compiler", "wanted", "expected"),
    [("clang", "all", None), ("hipcc", "gfx90a,gfx1030", ["gfx90a", "gfx1030"])],
    ids=["clang", "hipcc"],
)
def test_one_binary_holds_every_amd_architecture(project, tmp_path, compiler, wanted, expected):
    only_thorough(True)
    kernels = build_and_run(project, tmp_path, options_for(compiler) | {"hip_archs": wanted})
    found = re.findall(r"amdhsa--(gfx\d+a?)", kernels.read_bytes().decode("latin-1"))
    assert set(found) == set(expected or known_to(compiler))


# ---- Old toolkits and drivers ----


def test_the_manuals_line_builds_with_cuda_12(project, tmp_path):
    """With no architecture named, a GPU runs what its driver makes of PTX for sm_52."""
    only_thorough(True)
    line = re.search(r"(?m)^nvcc (.*)", (ROOT / "docs/building.md").read_text())[1]
    line = line.replace("-arch=native", "")
    shutil.copytree(project / "subprojects/small", tmp_path / "DIR")
    shutil.copy(HERE / "long_sum.c", tmp_path / "app.c")
    run("sh", "-c", f'"$0" {line} -Werror=all-warnings', old_nvcc(), cwd=tmp_path)
    assert run(tmp_path / "a.out").stdout == ("GPU\n" if gpu_vendor() == "cuda" else "CPU\n")


@pytest.mark.parametrize(
    ("version", "architecture", "message"),
    [(11070, 750, "needs CUDA 11.8"), (11080, 370, "needs sm_50"), (11080, 500, None)],
)
def test_what_is_too_old_is_refused(tmp_path, version, architecture, message):
    need(CXX)
    write(tmp_path / "cuda.h", "")
    write(tmp_path / "cuda_runtime.h", f"#define CUDART_VERSION {version}\n")
    flags = ["-E", "-x", "c++", f"-D__CUDA_ARCH__={architecture}", f"-I{tmp_path}", "-Iinclude"]
    done = run(CXX, *flags, "runtime/foldgen/platform/cuda.h", cwd=ROOT, check=not message)
    assert not message or (done.returncode != 0 and message in done.stderr)


def build_with_no_warning(folder, spec, options, architecture):
    flags = [f"-arch={architecture}"]
    if options["gpu"] == "hip":
        flags = ["-x", "hip", f"--offload-arch={architecture}", "-O3", "-Wno-c++11-narrowing"]
    flags += ["-std=c++17", "-DFG_WITH_GPU", "-I.", f"-I{ROOT}/tests/specs", *options["gpu_args"]]
    done = run(options.get("gpu_compiler", "nvcc"), *flags, "-c", f"{spec}_gpu.cu", cwd=folder)
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("spec", "compiler", "architecture"),
    [
        ("rows", "nvcc", "sm_90"),
        ("rows", "old nvcc", "sm_52"),
        ("rows", "clang", "gfx942"),
        ("exact", "old nvcc", "sm_52"),
        ("exact", "clang", "gfx942"),
    ],
)
def test_kernels_build_with_no_warning(tmp_path, spec, compiler, architecture):
    only_thorough(True)
    only_exhaustive(compiler == "old nvcc" and spec == "exact")
    options = options_for(compiler)
    path = ROOT / f"tests/specs/{spec}.toml"
    if spec == "rows" and not EXHAUSTIVE:
        path = some_units(path, ["layer_norm", "spectra", "entropy"])
    text = path.read_text()
    for unit in (
        "total",
        "halves",
        "dot",
        "step",
        "box",
        "scaled_rows",
        "variance",
        "many",
        "most",
    ):
        text = re.sub(rf"(?s)\[reduce\.{unit}].*?(\n\n|\Z)", "", text)  # The rest have each form.
    foldgen("generate", write(tmp_path / f"{spec}.toml", text), "-o", tmp_path)
    build_with_no_warning(tmp_path, spec, options, architecture)


@pytest.mark.parametrize(
    ("compiler", "architecture"), [("nvcc", "sm_90"), ("old nvcc", "sm_52"), ("clang", "gfx942")]
)
def test_keyed_kernels_build_with_no_warning(tmp_path, compiler, architecture):
    only_thorough(True)
    units = {"prefixes": ["total", "chain"], "keys": ["narrow", "survey"], "groups": ["gradient"]}
    for spec, names in units.items():
        foldgen("generate", some_units(ROOT / f"tests/specs/{spec}.toml", names), "-o", tmp_path)
    write(tmp_path / "all_gpu.cu", "".join(f'#include "{spec}_gpu.cu"\n' for spec in units))
    build_with_no_warning(tmp_path, "all", options_for(compiler), architecture)


def test_an_old_driver_is_reported_with_both_versions(project, tmp_path):
    """The real CUDA runtime meets a driver that only tells its version."""
    need("nvcc")
    driver = "int cuDriverGetVersion(int *version) { *version = 10020; return 0; }"
    run(CC, "-shared", "-fPIC", write(tmp_path / "old.c", driver), "-o", tmp_path / "libcuda.so.1")
    folder = project / "subprojects/small"
    program = '#include "fg_runtime.c"\nint main(void) { fg_policy *p; '
    program += "int status = fg_policy_create(&p, 0); puts(fg_policy_message(0)); return status; }"
    sources = [write(tmp_path / "app.c", program), folder / "fg_runtime_gpu.cu"]
    run("nvcc", "-DFG_WITH_GPU", f"-I{folder}", *sources, cwd=tmp_path)
    done = run(tmp_path / "a.out", env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}, check=False)
    toolkit = re.search(r"release (\d+\.\d+)", run("nvcc", "--version").stdout)[1]
    assert done.returncode == 3  # FG_ERROR_UNSUPPORTED
    assert f"supports CUDA 10.2, and this build uses CUDA {toolkit}" in done.stdout


@pytest.mark.parametrize("compiler", ["clang", "hipcc"])
def test_wide_waves_on_a_narrow_gpu_are_refused(project, compiler):
    command = ["hipcc"]
    if compiler == "clang":
        # The newest have no such macro, and old HIP headers make their users define it.
        command = [*hip_clang(), "-U__AMDGCN_WAVEFRONT_SIZE", "-D__AMDGCN_WAVEFRONT_SIZE=32"]
    need(command[0])
    flags = ["-x", "hip", "--offload-arch=gfx1030", "-mwavefrontsize64", "--cuda-device-only", "-E"]
    folder = project / "subprojects/small"
    done = run(*command, *flags, "-I.", "small_gpu.cu", cwd=folder, check=False)
    assert done.returncode != 0
    assert "does not support -mwavefrontsize64" in done.stderr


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
        ("nvcc", {"nvidia_archs": "8.9,75"}, {"nvidia": "9.0"}, "sm_89 sm_75 compute_89"),
        ("nvcc", {"cuda_archs": "sm_80,sm_89"}, {"nvidia": "9.0"}, "sm_80 sm_89 compute_89"),
        ("clang", {"hip_archs": "native"}, {"amd": "gfx942 gfx942 gfx1100"}, "gfx942 gfx1100"),
        ("hipcc", {"gpu": "auto", "gpu_compiler": ""}, {"amd": "gfx000 gfx90a"}, "gfx90a"),
    ],
    ids=["native", "auto", "numbers", "cuda_archs", "native AMD", "auto AMD"],
)
def test_options_choose_architectures(project, tmp_path, compiler, options, gpus, expected):
    options, env = options_for(compiler) | options, with_gpus(tmp_path, **gpus)
    configure(project / "subprojects/small", tmp_path / "build", options, env=env)
    command = " ".join(kernel_command(tmp_path / "build", "small"))
    assert re.findall(r"(?:,code|--offload-arch)=(\w+)", command) == expected.split()


@pytest.mark.parametrize("compiler", ["nvcc", "old nvcc", "clang"])
def test_with_no_gpu_it_is_all_that_the_compiler_knows(project, tmp_path, compiler):
    options, env = options_for(compiler), with_gpus(tmp_path)
    configure(project / "subprojects/small", tmp_path / "build", options, env=env)
    command = " ".join(kernel_command(tmp_path / "build", "small"))
    assert re.findall(r"(?:,code|--offload-arch)=((?:sm_|gfx)\w+)", command) == known_to(compiler)


@pytest.mark.parametrize("name", ["meson.build", "foldgen.cmake"])
def test_the_build_files_list_every_architecture(project, name):
    lines = (project / "subprojects/small/foldgen" / name).read_text().split("# ----")[0]
    assert re.findall(r"(?:sm_|gfx)\w+", lines.split("known_", 1)[1]) == NVIDIA + AMD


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
