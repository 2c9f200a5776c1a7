"""The emulated suite can fail: each of these faults, planted in generated code, is caught."""

from dataclasses import replace

import pytest

from backends import SAMPLED_SOURCES, UNIT_SOURCES, backend, build, run_suite

SPEC = """
[types.affine]
fields = { a = "u32", b = "u32" }

[operators.compose]
type = "affine"
identity = "{1, 0}"
combine = "(affine){a.a * b.a, a.b * b.a + b.b}"

[reduce.chain]
inputs = { x = "affine" }
map = "{x.a | 1, x.b}"
operator = "compose"
"""

# The file, the text to replace and its replacement, the warp width, and what the failure says.
FAULTS = {
    "none": ("tiny_device.h", "value", "value", 64, None),
    "swapped operands": ("tiny_device.h", "(value, right)", "(right, value)", 32, "same("),
    "32 lanes assumed": ("tiny_gpu.cu", "distance < FG_WARP", "distance < 32", 64, "same("),
    "32 lanes in a mask": (
        "foldgen/gpu/simt.h",
        "(~(fg_lanes)0)",
        "0xffffffffU",
        64,
        "leaves it out",
    ),
    "barrier dropped": ("tiny_device.h", "fg_barrier();", "", 32, "same("),
    "barrier for some": (
        "tiny_device.h",
        "fg_barrier();",
        "if (warp) fg_barrier();",
        32,
        "barrier",
    ),
    "shuffle for some": ("tiny_device.h", "fg_exchange(", "if (rank) fg_exchange(", 32, "shuffle"),
    "ticket not reset": (
        "foldgen/gpu/simt.h",
        "fg_take_ticket(ticket, expected)",
        "fg_take_ticket(ticket, 0)",
        64,
        "same(",
    ),
    "board kept": ("foldgen/gpu/board.h", "&node[k], 0)", "&node[k], 1)", 32, "tickets"),
    "second tile first": ("tiny_gpu.cu", "(*value, next)", "(next, *value)", 32, "same("),
    "early block collects": ("tiny_gpu.cu", "*drawn + 1 ==", "tile + 1 ==", 32, "can never end"),
    "request past the end": (
        "foldgen/gpu/foresight.h",
        "at < end;",
        "at < end + 256;",
        32,
        "heap-buffer-overflow",
    ),
    "read past the end": ("tiny_gpu.cu", "k, count - 1)", "k, count)", 32, "heap-buffer-overflow"),
    "alignment assumed": (
        "foldgen/gpu/loads.h",
        "% FG_GRAIN(bytes) == 0",
        "> bytes",
        32,
        "misaligned",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault(fault, tmp_path):
    file, old, new, warp, symptom = FAULTS[fault]

    def plant(name, text):
        assert name != file or old in text
        return text.replace(old, new) if name == file else text

    (tmp_path / "tiny.toml").write_text(SPEC + "block_sizes = [64]\n" * ("tile" in fault))
    emulator = backend(f"emulated{warp}")
    program = build(emulator, [tmp_path / "tiny.toml"], UNIT_SOURCES, plant)
    done = run_suite(emulator, program, "units", check=False)
    assert (done.returncode != 0 and symptom in done.stderr) if symptom else done.returncode == 0, (
        done.stderr
    )


def test_a_block_that_waits_for_one_that_has_not_started(tmp_path):
    """Prefixes whose blocks take their own numbers for tiles, and do not draw them."""
    drawn = "fg_take_number(started, blocks)"

    def plant(name, text):
        assert name != "foldgen/gpu/board.h" or drawn in text
        return text.replace(drawn, "((void)started, fg_block())")

    (tmp_path / "tiny.toml").write_text(SPEC + 'shapes = ["prefixes"]\nblock_sizes = [64]\n')
    emulator = backend("emulated32")
    emulator = replace(emulator, gpu=(*emulator.gpu, "-O0"))
    program = build(emulator, [tmp_path / "tiny.toml"], SAMPLED_SOURCES, plant)
    done = run_suite(emulator, program, "prefixes", check=False)
    assert done.returncode != 0
    assert "a wait for another block" in done.stderr, done.stderr
