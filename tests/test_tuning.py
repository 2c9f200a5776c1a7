"""Tuning files are read, refused when wrong, and never change a bit of a result."""

import re

import pytest

from backends import UNIT_SOURCES, backend, build, run_suite
from foldgen.plan.tuning import Choice, Tuned
from foldgen.read import tuning_file
from projects import write
from support import WARNINGS, foldgen, need, only_thorough, run
from test_suite import DIMS_TESTS

SPEC = """
[types.rgb]
fields = { r = "u8", g = "u8", b = "u8" }

[reduce.sum]
types = ["f32"]
operator = "sum"
shapes = ["segments", "axis"]

[reduce.most]
types = ["u8"]
operator = "max"

[reduce.where]
inputs = { x = { type = "f64", via = "index" } }
operator = "argmin"

[transform.swap]
params = { k = "u8" }
inouts = { c = "rgb" }
body = "c = (rgb){c.b, c.g + k, c.r};"

[reduce.smooth]
params = { a = { type = "f32", via = "pointer" }, u = { type = "f32", via = "array" } }
inputs.on = { type = "bool", via = "bits" }
inouts.y = { type = "f32", via = "index", index = "i32" }
where = "on"
body = "y += a * u[i % 256];"
folds.most = { operator = "max", map = "y" }
"""
DIMS = """
[reduce.rows]
dims = ["row", "col"]
over = ["col"]
inputs.x = { type = "bf16", via = "stride" }
inputs.w = { type = "f32", via = "index", dims = ["col"] }
map = "x * w"
operator = "sum"

[reduce.columns]
dims = ["row", "col"]
over = ["row"]
inputs.x = "u8"
operator = "argmax"

[transform.turn]
dims = ["z", "y", "x"]
inputs.on = { type = "bool", via = "bits", dims = ["y"] }
inputs.u = { type = "u8", dims = ["z", "x", "y"] }
outputs.v = { type = "u8", via = "stride" }
body = "v = on ? u : 1;"
"""
ROWS = """
[transform.centre]
dims = ["row", "col"]
over = ["col"]
inputs = { x = "f16", w = { type = "f32", dims = ["col"] } }
outputs = { y = "f16", means = { type = "f32", dims = ["row"], via = "stride" } }
folds.mean = { operator = "sum", map = "x", finish = "acc / n" }
body = "y = (x - mean) * w; means = mean;"

[reduce.spread]
dims = ["row", "col"]
over = ["row"]
inputs.x = "f32"
folds.top = { operator = "max" }
folds.gaps = { operator = "sum", map = "top - x" }

[transform.share]
inouts.x = "f64"
folds.top = { operator = "max" }
body = "x -= top;"
"""
KEYED = """
[reduce.bins]
inputs.x = "u8"
key = "x / 2"
operator = "max"
shapes = ["keys", "groups", "prefixes", "parts"]

[reduce.given]
inputs.x = "f32"
operator = "argmin"
shapes = ["keys"]
"""
UNITS = ["sum_f32", "most_u8", "where", "smooth", "rows", "columns", "swap", "turn"]

# Version 1, as the first release wrote it. Every later release must read this text.
VERSION_1 = """# Written by foldgen tune. It changes speed, never a result.
version = 1
vendor = "nvidia"
architecture = "9.0"

[units]
sum_f32 = { block_size = 128, loads = 2 }
since_removed = { block_size = 64, loads = 1 }
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "tuned.toml").write_text(SPEC)
    return tmp_path / "tuned.toml"


def test_version_1_is_read_from_beside_the_spec(spec):
    spec.with_name("tuned.tuning.toml").write_text(VERSION_1)
    foldgen("generate", spec, "-o", spec.parent / "out")
    kernels = (spec.parent / "out/tuned_gpu.cu").read_text()
    assert "sum_f32_LOADS = 2," in kernels
    assert re.search(r"(?s)sum_f32_tuning\[\] = [^;]*FG_SM\(9, 0\), .block = 128,", kernels)
    assert "sum_f32_reduce128" in kernels


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", ":2: error: this foldgen reads tuning files of version 1"),
        ('"nvidia"', '"nvida"', ":3: error: unknown vendor 'nvida'; did you mean 'nvidia'?"),
        ('"9.0"', '"sm_90"', ":4: error: 'architecture' must be two numbers"),
        ('vendor = "nvidia"', "", ": error: the file needs 'vendor'"),
        ("128", "100", ":7: error: 'block_size' must be one of"),
        ("loads = 2", "loads = 3", ":7: error: 'loads' must be one of"),
    ],
)
def test_a_wrong_file_is_refused(spec, old, new, message):
    (spec.parent / "mine.toml").write_text(VERSION_1.replace(old, new))
    arguments = ["-o", spec.parent / "out", "--tuning", spec.parent / "mine.toml"]
    done = foldgen("generate", spec, *arguments, check=False)
    assert done.returncode == 1 and f"mine.toml{message}" in done.stderr
    assert not (spec.parent / "out").exists()


@pytest.mark.parametrize(
    ("block", "loads", "dims"), [(64, 8, False), (128, 2, False), (1024, 1, False), (64, 8, True)]
)
@pytest.mark.parametrize("name", ["emulated32", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_tuning_changes_no_bit(spec, name, block, loads, dims):
    only_thorough((dims or block > 64) and name != "gpu")
    spec.write_text(DIMS if dims else SPEC)
    choices = "".join(f"{unit} = {{ block_size = {block}, loads = {loads} }}\n" for unit in UNITS)
    spec.with_name("tuned.tuning.toml").write_text(VERSION_1.split("sum_f32")[0] + choices)
    program = build(backend(name), [spec], UNIT_SOURCES)
    for test in DIMS_TESTS if dims else ("units", "segments", "axes"):
        run_suite(backend(name), program, test, SUITE_SMALL="1")


@pytest.mark.parametrize(("block", "loads"), [(64, 1), (128, 2), (64, 8)])
@pytest.mark.parametrize("name", ["emulated32", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_tuning_changes_no_bit_of_a_row(spec, name, block, loads):
    only_thorough(name != "gpu")
    spec.write_text(ROWS)
    choices = dict.fromkeys(("centre", "spread", "share"), Choice(block, loads))
    tuned = tuning_file.spell(Tuned("nvidia", (9, 0), choices))
    spec.with_name("tuned.tuning.toml").write_text(tuned)
    program = build(backend(name), [spec], [*UNIT_SOURCES, "test_rows.c"])
    for test in ("row_lengths", "long_rows"):
        run_suite(backend(name), program, test, SUITE_SMALL="1")


def test_a_choice_leaves_the_blocks_of_keys_groups_and_prefixes_alone(spec):
    only_thorough(True)

    def kernels():
        foldgen("generate", spec, "-o", spec.parent / "out")
        text = (spec.parent / "out/tuned_gpu.cu").read_text()
        return set(re.findall(r"FG_ENTRY\(tuned_impl_bins_(\w+)\)", text))

    spec.write_text(KEYED)
    usual = kernels()
    tuned = Tuned("nvidia", (9, 0), {"bins": Choice(64, 8)})
    spec.with_name("tuned.tuning.toml").write_text(tuning_file.spell(tuned))
    assert {re.sub(r"\d+", "", kernel) for kernel in usual} > {"keyed", "slender", "long_tiles"}
    assert kernels() - usual == {"reduce64"}


def test_list_and_mpi_have_the_functions_of_those_shapes(spec):
    only_thorough(True)
    spec.write_text(KEYED)
    listed = foldgen("list", spec).stdout
    endings = ["", "_keys", "_keys_workspace", "_groups", "_prefixes", "_prefixes_before"]
    assert re.findall(r"tuned_bins(\w*)\(", listed) == [*endings, "_part", "_merge", "_result"]
    assert "\nsize_t tuned_given_keys_workspace(size_t count);\n" in listed
    need("mpicc")
    foldgen("generate", spec, "-o", spec.parent / "out")
    call = "fg_status f(uint8_t *x) { return tuned_bins_allreduce(0, MPI_COMM_WORLD, 1, x, x); }"
    source = write(spec.parent / "out/call.c", f'#include "tuned_mpi.h"\n{call}\n')
    assert (
        run("mpicc", "-std=c11", *WARNINGS, "-fsyntax-only", source, f"-I{source.parent}").stderr
        == ""
    )


def test_a_choice_for_a_unit_with_dims_is_read_again(spec):
    spec.write_text(DIMS)
    tuned = Tuned("nvidia", (9, 0), {"rows": Choice(64, 8), "turn": Choice(1024, 8)})
    spec.with_name("tuned.tuning.toml").write_text(tuning_file.spell(tuned))
    foldgen("generate", spec, "-o", spec.parent / "out")
    kernels = (spec.parent / "out/tuned_gpu.cu").read_text()
    for words in ("rows_LOADS = 8", "rows_blockrows64", "turn_LOADS = 8", "turn_patches1024"):
        assert words in kernels
