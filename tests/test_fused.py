"""Fused passes in calls, commands and machine code. The suite has their results."""

import re
import shutil

import pytest

from foldgen.read import read_library
from projects import build_and_run, write
from support import CC, ROOT, WARNINGS, foldgen, need, run
from test_check import check, verdicts
from test_machine_code import compile_nvidia

HERE = ROOT / "tests/fused"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fused")
    foldgen("generate", HERE / "calls.toml", "-o", folder / "out", "--fortran")
    return folder


def test_overlaps_are_refused_and_nothing_is_written(folder):
    program = folder / "overlaps.c"
    shutil.copy(HERE / program.name, program)
    build_and_run(folder / "out", program, *WARNINGS, "-fsanitize=address,undefined")


def test_fortran_calls_them(folder):
    need(CC, "gfortran")
    run(CC, "-std=c11", "-Iout", "-c", *folder.glob("out/*.c"), cwd=folder)
    sources = ["out/fg_runtime.f90", "out/calls.f90", HERE / "main.f90", *folder.glob("*.o")]
    run("gfortran", "-std=f2018", "-Wall", "-Werror", *sources, cwd=folder)
    run(folder / "a.out")


def test_list_gives_the_arguments_in_order():
    listed = " ".join(foldgen("list", HERE / "calls.toml").stdout.split())
    assert (
        "calls_step(fg_policy *policy, size_t n, const double *a, const double *table, "
        "const uint8_t *on, size_t on_offset, const double *x, double *y, double *result)"
    ) in listed
    assert "calls_scaled_result(const calls_scaled_state *state, double *result)" in listed


def test_check_calls_them_and_finds_a_folds_bad_operator(tmp_path):
    minus = '[operators.minus]\ntype = "i32"\nidentity = "0"\ncombine = "a - b"\n'
    minus += '[reduce.bad]\ntypes = "i32"\nwhere = "x % 4"\nfolds.a.operator = "minus"\n'
    done = check(tmp_path, (HERE / "calls.toml").read_text() + minus)
    assert verdicts(done) == {"step": "ok", "scaled": "ok", "spin": "ok", "bad_i32": "FAILED"}
    assert "operator 'minus' is not associative" in done.stderr


def test_a_specs_own_names_hide_the_built_in_ones(tmp_path):
    spec = """
    types.cf32.fields = { real = "i8" }
    references.bits = { c_type = "int", load = "ref + i" }
    reduce.r = { inputs = { z = "cf32", k = { type = "u8", via = "bits" } }, map = "z.real + k", \
    operator = "sum", accumulator = "i64" }
    """
    listed = " ".join(foldgen("list", write(tmp_path / "s.toml", spec)).stdout.split())
    assert "size_t n, const s_cf32 *z, int k, int64_t *result" in listed


def test_where_and_folds_change_a_states_identity(tmp_path):
    keys = ['operator = "max"', 'folds.a.operator = "max"', 'folds.b.operator = "max"']
    keys += [f'{keys[1]}\nfolds.a.where = "x"']
    texts = [f"{key}\n{where}" for key in keys for where in ("", 'where = "x"', 'where = "!x"')]
    specs = (write(tmp_path / "s.toml", f'[reduce.r]\ntypes = "u8"\n{text}') for text in texts)
    assert len({read_library(spec).units[0].identity for spec in specs}) == len(texts)


BESIDE = {
    "strided": '{ type = "f32", via = "stride" }',
    "gathered": '{ type = "f32", via = "index", index = "i32" }',
    "proxied": '{ type = "f32", via = "same" }',
    "bitmap": '{ type = "bool", via = "bits" }',
}


def test_plain_arrays_stay_wide_whatever_is_beside_them(tmp_path):
    need("nvcc", "cuobjdump", "nvdisasm")
    spec = 'references.same = { c_type = "float", load = "ref" }\n'
    for name, operand in BESIDE.items():
        spec += f'[transform.{name}]\ninputs.a = {operand}\ninouts.y = "f32"\nbody = "y *= a;"\n'
    spec += f'[reduce.alone]\ninouts.y = {BESIDE["strided"]}\nbody = "y++;"\noperator = "sum"\n'
    foldgen("generate", write(tmp_path / "s.toml", spec), "-o", tmp_path)
    command = [shutil.which("nvcc"), "-O3", "-arch=sm_90", f"-I{tmp_path}"]
    kernels = compile_nvidia(command, tmp_path / "s_gpu.cu", tmp_path)
    wide = {k.unit: set(re.findall(r"\b(LDG|STG)\S*\.128", k.code)) for k in kernels}
    assert wide == {name: {"LDG", "STG"} for name in [*BESIDE, "alone"]}
