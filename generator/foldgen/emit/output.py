"""Brings an output folder up to date, wholly or not at all."""

import os
import re
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from ..errors import FoldgenError, Problem, failure
from .render import MARK

Files = Mapping[str, str | None]
"""The text of each file, or None for one that must go."""

STAGED, KEPT = ".foldgen-new", ".foldgen-old"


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


def shared_headers(folder: Path) -> list[str]:
    """The runtime's headers that foldgen has put in a folder."""
    paths = (path for path in folder.glob("foldgen/**/*.h") if origin(path) == "")
    return [path.relative_to(folder).as_posix() for path in paths]


def stale_files(folder: Path, files: Files) -> list[str]:
    """Those that are missing or differ, other than in line endings, which a checkout may change."""

    def is_current(path: Path, text: str | None) -> bool:
        if text is None:
            return not path.exists()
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


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Makes a folder and keeps other runs out of it. A failure leaves no new, empty folders."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            # Windows and some network file systems have no such lock.
            with suppress(ImportError, OSError):
                import fcntl

                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield
    except BaseException:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        raise


def beside(path: Path, ending: str) -> Path:
    """A hidden working name. What a killed run left under it is cleared."""
    other = path.with_name(f".{path.name}{ending}")
    other.unlink(missing_ok=True)
    return other


def write_files(folder: Path, files: Files, spec: Path) -> list[str]:
    """Writes the files that changed, each beside its place first. Returns their names."""
    names = stale_files(folder, files)
    check_owners(folder, names, spec)
    paths = [folder / name for name in names]
    with uninterrupted(), ExitStack() as undo, ExitStack() as tidy:
        for parent in sorted({p for path in paths for p in path.parents if not p.exists()}):
            parent.mkdir()
            undo.callback(parent.rmdir)
        texts = {folder / name: text for name in names if (text := files[name]) is not None}
        staged = {path: beside(path, STAGED) for path in texts}
        for path, stage in staged.items():
            tidy.callback(stage.unlink, missing_ok=True)
            try:
                stage.write_bytes(texts[path].encode())
            except OSError as error:
                raise failure(path, error.strerror or str(error)) from None
        kept = {path: beside(path, KEPT) for path in paths if path.exists()}
        for path, copy in kept.items():
            tidy.callback(copy.unlink, missing_ok=True)
            try:
                copy.hardlink_to(path)
            except OSError:
                shutil.copy2(path, copy)
        with ExitStack() as restore:
            for path in paths:
                if path in staged:
                    staged[path].replace(path)
                else:
                    path.unlink()
                restore.callback(partial(kept[path].replace, path) if path in kept else path.unlink)
            restore.pop_all()
        undo.pop_all()
    for emptied in {path.parent for path in paths if path not in texts}:
        with suppress(OSError):
            emptied.rmdir()
    return names
