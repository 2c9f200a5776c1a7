"""`foldgen check` finds faults that a compiler plants, and says their cause.

Its GPU is the emulator, behind a script that stands in for nvcc.
"""

import json
import os
import re
import shlex
import sys

import pytest

import backends
from projects import write
from support import CC, CXX, ROOT, WARNINGS, need, run
from test_check import GATHER, REFERENCES, SHAPES, check, operator, reduction, verdicts

PROBES = "foldgen_probe_shims.h"


def planting(folder, name, faults, *compiler):
    listed = write(folder / f"{name}.json", json.dumps(faults))
    script = ROOT / "tests/planting_compiler.py"
    return shlex.join([sys.executable, "-S", str(script), str(listed), *compiler])


def check_planted(folder, text, faults, *options):
    return check(folder, text, *options, CC=planting(folder, "cc", faults, CC))


def check_emulated(folder, text, faults, *options, warp=32):
    need(CC, CXX, "ar")
    for name in ("simt", "driver"):
        source = backends.TESTS / f"emulator/{name}.c"
        run(CC, "-std=c11", "-O2", f"-DEMU_WARP={warp}", *WARNINGS, "-c", source, cwd=folder)
    run("ar", "rc", "libcudart_static.a", "simt.o", "driver.o", cwd=folder)
    flags = [flag for flag in backends.emulator(warp).gpu if flag not in backends.SANITIZERS]
    compiler = planting(folder, "nvcc", faults, *flags)
    script = f"""#!/bin/sh
    [ "$1" = --dryrun ] && exec echo {shlex.quote(f'"-L{folder}"')}
    exec {compiler} "$@" {shlex.join(backends.INCLUDES)}
    """
    nvcc = write(folder / "nvcc", script)
    nvcc.chmod(0o755)
    given = {"NVCC": shlex.quote(str(nvcc)), "NVCCFLAGS": "-O0"}
    return check(folder, text, *options, gpu="cuda", **given)


def instead(old, new, file="s_shims.h"):
    return [file, re.escape(old), new]


def at_start(function, statement, file):
    """A statement at the start of a function's body."""
    return [file, rf"\b{function}\([^;{{)]*\)\n{{", rf"\g<0> {statement}"]


def errors(done):
    """Each error's message, and what follows it."""
    return dict(re.findall(r"(?m)^s\.toml[:\d]*: error: (.*)\n((?: .*\n)*)", done.stderr))


def differences(done):
    found = (re.match(r"s_(\w+) gives other bits on the (\w+)", line) for line in errors(done))
    return [match.groups() for match in found if match]


# What each compiler's fault does to a probe, what check must call it, and part of the cure.
MISCOMPILES = [
    ("a * b;", "a * b * 0;", "flushes denormal numbers", "-ffast-math"),
    ("(a + b) - a", "b", "regroups or widens its sums", "-ffast-math"),
    ("a / 3", "a * (1.0F / 3)", "multiplies by reciprocals", "-freciprocal-math"),
    ("a + 0", "a", "ignores the sign of zero", "-fno-signed-zeros"),
    ("y = a != a", "y = 0", "assumes that there are no NaNs", "-ffinite-math-only"),
    ("x.re * y.re - x.im * y.im", "fma(x.re, y.re, -x.im * y.im)", "fuses a complex", "vectorize"),
    ("(f32)a.im", "a.im", "drops a cast from double to float", "-fno-tree-slp-vectorize"),
]


def test_each_probe_names_its_fault_and_the_cure(tmp_path):
    faults = [instead(old, new, PROBES) for old, new, _, _ in MISCOMPILES]
    done = check_planted(tmp_path, reduction("total", "i32", "sum"), faults)
    assert done.returncode == 1
    assert "FAILED  CPU arithmetic" in done.stdout
    assert verdicts(done) == {"total": "ok"}
    for (message, notes), (*_, fault, cure) in zip(errors(done).items(), MISCOMPILES, strict=True):
        assert message.startswith(f"the CPU build {fault}")
        assert cure in notes


def test_a_failed_probe_is_the_likeliest_cause(tmp_path):
    faults = [instead("(f32)a.im", "a.im", PROBES), instead("(f32)x", "x")]
    done = check_planted(tmp_path, reduction("total", "f64", "sum", 'map = "(f32)x"'), faults)
    notes = errors(done)["s_total gives other bits on the CPU than its definition does"]
    assert "likeliest cause: the CPU build drops a cast" in notes


def test_faults_on_the_cpu_are_narrowed_down(tmp_path):
    text = REFERENCES + "".join(
        reduction(name, "i32", "sum", f'shapes = "{name}"')
        for name in ("segments", "axis", "pieces")
    )
    text += reduction("plain", "i32", "sum", 'map = "x + 1"')
    for way in ("stride", "index"):
        text += f'[reduce.{way}]\ninputs.{way} = {{ type = "i32", via = "{way}" }}\n'
        text += 'operator = "argmax"\n'
    faults = [
        at_start("s_segments_segments", "count -= count > 100;", "s.c"),
        at_start("s_axis_axis", "length -= inner > 64;", "s.c"),
        at_start("s_pieces_merge", "left->nodes[0]++;", "s.c"),
        instead("x + 1", "x + 2", "optimised:s_shims.h"),
        instead("* args->stride_stride", "* (args->stride_stride < 0 ? -1 : 1)"),
        instead("args->index_index[at]", "at"),
        instead("ref.columns[i]", "ref.columns[i / 2]"),
        instead("= value >> 8", "= value >> 7"),
    ]
    done = check_planted(tmp_path, text, faults, GATHER)
    assert "ok      CPU arithmetic" in done.stdout
    names = "gathered segments_segments axis_axis pieces_piece plain stride index stored".split()
    assert differences(done) == [(name, "CPU") for name in names]
    notes = dict(zip(names, errors(done).values(), strict=True))
    assert "other bits from only s_axis_axis on the CPU" in notes["axis_axis"]
    assert "outer = 3, length = 37, inner = 70, at result[0]" in notes["axis_axis"]
    assert "without optimisation it agrees, so the compiler is at fault" in notes["plain"]
    assert "without optimisation it differs too" in notes["stride"]
    assert "at y's array(u8)[" in notes["stored"]
    assert "nan" not in notes["gathered"], "the unit's draw must fill array(T)"


BLOCKS = """
[block.team]
types = ["f16"]
operator = "argmax"
block_sizes = [7, 100]
items_per_thread = 3
"""


@pytest.mark.parametrize("warp", [32, 64])
def test_sound_units_pass_on_the_gpu(tmp_path, warp):
    if warp == 64 and not os.environ.get("FOLDGEN_THOROUGH"):
        pytest.skip("FOLDGEN_THOROUGH is not set")
    text = REFERENCES + BLOCKS + operator("add", "f32", "0", "a + b", "init = true") + SHAPES
    done = check_emulated(tmp_path, text, [], GATHER, warp=warp)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert done.stdout.count("CPU bits, GPU bits") == 3
    assert "ok      s_team_f16: GPU bits\n" in done.stdout
    shapes = ("7", "7x3", "100", "100x3", "warp")
    called = [f"s_team_f16_{shape}{ending}" for shape in shapes for ending in ("", "_first")]
    assert re.findall(r"s_team_f16_\w+", done.stdout) == called
    assert "skipped" not in done.stdout


def test_a_fault_in_any_kind_of_kernel_is_found(tmp_path):
    kernels = "s_gpu.cu"
    # Each unit's shape, and a fault in one of the ways in which its kernels take items.
    units = {
        "lane": ("segments", r"(lane_few\(args, begin, 0, \(unsigned\)length)", r"\1 / 2 + 1"),
        "team": ("segments", r"(team_few\(args, begin, rank[^;]*length)", r"\1 - 1"),
        "warp": ("segments", r"(warp_span\(args, at, 0, 0, count)", r"\1 - 1"),
        "block": ("segments", *at_start("s_impl_block_single", "return;", kernels)[1:]),
        "queue": ("segments", *at_start("s_impl_queue_drain", "return;", kernels)[1:]),
    }
    for name in ("teamrows", "warprows", "blockrows", "columns"):
        units[name] = ("axis", *at_start(rf"s_impl_{name}_{name}\d+", "return;", kernels)[1:])
    units["parts"] = ("pieces", r"(parts_tile\(&args, part.at)", r"\1 / 2")
    text = "".join(reduction(n, "i64", "sum", f'shapes = "{u[0]}"') for n, u in units.items())
    faults = [[kernels, pattern, new] for _, pattern, new in units.values()]
    done = check_emulated(tmp_path, text, faults)
    assert "ok      GPU arithmetic" in done.stdout
    names = [f"{name}_{unit[0].replace('pieces', 'piece')}" for name, unit in units.items()]
    assert differences(done) == [(name, "GPU") for name in names]
    assert "other bits from only s_team_segments on the GPU" in done.stderr


def test_faults_in_blocks_and_probes_are_found(tmp_path):
    header, probes = "s_device.h", "foldgen_probe_gpu.cu"
    text = "".join(BLOCKS.replace("team", name) for name in ("whole", "first", "lanes", "sound"))
    text += reduction("ragged", "i64", "sum", 'shapes = "segments"')
    text += reduction("helped", "f32", "sum", 'map = "x * 2"')
    shortened = [r"(_span\(args, at, 0, 0, count)", r"\1 - 1"]
    faults = [
        [header, r"(s_whole_f16_100x3_first\(storage, items), 300", r"\1, 3"],
        at_start("s_first_f16_7_first", "valid += valid == 1;", header),
        at_start("s_lanes_f16_warp", "width = width == 31 ? 1 : width;", header),
        [probes, *shortened],
        ["s_gpu.cu", *shortened],
        instead("fg_check_helper(a, b)", "fabsf(a) * b + a", PROBES),
        instead("x * 2", "x * 3"),
    ]
    done = check_emulated(tmp_path, text, faults)
    assert "ok      CPU arithmetic" in done.stdout
    assert verdicts(done)["sound_f16"] == "ok"
    names = "ragged_segments helped whole_f16_100x3 first_f16_7_first lanes_f16_warp".split()
    assert differences(done) == [(name, "GPU") for name in names]
    overloads, shuffles, *_ = errors(done)
    assert overloads.startswith("the GPU build gives helpers C++'s float overloads")
    assert shuffles.startswith("the GPU build miscompiles the shuffles")
    _, _, ragged, helped, *_ = errors(done).values()
    assert f"likeliest cause: {shuffles}" in ragged
    assert f"likeliest cause: {overloads}" in helped
