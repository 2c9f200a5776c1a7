"""Finds a fault of ptxas in sm_90's machine code: see docs/guarantees.md.

Each instruction says how many cycles must pass before the next. CS2R zeroes a pair of registers,
and takes longer than most. If a predicated instruction then writes one, ptxas may count only from
that.
"""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import toolchain

ZEROING_CYCLES = 6
"""The least that ptxas allows where nothing comes between. A store reads a cycle later."""
NOTES = [
    "its results may be wrong in some calls, and right in others",
    "use other block_sizes or another CUDA release, and check again",
]

INSTRUCTION = re.compile(
    r"/\*[0-9a-f]{4,}\*/\s+(@\S+ )?([\w.]+) ?([^;]*);\s*/\* 0x\w+ \*/\s*/\* 0x(\w+) \*/"
)
STALL_BIT = 41
"""Of an instruction's upper half."""


def listing_of(gpu: toolchain.Gpu, program: Path) -> str | None:
    """None if no tool can read it."""
    beside = Path(gpu.command[0]).resolve().parent
    tool = shutil.which("cuobjdump", path=beside) or shutil.which("cuobjdump")
    done = toolchain.capture([tool, "-sass", program]) if tool else None
    return done.stdout if done and done.returncode == 0 else None


def registers(operands: str, width: int = 1) -> Iterator[int]:
    for number, pair in re.findall(r"\bR(\d+)(\.64)?", operands):
        yield from range(int(number), int(number) + (2 if pair else width))


def is_hasty(code: str) -> bool:
    """It follows the instructions in order, as a taken branch leaves time enough."""
    cycle, zeroed, covered = 0, dict[int, int](), set[int]()
    for guard, name, operands, upper in INSTRUCTION.findall(code):
        stores = name.startswith(("ST", "RED."))
        written, _, read = ("", "", operands) if stores else operands.partition(",")
        for register in covered.intersection(registers(read)):
            if cycle + stores - zeroed[register] < ZEROING_CYCLES:
                return True
        for register in registers(written, 2 if re.search(r"CS2R$|WIDE|\.64|^D", name) else 1):
            covered.discard(register)
            if name == "CS2R":
                zeroed[register] = cycle
            elif guard and register in zeroed:
                covered.add(register)
            else:
                zeroed.pop(register, None)
        cycle += int(upper, 16) >> STALL_BIT & 15
        cycle += ZEROING_CYCLES * (name in ("BRA", "EXIT") and not guard and "," not in operands)
    return False


def hasty_kernels(listing: str) -> list[str]:
    """Their names, from what `cuobjdump -sass` prints."""
    found = []
    for part in listing.split("code for ")[1:]:
        for code in part.split("Function : ")[1:] if part.startswith("sm_90") else ():
            if is_hasty(code):
                symbol = code.split()[0]
                name = re.match(r"_ZL?(\d+)(.*)", symbol)
                found.append(name[2][: int(name[1])] if name else symbol)
    return found
