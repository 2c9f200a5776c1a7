"""`foldgen check` finds faults that a compiler plants, and says their cause.

Its GPU is the emulator, behind a script that stands in for nvcc.
"""

import json
import re
import shlex
import sys

import pytest

import backends
from projects import write
from support import CC, CXX, ROOT, WARNINGS, need, only_thorough, run
from test_check import GATHER, REFERENCES, SHAPES, check, operator, reduction, verdicts

PROBES = "foldgen_probe_shims.h"


def planting(folder, name, faults, *compiler):
    listed = write(folder / f"{name}.json", json.dumps(faults))
    script = ROOT / "tests/planting_compiler.py"
    return shlex.join([sys.executable, "-S", str(script), str(listed), *compiler])


def check_planted(folder, text, faults, *options):
    return check(folder, text, *options, CC=planting(folder, "cc", faults, CC))


def emulated_nvcc(folder, faults, warp=32):
    """The variables that make the emulator the GPU."""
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
    listing = shlex.quote(str(folder / "listing"))
    write(folder / "cuobjdump", f"#!/bin/sh\n! test -e {listing} || cat {listing}\n").chmod(0o755)
    return {"NVCC": shlex.quote(str(nvcc)), "NVCCFLAGS": "-O0"}


def check_emulated(folder, text, faults, *options, warp=32):
    return check(folder, text, *options, gpu="cuda", **emulated_nvcc(folder, faults, warp))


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
        at_start("s_axis_axis", "length -= inner == 70;", "s.c"),
        at_start("s_pieces_merge", "left->nodes[0]++;", "s.c"),
        instead("x + 1", "x + 2", "optimised:s_shims.h"),
        instead("(size_t)args->stride_stride", "(size_t)(args->stride_stride < 0 ? -1 : 1)"),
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
    only_thorough(warp == 64)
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
    for name in ("blockrows", "shallow"):
        units[name] = ("axis", *at_start(rf"s_impl_{name}_{name}\d+", "return;", kernels)[1:])
    units["parts"] = ("pieces", r"(parts_tile\(&args, part.at)", r"\1 / 2")
    text = "".join(reduction(n, "i64", "sum", f'shapes = "{u[0]}"') for n, u in units.items())
    faults = [[kernels, pattern, new] for _, pattern, new in units.values()]
    text += box("steps", '["z"]') + scaling("halo")
    for name, (kernel, test) in {"steps": LINES["steps"], "halo": PATCHES["halo"]}.items():
        faults.append(at_start(rf"s_impl_{name}_{kernel}\d+", f"if ({test}) return;", kernels))
    done = check_emulated(tmp_path, text, faults)
    assert "ok      GPU arithmetic" in done.stdout
    names = [f"{name}_{unit[0].replace('pieces', 'piece')}" for name, unit in units.items()]
    assert differences(done) == [(name, "GPU") for name in [*names, "steps", "halo"]]
    *_, steps, halo = map(named_sizes, errors(done).values())
    assert steps["u_stride_x"] == 1 and halo["y_stride_row"] > halo["n_col"]
    assert "other bits from only s_team_segments on the GPU" in done.stderr


def box(name, over, via='via = "stride"'):
    text = f'[reduce.{name}]\ndims = ["z", "y", "x"]\nover = {over}\noperator = "sum"\n'
    return text + f'inputs.u = {{ type = "f32", {via} }}\n'


def scaling(name):
    text = f'[transform.{name}]\ndims = ["row", "col"]\nbody = "y = 2 * x;"\n'
    return text + "".join(
        f'{o} = {{ type = "f32", via = "stride" }}\n' for o in ("inputs.x", "outputs.y")
    )


def named_sizes(notes):
    return {name: int(size) for name, size in re.findall(r"(\w+) = (-?\d+), ", notes)}


def test_a_fault_with_dims_on_the_cpu_names_the_extents_and_strides(tmp_path):
    text = box("empty", '["y"]') + box("single", '["y"]') + box("backwards", '["z", "x"]')
    text += box("strips", '["z"]', 'dims = ["z", "x"]') + box("crashes", '["z", "y", "x"]')
    text += scaling("gaps") + scaling("turned") + scaling("sound")
    faults = [
        at_start("s_empty", "n_z *= n_y > 0;", "s.c"),
        at_start("s_single", "u_stride_z *= n_y > 1;", "s.c"),
        at_start("s_backwards", "u_stride_y *= u_stride_y > 0;", "s.c"),
        at_start("s_impl_strips_join_cells", "width -= width > 64;", "s.c"),
        at_start("s_crashes", "if (u_stride_z < u_stride_y && u_stride_z > 0) abort();", "s.c"),
        at_start("s_gaps", "if (y_stride_row == (ptrdiff_t)n_col + 3) y_stride_row -= 3;", "s.c"),
        at_start("s_turned", "if (x_stride_row == 1 && n_col > 1) x_stride_col = 1;", "s.c"),
    ]
    done = check_planted(tmp_path, text, faults)
    names = "empty single backwards strips crashes gaps turned".split()
    assert verdicts(done) == dict.fromkeys(names, "FAILED") | {"sound": "ok"}
    found = dict(zip(names, errors(done).items(), strict=True))
    empty, single, backwards, strips, _, gaps, turned = (named_sizes(n) for _, n in found.values())
    assert (empty["n_y"], single["n_y"]) == (0, 1)
    assert list(backwards) == ["n_z", "n_y", "n_x", "u_stride_z", "u_stride_y", "u_stride_x"]
    assert backwards["u_stride_y"] < 0
    assert list(strips) == ["n_z", "n_y", "n_x"] and strips["n_y"] * strips["n_x"] > 64
    assert re.search(r"on the CPU, with n_z = \d+, .*, u_stride_x = \d+;", found["crashes"][0])
    assert gaps["y_stride_row"] == gaps["n_col"] + 3
    assert (turned["x_stride_row"], turned["x_stride_col"]) == (1, turned["n_row"])


# Each way in which kernels take a view: the kernel, and what is then true of its arguments.
LINES = {
    "teams": ("teamrows", "job.length > 1"),
    "warps": ("warprows", "true"),
    "block": ("blockrows", "job.parts == 1"),
    "blocks": ("blockrows", "job.parts > 1"),
    "group": ("shallow", "job.direction == FG_ACROSS"),
    "group_along": ("shallow", "job.direction == FG_ALONG"),
    "across": ("columns", "job.direction == FG_ACROSS && job.parts == 1"),
    "along": ("columns", "job.direction == FG_ALONG"),
    "down": ("columns", "job.direction == FG_DOWN"),
    "tiles": ("columns", "job.tiles.extent > 1 && job.parts > 1"),
    "teams_along": ("narrow", "job.depth > 1"),
    "staged": ("narrow", "job.parts > 1"),
    "brief_rows": ("brief", "!job.crosswise && job.length > 1"),
    "brief_columns": ("brief", "job.crosswise && job.parts == 1"),
    "brief_parts": ("brief", "job.parts > 1"),
    "staged_steps": ("narrow", "job.groups << job.row_shift < FG_MIN(job.length, 1U << job.shift)"),
    "steps": ("columns", "job.groups << job.row_shift < FG_MIN(job.length, 1U << job.shift)"),
}
BENT = "!args.fg_levels[0].last && args.fg_levels[0].extent == 3"
PATCHES = {
    "aligned": ("patches", "job.lines > 1 && job.length > 8 && !job.skew_mask && !job.line_bits"),
    "halo": ("patches", "job.lines > 1 && job.skew && job.skew_mask"),
    "bent": ("patches", BENT),
    "brief": ("brief", "job.threads > job.across.extent"),
    "transposed": ("patches", "job.line_bits > 0 && job.lines > 32"),
}


def test_the_cases_of_a_view_reach_each_way_of_its_kernels(tmp_path):
    text = reduction("flat", "f32", "sum", 'shapes = "axis"') + scaling("scale")
    text += box("strided", '["y", "x"]') + box("packed", '["x"]', 'dims = ["z", "x", "y"]')
    text += box("whole", '["z", "y", "x"]')
    ways = {
        "flat": LINES,
        "packed": LINES,
        # With one dim kept there is no outer one.
        "strided": {way: LINES[way] for way in LINES if "along" not in way}
        | {"bent": ("warprows", BENT)},
        "whole": {"blocks": LINES["blocks"], "bent": ("blockrows", BENT)},
        "scale": PATCHES,
    }
    report = 'if (fg_block() + fg_thread() == 0 && {}) __builtin_puts("reached {} {}");'
    reports = [
        at_start(rf"s_impl_{unit}_{kernel}\d+", report.format(test, unit, way), "s_gpu.cu")
        for unit, own in ways.items()
        for way, (kernel, test) in own.items()
    ]
    done = check_emulated(tmp_path, text, reports)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert done.stdout.count("CPU bits, GPU bits") == len(ways)
    reached = set(re.findall(r"reached (\w+) (\w+)", done.stdout))
    assert reached == {(unit, way) for unit, own in ways.items() for way in own}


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
