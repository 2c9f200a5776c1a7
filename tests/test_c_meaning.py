"""Snippets and helpers mean what C says, though GPU compilers read them as C++."""

import math
import re

import numpy
import pytest

from calls import Library, library_fixture
from foldgen.model.vocabulary import C_MACROS, C_MATH
from projects import BACK_ENDS, write
from support import foldgen, need, run

HEADER = """
#include <math.h>
#ifdef __cplusplus
#include <chrono>
#include <complex>
using std::fabs;
#endif
#include "foldgen/foldgen.h"
struct parts { float exp, round; };
FG_FUNCTION float scaled(float x, float y) { return fabs(x) * y + x; }
FG_FUNCTION int infinite(float x) { return isinf(x); }
"""

SPEC = """
library.includes = ["own.h"]
types.parts = { c_type = "struct parts", fields = { exp = "f32", round = "f32" } }
[transform.helped]
inputs = { p = "parts" }
outputs = { z = "f32" }
body = "z = scaled(p.exp, p.round);"
[transform.classes]
types = ["f32", "f64"]
inputs = { x = "T" }
outputs = { z = "i32" }
body = '''
z = 100000 * infinite(x) + 10000 * signbit(x) + 1000 * isnormal(x) + 100 * isgreater(x, (T)1) +
    10 * (fpclassify(x) == FP_SUBNORMAL) + isunordered(x, x);'''
"""

library = library_fixture(SPEC, HEADER)
PAIRS = numpy.random.default_rng(2).standard_normal((999, 2), "f4")
X, Y = PAIRS.T


def test_a_helper_computes_in_double_where_c_does(library):
    wanted = (abs(X.astype("f8")) * Y + X).astype("f4")
    assert (wanted != abs(X) * Y + X).any()
    assert (library.transform("helped", "f4", PAIRS) == wanted).all()


@pytest.mark.parametrize(("name", "tiny"), [("f32", 1e-40), ("f64", 1e-310)])
def test_classes_are_the_same_numbers_everywhere(library, name, tiny):
    x = numpy.array([-math.inf, math.inf, -0.0, 0, tiny, -2, 2, math.nan], f"f{int(name[1:]) // 8}")
    found = library.transform(f"classes_{name}", "i4", x).tolist()
    assert found == [-90000, 100100, 10000, 0, 10, 11000, 1100, 1]


@pytest.mark.parametrize("system", ["cpu", "emulated32"])
def test_tgmath_keeps_its_meaning(system, tmp_path):
    header = "#include <tgmath.h>\n" + re.sub("(?s)#ifdef.*#endif", "", HEADER)
    built = Library(system, tmp_path, SPEC, header)
    assert (built.transform("helped", "f4", PAIRS) == abs(X) * Y + X).all()


def call_of(name):
    pointers = {"frexp": "x, &k", "modf": "x, &d", "remquo": "x, x, &k", "fma": "x, x, x"}
    two = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder".split()
    if name in two or name.startswith(("isgreater", "isless", "isunordered")):
        return f"{name}(x, x)"
    return f"{name}({pointers.get(name, 'x, 2' if name.startswith(('ldexp', 'scalb')) else 'x')})"


def size_in_c(name):
    return 4 if name in (*C_MACROS, "abs", "ilogb") else 8


OWN_KERNEL = """
#include "s_device.h"
static_assert(sizeof(fabs(1.0F)) == sizeof(float), "the user's own code is still C++");
__global__ void own(float *x)
{
    *x = s_every_warp(*x, 32);
}
"""


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_every_function_has_cs_type_in_a_block_operators_helper(back_end, tmp_path):
    compiler, architecture = BACK_ENDS[back_end]
    need(compiler)
    lines = [
        f"static_assert(sizeof({call_of(name)}) == {size_in_c(name)}); d += {call_of(name)};"
        for name in sorted([*C_MATH, *C_MACROS])
    ]
    body = "\n".join(["int k; double d = 0;", *lines, "return (float)d;"])
    write(tmp_path / "own.h", f"FG_FUNCTION float every(float x) {{ {body} }}\n")
    spec = 'library.includes = ["own.h"]\nblock.every.operator = "every"\n'
    spec += 'operators.every = { type = "f32", identity = "0", combine = "every(a) + b" }\n'
    foldgen("generate", write(tmp_path / "s.toml", spec), "-o", tmp_path)
    target = f"-arch={architecture}" if back_end == "cuda" else f"--offload-arch={architecture}"
    sources = [write(tmp_path / "own.cu", OWN_KERNEL), "s_gpu.cu"]
    flags = ["-ptx"] if back_end == "cuda" else ["-fsyntax-only", "-std=c++17"]
    done = run(compiler, target, *flags, "-I.", "-DFG_WITH_GPU", *sources, cwd=tmp_path)
    assert not re.search(r"\d\)?: warning", done.stderr)
