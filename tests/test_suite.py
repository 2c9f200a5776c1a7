"""Runs the C suite of tests/suite on the CPU, on the emulator at both warp widths, and on a GPU."""

import re
import shutil
from dataclasses import replace
from functools import cache

import pytest

from backends import SAMPLED_SOURCES, TESTS, UNIT_SOURCES, backend, build, run_suite, some_units
from support import EXHAUSTIVE, ROOT, THOROUGH, WARNINGS, need, only_exhaustive, only_thorough

SPECS = [ROOT / "generator/stock.toml", TESTS / "specs/custom.toml", TESTS / "specs/refs.toml"]
EVERYWHERE = ["test_cases.c", "test_policies.c", "test_parts.c", "test_classes.cpp"]
EMULATED = [*EVERYWHERE, "test_blocks.cu", "test_emulated.c"]
FILES = {
    "cpu": EVERYWHERE,
    "emulated32": EMULATED,
    "emulated64": EMULATED,
    "gpu": [*EVERYWHERE, "test_blocks.cu", "test_streams.cu"],
}
UNIT_TESTS = ["units", "segments", "axes", "pieces"]


def on(name, *values):
    return pytest.param(name, *values, marks=[pytest.mark.gpu] if name == "gpu" else [])


def names_in(files):
    texts = ((TESTS / "suite" / name).read_text() for name in files)
    return [name for text in texts for name in re.findall(r"^TEST\((\w+)\)", text, re.MULTILINE)]


@cache
def program(name):
    blocks = [TESTS / "specs/blocks.toml"] if name != "cpu" else []
    return backend(name), build(backend(name), SPECS + blocks, UNIT_SOURCES + FILES[name])


@pytest.mark.parametrize(
    ("name", "test", "prefix"),
    [on(n, t, p) for t in UNIT_TESTS for p in ("fg_", "custom_", "refs_") for n in FILES],
)
def test_against_the_reference(name, test, prefix):
    only_thorough(name == "emulated64" and (prefix != "fg_" or test != "units"))
    run_suite(*program(name), test, prefix, EMU_SEED=str(len(test) + len(prefix)))


@pytest.mark.parametrize(("name", "test"), [on(n, t) for n in FILES for t in names_in(FILES[n])])
def test_case(name, test):
    only_thorough(name == "cpu" and test == "counts_past_32_bits")
    run_suite(*program(name), test)


@cache
def program_of(spec, name):
    """What is slow to compile is for thorough runs: the CPU's code for each instruction set, and
    for dims and rows, UBSan on the CPU."""
    chosen = backend(name)
    if name == "cpu" and not THOROUGH:
        chosen = replace(chosen, c=(*chosen.c, "-O1", "-DFG_NO_DISPATCH"))
    if spec != "fused" and chosen.warp and not THOROUGH:
        chosen = replace(chosen, c=(*chosen.c, "-fno-sanitize=undefined"))
    sources = SAMPLED_SOURCES + ["test_rows.c"] * (spec in ("rows", "exact"))
    sources += ["test_exact.c"] * (spec == "exact")
    return chosen, build(chosen, [TESTS / f"specs/{spec}.toml"], sources)


def fused_tests(name):
    if name == "emulated64" and not THOROUGH:
        return []
    if (name == "emulated32" and not THOROUGH) or (name == "emulated64" and not EXHAUSTIVE):
        return ["sampled", "ragged once"]
    return [*UNIT_TESTS, "ragged once"]


@pytest.mark.parametrize(("name", "words"), [on(n, t) for n in FILES for t in fused_tests(n)])
def test_fused_passes(name, words):
    run_suite(*program_of("fused", name), *words.split(), EMU_SEED=str(len(words)))


DIMS_TESTS = ["empty_and_single", "short_lines", "inner_sizes", "planes", "long_lines", "narrow"]


def dims_tests(name):
    return [*DIMS_TESTS, "crowded" if THOROUGH or name == "gpu" else "crowded middle"]


@pytest.mark.parametrize(("name", "words"), [on(n, t) for n in FILES for t in dims_tests(n)])
def test_dims(name, words):
    """The two emulators draw different views."""
    chosen, built = program_of("dims", name)
    for seed in map(str, range(chosen.warp, chosen.warp + (4 if EXHAUSTIVE else 1))):
        run_suite(chosen, built, *words.split(), SUITE_SEED=seed, EMU_SEED=seed)


@pytest.mark.parametrize("test", DIMS_TESTS)
def test_dims_on_the_cpu_under_sanitizers(test):
    run_suite(*program_of("dims", "emulated32"), test, system="host")


ROWS_TESTS = ["row_lengths", "long_rows", "empty_and_single", "short_lines"]


def rows_tests(name):
    if THOROUGH or name == "gpu":
        views = ["inner_sizes", "planes", "long_lines", "narrow"]
        return [*ROWS_TESTS, *views, "row_batches spectra", "units unit_length"]
    sample = ["sampled", "row_lengths masked", "long_rows layer_norm"]
    return {"cpu": ROWS_TESTS, "emulated32": sample}.get(name, [])


@pytest.mark.parametrize(("name", "words"), [on(n, t) for n in FILES for t in rows_tests(n)])
def test_rows(name, words):
    chosen, built = program_of("rows", name)
    seed = str(chosen.warp)
    run_suite(chosen, built, *words.split(), SUITE_SEED=seed, EMU_SEED=seed)


@pytest.mark.parametrize("name", ["emulated32", "emulated64"])
def test_few_long_rows_for_many_processors(name):
    only_thorough(True)
    only_exhaustive(name == "emulated64")
    units = [] if EXHAUSTIVE else ["layer_norm"]
    run_suite(*program_of("rows", name), "long_rows", *units, EMU_PROCESSORS="132")


@pytest.mark.parametrize("test", ["sampled", *ROWS_TESTS * EXHAUSTIVE])
def test_rows_on_the_cpu_under_sanitizers(test):
    run_suite(*program_of("rows", "emulated32"), test, system="host")


EXACT_TESTS = ["units", "segments", "axes", "parts", "deep_lines", "many_lines", *DIMS_TESTS[:2]]
EXACT_TESTS += ["long_lines", "row_lengths centre", "long_rows centre", "ragged step"]


def exact_tests(name):
    """Only a GPU has time for every unit at every size."""
    if name == "gpu":
        return EXACT_TESTS
    if not (EXHAUSTIVE if name == "emulated64" else THOROUGH):
        return ["sampled"] * (name == "cpu")
    more = {
        "cpu": ["parts", "long_lines", "axes total", "long_rows centre"],
        "emulated32": ["parts", "deep_lines most", "long_lines levels"],
    }
    return ["sampled", "ragged step", *more.get(name, [])]


@pytest.mark.parametrize(("name", "words"), [on(n, t) for n in FILES for t in exact_tests(n)])
def test_exact_sums(name, words):
    chosen, built = program_of("exact", name)
    seed = str(chosen.warp)
    run_suite(chosen, built, *words.split(), SUITE_SEED=seed, EMU_SEED=seed)


def test_exact_sums_on_the_cpu_under_sanitizers():
    only_thorough(True)
    run_suite(*program_of("exact", "emulated32"), "sampled", system="host")


KEYED_TESTS = ["prefixes", "long_prefixes", "keys", "many_keys", "groups", "long_groups"]
# What the emulator builds of each spec in a quick run.
KEYED_UNITS = {
    "prefixes": ["stirred", "offsets", "parity"],
    "keys": ["total", "integers", "passes"],
    "groups": ["stirred"],
}
KEYED_FILES = {
    "cpu": ["test_keyed_calls.c"],
    "emulated32": ["test_keyed_calls.c", "test_keyed_emulated.c"],
    "emulated64": [],
    "gpu": ["test_keyed_calls.c", "test_keyed_graphs.cu"],
}


@cache
def keyed_program(name):
    """Of prefixes, keys and groups."""
    chosen, specs = backend(name), [TESTS / f"specs/{spec}.toml" for spec in KEYED_UNITS]
    if name == "cpu" and not THOROUGH:
        chosen = replace(chosen, c=(*chosen.c, "-O1", "-DFG_NO_DISPATCH"))
    if chosen.warp:
        chosen = replace(chosen, gpu=(*chosen.gpu, "-O0"))
    if chosen.warp and not THOROUGH:
        specs = [some_units(spec, KEYED_UNITS[spec.stem]) for spec in specs]
    return chosen, build(chosen, specs, SAMPLED_SOURCES + KEYED_FILES[name] * (name != "cpu"))


def keyed_tests(name):
    """Only a GPU has time for every unit at every size."""
    always = ["sorts groups_stirred", "hard_sums" if THOROUGH or name == "gpu" else "hard_sums f32"]
    if name == "gpu":
        return [*KEYED_TESTS, *always, "longest_prefixes stirred", "longest_prefixes offsets"]
    long = ["long_prefixes stirred", "many_keys keys_total_f32", "long_groups stirred", *always]
    if name == "cpu":
        quick = ["sampled", "keys", "many_keys extremes_f32", "long_groups groups_total_f32", *long]
        return [*KEYED_TESTS, *always, "longest_prefixes stirred"] if THOROUGH else quick
    if not THOROUGH:
        return ["sampled", *long] * (name == "emulated32")
    more = ["prefixes stirred", "long_prefixes large", "keys extremes_f32", "groups gradient"]
    return ["sampled", *long, *more, "many_keys histogram", "long_groups groups_total_f32"]


@pytest.mark.parametrize(("name", "words"), [on(n, t) for n in FILES for t in keyed_tests(n)])
def test_keyed(name, words):
    chosen, built = keyed_program(name)
    seed = str(chosen.warp)
    run_suite(chosen, built, *words.split(), SUITE_SEED=seed, EMU_SEED=seed)


@pytest.mark.parametrize(
    ("name", "test"), [on(n, t) for n in FILES for t in names_in(KEYED_FILES[n])]
)
def test_keyed_case(name, test):
    """The CPU's are under sanitizers, and beside an emulated GPU."""
    chosen, built = keyed_program("emulated32" if name == "cpu" else name)
    run_suite(chosen, built, test, system=backend(name).system)


@pytest.mark.parametrize("words", ["sampled", "many_keys passes", "long_groups stirred"])
def test_keyed_on_the_cpu_under_sanitizers(words):
    run_suite(*keyed_program("emulated32"), *words.split(), system="host")


@pytest.mark.parametrize("test", UNIT_TESTS + names_in(EVERYWHERE))
def test_cpu_under_sanitizers(test):
    run_suite(*program("emulated32"), test, system="host")


@pytest.mark.parametrize("name", [on("cpu"), on("gpu")])
def test_every_builtin_on_every_scalar(name):
    only_thorough(name == "cpu")
    built = build(backend(name), [TESTS / "specs/builtin.toml"], UNIT_SOURCES)
    run_suite(backend(name), built, "units", SUITE_SMALL="1")


@pytest.mark.parametrize("test", UNIT_TESTS)
def test_clang_with_this_cpus_vectors(test):
    only_thorough(True)
    need("clang")
    clang = replace(backend("cpu"), c=("clang", "-std=c11", "-O2", "-march=native", *WARNINGS))
    run_suite(clang, build(clang, SPECS, UNIT_SOURCES), test, SUITE_SMALL="1")


@pytest.mark.gpu
def test_unoptimised_kernels():
    built = build(backend("gpu-debug"), [TESTS / "specs/custom.toml"], UNIT_SOURCES)
    run_suite(backend("gpu-debug"), built, "units", "add_u8")
    run_suite(backend("gpu-debug"), built, "units", "shade", SUITE_SMALL="1")


@pytest.mark.gpu
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    "words",
    [
        f"{test} {part}"
        for test in UNIT_TESTS
        for part in ("fg_sum_f32", "custom_shade", "refs_zipped")
    ]
    + [
        f"units {part}"
        for part in ("fg_axpy_f32", "centroid", "large", "tint", "add_u8", "permute")
    ]
    + ["block_trees", "logical_warps", "bad_offsets", "misaligned_operands"]
    + ["sampled fused_once", "sampled fused_survey", "sampled fused_scale"]
    + [f"sampled dims_{unit}" for unit in ("turn", "box", "interior", "columns", "once_kept")]
    + ["narrow dims_columns", "narrow dims_paired"]
    + [f"row_lengths rows_{unit}" for unit in ("softmax", "masked")]
    + [f"long_rows rows_{unit}" for unit in ("layer_norm", "moments")]
    + [f"sampled rows_{unit}" for unit in ("columns", "unit_length")]
    + [f"sampled exact_{unit}" for unit in ("total", "survey", "levels", "centre", "most")]
    + [f"sampled prefixes_{unit}" for unit in ("stirred", "offsets", "large", "running")]
    + [f"sampled keys_{unit}" for unit in ("histogram", "total_f32", "extremes_f64", "survey")]
    + [f"sampled groups_{unit}" for unit in ("gradient", "survey")]
    + ["sorts groups_stirred"],
)
def test_compute_sanitizer(tool, words):
    sampled = re.match(r"\w+ (fused|dims|rows|exact)_", words)
    if re.match(r"\w+ (prefixes|keys|groups)_", words):
        built = keyed_program("gpu")
    else:
        built = program_of(sampled[1], "gpu") if sampled else program("gpu")
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9"]
    assert re.search(r"SUMMARY: 0 ", run_suite(*built, *words.split(), prefix=sanitizer).stdout)
