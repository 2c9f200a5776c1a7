"""The GPUs that foldgen builds for, and the flags that it builds with.

The tuning tables, the Meson and CMake files, `check` and `tune` all take them from here.
"""

from dataclasses import dataclass

BLOCK_SIZES = (64, 128, 256, 512, 1024)

C_FLAGS = ("-fno-fast-math", "-ffp-contract=off", "-fno-math-errno")
"""They keep generated C exact, whatever flags come before them. The last lets roots vectorise."""

HOST_FLAGS = ("-fPIC", "-fvisibility=hidden", "-fno-exceptions", "-fno-threadsafe-statics")
"""For the host's side of GPU sources, so that a C program can link them without libstdc++."""


@dataclass(frozen=True)
class Defaults:
    """How kernels run on an architecture unless they are tuned. These are an H100's."""

    reduce_block: int = 256
    light_block: int = 512
    """For a built-in operator on one array of scalars, whose kernel needs few registers."""
    storing_block: int = 512
    """For a fold that stores plain arrays. Long tiles let a short call's blocks meet only once."""
    row_block: int = 1024
    """The most threads of a block that holds rows of small items. A call takes what it needs."""
    reduce_bytes: int = 64
    """What a thread reads before its block meets the others."""
    heavy_bytes: int = 128
    """The same for plain arrays and an accumulator of over 8 bytes, which makes meetings costly.
    Gathers must not take it: with tiles twice as long they lose 30% of their speed."""
    exact_bytes: int = 512
    """The same for exact sums, whose warps have much to do after their last item."""
    flat_runs: int = 4
    """How many times `reduce_bytes` it may read, if that saves a level of meetings."""
    transform_block: int = 256
    ballast: int = 0
    """Shared bytes that each thread of a streaming transform holds, to run fewer at once."""


@dataclass(frozen=True)
class Architecture:
    name: str
    version: tuple[int, int]
    """The major and minor numbers that its driver reports."""
    defaults: Defaults


@dataclass(frozen=True)
class Vendor:
    name: str
    """As tuning files have it."""
    numbering: str
    """The runtime's macro that makes one number of a version."""
    exact_flags: tuple[str, ...]
    """They keep arithmetic as written."""
    language_flags: tuple[str, ...]
    architectures: tuple[Architecture, ...]


H100 = Defaults(ballast=151)
# These two are not measured.
NVIDIA = Defaults()
AMD = Defaults(reduce_bytes=256, heavy_bytes=256)

VENDORS = {
    "cuda": Vendor(
        "nvidia",
        "FG_SM",
        ("--fmad=false",),
        (f"-Xcompiler={','.join(HOST_FLAGS)}",),
        (
            Architecture("sm_70", (7, 0), NVIDIA),
            Architecture("sm_75", (7, 5), NVIDIA),
            Architecture("sm_80", (8, 0), NVIDIA),
            Architecture("sm_86", (8, 6), NVIDIA),
            Architecture("sm_89", (8, 9), NVIDIA),
            Architecture("sm_90", (9, 0), H100),
            Architecture("sm_100", (10, 0), NVIDIA),
            Architecture("sm_120", (12, 0), NVIDIA),
        ),
    ),
    "hip": Vendor(
        "amd",
        "FG_GFX",
        ("-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero"),
        ("-x", "hip", "-std=c++17", "-Wno-c++11-narrowing", *HOST_FLAGS),
        (
            # The first two report one version, so they cannot be tuned apart.
            Architecture("gfx908", (9, 0), AMD),
            Architecture("gfx90a", (9, 0), AMD),
            Architecture("gfx942", (9, 4), AMD),
            Architecture("gfx950", (9, 5), AMD),
            Architecture("gfx1030", (10, 3), AMD),
            Architecture("gfx1100", (11, 0), AMD),
            Architecture("gfx1151", (11, 5), AMD),
            Architecture("gfx1201", (12, 0), AMD),
        ),
    ),
}
