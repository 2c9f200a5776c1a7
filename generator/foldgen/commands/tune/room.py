"""Refuses a case that would not fit in memory, or in the types of its indices."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import failure
from ...model.datatypes import DataType
from ...model.operands import Indexed
from .. import toolchain
from ..check.drawing import lead_share, table_items
from .cases import Case, TypeSizes, element_bytes, operand_bytes

HOST_COPIES = 2
"""Arguments are drawn twice, to find the pointers among them."""
GROUPED_BYTES = 24
"""For each row of groups: its key, and its share of the fg_groups."""


def case_bytes(case: Case, known: TypeSizes) -> int:
    unit, sizes = case.unit, case.sizes
    total = sum(case.items_of(operand) * operand_bytes(operand, known) for operand in unit.operands)
    for param in (param for param in unit.params if param.via == "array"):
        count = max(table_items(param.type), case.reach)
        total += (count + count // lead_share(unit.dims)) * element_bytes(param.argument, known)
    for key, argument in case.functions.run.own.items():
        total += element_bytes(argument, known) * (case.items if key == "keys" else case.results)
    return total + (GROUPED_BYTES * sizes["n"] if case.functions.name == "groups" else 0)


def largest(held: DataType) -> int:
    return (1 << 8 * held.size - (held.kind == "signed")) - 1


def counted(case: Case) -> Iterator[tuple[str, int, int]]:
    """What has a limit other than memory, how many there are, and how many there can be."""
    unit, name = case.unit, case.functions.name
    for operand in unit.operands:
        if isinstance(position := operand.position, Indexed):
            what = f"items for the {position.index.name} indices of '{operand.name}'"
            yield what, case.items_of(operand), largest(position.index) + 1
    if name == "segments":
        yield f"items for {unit.offsets.name} offsets", case.items, largest(unit.offsets)
    if name == "keys" and unit.keys:
        yield f"{unit.keys.name} keys", case.sizes["count"], largest(unit.keys) + 1
    if name == "groups":
        yield "rows for groups", case.sizes["n"], (1 << 32) - 1
        yield "groups for i32 keys", case.sizes["count"], 1 << 31


def host_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def gpu_bytes() -> int | None:
    """Those of the largest GPU, if there is a tool that says so."""
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    words = toolchain.capture(query).stdout.split() if shutil.which(query[0]) else []
    return max(map(int, words)) << 20 if words and all(map(str.isdecimal, words)) else None


def gibibytes(count: int) -> str:
    return f"{count / (1 << 30):,.1f} GiB"


def check_room(spec: Path, cases: Sequence[Case], known: TypeSizes) -> None:
    memories = [("the GPU's", 1, gpu_bytes()), ("the host's", HOST_COPIES, host_bytes())]
    for case in cases:
        for what, count, most in counted(case):
            if count > most:
                raise failure(spec, f"{case}: there can be at most {most:,} {what}")
        for whose, copies, room in memories:
            if room and (needed := copies * case_bytes(case, known)) > room:
                message = f"needs {gibibytes(needed)} of {whose} memory, which is {gibibytes(room)}"
                raise failure(spec, f"{case} {message}: give a smaller --size")
