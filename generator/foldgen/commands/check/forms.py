"""How the test program calls each of a unit's public functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ... import limits
from ...model.arguments import Prototype
from ...model.blocks import BlockFunctions, BlockLayout, BlockUnit
from ...model.datatypes import DataType
from ...model.forms import Functions
from ...plan.views import AXIS
from .layouts import Layouts

GIVEN = "const void *fg_given, const fg_check_job *fg_job"
WARP_THREADS = 128

# What the program has for each of foldgen's own arguments, if not the job's member of that name.
VALUES = {
    "policy": "fg_on",
    "first": "fg_job->before",
    **dict.fromkeys(("result", "state"), "fg_job->results"),
    **{name: name for name in ("left", "right")},
    "whole": "fg_state",
    "width": "fg_job->columns",
    **{name: f"fg_job->extents[{k}]" for k, name in enumerate(AXIS.names)},
}
# The parameters of each member of an fg_check_function.
PARAMETERS = {
    "call": f"fg_policy *fg_on, {GIVEN}",
    "merge": "void *left, const void *right",
    "result": f"const void *fg_state, {GIVEN}",
}


@dataclass(frozen=True)
class Call:
    """A C function that passes its parameters on to a public one."""

    name: str
    parameters: str
    function: Prototype

    @property
    def binds(self) -> bool:
        """Whether it takes the unit's arguments from `fg_given`."""
        return not all(argument.key for argument in self.function.arguments)

    @property
    def text(self) -> str:
        return self.function.call(
            {key: VALUES.get(key, f"fg_job->{key}") for key in self.function.own}
        )


@dataclass(frozen=True)
class Form:
    """An fg_check_function."""

    symbol: str
    members: Mapping[str, object]
    calls: Sequence[Call] = ()

    @property
    def symbols(self) -> list[str]:
        return [call.function.symbol for call in self.calls] or [self.symbol]


@dataclass(frozen=True)
class Kernel:
    """It calls a block layout's functions, or the warp's."""

    name: str
    functions: BlockFunctions

    @property
    def threads(self) -> int:
        return self.functions.layout.threads if self.functions.layout else WARP_THREADS

    @property
    def forms(self) -> list[Form]:
        layout = self.functions.layout
        members = {
            "form": "FG_CHECK_BLOCK" if layout else "FG_CHECK_WARP",
            "call": self.name,
            "threads": self.threads,
            "items": layout.items if layout else 1,
        }
        first = Form(self.functions.first.symbol, members | {"partial": "true"})
        return [Form(self.functions.whole.symbol, members), first]

    def call(self, partial: bool = False, width: str = "job.width") -> str:
        each = self.functions.layout.items if self.functions.layout else 1
        items = f"items + {each} * thread" if each > 1 else "items[thread]"
        function = self.functions.first if partial else self.functions.whole
        return function.call({"items": items, "width": width, "valid": "job.valid"})


def form_of(functions: Functions, test: str, layouts: Layouts) -> Form:
    name = functions.name
    calls = {"call": Call(f"{test}_{name}", PARAMETERS["call"], functions.run)}
    for ending, function in functions.on_states.items():
        calls[ending] = Call(f"{test}_{ending}", PARAMETERS[ending], function)
    members = {"form": f"FG_CHECK_{name.upper()}"}
    members |= {member: call.name for member, call in calls.items()}
    if offsets := functions.run.own.get("begins"):
        members["offset_bytes"] = f"sizeof({offsets.type.c})"
    if (keys := functions.run.own.get("keys")) and isinstance(keys.type, DataType):
        members["key_type"] = f"&{layouts.of(keys.type)}"
    if "groups" in functions.run.own:
        members |= {"open": "fg_check_open_groups", "close": "fg_check_close_groups"}
    if functions.state:
        members["state_bytes"] = f"sizeof({functions.state.c})"
    return Form(functions.run.symbol, members, list(calls.values()))


def can_declare(unit: BlockUnit, layout: BlockLayout) -> bool:
    """Whether a layout's storage fits in the shared memory that a kernel can declare."""
    slots = (-(-layout.threads // 32) + 1) * unit.operator.type.raw_size
    return layout.staged * layout.total * unit.type.size + slots <= limits.SHARED_BYTES


def kernels_of(unit: BlockUnit, test: str) -> list[Kernel]:
    warp, *blocks = unit.functions
    usable = [pair for pair in blocks if pair.layout and can_declare(unit, pair.layout)]
    return [Kernel(f"{test}_kernel{k}", pair) for k, pair in enumerate([*usable, warp])]
