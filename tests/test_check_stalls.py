"""`foldgen check` finds a register that is read before ptxas's zero has reached it."""

import pytest

from foldgen.commands.check import stalls
from projects import SUM, write
from test_check import check
from test_check_faults import emulated_nvcc

# From a kernel whose sum of squares, on an H100, often had the square of one item twice.
LISTING = """
code for sm_90
Function : _Z18s_impl_s_reduce25613s_impl_s_args13fg_reduce_job
/*7760*/ CS2R R10, SRZ ;                               /* 0x00000000000a7805 */
                                                       /* 0x000fe4000001ff00 */
/*7770*/ @P2 IMAD.WIDE.U32 R10, R70, R70, RZ ;         /* 0x00000046460a2225 */
                                                       /* 0x000fe200078e00ff */
/*7780*/ LOP3.LUT R0, R0, 0xfeffffff, RZ, 0xc0, !PT ;  /* 0xfeffffff00007812 */
                                                       /* 0x000fe400078ec0ff */
/*7790*/ IADD3 R12, P5, P1, R57, R10, R40 ;            /* 0x0000000a390c7210 */
                                                       /* 0x000fe400079be028 */
"""


@pytest.mark.parametrize(
    ("old", "new", "is_found"),
    [
        ("R10, R40", "R10, R40", True),
        ("R10, R40", "R11, R40", True),
        ("R10, R40", "R100, R40", False),
        ("0x000fe400078ec0ff", "0x000fe600078ec0ff", False),  # One more cycle.
        ("@P2 ", "", False),
        ("sm_90", "sm_80", False),
    ],
)
def test_only_the_fault_is_found(old, new, is_found):
    assert stalls.hasty_kernels(LISTING.replace(old, new)) == ["s_impl_s_reduce256"] * is_found


def test_the_check_fails_and_names_the_kernel(tmp_path):
    write(tmp_path / "listing", LISTING)
    done = check(tmp_path, SUM, gpu="cuda", **emulated_nvcc(tmp_path, []))
    assert done.returncode == 1
    assert "FAILED  GPU machine code" in done.stdout
    assert "ptxas made s_impl_s_reduce256 read a register before it is ready" in done.stderr
