"""Saved states, against a model of the format that docs/pieces.md describes."""

import ctypes
import hashlib
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import pytest

from support import CC, ROOT, WARNINGS, foldgen, run

HERE = ROOT / "tests/states"
HEADER, NODES, LIMIT, WORD = 40, 122, 2**62, 2**64
OK, ERROR_ARGUMENT = 0, 1

# ---- The model ----


def digest(*lines):
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def subtrees(first, end, low=0, high=LIMIT):
    """The largest aligned runs inside a range, from left to right."""
    if max(first, low) >= min(end, high):
        return []
    if first <= low and high <= end:
        return [(low, high)]
    middle = (low + high) // 2
    return subtrees(first, end, low, middle) + subtrees(first, end, middle, high)


@dataclass
class Unit:
    name: str
    operator: str
    """The operator's digest."""
    item_format: str
    node_format: str
    item: Callable
    leaf: Callable
    combine: Callable
    map: str = ""

    def tree(self, low, high):
        if high - low == 1:
            return self.leaf(low, *self.item(low))
        cut = low + 2 ** ((high - low - 1).bit_length() - 1)
        return self.combine(self.tree(low, cut), self.tree(cut, high))

    def node(self, value):
        return struct.pack("<" + self.node_format, *value)

    def without_padding(self, state):
        """The state with its nodes' padding, which may hold anything, cleared."""
        end = HEADER + NODES * struct.calcsize("<" + self.node_format)
        values = struct.iter_unpack("<" + self.node_format, state[HEADER:end])
        return state[:HEADER] + b"".join(map(self.node, values)) + state[end:]

    def state(self, first, end, values=None):
        values = values or [self.tree(*span) for span in subtrees(first, end)]
        words = int(digest(self.name, self.operator, self.map)[:16], 16), first, end - first
        check = 0
        for word in words:
            check = ((check ^ word) * 0x9E3779B97F4A7C15 + 1) % WORD
            check ^= check >> 32
        room = -(-NODES * struct.calcsize("<" + self.node_format) // 8) * 8
        nodes = b"".join(map(self.node, values)).ljust(room, b"\0")
        return struct.pack("<4sI4Q", b"FGST", 1, *words, check) + nodes


def a_sum(name):
    return Unit(
        name,
        digest("sum", "f64()", ""),
        "d",
        "d",
        lambda i: ((-3) ** (i % 23) / 7,),
        lambda i, x: (x,),
        lambda a, b: (a[0] + b[0],),
    )


UNITS = {
    unit.name: unit
    for unit in [
        a_sum("fg_sum_f64"),
        a_sum("saved_sum"),
        Unit(
            "saved_argmax",
            digest("argmax", "indexed_f32(index i64(), value f32())", ""),
            "f",
            "qf4x",
            lambda i: (i * 7 % 19,),
            lambda i, x: (i, x),
            lambda a, b: b if b[1] > a[1] else a,
        ),
        Unit(
            "saved_range",
            digest(digest("min", "f32()", ""), digest("max", "f32()", "")),
            "f",
            "ff",
            lambda i: (i * 11 % 41 - 20,),
            lambda i, x: (x, x),
            lambda a, b: (min(a[0], b[0]), max(a[1], b[1])),
        ),
        Unit(
            "saved_chain",
            digest(
                "compose",
                "affine(a u32(), b u32())",
                "( affine ) { a . a * b . a , a . b * b . a + b . b }",
            ),
            "II",
            "II",
            lambda i: ((2 * i + 3) % 2**32, i * i % 2**32),
            lambda i, *x: x,
            lambda a, b: (a[0] * b[0] % 2**32, (a[1] * b[0] + b[1]) % 2**32),
        ),
        Unit(
            "saved_shape",
            digest("stir", "u64()", "3 * a + 5 * b + ( a > > 7 )"),
            "Q",
            "Q",
            lambda i: (i * 0x123456789ABCDEF % WORD,),
            lambda i, x: ((x + i) % WORD,),
            lambda a, b: ((3 * a[0] + 5 * b[0] + (a[0] >> 7)) % WORD,),
            "x + i",
        ),
    ]
}

# ---- The library ----


class Library:
    def __init__(self, path):
        self.code, self.policy = ctypes.CDLL(str(path)), ctypes.c_void_p()
        assert self.code.fg_policy_create(ctypes.byref(self.policy), None) == OK

    def piece(self, unit, first, end):
        items = b"".join(struct.pack(unit.item_format, *unit.item(i)) for i in range(first, end))
        size = len(unit.state(0, 0))
        state = ctypes.create_string_buffer(b"\xaa" * (size + 8), size + 8)
        where = ctypes.c_uint64(first), ctypes.c_size_t(end - first)
        assert self.code[f"{unit.name}_piece"](self.policy, *where, items, state) == OK
        assert state.raw[size:] == b"\xaa" * 8
        return unit.without_padding(state.raw[:size])

    def merge(self, unit, left, right, expected=OK):
        state = ctypes.create_string_buffer(left + b"\xaa" * 8, len(left) + 8)
        assert self.code[f"{unit.name}_merge"](state, right) == expected
        assert state.raw[len(left) :] == b"\xaa" * 8
        return unit.without_padding(state.raw[: len(left)])

    def result(self, unit, state):
        result = ctypes.create_string_buffer(struct.calcsize("<" + unit.node_format))
        assert self.code[f"{unit.name}_result"](state, result) == OK
        return struct.unpack("<" + unit.node_format, result.raw)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    foldgen("generate", HERE / "saved.toml", "-o", folder)
    return folder


@pytest.fixture(scope="module")
def library(generated):
    stock = generated / "stock"
    foldgen("generate", ROOT / "generator/stock.toml", "-o", stock)
    flags = ["-std=c11", *WARNINGS, "-fPIC", f"-I{generated}"]
    run(CC, f"-I{stock}", *flags, "-c", stock / "stock.c", "-o", stock / "stock.o")
    sources = [*generated.glob("*.c"), stock / "stock.o"]
    run(CC, *flags, "-O2", "-shared", *sources, "-lm", "-o", generated / "saved.so")
    return Library(generated / "saved.so")


each_unit = pytest.mark.parametrize("unit", UNITS.values(), ids=UNITS)


@each_unit
def test_version_1_states_still_open(library, unit):
    """The files hold items 5 to 41. They stand for users' saved states: never rewrite one."""
    saved = bytes.fromhex((HERE / f"v1/{unit.name}.hex").read_text())
    assert saved == unit.state(5, 42)
    start = library.merge(unit, library.piece(unit, 0, 5), saved)
    whole = library.merge(unit, start, library.piece(unit, 42, 77))
    assert library.result(unit, whole) == unit.tree(0, 77)


@each_unit
@pytest.mark.parametrize("base", [0, 2**32 - 150, 2**61 - 150, LIMIT - 300])
def test_pieces_and_merges_give_the_documented_bytes(library, unit, base):
    choose = random.Random(base)
    for _ in range(20):
        cuts = sorted(base + choose.choice([0, 300, choose.randrange(300)]) for _ in range(6))
        states = [library.piece(unit, *span) for span in pairwise(cuts)]
        assert states == [unit.state(*span) for span in pairwise(cuts)]
        while len(states) > 1:
            k = choose.randrange(len(states) - 1)
            states[k : k + 2] = [library.merge(unit, *states[k : k + 2])]
        assert states[0] == unit.state(cuts[0], cuts[-1])


def test_the_fullest_state_merges_into_one_tree_of_2_to_the_62(library):
    unit = UNITS["saved_shape"]
    values = [(random.Random(k).getrandbits(64),) for k in range(NODES)]
    assert len(subtrees(1, LIMIT - 1)) == NODES
    fullest = unit.state(1, LIMIT - 1, values)
    first, last = library.piece(unit, 0, 1), library.piece(unit, LIMIT - 1, LIMIT)
    left = reduce(unit.combine, values[:61], unit.tree(0, 1))
    right = reduce(lambda b, a: unit.combine(a, b), values[:60:-1], unit.tree(LIMIT - 1, LIMIT))
    for whole in (
        library.merge(unit, library.merge(unit, first, fullest), last),
        library.merge(unit, first, library.merge(unit, fullest, last)),
    ):
        assert library.result(unit, whole) == unit.combine(left, right)


@pytest.mark.parametrize("count", [LIMIT, WORD - 1])
def test_a_range_past_the_limit_is_refused_even_with_a_sound_check(library, count):
    unit = UNITS["saved_shape"]
    left = library.piece(unit, 0, 1)
    assert library.merge(unit, left, unit.state(1, 1 + count, [(0,)]), ERROR_ARGUMENT) == left


def test_an_f64_sums_state_is_under_a_kibibyte():
    check = '#include "stock.h"\n_Static_assert(sizeof(fg_sum_f64_state) == 1016, "");\n'
    run(CC, f"-I{ROOT / 'generated'}", "-fsyntax-only", "-x", "c", "-", input=check)


def test_refusals_change_nothing(generated):
    flags = ["-std=c11", "-g", *WARNINGS, "-fsanitize=address,undefined", "-fno-sanitize-recover"]
    sources = [HERE / "refusals.c", *generated.glob("*.c")]
    run(CC, *flags, f"-I{generated}", *sources, "-lm", "-o", generated / "refusals")
    assert run(generated / "refusals").stdout == "passed\n"
