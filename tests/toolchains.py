"""The architectures that foldgen supports, and Meson's options for each GPU compiler."""

import json

from support import hip_clang, need, run

NVIDIA = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]
AMD = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]


def options_for(compiler):
    """For "nvcc", "hipcc" or "clang", with warnings as errors. Skips the test if it is missing."""
    need("meson", "ninja")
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
