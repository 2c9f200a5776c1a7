"""How the test program calls each of a unit's public functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..reader.blocks import SHARED_BYTES
from ..units import BlockShape, BlockUnit, Reduction, Transform

# For each form: its function's ending, and the members of a job that come before the unit's own
# arguments.
FORMS = {
    "transform": ("", ("n",)),
    "plain": ("", ("n",)),
    "segments": ("_segments", ("n", "count", "begins", "ends")),
    "axis": ("_axis", ("outer", "length", "inner")),
    "pieces": ("_piece", ("before", "n")),
}
GIVEN = "const void *fg_given, const fg_check_job *fg_job"
WARP_THREADS = 128


@dataclass(frozen=True)
class Call:
    """A C function that passes its parameters on to a public one."""

    name: str
    parameters: str
    symbol: str
    arguments: Sequence[str]
    binds: bool = True
    """Whether it takes the unit's arguments from `fg_given`."""


@dataclass(frozen=True)
class Form:
    """An fg_check_function."""

    symbol: str
    members: Mapping[str, object]
    calls: Sequence[Call] = ()

    @property
    def symbols(self) -> list[str]:
        return [call.symbol for call in self.calls] or [self.symbol]


@dataclass(frozen=True)
class Kernel:
    """It calls a block shape's functions or, with no shape, the warp's."""

    name: str
    symbol: str
    threads: int
    shape: BlockShape | None = None

    @property
    def forms(self) -> list[Form]:
        members = {
            "form": "FG_CHECK_BLOCK" if self.shape else "FG_CHECK_WARP",
            "call": self.name,
            "threads": self.threads,
            "items": self.shape.items if self.shape else 1,
        }
        first = Form(f"{self.symbol}_first", members | {"partial": "true"})
        return [Form(self.symbol, members), first]


def form_of(unit: Reduction | Transform, form: str, test: str) -> Form:
    ending, sizes = FORMS[form]
    results = ["fg_job->results"] if isinstance(unit, Reduction) else []
    own = [argument.name for argument in unit.arguments]
    arguments = ["fg_on", *(f"fg_job->{size}" for size in sizes), *own, *results]
    symbol, members = unit.symbol + ending, {"form": f"FG_CHECK_{form.upper()}"}
    calls = {"call": Call(f"{test}_{form}", f"fg_policy *fg_on, {GIVEN}", symbol, arguments)}
    if isinstance(unit, Reduction) and form == "segments":
        members["offset_bytes"] = f"sizeof({unit.offsets.c})"
    if form == "pieces":
        members["state_bytes"] = f"sizeof({unit.symbol}_state)"
        calls["merge"] = Call(
            f"{test}_merge",
            "void *left, const void *right",
            f"{unit.symbol}_merge",
            ["left", "right"],
            binds=False,
        )
        calls["result"] = Call(
            f"{test}_result",
            f"const void *fg_state, {GIVEN}",
            f"{unit.symbol}_result",
            ["fg_state", *(param.name for param in unit.params), *results],
        )
    members |= {member: call.name for member, call in calls.items()}
    return Form(symbol, members, list(calls.values()))


def forms_of(unit: Reduction | Transform, test: str) -> list[Form]:
    forms = ("plain", *unit.shapes) if isinstance(unit, Reduction) else ("transform",)
    return [form_of(unit, form, test) for form in forms]


def can_declare(unit: BlockUnit, shape: BlockShape) -> bool:
    """Whether a shape's storage fits in the shared memory that a kernel can declare."""
    slots = (-(-shape.threads // 32) + 1) * unit.operator.type.raw_size
    return shape.staged * shape.threads * shape.items * unit.type.size + slots <= SHARED_BYTES


def kernels_of(unit: BlockUnit, test: str) -> list[Kernel]:
    blocks = [
        Kernel(f"{test}_{shape.threads}x{shape.items}", shape.symbol, shape.threads, shape)
        for shape in unit.shapes
        if can_declare(unit, shape)
    ]
    return [*blocks, Kernel(f"{test}_warp", f"{unit.symbol}_warp", WARP_THREADS)]
