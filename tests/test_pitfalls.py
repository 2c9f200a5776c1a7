"""Specs and flags that could give a wrong result, or an error far from its cause."""

import numpy
import pytest

from calls import library_fixture
from projects import SUM, write
from support import CC, foldgen, need, run

REDUCE = '[reduce.r]\noperator = "sum"\n'


def generate(folder, spec, *options):
    write(folder / "s.toml", spec)
    return foldgen("generate", "s.toml", "-o", ".", *options, cwd=folder, check=False)


def compile_spec(folder, *flags, compiler=CC):
    need(compiler)
    return run(compiler, "-std=c11", *flags, "-I.", "-fsyntax-only", "s.c", cwd=folder, check=False)


# ---- Accumulators that follow the first input ----


@pytest.mark.parametrize(
    ("keys", "stops"),
    [
        ('inputs = { keep = "bool", x = "f64" }\nmap = "keep ? x : 0"\nresult = "f64"', True),
        ('inputs = { k = "u8", x = "f16" }\nmap = "if (k) return 0; return x;"', True),
        ('types = ["i32"]\nmap = "{x * a}"\nparams = { a = "f32" }', True),
        ('inputs = { k = "i32", p = "pair" }\nmap = "k + p.b"', True),
        ('inputs = { k = "i32", x = "f64" }\nmap = "k * (x > 0)"', False),
        ('inputs = { k = "i32", x = "f64" }\nmap = "(i64)(k * x)"', False),
        ('inputs = { k = "i32", x = "f64" }\nmap = "k * x"\naccumulator = "i64"', False),
        ('inputs = { k = "i32" }\nmap = "k / 2.0"', False),
    ],
)
def test_a_floating_map_stops_an_implied_integer_accumulator(tmp_path, keys, stops):
    types = '\n[types.pair]\nfields = { a = "i8", b = "f32" }'
    assert generate(tmp_path, REDUCE + keys + types).returncode == 0
    done = compile_spec(tmp_path)
    assert (done.returncode != 0) == stops, done.stderr
    assert not stops or ("s.toml:4:" in done.stderr and "accumulator" in done.stderr)


# ---- Warnings ----

GRID = REDUCE + 'types = "i32"\ndims = ["row"]\n'
FORTRAN = 'library.includes = "own.h"\ntypes.own = { c_type = "own", fields = { k = "i32" } }\n'


@pytest.mark.parametrize(
    ("spec", "warning"),
    [
        (
            REDUCE + 'inputs = { w = "f32", x = "f64" }\nmap = "w * x"',
            "4: warning: 'map' is cast to",
        ),
        (REDUCE + 'inputs = { w = "f64", x = "f32" }\nmap = "w * x"', ""),
        (REDUCE + 'inputs = { w = "u8", x = "i32" }\nmap = "w * x"', ""),
        (REDUCE + 'inputs = { w = "f32", x = "f64" }\nmap = "w * x"\naccumulator = "f32"', ""),
        (REDUCE + 'types = "i32"\nmap = "x / (i + 1)"', "4: warning: 'i' is unsigned"),
        (REDUCE + 'types = "i32"\nmap = "x / ((i64)i + 1) + (f64)x / (i + 1)"', ""),
        (REDUCE + 'types = "f32"\nmap = "x / (i + 1)"', ""),
        (GRID + 'map = "x / (row + 1)"', "5: warning: 'row' is unsigned"),
        (GRID + 'map = "x % n_row"', "5: warning: 'n_row' is unsigned"),
        (GRID + 'finish = "acc / n_row"', "5: warning: 'n_row' is unsigned"),
        (GRID + 'map = "x / (i64)n_row + (f64)x / (row + 1)"', ""),
        (FORTRAN + SUM + 'params.p = "own"', "3: warning: s.f90 leaves out s_total"),
    ],
)
def test_a_warning_names_its_line_and_stops_nothing(tmp_path, spec, warning):
    done = generate(tmp_path, spec, "--fortran")
    assert done.returncode == 0
    assert (tmp_path / "s.h").exists()
    assert done.stderr.startswith(f"s.toml:{warning}") if warning else done.stderr == ""


# ---- Flags ----


@pytest.mark.parametrize(
    ("compiler", "flag", "cure"),
    [
        ("clang", "-funsafe-math-optimizations", "-fno-fast-math"),
        ("clang", "-freciprocal-math", "-fno-fast-math"),
        ("clang", "-fno-signed-zeros", "-fno-fast-math"),
        ("clang-19", "-fno-honor-nans", "-fno-fast-math"),
        ("gcc", "-funsafe-math-optimizations", "-fno-fast-math"),
        ("gcc", "-fsingle-precision-constant", "no_single_precision_constant"),
    ],
)
def test_a_flag_that_changes_results_is_refused(tmp_path, compiler, flag, cure):
    generate(tmp_path, SUM)
    assert compile_spec(tmp_path, compiler=compiler).returncode == 0
    done = compile_spec(tmp_path, flag, compiler=compiler)
    assert done.returncode != 0
    assert cure in done.stderr


THIRDS = """
#include <math.h>
#include "s.h"
int main(void)
{
    float x[100], y[100], z[100];
    volatile float three = 3;
    fg_policy *cpu;
    for (int k = 0; k < 100; k++)
        x[k] = k ? (float)k : -0.0F;
    if (fg_policy_create(&cpu, NULL) || s_t(cpu, 100, x, y, z))
        return 2;
    for (int k = 0; k < 100; k++)
        if (y[k] != x[k] / three || signbit(z[k]))
            return 1;
}
"""


def test_gccs_lesser_liberties_are_undone(tmp_path):
    need("gcc")
    spec = '[transform.t]\ninputs.x = "f32"\noutputs = { y = "f32", z = "f32" }\n'
    generate(tmp_path, spec + 'body = "y = x / 3; z = x + 0.0F;"')
    run("gcc", "-O2", "-freciprocal-math", "-fno-signed-zeros", "-I.", "-c", "s.c", cwd=tmp_path)
    run(
        "gcc", "-I.", write(tmp_path / "main.c", THIRDS), "s.o", "fg_runtime.c", "-lm", cwd=tmp_path
    )
    assert run(tmp_path / "a.out", check=False).returncode == 0


# ---- Odd snippets ----

ODD = """
[types.w]
fields = { x = "f32" }
[types.long_state]
fields = { w = "f16", v = "f32[140]" }
[operators.first]
type = "long_state"
identity = "{0, {0}}"
combine = "a"
[operators.nothing]
type = "f32"
identity = nan
combine = "a + b"
[operators.least]
type = "u64"
identity = 18446744073709551615
combine = "a < b ? a : b"

[reduce]
breaks = { types = "f32", operator = "sum", map = "x // one\\u2028+ 1\\u2029+ 2\\u0085+ 4\\n+ 8" }
starts_with_if = { types = "f32", operator = "sum", map = "#if 0\\nx\\n#else\\n2 * x\\n#endif" }
ends_with_if = { types = "f32", operator = "sum", map = "x\\n#if 1\\n* 3\\n#endif" }
hides_a_type = { types = "f32", operator = "sum", map = "f32 w = x * 4; return w;" }
nothing.operator = "nothing"
least.operator = "least"
whole = { types = "i32", params.k = "f16", operator = "sum", map = "x * (k > 0)" }
first = { operator = "first", shapes = "pieces" }
"""

library = library_fixture(ODD)


def test_odd_snippets_mean_what_they_say(library):
    x = numpy.array([100], "f4")
    wanted = {"breaks": 108, "starts_with_if": 200, "ends_with_if": 300, "hides_a_type": 400}
    assert {unit: library.reduce(f"{unit}_f32", "f4", x) for unit in wanted} == wanted
    assert numpy.isnan(library.reduce("nothing", "f4", x[:0]))
    assert library.reduce("least", "u8", numpy.zeros(0, "u8")) == 2**64 - 1
