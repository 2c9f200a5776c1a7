"""Builds the Python modules of tests/python, and moves NumPy's arrays to other libraries."""

import ctypes
import importlib.util
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import pytest

from backends import CACHE, SANITIZERS, TESTS, backend, compile_object, digest, generate, once
from foldgen.emit import python
from foldgen.read import read_library
from support import run

numpy = pytest.importorskip("numpy")


def imported(path):
    found = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


@cache
def module_of(stem, system):
    """Python cannot load code that has sanitizers."""
    spec, chosen = TESTS / f"python/{stem}.toml", backend(system)
    folder, files = generate([spec]), python.render_spec(read_library(spec), spec)

    def shared(command):
        pic = "-Xcompiler=-fPIC" if command[0] == "nvcc" else "-fPIC"
        return (*(word for word in command if word not in SANITIZERS), pic)

    jobs = [(shared(chosen.gpu), source) for source in folder.glob("*.cu") if chosen.gpu]
    host = shared((*chosen.c, "-O0", "-DFG_NO_DISPATCH"))
    jobs += [(host, folder / name) for name in (f"{stem}.c", "fg_runtime.c")]
    jobs += [(shared(command), source) for command, source in chosen.emulator_jobs]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = sorted(pool.map(lambda job: compile_object(*job, folder), jobs))

    def write(target):
        target.mkdir()
        run(*shared(chosen.link), "-shared", *objects, "-lm", "-o", target / f"lib{stem}.so")
        (target / f"{stem}.py").write_text(files[f"{stem}.py"], "utf-8")

    return imported(once(CACHE / f"module-{digest(*objects, files)}", write) / f"{stem}.py")


class Foreign:
    """An array of a library that the module has never heard of. It may claim to be on a GPU."""

    def __init__(self, array, device=(1, 0), versioned=True):
        self.array, self.device, self.versioned, self.streams = array, device, versioned, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None, **options):
        if options and not self.versioned:
            raise TypeError("unexpected keyword argument")
        self.streams.append(stream)
        capsule = self.array.__dlpack__(**options)
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        name, start = (b"dltensor_versioned", 32) if options else (b"dltensor", 0)
        self.describe(pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name) + start)
        return capsule

    def describe(self, tensor):
        (ctypes.c_int * 2).from_address(tensor + 8)[:] = self.device
        for field, shift in ((0, -64), (40, 64)):  # The data, and the offset from that.
            ctypes.c_uint64.from_address(tensor + field).value += shift

    def __array_namespace__(self):
        return Namespace(type(self))


@dataclass
class Namespace:
    kind: type

    def __getattr__(self, dtype):
        return numpy.dtype(dtype)

    def zeros(self, shape, dtype, device):
        return self.kind(numpy.zeros(shape, dtype), device)


@dataclass
class Home:
    """A library on one device."""

    name: str
    put: object
    get: object
    forms: object


def home(name):
    library, _, device = name.partition("-")
    forms = module_of("forms", "gpu" if device == "gpu" else "cpu")
    if device == "gpu" and not shutil.which("nvidia-smi"):
        pytest.skip("this machine has no NVIDIA GPU")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    space = pytest.importorskip(library)
    if library == "torch":
        where = "cuda" if device == "gpu" else "cpu"
        return Home(
            library, lambda a: space.tensor(a, device=where), lambda a: a.cpu().numpy(), forms
        )
    if library == "jax":
        space.config.update("jax_enable_x64", True)
        where = space.devices(device)[0]
        return Home(library, lambda a: space.device_put(a.copy(), where), numpy.array, forms)
    return Home(library, space.array, space.asnumpy if library == "cupy" else numpy.array, forms)


HOMES = ["numpy", "torch-cpu", "jax-cpu"]
HOMES += [pytest.param(f"{name}-gpu", marks=pytest.mark.gpu) for name in ("torch", "cupy", "jax")]
