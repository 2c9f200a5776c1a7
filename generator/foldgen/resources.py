"""The templates and the hand-written C that ship with the generator."""

import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# An installed generator has them inside the package; a checkout has them at its root.
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent.parent
TEMPLATES = ROOT / "templates"


def generator_files() -> list[Path]:
    """Everything but the spec that generated code depends on."""
    return sorted([*PACKAGE.rglob("*.py"), *TEMPLATES.rglob("*.j2")])


@cache
def runtime_files() -> dict[str, str]:
    """The text of each runtime file, by its path in an output folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for folder in (ROOT / "include", TEMPLATES / "runtime")
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".h", ".c", ".cu", ".build", ".txt", ".cmake")
    }


@cache
def runtime_symbols() -> frozenset[str]:
    sources = (text for name, text in runtime_files().items() if name.endswith((".h", ".c", ".cu")))
    return frozenset(name for text in sources for name in re.findall(r"\b(?:fg|FG)_\w+", text))


@cache
def constant(name: str) -> int:
    """A number that a runtime header defines."""
    return int(re.findall(rf"\b{name} (?:= )?(\d+)", "".join(runtime_files().values()))[0])


def runtime_version() -> int:
    return constant("FG_RUNTIME_VERSION")
