"""The suite reaches each way that kernels take prefixes, keys and groups, and catches faults."""

import re
from dataclasses import replace

import pytest

from backends import SAMPLED_SOURCES, announce, backend, build, run_suite
from projects import write
from support import only_thorough
from test_hip_header import HIP

UNIT = '[reduce.%s]\ninputs.x = "%s"\noperator = "%s"\nblock_sizes = [64]\nshapes = ["%s"]\n'
STIR = """
types.four.fields = { a = "u32", b = "u32", c = "u32", d = "u32" }
[operators.stir]
type = "four"
identity = "{1, 2, 3, 4}"
combine = "{a.b * 5 + b.a, a.c ^ b.b, a.d + b.c, a.a * 3 + b.d}"
"""
PREFIXES = STIR + UNIT % ("scanned", "four", "stir", "prefixes")
SUMS = UNIT % ("summed", "f32", "exact_sum", "keys")
EXTREMES = UNIT % ("found", "f32", "argmin", "keys")
GROUPS = UNIT % ("grouped", "f32", "sum", "groups")
KERNELS, SORTING, CELLS = "tiny_gpu.cu", "foldgen/gpu/sorting.h", "foldgen/core/cells.h"

# Each way: its file, the function that takes it, and what is then true.
WAYS = {
    "short_tiles": (KERNELS, r"short_tiles\d+", "job.tiles > 1"),
    "long_tiles": (KERNELS, r"long_tiles\d+", "job.tiles > FG_WARP + 1"),
    "third_level": (KERNELS, r"\w+_tiles\d+", "job.tiles > FG_WARP * FG_WARP"),
    "middle_launch": (KERNELS, r"\w+_tiles\d+", "job.first > 0 && job.more"),
    "copies": (KERNELS, r"keyed\d+", "job.copy_bits > 0"),
    "one_copy": (KERNELS, r"keyed\d+", "fg_has_all_slots(&job) && job.copy_bits == 0"),
    "few_slots": (KERNELS, r"keyed\d+", "!fg_has_all_slots(&job) && job.tile < job.n"),
    "later_pass": (KERNELS, r"keyed\d+", "job.first > 0 && job.sweep > 0"),
    "chunks": (KERNELS, "tally_chunks", "at == 0"),
    "chunks_after_head": (KERNELS, "tally_chunks", "job->head > 0 && at == job->head"),
    "slender": (KERNELS, r"slender\d+", "job.slots > 0 && job.width > 1"),
    "broad": (KERNELS, r"broad\d+", "job.slots > 0"),
    "later_join": (KERNELS, "ascend", "piece->rows >> job->shift > 16"),
    "third_digit": (SORTING, "place_digits", "job.shift > 8"),
    "long_ranges": (SORTING, "place_digits", "job.range_tiles > 1 && job.ranges > 1"),
}


def report(name, text):
    for way, (file, function, test) in WAYS.items():
        if name == file:
            text = announce(text, function, f"fg_block() == 0 && fg_thread() == 0 && {test}", way)
    return "#include <stdio.h>\n" * (name == KERNELS) + text


def few_ranges(name, text):
    return report(name, re.sub(r"FG_MOST_RANGES = \d+", "FG_MOST_RANGES = 2", text))


def quickly_built(warp):
    """The wider warps run under the real HIP header."""
    emulator = backend(f"emulated{warp}")
    return replace(emulator, gpu=(*emulator.gpu, "-O0", *HIP * (warp == 64)))


@pytest.mark.parametrize("warp", [32, 64, pytest.param(0, id="gpu", marks=pytest.mark.gpu)])
def test_the_suite_reaches_each_way(warp, tmp_path):
    only_thorough(warp)
    chosen = quickly_built(warp) if warp else backend("gpu")
    spec = write(tmp_path / "tiny.toml", PREFIXES + EXTREMES + GROUPS)
    program = build(chosen, [spec], SAMPLED_SOURCES, few_ranges if warp else report)
    tests = ["prefixes", "long_prefixes", "keys", "many_keys", "groups", "long_groups", "sorts"]
    printed = "".join(run_suite(chosen, program, test).stdout for test in tests)
    processors = "999" if warp == 32 else "2"  # for which tiles are short, or long
    printed += run_suite(chosen, program, "longest_prefixes", EMU_PROCESSORS=processors).stdout
    lacking = {"third_level"} if warp == 64 else set()  # Its grids are too small.
    assert set(re.findall(r"is (\w+)", printed)) == set(WAYS) - lacking


# The spec and the suite's test, then the file, the text to replace and its replacement.
FAULTS = {
    "board kept": (
        PREFIXES,
        "prefixes",
        "foldgen/gpu/prefixes.h",
        "&job->board[k], 0",
        "&job->board[k], 1",
    ),
    "carry lost": (SUMS, "hard_sums", CELLS, "(added ^ total)) >= 0", "(added ^ total)) != 1"),
    "sign of zero": (EXTREMES, "keys", CELLS, "<< 1 | negative", "<< 1 | (negative && false)"),
    "slot shared": (EXTREMES, "many_keys", "foldgen/gpu/keys.h", "seen == key + 1", "seen > 0"),
    "key cut short": (
        GROUPS,
        "groups",
        SORTING,
        "loaded[k] < job->count",
        "(uint32_t)loaded[k] < job->count",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault(fault, tmp_path):
    only_thorough(True)
    spec, test, file, old, new = FAULTS[fault]

    def plant(name, text):
        assert name != file or old in text
        return text.replace(old, new, 1) if name == file else text

    emulator = quickly_built(32)
    program = build(emulator, [write(tmp_path / "tiny.toml", spec)], SAMPLED_SOURCES, plant)
    done = run_suite(emulator, program, test, check=False)
    assert done.returncode != 0
    assert re.search(r"same\(|memcmp|can never end", done.stderr), done.stderr
