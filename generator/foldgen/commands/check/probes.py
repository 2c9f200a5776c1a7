"""The faults that foldgen's own probes find in a build, and their cures."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ... import resources
from ...read import Spec, read_spec

SOURCES = resources.RUNTIME / "check/probes"
FILE = "foldgen_probe.toml"

NO_FAST_MATH = "build and link without -ffast-math, -Ofast, --use_fast_math and their parts"
NO_UNSAFE_MATH = "build without {}, -funsafe-math-optimizations and fast math"
NO_VECTORS = "add -fno-tree-vectorize -fno-tree-slp-vectorize, or use another compiler"


@dataclass(frozen=True)
class Fault:
    probes: tuple[str, ...]
    """The units of the probes' spec that show it."""
    what: str
    """Completes "the CPU build ..."."""
    cure: str
    unless: str = ""
    """A probe whose own fault would make these fail too."""
    of_shapes: bool = False
    """Whether it spares the plain function."""


FAULTS = (
    Fault(
        ("contraction",),
        "contracts a * b + c into one fused multiply-add",
        "give nvcc --fmad=false, and other compilers -ffp-contract=off",
    ),
    Fault(("denormals",), "flushes denormal numbers to zero", NO_FAST_MATH),
    Fault(("regrouping",), "regroups or widens its sums", NO_FAST_MATH),
    Fault(("approximation",), "approximates divisions or square roots", NO_FAST_MATH),
    Fault(
        ("reciprocals",),
        "multiplies by reciprocals in place of dividing",
        NO_UNSAFE_MATH.format("-freciprocal-math"),
        unless="approximation",
    ),
    Fault(("zeros",), "ignores the sign of zero", NO_UNSAFE_MATH.format("-fno-signed-zeros")),
    Fault(
        ("nans",),
        "assumes that there are no NaNs",
        "build without -ffinite-math-only, -fno-honor-nans and fast math",
    ),
    Fault(
        ("product32", "product64"),
        "fuses a complex product when it vectorises, as vfmaddsub or fcmla",
        NO_VECTORS,
        unless="contraction",
    ),
    Fault(("narrowing",), "drops a cast from double to float when it vectorises", NO_VECTORS),
    Fault(
        ("overloads",),
        "gives helpers C++'s float overloads of math functions",
        "in helpers write fabs((double)x) or fabsf(x), not fabs(x) of a float",
    ),
    Fault(
        ("shuffles",),
        "miscompiles the shuffles of a struct in segments, as CUDA 13.0's ptxas can",
        "use another release of the GPU compiler; with nvcc, -Xptxas -O0 tells if it is ptxas",
        of_shapes=True,
    ),
)


def read(folder: Path, gpu: bool) -> Spec:
    """Puts the probes' spec together in a folder."""
    parts = ["arithmetic.toml", "gpu.toml"] if gpu else ["arithmetic.toml"]
    (folder / FILE).write_text("\n".join((SOURCES / p).read_text("utf-8") for p in parts), "utf-8")
    return read_spec(folder / FILE)


def faults(failed: Collection[str]) -> list[Fault]:
    """What the failure of these probes shows."""
    return [f for f in FAULTS if f.unless not in failed and any(p in failed for p in f.probes)]
