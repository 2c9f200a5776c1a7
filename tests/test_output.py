"""What `generate` does to a folder."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from foldgen import cli
from projects import SUM, SUM_PROGRAM, build_and_run, copy_checkout, edit, snapshot, write
from support import ROOT, WARNINGS, foldgen, run


@pytest.fixture
def spec(tmp_path):
    return write(tmp_path / "demo.toml", SUM)


@pytest.fixture
def out(tmp_path, spec):
    assert generate(spec, tmp_path / "out") == 0
    return tmp_path / "out"


def generate(spec, folder, *options):
    return cli.main(["generate", str(spec), "-o", str(folder), *options])


def test_the_bytes_do_not_depend_on_the_machine_or_the_folder(tmp_path):
    stock = ROOT / "generator/stock.toml"
    foldgen("generate", stock, "-o", tmp_path / "a", "--fortran")
    other = copy_checkout(tmp_path / "other place") / "generator"
    odd = {"LC_ALL": "C", "PYTHONUTF8": "0", "TZ": "Asia/Tokyo", "PYTHONHASHSEED": "7"}
    command = [sys.executable, "-m", "foldgen", "generate", "stock.toml", "-o", "b", "--fortran"]
    run(*command, cwd=other, env=os.environ | odd)
    assert snapshot(other / "b") == snapshot(tmp_path / "a")


def test_unchanged_files_are_not_touched(spec, out):
    for path in out.rglob("*"):
        os.utime(path, (1, 1))
    spec.write_text(SUM + 'doc = "Other words."\n')
    assert generate(spec, out) == 0
    assert [p.name for p in out.rglob("*") if p.stat().st_mtime != 1] == ["demo.h"]


def test_check_names_stale_files_and_writes_nothing(spec, out, capsys):
    header = out / "demo.h"
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    assert generate(spec, out, "--check") == 0
    (out / "demo.c").unlink()
    edit(out / "foldgen/foldgen.h", "FG_OK = 0", "FG_OK = 9")
    before = snapshot(out)
    assert generate(spec, out, "--check") == 1
    named = [line.split(": error: ")[0] for line in capsys.readouterr().err.splitlines()]
    assert named == [str(out / "demo.c"), str(out / "foldgen/foldgen.h")]
    assert generate(spec, out / "absent", "--check") == 1
    assert snapshot(out) == before


@pytest.mark.parametrize("name", ["demo.h", "meson.build", "CMakeLists.txt", "foldgen/foldgen.h"])
def test_someone_elses_file_is_never_overwritten(tmp_path, spec, name, capsys):
    write(tmp_path / name, "mine\n")
    before = snapshot(tmp_path)
    assert generate(spec, tmp_path) == 1
    assert f"{tmp_path / name}: error: foldgen did not write" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_one_spec_never_overwrites_anothers_file(tmp_path, out, capsys):
    before = snapshot(out)
    assert generate(write(tmp_path / "demo_device.toml", SUM), out) == 1
    assert "this file belongs to demo.toml" in capsys.readouterr().err
    assert snapshot(out) == before


def test_no_runtime_writes_only_the_specs_files(tmp_path, spec):
    assert generate(spec, tmp_path / "out", "--no-runtime", "--fortran") == 0
    assert {name[:4] for name in snapshot(tmp_path / "out")} == {"demo"}


@pytest.mark.parametrize("existing", [True, False])
def test_a_full_disk_changes_nothing(tmp_path, spec, out, existing):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    spec.write_text(SUM.replace("f32", "f64"))
    before, folder = snapshot(tmp_path), out if existing else tmp_path / "new/out"
    done = foldgen("generate", spec, "-o", folder, preexec_fn=limit, check=False)
    assert done.returncode == 1
    assert "error: File too large" in done.stderr
    assert snapshot(tmp_path) == before


def during_third_rename(monkeypatch, action):
    replace, calls = Path.replace, []

    def counting(path, target):
        calls.append(path)
        if len(calls) == 3:
            action()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", counting)


def test_a_failed_rename_puts_the_old_files_back(spec, out, monkeypatch):
    def refuse():
        raise PermissionError(13, "Permission denied")

    (out / "demo.h").unlink()
    spec.write_text(SUM.replace("f32", "f64"))
    before = snapshot(out)
    during_third_rename(monkeypatch, refuse)
    assert generate(spec, out) == 1
    assert snapshot(out) == before


def test_ctrl_c_waits_for_the_last_rename(tmp_path, spec, out, monkeypatch):
    spec.write_text(SUM.replace("f32", "f64"))
    assert generate(spec, tmp_path / "whole") == 0
    during_third_rename(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert generate(spec, out) == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert snapshot(out) == snapshot(tmp_path / "whole")


def test_what_a_killed_run_left_is_cleared(spec, out):
    left = write(out / ".demo.c.foldgen-new", "half")
    spec.write_text(SUM.replace("f32", "f64"))
    assert generate(spec, out) == 0
    assert not left.exists()


def test_specs_can_be_generated_into_one_folder_at_once(tmp_path):
    specs = [write(tmp_path / f"s{k}.toml", SUM) for k in range(4)]
    command = [sys.executable, ROOT / "generator/launch.py", "generate", "-o", tmp_path / "out"]
    processes = [subprocess.Popen([*command, spec]) for spec in specs]
    assert [process.wait() for process in processes] == [0] * 4
    assert [generate(spec, tmp_path / "out", "--check") for spec in specs] == [0] * 4


def test_a_users_words_stay_in_their_comment(tmp_path, spec):
    words = r"*/ #error {{ 1 }} {% if %} /* ??/ \\"
    spec.write_text(SUM + f'doc = "{words}\\n#error too"\nmap = "x /* {{{{ 2 }}}} */ // end"\n')
    assert generate(spec, tmp_path / "out") == 0
    assert "{{ 1 }} {% if %}" in (tmp_path / "out/demo.h").read_text()
    build_and_run(tmp_path / "out", write(tmp_path / "app.c", SUM_PROGRAM), *WARNINGS)
