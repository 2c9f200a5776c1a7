"""platform/hip.h itself runs on the emulator, over models of AMD's instructions and of HIP."""

import shutil
from dataclasses import replace
from functools import cache

import pytest

from backends import INCLUDES, TESTS, UNIT_SOURCES, backend, build, run_suite
from projects import edit
from support import CC, CXX, ROOT, need, run

HERE = TESTS / "hip"
HIP = ("-DEMU_HIP", f"-I{TESTS}/emulator/rocm", "-Wno-unknown-pragmas")

# The wave width, the text to replace and its replacement, and what the failure says.
FAULTS = {
    "none, narrow": (32, "lanes", "lanes", None),
    "none, wide": (64, "lanes", "lanes", None),
    "quad reversed": (32, "0xb1", "0x1b", "wrong exchange"),
    "mask of another lane": (32, "0x164", "0x165", "wrong exchange"),
    "mask on GFX9": (64, "#if FG_WARP == 32\n", "#if 1\n", "no control 0x164"),
    "shift the wrong way": (64, "0x104, 0x5", "0x114, 0x5", "wrong exchange"),
    "every bank written": (64, "0x114, 0xa", "0x114, 0xf", "wrong exchange"),
    "shift for a rotation": (32, "0x128", "0x118", "wrong exchange"),
    "swizzle of half the lanes": (64, "0x401f", "0x400f", "wrong exchange"),
    "upper lanes not counted": (64, "mbcnt_hi(~0U", "mbcnt_hi(0U", "wrong exchange"),
    "lanes for bytes": (32, "lane * 4", "lane", "wrong fetch"),
    "narrow ballot": (64, "ballot_w64", "ballot_w32", "wrong ballot"),
}


@pytest.fixture(scope="module")
def schedulers(tmp_path_factory):
    need(CXX)
    objects = {warp: tmp_path_factory.mktemp("simt") / "simt.o" for warp in (32, 64)}
    for warp, path in objects.items():
        run(CC, "-O1", f"-DEMU_WARP={warp}", "-c", TESTS / "emulator/simt.c", "-o", path)
    return objects


@pytest.mark.parametrize("fault", FAULTS)
def test_lane_functions(schedulers, tmp_path, fault):
    warp, old, new, symptom = FAULTS[fault]
    shutil.copytree(ROOT / "generated/foldgen", tmp_path / "foldgen")
    edit(tmp_path / "foldgen/platform/hip.h", old, new)
    flags = [*HIP, f"-DEMU_WARP={warp}", '-DFG_PLATFORM_HEADER="platform_emulated.h"', *INCLUDES]
    run(CXX, "-std=c++17", *flags, "-I.", HERE / "lanes.cpp", schedulers[warp], cwd=tmp_path)
    done = run(tmp_path / "a.out", check=not symptom)
    assert not symptom or (done.returncode != 0 and symptom in done.stderr), done.stderr


@cache
def suite(warp):
    emulator = backend(f"emulated{warp}")
    hip = replace(emulator, gpu=(*emulator.gpu, *HIP))
    return hip, build(hip, [HERE / "tiny.toml"], [*UNIT_SOURCES, HERE / "host.c"])


@pytest.mark.parametrize("test", ["units", "segments"])
@pytest.mark.parametrize("warp", [32, 64])
def test_kernels_give_the_references_bits(warp, test):
    run_suite(*suite(warp), test)


@pytest.mark.parametrize(
    "test", ["missing_code_names_the_architecture", "host_memory_serves_a_gpu_that_reaches_it"]
)
def test_host_side(test):
    run_suite(*suite(64), test)
