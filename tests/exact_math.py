"""The portable functions beside their exact values. `make math-errors` runs this file."""

import ctypes
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy
from mpmath import mp, mpf

from support import CC, ROOT, run

HERE = ROOT / "tests/math"
INCLUDES = [f"-I{ROOT / 'include'}", f"-I{ROOT / 'runtime'}"]
EXACT = {
    "exp2": lambda x: mp.exp(x * mp.ln2),
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "pow": mp.power,
    "fmin": min,
    "fmax": max,
}
# Of their types, these come nearest to a multiple of pi / 2.
NEAREST_QUARTERS = [16367173 * 2.0**72, 6381956970095103 * 2.0**797]


@dataclass(frozen=True)
class Function:
    stem: str
    type: type
    bound: int
    arguments: int

    @property
    def name(self):
        return self.stem + "f" * (self.type is numpy.float32)

    def __call__(self, library, x, y, loop="each", start=None):
        x, y = (numpy.ascontiguousarray(values, self.type) for values in (x, y))
        results = numpy.zeros_like(x) if start is None else start.copy()
        pointers = (ctypes.c_void_p(values.ctypes.data) for values in (x, y, results))
        getattr(library, f"{loop}_{self.name}")(ctypes.c_size_t(len(x)), *pointers)
        return results


FUNCTIONS = [
    Function(stem, real, int(bound), arguments)
    for arguments, text in enumerate((HERE / "functions.h").read_text().split("EACH_BINARY"), 1)
    for stem, *bounds in re.findall(r"X\((\w+), (\d), (\d)\)", text)
    for real, bound in zip((numpy.float32, numpy.float64), bounds, strict=True)
]


def build_arrays(folder, *command):
    run(*command, *INCLUDES, "-shared", "-fPIC", HERE / "arrays.c", "-lm", "-o", folder / "a.so")
    return ctypes.CDLL(str(folder / "a.so"))


def hard_cases(real):
    """Where a method changes, a result leaves the normal range or a difference cancels."""
    info, ln2 = numpy.finfo(real), numpy.log(2)
    ends = [info.maxexp, info.minexp, info.minexp - info.nmant, info.nmant + 2]
    centres = [*ends, *(end * ln2 for end in ends), ln2 / 2, 1.5 * ln2, 0.5, 0.625, 0.875, 1, 4, 6]
    centres += [2**0.5, 0.5**0.5, 2**0.5 - 1, 1 - 0.5**0.5, info.eps, info.eps / 2, info.tiny]
    centres += [info.smallest_subnormal, info.max, 2.0**15, 2.0**34, *NEAREST_QUARTERS]
    centres += [k * numpy.pi / 4 for k in (1, 2, 3, 4, 6, 8, 322, 710, 58_986, 2 * 204_551)]
    centres = numpy.array(centres).astype(real)
    near = [centres, *(numpy.nextafter(centres, real(end)) for end in (0, numpy.inf))]
    return numpy.concatenate([*near, *(-values for values in near)])


def arguments(function, count, seed=0):
    """Finite and not zero: all magnitudes, modest ones, those next to 1, and the hard cases."""
    random, real = numpy.random.default_rng(seed), function.type
    info, share = numpy.finfo(real), count // 4

    def spread(low, high):
        return numpy.ldexp(random.uniform(-1, 1, share), random.integers(low, high, share))

    def draw():
        wide = spread(info.minexp - info.nmant, info.maxexp + 1)
        kinds = [wide, spread(-10, 12), random.uniform(-2, 2, share), 1 + spread(-info.nmant, 0)]
        return random.permutation(numpy.concatenate([*kinds, hard_cases(real)]).astype(real))

    with numpy.errstate(all="ignore"):
        x, y = draw(), draw()
        if function.stem.startswith("log") or function.stem == "pow":
            x = numpy.where(x > -(function.stem == "log1p"), x, -x)
        if function.stem == "pow":  # Results of every size, and some whole powers of negatives.
            y[::2] = (random.uniform(-1.2, 1, len(x)) * info.maxexp / numpy.log2(x))[::2]
            x[::8], y[::8] = -x[::8], numpy.rint(y[::8])
    usual = numpy.isfinite(x) & numpy.isfinite(y) & (x != 0) & (y != 0)
    return x[usual], y[usual]


def ulps(function, got, *given):
    """How far a result is from the exact one, in the spacing of the reals there."""
    info, given = numpy.finfo(function.type), [mpf(float(value)) for value in given]
    if function.stem in ("exp", "exp2", "expm1", "tanh", "erf"):
        given = [max(-5000, min(given[0], 5000))]
    exact = (EXACT.get(function.stem) or getattr(mp, function.stem))(*given[: function.arguments])
    if numpy.isnan(got) or (exact and (exact < 0) != numpy.signbit(got)):
        return numpy.inf
    beyond = mp.ldexp(1, info.maxexp)
    exact, found = min(abs(exact), beyond), min(abs(mpf(float(got))), beyond)
    exponent = min(
        max(mp.frexp(exact)[1] - 1 if exact else info.minexp, info.minexp), info.maxexp - 1
    )
    return float(mp.ldexp(abs(found - exact), int(info.nmant - exponent)))


def worst(function, library, count):
    """The greatest error, and its arguments."""
    x, y = arguments(function, count)
    with mp.workprec(120):
        rows = zip(function(library, x, y), x, y, strict=True)
        return max((ulps(function, *row), *row[1 : 1 + function.arguments]) for row in rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        arrays = build_arrays(Path(temporary), CC, "-O2")
    for each in FUNCTIONS:
        error, *at = worst(each, arrays, int(sys.argv[1]))
        print(
            f"{each.name:8}{error:6.3f} ulp at", *(float(value).hex() for value in at), flush=True
        )
