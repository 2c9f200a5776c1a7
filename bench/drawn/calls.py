"""Calls a kernel's function, foldgen's or a peer's, on arrays at some addresses."""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import c_size_t, c_ssize_t, c_void_p

import numpy as np

from dims_jobs import Foldgen

from .model import Job
from .spec import PREFIX

STATE_BYTES = 4096
"""Room for that of any piece or part."""


def arguments(job: Job, addresses: Mapping[str, int]) -> list[object]:
    found = {**job.numbers, **addresses, "ends": addresses.get("begins", 0) + 8}
    kinds = {"size_t": c_size_t, "ptrdiff_t": c_ssize_t}
    return [kinds.get(type, c_void_p)(found[name]) for type, name in job.kernel.arguments]


def has_state(job: Job) -> bool:
    return job.kernel.form in ("pieces", "parts")


class Own:
    """foldgen's function for a job, with a policy that has the workspace for one pass of keys."""

    def __init__(self, path: str, job: Job, keys: int, **options: int) -> None:
        self.job, self.groups, numbers = job, c_void_p(), job.numbers
        if job.kernel.form == "keys":
            sizer = getattr(ctypes.CDLL(path), f"{PREFIX}_{job.kernel.function}_workspace")
            sizer.restype = c_size_t
            options["workspace_bytes"] = sizer(c_size_t(numbers["count"]))
        self.foldgen = Foldgen(path, **options)
        if job.kernel.form == "groups":
            sizes = [c_size_t(numbers["n"]), c_size_t(numbers["count"])]
            self.foldgen.call("create", [ctypes.byref(self.groups), *sizes], "fg_groups")
            self.foldgen.call("set_i32", [self.groups, *sizes, c_void_p(keys)], "fg_groups")

    def bound(self, addresses: Mapping[str, int]) -> Callable[[], None]:
        given = arguments(self.job, {**addresses, "groups": self.groups.value or 0})
        function = getattr(self.foldgen.library, f"{PREFIX}_{self.job.kernel.function}")
        return lambda: self.foldgen.check(function(self.foldgen.policy, *given))

    def finished(self, state: np.ndarray) -> np.ndarray:
        """The bytes of a state's result."""
        result = np.zeros((1, self.job.arrays["results"].element.size), np.uint8)
        finish = getattr(self.foldgen.library, f"{PREFIX}_{self.job.kernel.name}_result")
        self.foldgen.check(finish(c_void_p(state.ctypes.data), c_void_p(result.ctypes.data)))
        return result

    def close(self) -> None:
        if self.groups:
            self.foldgen.call("destroy", [self.groups], "fg_groups")
        self.foldgen.library.fg_policy_destroy(self.foldgen.policy)
