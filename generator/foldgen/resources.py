"""The templates and the hand-written code that ship with the generator."""

import re
from functools import cache
from pathlib import Path

from .model.vocabulary import PORTABLE_MATH

PACKAGE = Path(__file__).resolve().parent

# An installed generator has them inside the package; a checkout has them at its root.
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent.parent
TEMPLATES = ROOT / "templates"
RUNTIME = ROOT / "runtime"


def generator_files() -> list[Path]:
    """Everything but the spec that generated code depends on."""
    return sorted([*PACKAGE.rglob("*.py"), *TEMPLATES.rglob("*.j2")])


@cache
def headers() -> dict[str, str]:
    """The text of each public and private header, by the name that includes it."""
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for folder in (ROOT / "include", RUNTIME)
        for path in sorted((folder / "foldgen").rglob("*.h"))
    }


@cache
def runtime_symbols(portable: bool) -> frozenset[str]:
    """A spec that does not ask for `portable` mathematics may use its names."""
    optional = ("foldgen/math.h", "foldgen/math/portable/")
    sources = [
        text for name, text in headers().items() if portable or not name.startswith(optional)
    ]
    sources += [path.read_text("utf-8") for path in RUNTIME.glob("*.c*")]
    sources += [f"fg_{name}" for name in PORTABLE_MATH if portable]
    return frozenset(name for text in sources for name in re.findall(r"\b(?:fg|FG)_\w+", text))


@cache
def constant(name: str) -> int:
    """A number that a public header defines."""
    return int(re.findall(rf"#define {name} (\d+)", "".join(headers().values()))[0])
