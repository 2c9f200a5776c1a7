"""Brings an output folder up to date, wholly or not at all."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import FoldgenError, Problem
from .render import MARK

STAGED = ".foldgen-new"


def origin(path: Path) -> str | None:
    """The spec that a file was generated from; "" for a shared file; None for someone else's."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        first = file.readline(1000).decode("utf-8-sig", "replace")
    found = re.match(rf"(?:/\*|#|!) {MARK}(?: from (.+))?\. Do not edit", first)
    return (found[1] or "") if found else None


def stems_in(folder: Path) -> set[str]:
    """The specs that have been generated into a folder."""
    sources = (path for path in folder.glob("*_gpu.cu") if origin(path))
    return {path.name.removesuffix("_gpu.cu") for path in sources}


def stale_files(folder: Path, files: dict[str, str]) -> list[str]:
    """Those that are missing or differ, other than in the line endings that a checkout may change."""

    def is_current(path: Path, text: str) -> bool:
        return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text.encode()

    return [name for name, text in files.items() if not is_current(folder / name, text)]


def check_owners(folder: Path, names: list[str], spec: Path) -> None:
    problems = []
    for name in names:
        path = folder / name
        if not os.path.lexists(path):
            continue
        owner = origin(path)
        if owner is None:
            message = (
                "foldgen did not write this file and will not replace it; choose another folder"
            )
            problems.append(Problem(str(path), 0, message))
        elif owner and Path(owner).stem != spec.stem:
            message = f"this file belongs to {owner}; rename one of the two specs"
            problems.append(Problem(str(path), 0, message))
    if problems:
        raise FoldgenError(*problems)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and termination until the block ends."""
    held: list[int] = []
    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [getattr(signal, name) for name in names]
    before = [signal.signal(number, lambda got, _: held.append(got)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
        for number in held[:1]:
            signal.raise_signal(number)


def write_files(folder: Path, files: dict[str, str], spec: Path) -> list[str]:
    """Writes the files that changed, each beside its place first. Returns their names."""
    names = stale_files(folder, files)
    check_owners(folder, names, spec)
    parents = {parent for name in names for parent in (folder / name).parents}
    new_folders = sorted(parent for parent in parents if not parent.exists())
    staged = {folder / name: folder / f"{name}.{os.getpid()}{STAGED}" for name in names}
    with uninterrupted():
        try:
            for path in new_folders:
                path.mkdir(exist_ok=True)
            for name in names:
                staged[folder / name].write_bytes(files[name].encode())
            for path, stage in staged.items():
                stage.replace(path)
        except OSError:
            for stage in staged.values():
                with suppress(OSError):
                    stage.unlink()
            for path in reversed(new_folders):
                with suppress(OSError):
                    path.rmdir()
            raise
    return names
