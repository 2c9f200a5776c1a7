"""Random specs generate, compile with no warning and agree with the reference."""

import os
import re
import shutil
import sys

import pytest

from backends import SAMPLED_SOURCES, backend, build, run_suite
from fuzz.draft import write_spec
from fuzz.units import draw_unit
from support import EXHAUSTIVE, ROOT, THOROUGH, only_thorough, run

FIRST_SEED = int(os.environ.get("FOLDGEN_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + (8 if EXHAUSTIVE else 2 if THOROUGH else 1))
UNITS = 12 if THOROUGH else 5


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["cpu", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_random_spec(name, seed, tmp_path):
    spec = write_spec([draw_unit(seed, number) for number in range(UNITS)], tmp_path)
    chosen = backend(f"emulated{32 << seed % 2}" if name == "emulated" else name)
    program = build(chosen, [spec], SAMPLED_SOURCES)
    for test in ("sampled", "units"):
        run_suite(chosen, program, test, SUITE_SEED=str(seed), EMU_SEED=str(seed), SUITE_SMALL="1")


# A generator that spoils the code of unit 1, cannot make unit 2, and crashes in unit 3.
FAULTY = r"""
import re, runpy, sys
from pathlib import Path

if ".u2]" in Path(sys.argv[2]).read_text():
    sys.exit("error: planted")
try:
    runpy.run_path(sys.argv[0].replace("launch.py", "sound.py"), run_name="__main__")
finally:
    source = Path(sys.argv[4]) / "drawn.c"
    text = source.read_text()
    for unit, fault in {"u1": "n -= n > 1;", "u3": "__builtin_trap();"}.items():
        start = rf"(fg_status drawn_{unit}(_[a-z]+\d+)?\([^{{]*{{)"
        text = re.sub(start, rf"\1 {fault}", text)
    source.write_text(text)
"""


def fuzz(*words):
    environment = os.environ | {"PYTHONPATH": f"{ROOT / 'generator'}:{ROOT / 'tests'}"}
    return run(sys.executable, "-m", "fuzz", "--on=cpu", *words, env=environment, check=False)


def test_the_fuzzer_reports_each_fault_and_goes_on(tmp_path):
    only_thorough(True)
    for folder in ("generator", "templates", "runtime", "include"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "generator/launch.py").rename(tmp_path / "generator/sound.py")
    (tmp_path / "generator/launch.py").write_text(FAULTY)
    without = "blocks,dims,exact,groups,keys,parts,prefixes,shapes"
    common = [f"--checkout={tmp_path}", "--seed=1", f"--without={without}"]
    done = fuzz(*common, "--units=6")
    assert done.returncode == 1, done.stderr
    failed = sorted(re.findall(r"FAILED (.*)", done.stdout))
    assert failed == ["u1 in the CPU", "u2 in the build", "u3 in the CPU"]
    assert done.stdout.endswith("3 failed (2 in the CPU, 1 in the build)\n")
    again = f"make fuzz SEED=1 FIRST=1 UNITS=1 ON=cpu WITHOUT={without} CHECKOUT="
    assert again in done.stdout
    assert ".u1]" in (ROOT / "build/fuzz/1-u1/drawn.toml").read_text()

    # A unit has the same values alone as among others.
    alone = fuzz(*common, "--first=1", "--units=1").stdout
    assert alone[: alone.index("again:")] in done.stdout
    assert fuzz(*common, "--first=4", "--units=1").returncode == 0
