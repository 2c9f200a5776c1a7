"""`foldgen check` on keys, groups and prefixes."""

import pytest

from projects import write
from support import gpu_vendor, only_thorough
from test_check import check, operator, reduction, verdicts
from test_check_faults import (
    at_start,
    check_emulated,
    check_planted,
    differences,
    errors,
    instead,
    named_sizes,
)

KEYS, GROUPS, PREFIXES = (f'shapes = "{shape}"\n' for shape in ("keys", "groups", "prefixes"))
ALL = 'shapes = ["keys", "groups", "prefixes"]\n'
ORDERED = 'shapes = ["groups", "prefixes"]\n'

# The first's bits depend on the tree, and the second's on each item's place. The third's key would
# divide by zero if it ran for an item that fails.
SOUND = (
    reduction("mean", "f32", "sum", ORDERED + 'init = true\nfinish = "acc / (n + 1)"')
    + reduction("top", "i32", "argmax", ALL + 'keys = "u16"')
    + reduction(
        "binned",
        "i32",
        "sum",
        KEYS + 'params.width = "u8"\nwhere = "x % 7"\nkey = "(width + i) % 900 / (x % 7)"',
    )
)
MORE = (
    '[types.affine]\nfields = { a = "u32", b = "u32" }\n'
    + operator("chain", "affine", "{1, 0}", "(T){a.a * b.a, a.b * b.a + b.b}", ORDERED)
    + reduction("exact", "f64", "exact_sum", 'shapes = ["keys", "groups", "parts"]\nkeys = "i64"')
    + reduction("bytes", "u8", "max", ALL + 'keys = "u8"')
    + reduction("halves", "bf16", "min", ALL + 'keys = "u32"')
    + f"""
[reduce.table]
inputs.on = {{ type = "bool", via = "bits" }}
inputs.x = {{ type = "f32", via = "stride" }}
where = "on"
folds.least = {{ operator = "argmin", map = "x" }}
folds.count = {{ operator = "sum", map = "1", accumulator = "u64", where = "x > 1" }}
{ALL}"""
)


def assert_sound(done, count, bits):
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert done.stdout.count(f"{bits}\n") == len(verdicts(done)) == count
    called = "s_top, s_top_keys, s_top_groups, s_top_prefixes, s_top_prefixes_before"
    assert f"called {called}\n" in done.stdout


def test_faults_on_the_cpu_are_found_and_sound_units_pass(tmp_path):
    # Each function that is to fail, its unit, and what it does wrong.
    spoilt = {
        "given_keys": (reduction("given", "i32", "sum", KEYS), "n -= n > 9;"),
        "passes_keys": (reduction("passes", "u8", "max", KEYS), "count -= count > 32768;"),
        "wide_groups": (reduction("wide", "u8", "max", GROUPS), "width -= width == 64;"),
        "last_prefixes": (reduction("last", "u8", "max", PREFIXES), "n -= n > 5000;"),
        "none_prefixes_before": (reduction("none", "u8", "max", PREFIXES), "if (!n) return FG_OK;"),
    }
    text = SOUND + "".join(unit for unit, _ in spoilt.values())
    faults = [at_start(f"s_{name}", fault, "s.c") for name, (_, fault) in spoilt.items()]
    text += reduction("computed", "u8", "max", KEYS + 'key = "x / 3"')
    faults.append(instead("x / 3", "x / 4"))
    done = check_planted(tmp_path, text, faults)
    assert differences(done) == [(name, "CPU") for name in (*spoilt, "computed_keys")]
    assert [verdicts(done)[name] for name in ("mean", "top", "binned")] == 3 * ["ok"]
    given, passes, wide, last, none, _ = errors(done).values()
    assert named_sizes(given) == {"n": 33, "count": 3}
    assert "at result[33000], in a small workspace" in passes
    assert named_sizes(wide) == {"n": 1003, "count": 9, "width": 64}
    assert "n = 70001, at result[70000]" in last
    assert "only s_none_prefixes_before on the CPU" in none


def test_the_definitions_see_the_order_of_a_tree_and_every_bit_of_a_key(tmp_path):
    only_thorough(True)
    text = reduction("scan", "f32", "sum", PREFIXES) + reduction("rows", "f32", "sum", GROUPS)
    text += reduction("long", "i32", "sum", KEYS + 'keys = "i64"')
    faults = [
        instead(
            "stack[depth - 4].value, b = stack[depth - 3]",
            "stack[depth - 3].value, b = stack[depth - 4]",
            "s.c",
        ),
        instead("b = rows[1], c = rows[2]", "b = rows[2], c = rows[1]", "s.c"),
        instead("((const int64_t *)tally->keys)[i]", r"(int32_t)\g<0>", "s.c"),
    ]
    done = check_planted(tmp_path, text, faults)
    names = ("scan_prefixes", "rows_groups", "long_keys")
    assert differences(done) == [(name, "CPU") for name in names]


# Each way in which kernels take items: a unit's shape, the kernel, and what is true of its job.
WAYS = {
    "copies": ("keys", "keyed", "job.copy_bits > 2 && job.count > 100"),
    "slots": ("keys", "keyed", "job.slots < job.count"),
    "passes": ("keys", "results", "job.first > 0"),
    "slender": ("groups", "slender", "job.width > 1"),
    "broad": ("groups", "broad", "true"),
    "levels": ("groups", "slender", "job.slots > 2 * s_impl_levels_JOINED"),
    "brief": ("prefixes", "short_tiles", "job.tiles > 1"),
    "long": ("prefixes", "long_tiles", "job.tiles > 1"),
}


def test_a_fault_in_any_kind_of_kernel_is_found(tmp_path):
    only_thorough(True)
    text, faults = "library.block_sizes = [64]\n", []
    for name, (shape, kernel, test) in WAYS.items():
        text += reduction(name, "i32", "sum", f'shapes = "{shape}"')
        faults.append(at_start(rf"s_impl_{name}_{kernel}\d*", f"if ({test}) return;", "s_gpu.cu"))
    done = check_emulated(tmp_path, text, faults)
    assert differences(done) == [(f"{name}_{way[0]}", "GPU") for name, way in WAYS.items()]


@pytest.mark.parametrize("gpu", ["none", "emulated", pytest.param("auto", marks=pytest.mark.gpu)])
def test_sound_units_pass_with_a_tuning_file(tmp_path, gpu):
    only_thorough(gpu != "auto")
    if gpu == "auto" and not gpu_vendor():
        pytest.skip("this machine has no GPU")
    choices = (
        "mean = { block_size = 64, loads = 8 }\ntop = { block_size = 1024, loads = 1 }\n"
        "binned = { block_size = 128, loads = 2 }\n"
    )
    heading = 'version = 1\nvendor = "nvidia"\narchitecture = "9.0"\n[units]\n'
    write(tmp_path / "s.tuning.toml", heading + choices)
    if gpu == "emulated":
        assert_sound(check_emulated(tmp_path, SOUND, []), 3, "CPU bits, GPU bits")
    else:
        bits = "CPU bits" if gpu == "none" else "CPU bits, GPU bits"
        assert_sound(check(tmp_path, SOUND + MORE, gpu=gpu), 8, bits)
