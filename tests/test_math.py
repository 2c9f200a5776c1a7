"""Portable mathematics: its errors, its special values, its bits, and how a spec asks for it."""

import ctypes
import itertools
import re
import sys

import numpy
import pytest

from calls import library_fixture
from exact_math import FUNCTIONS, HERE, INCLUDES, arguments, build_arrays, ulps, worst
from foldgen.read import read_library
from projects import SUM, write
from support import (
    CC,
    ROOT,
    THOROUGH,
    WARNINGS,
    foldgen,
    gpu_vendor,
    hip_clang,
    need,
    only_thorough,
    run,
)
from test_headers import LANGUAGES, compile_alone

GOLDEN = dict(line.split() for line in (HERE / "hashes.txt").read_text().splitlines())
FUSING = ["-O3", "-ffp-contract=fast", "-fno-trapping-math"]
PORTABLE = '[library]\nmath = "portable"\n'
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)


@pytest.fixture(scope="module")
def arrays(tmp_path_factory):
    return build_arrays(tmp_path_factory.mktemp("math"), CC, "-std=c11", "-O1", *WARNINGS)


def same(got, wanted):
    """Bit for bit, but that all NaNs are alike."""
    alike = (got == wanted) & (numpy.signbit(got) == numpy.signbit(wanted))
    return alike | (numpy.isnan(got) & numpy.isnan(wanted))


# ---- Values ----


@each_function
def test_errors_are_within_their_bounds(arrays, function):
    error, *at = worst(function, arrays, 6000 if THOROUGH else 600)
    assert error <= function.bound, at


def test_an_error_is_measured_in_ulps():
    exp = next(function for function in FUNCTIONS if function.name == "expf")
    assert ulps(exp, 1 + 3 * 2.0**-23, 0) == 3
    assert ulps(exp, 2.0**-148, -1000) == 2
    assert ulps(exp, numpy.inf, 1000) == 0
    assert ulps(exp, -1.0, 0) == ulps(exp, numpy.nan, 0) == numpy.inf


@each_function
def test_special_values_are_the_c_librarys(arrays, function):
    """Annex F fixes a result that is 0, infinite or NaN, and one for such an argument."""
    real = ctypes.c_float if function.type is numpy.float32 else ctypes.c_double
    own = getattr(ctypes.CDLL("libm.so.6"), function.name)
    own.restype, own.argtypes, info = real, [real] * function.arguments, numpy.finfo(function.type)
    sizes = [0, numpy.inf, numpy.nan, 1, 2, 3, 0.5, 2.5, 2 / info.eps - 1, 2 / info.eps, info.max]
    values = [sign * function.type(size) for size in (*sizes, info.tiny) for sign in (1, -1)]
    x, y = numpy.array(list(itertools.product(values, values)), function.type).T
    given = [x, y][: function.arguments]
    wanted = numpy.array([own(*row) for row in zip(*given, strict=True)], function.type)
    fixed = numpy.any([(each == 0) | ~numpy.isfinite(each) for each in (wanted, *given)], axis=0)
    if function.stem in ("fmin", "fmax"):  # C leaves the order of the zeros open.
        negative = numpy.logical_or if function.stem == "fmin" else numpy.logical_and
        zeros = numpy.where(negative(numpy.signbit(x), numpy.signbit(y)), -0.0, 0.0)
        wanted = numpy.where((x == 0) & (y == 0), zeros, wanted)
    wrong = fixed & ~same(function(arrays, x, y), wanted)
    assert list(zip(x[wrong], y[wrong], strict=True)) == []


@pytest.mark.parametrize("ending", ["", "f"])
def test_familiar_results_are_exact(arrays, ending):
    k, powers = numpy.arange(1.0, 200), numpy.arange(-149.0, 128)
    bases, exponents = numpy.array(list(itertools.product(range(-15, 16), range(7))), float).T
    for stem, x, y, wanted in [
        ("exp2", powers, powers, numpy.ldexp(1.0, powers.astype(int))),
        ("log2", numpy.ldexp(1.0, powers.astype(int)), powers, powers),
        ("log10", [10**n for n in range(11)], range(11), range(11)),
        ("cbrt", -(k**3), k, -k),
        ("hypot", k * k - 1, 2 * k, k * k + 1),
        (
            "pow",
            bases,
            exponents,
            [int(a) ** int(b) for a, b in zip(bases, exponents, strict=True)],
        ),
        ("atan", [1], [1], [(numpy.float32 if ending else float)(numpy.pi / 4)]),
        ("pow", k * k, k / k / 2, k),
    ]:
        function = next(function for function in FUNCTIONS if function.name == stem + ending)
        assert function(arrays, x, y).tolist() == list(wanted), stem


# ---- Bits ----

BUILDS = {
    "unoptimised": ["gcc", "-O0"],
    "gcc": ["gcc", *FUSING, "-march=native"],
    "clang": ["clang", *FUSING, "-march=native"],
    "clang19": ["clang-19", *FUSING, "-march=native"],
    "neoverse": ["aarch64-linux-gnu-gcc", *FUSING, "-mcpu=neoverse-v1", "-static"],
}


def hashes_from(output):
    return dict(line.split() for line in output.splitlines())


@pytest.mark.parametrize("name", BUILDS)
def test_results_keep_their_golden_hashes(name, tmp_path):
    only_thorough(name not in ("gcc", "clang"))
    emulator = ["qemu-aarch64", "-cpu", "max"] if name == "neoverse" else []
    need(BUILDS[name][0], *emulator[:1])
    run(*BUILDS[name], *INCLUDES, HERE / "hashes.c", "-lm", "-o", tmp_path / "hashes")
    wanted = {name: value for name, value in GOLDEN.items() if name.startswith("sample_")}
    assert len(wanted) == len(FUNCTIONS)
    assert hashes_from(run(*emulator, tmp_path / "hashes").stdout) == wanted


@pytest.mark.parametrize("compiler", ["gcc", "clang19"])
def test_loops_vectorise_and_nothing_fuses_with_a_call(arrays, compiler, tmp_path):
    only_thorough(compiler != "gcc")
    need(BUILDS[compiler][0], "objdump")
    if "avx2" not in run(CC, "-march=native", "-dM", "-E", "-", input="").stdout.lower():
        pytest.skip("this CPU has no AVX2")
    fused = build_arrays(tmp_path, BUILDS[compiler][0], *FUSING, "-march=x86-64-v3")
    listing = run("objdump", "-d", tmp_path / "a.so").stdout
    code = dict(re.findall(r"(?s)<each_(\w+)>:\n(.*?)\n\n", listing))
    assert [f.name for f in FUNCTIONS if not re.search(r"p[sd] .*%ymm", code[f.name])] == []
    for function in FUNCTIONS:
        x, y = arguments(function, 20000)
        # Taking a result from itself leaves whatever fusing the two would have kept.
        results = function(arrays, x * function.type(0.7), y * function.type(0.7))
        with numpy.errstate(invalid="ignore"):
            wanted = results - results
        assert same(function(fused, x, y, "crowded", results), wanted).all(), function.name


@pytest.mark.gpu
def test_a_gpu_has_the_golden_hashes_and_the_bounds_at_every_float(tmp_path):
    need("nvcc")
    only_thorough(gpu_vendor() != "cuda")
    flags = ["-O3", "-Werror=all-warnings", *["-arch=native"] * (gpu_vendor() == "cuda")]
    run("nvcc", *flags, *INCLUDES, HERE / "hashes.cu", "-o", tmp_path / "hashes")
    if gpu_vendor() != "cuda":
        pytest.skip("built, but there is no NVIDIA GPU")
    output = run(tmp_path / "hashes").stdout
    print(output)
    found = hashes_from(output)
    assert {name: found[name] for name in GOLDEN} == GOLDEN
    unary = [f for f in FUNCTIONS if f.arguments == 1 and f.type is numpy.float32]
    assert [f.name for f in unary if not 0.49 < float(found[f"error_{f.name}"]) <= f.bound] == []


def test_it_compiles_for_amd(tmp_path):
    only_thorough(True)
    flags = ["-x", "hip", "--offload-arch=gfx942", "--cuda-device-only", "-O1", "-c", *INCLUDES]
    assert run(*hip_clang(), *flags, HERE / "hashes.cu", "-o", tmp_path / "o").stderr == ""


def test_the_coefficients_are_the_scripts():
    only_thorough(True)
    committed = (ROOT / "runtime/foldgen/math/portable/coefficients.h").read_text()
    assert run(sys.executable, ROOT / "tools/coefficients.py").stdout == committed


# ---- In specs ----

SPEC = """
[library]
math = "portable"
includes = ["own.h"]

[types.entry]
fields = { log = "f32" }

[transform.both]
params = { tan = "f32" }
inputs = { x = "entry" }
outputs = { y = "f64" }
body = '''
const f32 cos = x.log * tan; // not sinh(x), nor "cosh(x)"
y = sin(cos) + (expf)(cos);
'''

[reduce.total]
inputs = { x = "f64" }
map = "helper(x)"
operator = "max"
finish = "cbrt(acc)"
"""
HELPER = '#include "foldgen/math.h"\nFG_FUNCTION double helper(double x) { return fg_erf(x); }'
library = library_fixture(SPEC, HELPER)


def test_snippets_and_helpers_call_them(arrays, library):
    own = {function.name: function for function in FUNCTIONS}
    x = numpy.random.default_rng(1).uniform(-20, 20, 5000).astype("f4")
    y = library.both(len(x), ctypes.c_float(2), x, numpy.zeros(len(x)))
    assert (y == own["sin"](arrays, 2 * x, x) + own["expf"](arrays, 2 * x, x)).all()
    small = x.astype("f8") / 30
    greatest = [own["erf"](arrays, small, small).max()]
    assert library.reduce("total", "f8", small) == own["cbrt"](arrays, greatest, greatest)[0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_header_compiles_alone(tmp_path, language):
    foldgen("generate", write(tmp_path / "s.toml", PORTABLE + SUM), "-o", tmp_path)
    assert compile_alone(language, tmp_path, "foldgen/math.h") == ""


def test_a_state_knows_which_mathematics_made_it(tmp_path):
    def identity(library, value):
        unit = f'[reduce.r]\ntypes = ["f64"]\noperator = "sum"\nshapes = "pieces"\nmap = "{value}"'
        return read_library(write(tmp_path / "s.toml", library + unit)).units[0].identity

    assert identity(PORTABLE, "exp(x)") != identity("", "exp(x)")
    assert identity(PORTABLE, "sqrt(x)") == identity("", "sqrt(x)")


def test_only_a_portable_spec_gives_up_the_names(tmp_path):
    text = '[library]\nprefix = "fg"\n{}\n[transform.expf]\ninouts.x = "f32"\nbody = "x = expf(x);"'
    foldgen("list", write(tmp_path / "s.toml", text.format("")))
    done = foldgen(
        "list", write(tmp_path / "s.toml", text.format('math = "portable"')), check=False
    )
    assert done.returncode == 1 and "fg_expf" in done.stderr
