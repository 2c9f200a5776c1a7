"""Runs a command with some Python packages at hand.

    with_packages.py PACKAGE... -- COMMAND...

If this Python has them all, nothing is installed. Otherwise the missing ones go into the checkout's
.venv, which also sees this Python's packages. `python` as the command means the one that has them.
"""

import os
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

VENV = Path(__file__).resolve().parent.parent / ".venv"
PROGRAMS = {"meson", "ninja"}  # A system's own copies of these will do.


def missing(packages: "list[str]") -> "list[str]":
    def present(package: str) -> bool:
        if package in PROGRAMS:
            return shutil.which(package) is not None
        name, _, version = package.partition("==")
        return any(version in ("", found.version) for found in metadata.distributions(name=name))

    return [package for package in packages if not present(package)]


def main() -> None:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        sys.exit("foldgen needs Python 3.11 or later: name one, as in make PYTHON=python3.12")
    cut = sys.argv.index("--")
    packages, command = sys.argv[1:cut], sys.argv[cut + 1 :]
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    wanted = missing(packages)
    if wanted and Path(sys.prefix).resolve() != VENV.resolve():
        python = VENV / "bin" / "python"
        if not (python.exists() and (VENV / "bin" / "pip").exists()):
            venv.create(VENV, system_site_packages=True, with_pip=True, symlinks=True)
        os.execv(python, [str(python), *sys.argv])
    if wanted:
        print(f"Installing {', '.join(wanted)} into {VENV}", flush=True)
        if subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", *wanted]):
            sys.exit(f"could not install {', '.join(wanted)}; pip's message is above")
    program = sys.executable if command[0] == "python" else command[0]
    os.execvp(program, [program, *command[1:]])


main()
