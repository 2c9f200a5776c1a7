"""Floating-point specs give one set of bits under each C compiler, with flags that users give."""

import pytest

from backends import REFERENCE_FLAGS, SAMPLED_SOURCES, TESTS, Backend, build, run_suite
from fuzz.draft import write_spec
from fuzz.units import draw_unit
from support import EXHAUSTIVE, THOROUGH, need, only_thorough

PLAIN, NATIVE = ("-std=c11", "-O2"), ("-O3", "-march=native")
BUILDS = {
    "gcc": ("gcc", *PLAIN),
    "gcc-native": ("gcc", *NATIVE),
    "clang": ("clang", *PLAIN),
    "clang-native": ("clang", *NATIVE),
    "clang19": ("clang-19", *PLAIN),
    "clang19-native": ("clang-19", *NATIVE),
    "neoverse": ("aarch64-linux-gnu-gcc", "-O3", "-mcpu=neoverse-v1"),
}
NOT_FLOATS = {"blocks", "bools", "c_types", "integers", "shapes"}
DRAWN = 48 if EXHAUSTIVE else 12 if THOROUGH else 6


@pytest.fixture(scope="module")
def specs(tmp_path_factory):
    drafts = [draw_unit(0, number, NOT_FLOATS) for number in range(DRAWN)]
    fixed = [TESTS / "specs/floats.toml", *[TESTS / "specs/floats_keyed.toml"] * THOROUGH]
    return [*fixed, write_spec(drafts, tmp_path_factory.mktemp("floats"))]


def run_built(name, specs, *words):
    """The compiler under test builds the reference too, with flags that keep it literal."""
    only_thorough(name.startswith(("clang-", "clang19", "neoverse")))
    compiler = BUILDS[name][0]
    emulator = ["qemu-aarch64", "-cpu", "max"] if name == "neoverse" else []
    need(compiler, *emulator[:1])
    link = (compiler, "-static") if emulator else (compiler,)
    chosen = Backend(name, BUILDS[name], link=link, reference=(compiler, *REFERENCE_FLAGS))
    program = build(chosen, specs, [*SAMPLED_SOURCES, "test_reference.c"])
    return run_suite(chosen, program, *words, prefix=emulator, SUITE_SMALL="1").stdout


@pytest.mark.parametrize("prefix", ["floats_", "drawn_"])
@pytest.mark.parametrize("name", BUILDS)
def test_the_references_bits(name, prefix, specs):
    run_built(name, specs, "sampled", prefix)


@pytest.mark.parametrize("name", ["clang", "clang19", "neoverse"])
def test_every_compiler_builds_the_same_reference(name, specs):
    hashes = run_built(name, specs, "reference_hashes")
    assert hashes.count("drawn_") == DRAWN
    assert hashes == run_built("gcc", specs, "reference_hashes")
