"""The suite reaches each way that flat kernels move awkward arrays, and catches faults in them."""

import re

import pytest

from backends import SAMPLED_SOURCES, announce, backend, build, run_suite
from projects import write
from support import foldgen, only_thorough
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

[reduce.halves]
inputs.x = "f16"
operator = "sum"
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
shapes = ["segments"]
block_sizes = [64]
"""
POWERS = """
[types.powers]
fields.v = "f64[5]"

[reduce.moments]
inputs = { x = { type = "f32", via = "stride" } }
map = "powers r = {{sqrt(x * x), x, x * x, x * x * x, i}}; return r;"
operator = "sum"
accumulator = "powers"
block_sizes = [64]
"""
ODD = """
[types.seven]
fields.v = "u8[7]"
[types.wide]
fields.v = "f32[35]"

[transform.turn]
inputs = { x = "seven", by = "u16" }
inouts.count = "u32"
outputs.y = "seven"
body = "for (int k = 0; k < 7; k++) y.v[k] = x.v[6 - k] ^ by ^ count++ ^ i;"
block_sizes = [64]

[transform.grow]
inputs.x = "wide"
inouts.y = "wide"
body = "for (int k = 0; k < 35; k++) y.v[k] += x.v[34 - k];"
block_sizes = [256]
"""
KERNELS, HAULING, TRAYS = "tiny_gpu.cu", "foldgen/gpu/hauling.h", "foldgen/gpu/trays.h"

# Each way: its file, the function that takes it, and what is then true.
WAYS = {
    **{f"parts_of_{size}": (HAULING, "haul", f"sizeof(Part) == {size}") for size in (4, 8, 16)},
    "head": (KERNELS, r"transform\d+", "job.head > 0"),
    "askew": ("foldgen/gpu/mixed.h", "load_askew", "(uintptr_t)memory % 2 == 1"),
    "askew_ordered": (KERNELS, "halves_chunk", "askew"),
    "askew_ragged": (KERNELS, "mixed_chunk", "askew && !whole"),
    "tray_filled": (TRAYS, "carry", "fills && (uintptr_t)from % 16 > 0"),
    "tray_emptied": (TRAYS, "carry", "!fills && (uintptr_t)to % 16 > 0"),
    "tray_for_few": (KERNELS, r"grow_transform\d+", "job.tile < 256"),
    "stripes": (KERNELS, "scaled_run", "whole && !quick"),
    "two_tiles_a_thread": (KERNELS, "collect", "tiles > block"),
    "thin": (KERNELS, "roots_thin", "shift == 2"),
    "thin_and_large": (KERNELS, "moments_thin", "true"),
    "loaded_first": (KERNELS, "roots_run", "whole && quick"),
    "peeled": (KERNELS, r"mixed_reduce\d+", "job.head > 1"),
    "tickets": (KERNELS, "climb", "nodes > 1"),
}


def report(name, text):
    for way, (file, function, test) in WAYS.items():
        where = "fg_lane() == 0" if "ragged" in way else "fg_block() == 1 && fg_thread() == 0"
        if name == file:
            text = announce(text, function, f"{where} && {test}", way)
    return "#include <stdio.h>\n" * (name == KERNELS) + text


@pytest.mark.parametrize("warp", [32, 64, pytest.param(0, id="gpu", marks=pytest.mark.gpu)])
def test_the_suite_reaches_each_way(warp, tmp_path):
    only_thorough(warp)
    chosen = quickly_built(warp) if warp else backend("gpu")
    program = build(
        chosen,
        [write(tmp_path / "tiny.toml", HAULS + SMALL + SHORT + POWERS + ODD)],
        SAMPLED_SOURCES,
        report,
    )
    reached = set(re.findall(r"is (\w+)", run_suite(chosen, program, "units").stdout))
    lacking = {"two_tiles_a_thread"} if warp == 64 else set()  # Its board is too small.
    assert reached == set(WAYS) - lacking


# The spec, then the file, the text to replace and its replacement, and what the failure says.
FAULTS = {
    "stage shared early": (HAULS, HAULING, "fg_sync_warp();", "", "same("),
    "shifted too far": (
        SMALL,
        "foldgen/gpu/mixed.h",
        "<< 8 * before >>",
        "<< 8 * (before & 2) >>",
        "same(",
    ),
    "thin pairs mixed": (SHORT, KERNELS, "if (k == 2)", "if (k == 1)", "same("),
    "peeled item lost": (SHORT, KERNELS, "(fg_lane(), head - 1)", "(fg_lane(), head / 2)", "same("),
    "tray read early": (ODD, KERNELS, "fg_await_copies();\n    fg_barrier();", "", "same("),
    "tray's end lost": (ODD, TRAYS, "if (at < bytes)", "if (at + 1 < bytes)", "same("),
    "head left out": (SMALL, "foldgen/gpu/transform.h", "return job->head;", "return 0;", "same("),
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


@pytest.mark.parametrize(
    ("body", "has_trays"),
    [("y = x.v[3];", False), ("y = 0; for (int k = 0; k < 35; k++) y += x.v[k];", True)],
)
def test_no_tray_holds_a_long_item_of_which_little_is_used(body, has_trays, tmp_path):
    unit = f'[transform.t]\ninputs.x = "wide"\noutputs.y = "f32"\nbody = "{body}"\n'
    spec = write(tmp_path / "tiny.toml", '[types.wide]\nfields.v = "f32[35]"\n' + unit)
    foldgen("generate", spec, "-o", tmp_path)
    assert ("FG_TRAY(" in (tmp_path / KERNELS).read_text()) == has_trays
