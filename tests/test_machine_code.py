"""What the compilers make of the stock kernels, with Meson's flags, on every architecture."""

import os
import re
import shutil
from dataclasses import dataclass

import pytest

from backends import some_units
from foldgen.commands.check import stalls
from support import EXHAUSTIVE, ROOT, THOROUGH, foldgen, need, only_exhaustive, only_thorough, run
from toolchains import AMD, NVIDIA, ONE_OF_EACH, configure, kernel_command, known_to, options_for

STOCK, STOCK_SPEC = ROOT / "generated", ROOT / "generator/stock.toml"
PRODUCTS = [f"{name}_{t}" for name in ("dot", "axpy") for t in ("f32", "f64")]

SHAPED = ("_segments", "_part", "_keys", "_prefixes", "_prefixes_before")

# A transform moves 16 bytes of its widest operands, and less of the others.
# The plain histogram only counts.
NARROW_INPUT = re.compile(r"fill_|histogram_|f32_from_(u8|f16|bf16)|f32_to_f64")
NARROW_OUTPUT = re.compile(r"f32_from_f64|f32_to_b?f16")


@dataclass
class Kernel:
    unit: str
    role: str
    code: str
    """One instruction a line."""
    private_bytes: int
    lanes: int | None = None


@dataclass
class Spelling:
    """Patterns for an architecture's instructions."""

    wide_load: str
    wide_store: str
    private: str
    product: str
    fused: str
    ticket: str
    store: str
    release: str
    """What must come between the last store and a ticket."""
    acquire: str


NVIDIA_SPELLING = Spelling(
    wide_load=r"\bLDG\S*\.128",
    wide_store=r"\bSTG\S*\.128",
    private=r"\b(LDL|STL)\b",
    product=r"\b[FD]MUL",
    fused=r"\b[FD]FMA",
    ticket=r"\bATOMG?\.E\.INC\.STRONG\.GPU",
    store=r"\bSTG?\.E",
    release=r"MEMBAR\.\w+\.GPU",
    acquire=r"CCTL\.IVALL",
)


# Agent-scope release and acquire fences, as LLVM's AMDGPU memory model lowers them.
RDNA_FENCES = r"s_waitcnt_vscnt null, 0x0", r"buffer_gl[01]_inv\nbuffer_gl[01]_inv"
CDNA_FENCES = r"s_waitcnt vmcnt\(0\)", r"buffer_wbinvl1_vol"
SEVERAL_L2_FENCES = r"buffer_wbl2 sc1\n(.*\n)*?s_waitcnt vmcnt\(0\)", r"buffer_inv sc1\n"
AMD_FENCES = {
    "gfx908": CDNA_FENCES,
    "gfx90a": CDNA_FENCES,
    "gfx942": SEVERAL_L2_FENCES,
    "gfx950": SEVERAL_L2_FENCES,
    "gfx1030": RDNA_FENCES,
    "gfx1100": RDNA_FENCES,
    "gfx1151": RDNA_FENCES,
    "gfx1201": (r"s_wait_storecnt(_dscnt)? 0x0", r"global_inv scope:SCOPE_DEV"),
}


def amd_spelling(architecture):
    return Spelling(
        wide_load=r"global_load_(dwordx4|b128)",
        wide_store=r"global_store_(dwordx4|b128)",
        private=r"scratch_|buffer_(load|store)",
        product=r"v_(pk_|dual_)?mul_f(32|64)",
        fused=r"v_(pk_|dual_)?(fma|ma[cd])(c|[am]k|_mix)?_f(32|64)",
        ticket=r"(?:global|flat)_atomic_add(?:_u32)? ",
        store=r"(?:global|flat)_store",
        release=AMD_FENCES[architecture][0],
        acquire=AMD_FENCES[architecture][1],
    )


# ---- Compiling ----


def unit_and_role(symbol):
    return re.search(r"_impl_(\w+?)_([a-z]+)\d{2,}[a-z]+_impl_", symbol).groups()


def compile_nvidia(command, source, folder):
    cubin = folder / "kernels.cubin"
    command = [word for word in command if "code=compute" not in word]
    report = run(*command, "-Xptxas=-v", "-cubin", source, "-o", cubin).stderr
    frames = dict(re.findall(r"Function properties for (\w+)\n\s*(\d+) bytes stack frame", report))
    # A newer toolkit's tools may not know the architecture.
    path = os.pathsep.join([os.path.dirname(command[0]), os.environ["PATH"]])
    kernels, listing = [], run("cuobjdump", "-sass", cubin, env=os.environ | {"PATH": path}).stdout
    assert not stalls.hasty_kernels(listing)
    for text in listing.split("Function : ")[1:]:
        symbol, code = text.split()[0], re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", text)
        kernels.append(Kernel(*unit_and_role(symbol), "\n".join(code), int(frames[symbol])))
    return kernels


def compile_amd(command, source, folder):
    listing = folder / "kernels.s"
    quiet = "-Wno-unused-command-line-argument"
    run(*command, quiet, "--cuda-device-only", "-S", source, "-o", listing)
    text, kernels = listing.read_text(), []
    for entry in text.split(".amdgpu_metadata")[1].split("\n  - ")[1:]:
        facts = dict(re.findall(r"^    \.(\w+): +(\S+)", entry, re.MULTILINE))
        if "symbol" in facts:
            start = text.index(f"\n{facts['name']}:")
            body = text[start : text.index(".Lfunc_end", start)]
            code = "\n".join(re.findall(r"^\t([a-z].*?)\s*(?:;.*)?$", body, re.MULTILINE))
            sizes = int(facts["private_segment_fixed_size"]), int(facts["wavefront_size"])
            kernels.append(Kernel(*unit_and_role(facts["name"]), code, *sizes))
    return kernels


# ---- Judging ----


def faults(kernel, spelling):
    def count(pattern):
        return len(re.findall(pattern, kernel.code))

    # A column's subtrees wait in local memory, which only calls of several steps touch.
    if kernel.role not in ("columns", "narrow") and (
        kernel.private_bytes or count(spelling.private)
    ):
        yield f"uses {kernel.private_bytes} bytes of scratch or local memory"
    loads = kernel.role in ("transform", "reduce", "subtrees")
    if loads and not NARROW_INPUT.match(kernel.unit) and not count(spelling.wide_load):
        yield "has no 16-byte load"
    stores = kernel.role == "transform"
    if stores and not NARROW_OUTPUT.match(kernel.unit) and not count(spelling.wide_store):
        yield "has no 16-byte store"
    if kernel.unit in PRODUCTS and (count(spelling.fused) or not count(spelling.product)):
        yield "fuses its products"

    # A block that meets on a board counts itself in the same way, but publishes nothing by it.
    collects = kernel.role == "brief" or (kernel.role == "reduce" and "exact" not in kernel.unit)
    numbers = 2 if kernel.role == "tiles" else collects
    before_tickets = re.split(spelling.ticket, kernel.code)[numbers:-1]
    if kernel.role == "reduce" and not before_tickets:
        yield "takes no ticket"
    for code in before_tickets:
        if not re.search(spelling.release, re.split(spelling.store, code)[-1]):
            yield "takes a ticket without releasing its stores to the whole GPU"
    if count(spelling.acquire) < len(before_tickets):
        yield "takes a ticket without acquiring from the whole GPU"


def all_faults(kernels, spelling):
    return [f"{k.unit} {k.role} {fault}" for k in kernels for fault in faults(k, spelling)]


def stock_for(architecture, folder):
    """A unit of each kind saves time. Thorough runs take all for one of each vendor's."""
    if EXHAUSTIVE or (THOROUGH and architecture in ONE_OF_EACH):
        return STOCK
    kinds = ["sum_f32", "exact_sum", "histogram", "argmax", "dot", "axpy", "f32_to"]
    foldgen("generate", some_units(STOCK_SPEC, kinds), "-o", folder / "stock")
    return folder / "stock"


def check_stock(stock, kernels, spelling):
    declared = re.findall(
        r"fg_status fg_(\w+)\(fg_policy \*policy, size_t n,", (stock / "stock.h").read_text()
    )
    plain = {k.unit for k in kernels if k.role in ("reduce", "transform")}
    assert plain == {name for name in declared if not name.endswith(SHAPED)}
    assert plain.issuperset(PRODUCTS)
    found = all_faults(kernels, spelling)
    assert not found, "\n".join(found)


# A spec with faults, which is also built with contraction on and with fences of too narrow a scope.
CONTROL = """
[transform.axpy]
types = ["f32", "f64"]
params = { a = "T" }
inputs = { x = "T" }
inouts = { y = "T" }
body = "y = a * x + y;"

[reduce.table]
inputs = { x = { type = "u32", via = "index" } }
map = "volatile u32 table[64]; for (u32 k = 0; k < 64; k++) table[k] = k * x; return table[x % 64];"
operator = "bit_or"
"""
CONTROL_FAULTS = [
    "axpy_f32 transform fuses its products",
    "axpy_f64 transform fuses its products",
    "table reduce uses",
    "table reduce has no 16-byte load",
    "table reduce takes a ticket without releasing",
    "table reduce takes a ticket without acquiring",
]


def check_control(compile_kernels, command, spelling, header, narrowings, folder):
    """The checks fail when they should."""
    (folder / "control.toml").write_text(CONTROL)
    foldgen("generate", folder / "control.toml", "-o", folder / "control")
    platform = folder / "control/foldgen" / header
    text = platform.read_text()
    for wide, narrow in narrowings.items():
        text = text.replace(wide, narrow)
    platform.write_text(text)
    fusing = {"--fmad=false": "--fmad=true", "-ffp-contract=off": "-ffp-contract=fast"}
    command = [fusing.get(word, word) for word in command if not word.startswith("-I")]
    source = folder / "control/control_gpu.cu"
    kernels = compile_kernels([*command, f"-I{source.parent}"], source, folder)
    found = all_faults(kernels, spelling)
    assert [fault for fault in CONTROL_FAULTS if fault not in "\n".join(found)] == []


NEAR_ANOTHER = {"sm_75", "sm_89", "gfx908", "gfx950", "gfx1151"}


def compiler_for(architecture, *compilers):
    """The first that knows it. All but one of each vendor's are left to thorough runs."""
    only_thorough(architecture not in ONE_OF_EACH)
    only_exhaustive(architecture in NEAR_ANOTHER)
    for compiler in compilers:
        if architecture in known_to(compiler):
            return options_for(compiler)
    pytest.skip(f"no compiler here knows {architecture}")


@pytest.mark.parametrize("architecture", NVIDIA)
def test_nvidia_code(architecture, tmp_path):
    need("cuobjdump", "nvdisasm")
    options = compiler_for(architecture, "nvcc", "old nvcc")
    stock = stock_for(architecture, tmp_path)
    configure(stock, tmp_path / "build", options | {"nvidia_archs": architecture})
    command, spelling = kernel_command(tmp_path / "build", "stock"), NVIDIA_SPELLING
    narrowings = {"atom.release.gpu": "atom.relaxed.gpu", ".gpu;": ".cta;"}
    check_control(compile_nvidia, command, spelling, "platform/cuda.h", narrowings, tmp_path)
    check_stock(stock, compile_nvidia(command, stock / "stock_gpu.cu", tmp_path), spelling)


HALF_BYTES = """
#include "foldgen/platform/halves.h"
#define BYTES(name, half) extern "C" __global__ void name(float x, char *y) \\
    { const auto made = half; __builtin_memcpy(y, &made, 2); }
BYTES(f16, fg_narrow_f16(x))
BYTES(bf16, fg_narrow_bf16(x))
extern "C" __global__ void control(float x, unsigned char *y) { *y = x; }
"""


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90", "sm_120"])
def test_a_byte_of_a_half_float_is_stored_and_not_converted(architecture, tmp_path):
    need("nvcc", "cuobjdump", "nvdisasm")
    if architecture not in known_to("nvcc"):
        pytest.skip(f"this nvcc does not know {architecture}")
    (tmp_path / "bytes.cu").write_text(HALF_BYTES)
    run("nvcc", "-O3", f"-arch={architecture}", f"-I{STOCK}", "-cubin", "bytes.cu", cwd=tmp_path)
    path = os.pathsep.join([os.path.dirname(shutil.which("nvcc")), os.environ["PATH"]])
    listing = run("cuobjdump", "-sass", tmp_path / "bytes.cubin", env=os.environ | {"PATH": path})
    kernels = listing.stdout.split("Function : ")[1:]
    assert {code.split()[0]: "F2I" in code for code in kernels} == {
        "f16": False,
        "bf16": False,
        "control": True,
    }


@pytest.mark.parametrize("architecture", AMD)
def test_amd_code(architecture, tmp_path):
    options, stock = compiler_for(architecture, "clang"), stock_for(architecture, tmp_path)
    configure(stock, tmp_path / "build", options | {"hip_archs": architecture})
    command, spelling = kernel_command(tmp_path / "build", "stock"), amd_spelling(architecture)
    kernels = compile_amd(command, stock / "stock_gpu.cu", tmp_path)
    check_stock(stock, kernels, spelling)

    lanes = 64 if architecture.startswith("gfx9") else 32
    assert {kernel.lanes for kernel in kernels} == {lanes}
    fours = ["row_shl:4", "row_shr:4"] if lanes == 64 else ["row_xmask:4"]
    for kernel in kernels:
        for control in ["quad_perm:[1,0,3,2]", "quad_perm:[2,3,0,1]", *fours, "row_ror:8"]:
            assert kernel.role != "reduce" or control in kernel.code, (kernel.unit, control)

    narrowings = {'"agent"': '"wavefront"'}
    check_control(compile_amd, command, spelling, "platform/hip.h", narrowings, tmp_path)
