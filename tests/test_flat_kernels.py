"""The suite reaches each way that flat kernels move awkward arrays, and catches faults in them."""

import re

import pytest

from backends import SAMPLED_SOURCES, backend, build, run_suite
from projects import write
from support import only_thorough
from test_keyed_kernels import quickly_built

STIR = """
[types.{name}]
fields.v = "u32[{count}]"
[operators.{name}]
type = "{name}"
identity = "{{{{0}}}}"
combine = "for (int k = 0; k < {count}; k++) a.v[k] = a.v[k] * 3 + b.v[k]; return a;"
[reduce.{name}_chain]
inputs.x = "{name}"
operator = "{name}"
block_sizes = [64]
"""
HAULS = "".join(
    STIR.format(name=name, count=count) for name, count in (("by16", 9), ("by8", 33), ("by4", 65))
)
SMALL = """
[transform.mix]
inputs = { x = "u8", y = "u16", z = "f32" }
inouts.w = "u16"
body = "w = w * 3 + x + y + (z > 0);"
block_sizes = [64]

[reduce.scaled]
inputs.x = "bf16"
outputs.y = "bf16"
body = "y = 2 * x;"
map = "y"
operator = "sum"
block_sizes = [64]
"""
SHORT = """
[reduce.roots]
inputs.x = "f32"
map = "sqrtf(x * x)"
operator = "sum"
block_sizes = [64]

[reduce.mixed]
inputs.x = "u16"
map = "x * (i % 7)"
operator = "sum"
accumulator = "u64"
block_sizes = [64]
"""
KERNELS, HAULING = "tiny_gpu.cu", "foldgen/gpu/hauling.h"

# Each way: its file, the function that takes it, and what is then true.
WAYS = {
    **{f"parts_of_{size}": (HAULING, "haul", f"sizeof(Part) == {size}") for size in (4, 8, 16)},
    "head": (KERNELS, r"transform\d+", "job.head > 0"),
    "askew": ("foldgen/gpu/mixed.h", "load_askew", "(uintptr_t)memory % 2 == 1"),
    "stripes": (KERNELS, "scaled_run", "whole && !quick"),
    "two_tiles_a_thread": (KERNELS, "collect", "tiles > block"),
    "thin": (KERNELS, "roots_thin", "shift == 2"),
    "loaded_first": (KERNELS, "roots_run", "whole && quick"),
    "peeled": (KERNELS, r"mixed_reduce\d+", "job.head > 1"),
    "tickets": (KERNELS, "climb", "nodes > 1"),
}


def report(name, text):
    for way, (file, function, test) in WAYS.items():
        say = f'if (fg_block() == 1 && fg_thread() == 0 && {test}) printf("is {way}\\\\n");'
        if name == file:
            text = re.sub(rf"_{function}\([^;{{)]*\)\n{{", rf"\g<0> {say}", text)
    return "#include <stdio.h>\n" * (name == KERNELS) + text


@pytest.mark.parametrize("warp", [32, 64, pytest.param(0, id="gpu", marks=pytest.mark.gpu)])
def test_the_suite_reaches_each_way(warp, tmp_path):
    only_thorough(warp)
    chosen = quickly_built(warp) if warp else backend("gpu")
    program = build(
        chosen, [write(tmp_path / "tiny.toml", HAULS + SMALL + SHORT)], SAMPLED_SOURCES, report
    )
    reached = set(re.findall(r"is (\w+)", run_suite(chosen, program, "units").stdout))
    lacking = {"two_tiles_a_thread"} if warp == 64 else set()  # Its board is too small.
    assert reached == set(WAYS) - lacking


# The spec, then the file, the text to replace and its replacement, and what the failure says.
FAULTS = {
    "stage shared early": (HAULS, HAULING, "fg_sync_warp();", "", "same("),
    "shifted too far": (SMALL, "foldgen/gpu/mixed.h", ">> 8 * skew", ">> 8 * (skew & 2)", "same("),
    "thin pairs mixed": (SHORT, KERNELS, "if (k == 2)", "if (k == 1)", "same("),
    "peeled item lost": (SHORT, KERNELS, "i < job.head", "i + 1 < job.head", "same("),
    "head left out": (SMALL, KERNELS, ": job.head;", ": 0;", "same("),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault(fault, tmp_path):
    only_thorough(True)
    spec, file, old, new, symptom = FAULTS[fault]

    def plant(name, text):
        assert name != file or old in text
        return text.replace(old, new, 1) if name == file else text

    emulator = quickly_built(32)
    program = build(emulator, [write(tmp_path / "tiny.toml", spec)], SAMPLED_SOURCES, plant)
    done = run_suite(emulator, program, "units", check=False)
    assert done.returncode != 0
    assert symptom in done.stderr, done.stderr
