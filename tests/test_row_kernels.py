"""The emulated suite reaches each way in which kernels take rows, and catches faults in them."""

import re
from dataclasses import replace

import pytest

from backends import TESTS, UNIT_SOURCES, backend, build, run_suite, some_units
from projects import write
from support import only_thorough
from test_hip_header import HIP

SOURCES = [*UNIT_SOURCES, "test_rows.c"]

# Each way: its kernel, and what is then true of its job.
WAYS = {
    "shallow": ("shallow", "job.rows > 1"),
    "brief": ("brief", "job.length > 0"),
    "columns": ("loose", "job.side_bits > 0"),
    "aligned": ("aligned", "job.squads.extent == 1"),
    "aligned_block": ("aligned", "job.squads.extent > 1 && job.blocks.extent == 1"),
    "loose": ("loose", "job.squads.extent == 1 && job.deals"),
    "loose_block": ("loose", "job.squads.extent > 1 && job.blocks.extent == 1"),
    "aligned_cluster": ("aligned", "job.blocks.extent > 1"),
    "loose_cluster": ("loose", "job.blocks.extent > 1"),
    "partly_stashed": ("looping", "job.stashed > 0 && job.stashed < job.runs"),
    "read_again": ("looping", "job.stashed == 0 && job.blocks.extent == 1"),
    "blocks": ("looping", "job.blocks.extent > 1 && job.sweep > 0"),
}
SUITE_WAYS = WAYS | {
    "stashed": ("looping", "job.stashed == job.runs"),
    "shared_meeting": ("looping", "job.blocks.extent > 1 && job.end - job.first > 1"),
    "batches": ("looping", "job.blocks.extent > 1 && job.first > 0"),
    "grids": ("looping", "job.blocks.extent == 1 && job.first > 0"),
}


def reports(ways):
    """Patterns and their replacements, which make each kernel print the ways that it is taken."""
    report = r'\g<0> if (fg_block() + fg_thread() == 0 && {}) __builtin_puts("reached {}");'
    return [
        (rf"_{kernel}\d+\([^;{{)]*\)\n{{", report.format(test, way))
        for way, (kernel, test) in ways.items()
    ]


@pytest.mark.parametrize(("warp", "lacking"), [(32, "grids"), (64, "cluster|loose_block")])
def test_the_suite_reaches_each_way(warp, lacking):
    """At 64 lanes a block of these units is one warp, which a misaligned row does not split."""
    only_thorough(True)

    def edit(name, text):
        for pattern, replacement in reports(SUITE_WAYS) if name == "rows_gpu.cu" else ():
            text = re.sub(pattern, replacement, text)
        return text

    emulator = backend(f"emulated{warp}")
    spec = some_units(TESTS / "specs/rows.toml", ["layer_norm", "columns", "spectra"])
    program = build(emulator, [spec], SOURCES, edit)
    tests = ["row_lengths layer_norm", "row_lengths columns", "long_rows layer_norm"]
    printed = "".join(
        run_suite(emulator, program, *words.split(), EMU_PROCESSORS=processors).stdout
        for words in (*tests, "long_rows columns", "row_batches spectra")
        for processors in ("2", "400")
    )
    wanted = {way for way in SUITE_WAYS if not re.search(lacking, way)}
    assert set(re.findall(r"reached (\w+)", printed)) == wanted


SPEC = """
[transform.centre]
dims = ["row", "col"]
over = ["col"]
block_sizes = [64]
inputs.x = "f32"
outputs.y = "f32"
folds.mean = { operator = "sum", finish = "acc / n" }
folds.top = { operator = "max", map = "x - mean" }
body = "y = (x - mean) / top;"
"""

KERNELS, SQUADS, ROWS = "tiny_gpu.cu", "foldgen/gpu/squads.h", "foldgen/gpu/rows.h"
# The file, the text to replace and its replacement, and a pattern for what the failure says.
FAULTS = {
    "none": (KERNELS, "fg_expect", "fg_expect", None),
    "cluster not awaited": (KERNELS, "fg_await_cluster();", "{}", "not initialised"),
    "never ready": (KERNELS, "fg_cluster_ready();", "", "can never end"),
    "too much expected": (KERNELS, "job->valid * 4", "job->valid * 8", "can never end"),
    "too little expected": (KERNELS, "job->valid * 4", "4", "more than it expects"),
    "a block leaves": (KERNELS, "if (squad.count == 0)", "if (fg_block() == 1)", "has exited"),
    "signal not awaited": (SQUADS, "fg_await_signal(signal);", "", "same|has exited"),
    "one set of cells": (SQUADS, "(sweep) % 2", "0", "same"),
    "stash too small": (ROWS, "stashed * run)", "stashed * run / 2)", "heap-buffer-overflow"),
    "stash not filled": (KERNELS, "if (job->stashed > 0)", "if (job->stashed > 99)", "same"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault(fault, tmp_path):
    only_thorough(fault != "too much expected")
    file, old, new, symptom = FAULTS[fault]

    def plant(name, text):
        assert name != file or old in text
        return text.replace(old, new) if name == file else text

    emulator = backend("emulated32")
    program = build(emulator, [write(tmp_path / "tiny.toml", SPEC)], SOURCES, plant)
    done = run_suite(emulator, program, "long_rows", check=not symptom)
    assert not symptom or (done.returncode != 0 and re.search(symptom, done.stderr)), done.stderr


@pytest.mark.parametrize("warp", [32, 64])
def test_rows_under_the_hip_header(warp, tmp_path):
    only_thorough(True)
    emulator = backend(f"emulated{warp}")
    hip = replace(emulator, gpu=(*emulator.gpu, *HIP))
    program = build(hip, [write(tmp_path / "tiny.toml", SPEC)], SOURCES)
    for test in ("row_lengths", "long_rows"):
        run_suite(hip, program, test)
