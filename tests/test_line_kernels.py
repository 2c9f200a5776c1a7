"""The suite reaches each way in which a launch is fitted to a call's lines or segments."""

import re

import pytest

from backends import UNIT_SOURCES, announce, backend, build, run_suite
from projects import write
from test_keyed_kernels import quickly_built

SPEC = """
[reduce.crossed]
dims = ["p", "q"]
over = ["q"]
inputs = { x = "f32", y = { type = "f32", dims = ["q", "p"] } }
map = "x * y + (f32)(i + 3 * p)"
operator = "sum"
block_sizes = [64]

[reduce.halves]
inputs.x = "f16"
map = "x / (f32)(i + 1)"
operator = "sum"
shapes = ["axis", "segments"]
"""
KERNELS = "tiny_gpu.cu"

# Each way: the function that takes it, and what is then true.
WAYS = {
    "transposed_rows_as_columns": (r"crossed_columns\d+", "args.fg_steps[0] == 1"),
    "transposed_rows_abreast": (r"crossed_blockrows\d+", "job.abreast > 1 && job.parts > 1"),
    "short_rows_as_columns": (r"halves_shallow\d+", "args.fg_steps[0] == 1 && job.length > 1"),
    "fewer_warps_for_a_row": ("halves_blockrows256", "job.sight.threads < 256"),
    "half_a_block_for_a_segment": ("singles256", "job.threads == 128"),
    "thin_segment": ("halves_thin", "at > i"),
}


def report(name, text):
    for way, (function, test) in WAYS.items() if name == KERNELS else ():
        text = announce(text, function, f"fg_block() < 4 && fg_thread() == 0 && {test}", way)
    return "#include <stdio.h>\n" * (name == KERNELS) + text


@pytest.mark.parametrize("warp", [32, pytest.param(0, id="gpu", marks=pytest.mark.gpu)])
def test_the_suite_reaches_each_way(warp, tmp_path):
    chosen = quickly_built(warp) if warp else backend("gpu")
    program = build(chosen, [write(tmp_path / "tiny.toml", SPEC)], UNIT_SOURCES, report)
    tests = ["planes", "long_lines", "axes", "segments"]
    printed = "".join(run_suite(chosen, program, test).stdout for test in tests)
    assert set(re.findall(r"is (\w+)", printed)) == set(WAYS)
