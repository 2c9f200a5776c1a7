"""The architectures that foldgen supports, and Meson's options for each GPU compiler."""

import json
import os
from functools import cache

import pytest

from support import hip_clang, need, run

NVIDIA = ["sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]
AMD = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]
ONE_OF_EACH = ["sm_90", "gfx942"]


def old_nvcc():
    """The nvcc of a CUDA 12 toolkit: $FOLDGEN_OLD_NVCC."""
    if not os.environ.get("FOLDGEN_OLD_NVCC"):
        pytest.skip("FOLDGEN_OLD_NVCC does not name the nvcc of CUDA 12")
    return os.environ["FOLDGEN_OLD_NVCC"]


@cache
def known_to(compiler):
    """Those of the architectures that "nvcc", "old nvcc" or "clang" says it can build."""
    if compiler == "clang":
        done = run(hip_clang()[0], "--target=amdgcn-amd-amdhsa", "-nogpulib", "-mcpu=help")
    else:
        need("nvcc")
        done = run(old_nvcc() if compiler == "old nvcc" else "nvcc", "--list-gpu-code")
    return [name for name in NVIDIA + AMD if name in (done.stdout + done.stderr).split()]


def options_for(compiler):
    """For "nvcc", "old nvcc", "hipcc" or "clang", with warnings as errors. Skips if missing."""
    need("meson", "ninja")
    if compiler == "old nvcc":
        return options_for("nvcc") | {"gpu_compiler": old_nvcc()}
    if compiler == "nvcc":
        need("nvcc")
        return {"gpu": "cuda", "gpu_args": ["-Werror=all-warnings", "-Xcompiler=-Wall,-Werror"]}
    program, *flags = hip_clang() if compiler == "clang" else ["hipcc"]
    need(program)
    flags += ["-Wall", "-Wextra", "-Werror"]
    return {"gpu": "hip", "gpu_compiler": program, "gpu_args": flags}


def configure(source, build, options, subproject=None, **how):
    prefix = f"-D{subproject}:" if subproject else "-D"
    settings = [f"{prefix}{name}={value}" for name, value in options.items()]
    return run("meson", "setup", build, source, *settings, **how)


def kernel_command(build, spec):
    """How a configured build compiles a spec's kernels, without the files that it names."""
    for target in json.loads(run("meson", "introspect", "--targets", build).stdout):
        if target["filename"][0].endswith(f"/{spec}_gpu.o"):
            command = target["target_sources"][0]["compiler"]
            return command[: command.index("-MD")]
    raise AssertionError(f"{build} does not compile {spec}_gpu.o")
