"""Calls a generated library through ctypes, on a GPU if it was built for one."""

from ctypes import CDLL, byref, c_char_p, c_double, c_size_t, c_void_p, sizeof
from pathlib import Path

library = CDLL(str(Path(__file__).resolve().with_name("libvectors.so")))
library.fg_policy_message.restype = c_char_p
policy = c_void_p()


def must(status: int) -> None:
    if status:
        raise RuntimeError(library.fg_policy_message(policy).decode())


def upload(*values: float) -> c_void_p:
    array, memory = (c_double * len(values))(*values), c_void_p()
    must(library.fg_malloc(policy, byref(memory), c_size_t(sizeof(array))))
    must(library.fg_copy(policy, memory, array, c_size_t(sizeof(array))))
    return memory


must(library.fg_policy_create(byref(policy), None))
x, y, distance = upload(1, 2, 3), upload(3, 5, 9), c_double()
must(library.vectors_distance(policy, c_size_t(3), x, y, byref(distance)))
print("distance", distance.value)

must(library.fg_free(policy, x))
must(library.fg_free(policy, y))
library.fg_policy_destroy(policy)
