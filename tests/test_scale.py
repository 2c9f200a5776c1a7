"""Work and memory grow linearly with a spec, and a spec past a limit is refused before any."""

import cProfile
import pstats
import tracemalloc

import pytest

from foldgen import limits
from foldgen.emit import render
from foldgen.errors import FoldgenError
from foldgen.read import read_library
from projects import SUM, write

# Two units, with a type and an operator of their own.
PAIR_OF_UNITS = """
[types.t@]
fields = { a = "f32", b = "f16" }
[operators.o@]
type = "t@"
identity = "{0, 0}"
combine = "{a.a + b.a, a.b + b.b}"
[reduce.r@]
operator = "o@"
shapes = ["segments", "axis", "pieces"]
[transform.m@]
inouts = { x = "t@" }
body = "x.a = x.b;"
"""


def spec_of(folder, units):
    text = "".join(PAIR_OF_UNITS.replace("@", f"{k:04}") for k in range(units // 2))
    return write(folder / "s.toml", text)


def generate(spec):
    return render.render_spec(read_library(spec))


def calls(action):
    with cProfile.Profile() as profile:
        action()
    return pstats.Stats(profile).total_calls


def test_each_further_unit_takes_the_same_number_of_calls(tmp_path):
    generate(spec_of(tmp_path, 2))  # Compiles the templates.
    few, some, many = (calls(lambda n=n: generate(spec_of(tmp_path, n))) for n in (20, 40, 200))
    assert (many - some) / 160 == pytest.approx((some - few) / 20, rel=0.02)


def test_memory_is_a_small_multiple_of_the_output(tmp_path):
    generate(spec_of(tmp_path, 2))
    tracemalloc.start()
    try:
        size = sum(map(len, generate(spec_of(tmp_path, 60)).values()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * size


def test_the_most_units_are_accepted(tmp_path):
    assert len(read_library(spec_of(tmp_path, limits.UNITS)).units) == limits.UNITS


def test_one_unit_more_is_refused_before_any_is_read(tmp_path):
    # Each lacks its operator, which reading it would report.
    text = "".join(f'[reduce.r{k}]\ntypes = ["u8", "i8"]\n' for k in range(limits.UNITS // 2 + 1))
    with pytest.raises(FoldgenError, match=f"the limit of {limits.UNITS} units") as caught:
        read_library(write(tmp_path / "s.toml", text))
    assert [problem.line for problem in caught.value.problems] == [limits.UNITS + 1]


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "s.toml").open("wb") as file:
        file.truncate(1 << 36)
    with pytest.raises(FoldgenError, match=f"the limit of {limits.SPEC_BYTES} bytes"):
        read_library(tmp_path / "s.toml")


def test_a_long_chain_of_types_is_refused(tmp_path):
    text = "".join(f'types.t{k}.wraps = "t{k + 1}"\n' for k in range(3000))
    with pytest.raises(FoldgenError, match=f"deeper than the limit of {limits.NESTING}"):
        read_library(write(tmp_path / "s.toml", text + 'types.t3000.wraps = "u8"\n' + SUM))


def test_output_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_BYTES", 50_000)
    with pytest.raises(FoldgenError, match="split the spec"):
        generate(spec_of(tmp_path, 20))
