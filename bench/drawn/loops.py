"""Writes a kernel as a user of OpenMP would: nested loops, in the order of memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from .folds import COMBINES, identity_of
from .model import Kernel, Operand, raw

CLAUSES = {"sum": "+", "bit_or": "|", "bit_xor": "^", "any": "|", "all": "&"}


@dataclass(frozen=True)
class Nest:
    """Loops over some dims. One that stands for several has the name of the last."""

    extents: dict[str, str]
    kept: list[str]
    """Those that number the results."""
    test: str = ""
    """For the calls that it serves, if not all."""

    @property
    def inner(self) -> str:
        return list(self.extents)[-1]

    def packed(self, dims: Iterable[str]) -> str:
        place = ""
        for dim in filter(self.extents.__contains__, dims):
            place = f"({place}) * {self.extents[dim]} + {dim}" if place else dim
        return place or "0"

    def place(self, operand: Operand) -> str:
        name, dims = operand.name, [dim for dim in operand.dims if dim in self.extents]
        if operand.via == "stride":
            return " + ".join(f"{dim} * {name}_stride_{dim}" for dim in dims)
        return self.packed(dims)

    @property
    def results(self) -> str:
        return " * ".join(self.extents[dim] for dim in self.kept)

    @property
    def in_place(self) -> bool:
        """Whether each result is added to more than once."""
        return self.kept != list(self.extents)[:-1]


def runs_through(kernel: Kernel, dim: str, after: str) -> bool:
    return (dim in kernel.over) == (after in kernel.over) and all(
        not o.via and ((dim, after) in pairwise(o.dims) or not {dim, after} & set(o.dims))
        for o in kernel.operands
    )


def nests(kernel: Kernel) -> list[Nest]:
    extents = {dim: f"n_{dim}" for dim in kernel.dims}
    for dim, after in pairwise(kernel.dims):
        if runs_through(kernel, dim, after):
            extents[after] = f"{extents.pop(dim)} * n_{after}"
    whole = Nest(extents, [dim for dim in extents if dim not in kernel.over])
    rows = Nest({"outer": "n_outer", "length": "n_length"}, ["outer"], "n_inner == 1")
    return [rows, whole] if kernel.form == "axis" else [whole]


def flat_place(operand: Operand) -> str:
    name = operand.name
    return {"stride": f"i * {name}_stride", "index": f"{name}_index[i]"}.get(operand.via, "i")


def strands(kernel: Kernel) -> dict[str, str]:
    """OpenMP's own operator for each member of the accumulator, if it has them all."""
    assert kernel.fold
    if kernel.fold.native in COMBINES:
        return {"": kernel.fold.native}
    return {name: keys["operator"] for name, keys in kernel.fold.keys.get("folds", {}).items()}


def may_drift(kernel: Kernel) -> bool:
    """Whether its loops add floats to a result one by one, which fails once there are millions."""
    fold = kernel.fold
    if not (fold and fold.native == "sum" and fold.type.name == "f32"):
        return False
    return nests(kernel)[-1].in_place if kernel.dims else kernel.form in ("keys", "groups")


def versions(kernel: Kernel, threads: int) -> list[str]:
    """`plain` has no pragmas, `simd` has one thread, and `doubles` is that with wider totals."""
    return ["simd", "plain"] + ["doubles"] * may_drift(kernel) + ["parallel"] * (threads > 1)


def kept_pass(kernel: Kernel) -> str:
    """The fold of a row whose costly values the body needs again."""
    costly = (name for name, keys in kernel.passes.items() if "exp" in keys["map"])
    return next((name for name in costly if kernel.passes[name]["map"] in kernel.body), "")


def source_of(kernels: Iterable[Kernel], threads: int) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    for function in (flat_place, identity_of, kept_pass, nests, raw, strands, versions):
        environment.globals[function.__name__] = function
    template = environment.from_string(Path(__file__).with_name("loops.c.j2").read_text())
    return template.render(kernels=kernels, threads=threads, CLAUSES=CLAUSES, COMBINES=COMBINES)
