"""The spec as a whole: its name, [library], and the expansion of each unit over its types."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .. import limits
from ..errors import failure
from ..model.datatypes import DataType
from ..model.library import Library
from ..resources import runtime_symbols
from . import blocks, units
from .context import Context, read_block_sizes
from .document import Document, Node
from .draws import Draws
from .names import Symbols, check_name
from .operands import Operands
from .operators import Operators
from .types import Types

Expanded = TypeVar("Expanded")

# A header of one of these names in the output folder would hide the real one.
SYSTEM_HEADERS = frozenset(
    """alloca assert builtin_types complex ctype cuda cuda_runtime device_types driver_types endian
    errno fcntl features fenv float inttypes limits locale malloc math memory mpi omp pthread sched
    setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string strings tgmath
    threads time unistd vector_functions vector_types wchar wctype""".split()
)


@dataclass(frozen=True)
class Spec:
    library: Library
    draws: Draws
    document: Document


def read_stem(path: Path) -> str:
    """The name that the generated files take."""
    stem = path.stem
    if not re.fullmatch(r"\w[\w .+()-]{0,99}", stem):
        raise failure(
            path,
            "generated files take their names from the spec's: rename it to at most 100 letters, "
            "digits, spaces and . + - _ ( )",
        )
    if stem.lower() in SYSTEM_HEADERS or stem.lower().startswith("fg_runtime"):
        raise failure(
            path, f"'{stem}.h' would clash with a system or runtime file: rename the spec"
        )
    return stem


def default_prefix(stem: str) -> str | None:
    prefix = "_".join(re.findall(r"[^\W_]+", stem))
    return prefix if re.fullmatch(r"[A-Za-z]\w{0,63}", prefix, re.ASCII) else None


def read_prefix(table: Node, stem: str) -> str:
    if table["prefix"]:
        prefix = check_name(table["prefix"], table["prefix"].word(), "prefix")
        if prefix.endswith("_"):
            raise table["prefix"].error(f"prefix '{prefix}' ends with '_', which foldgen adds")
        return prefix
    if default := default_prefix(stem):
        return default
    raise table.error(f"the file's name '{stem}' is not a C name: set 'prefix' in [library]")


def read_include(node: Node, stem: str) -> str:
    """A header as #include spells it."""
    name = node.word().replace("\\", "/")
    system = name.startswith("<") and name.endswith(">")
    name = name[1:-1] if system or (name.startswith('"') and name.endswith('"')) else name
    if not re.fullmatch(r"[\w ./:+@(),~=&#-]+", name) or "//" in name:
        raise node.error(f"'{name}' is not a header's name that #include can take")
    if name.lower() in (
        f"{stem}{ending}.h".lower() for ending in ("", "_shims", "_device", "_mpi")
    ):
        raise node.error(f"'{name}' is also the name of a generated header: rename it or the spec")
    return f"<{name}>" if system else f'"{name}"'


def is_portable(node: Node) -> bool:
    if node and node.word() not in ("portable", "vendor"):
        raise node.error(f"'math' is \"portable\" or \"vendor\", not '{node.word()}'")
    return bool(node) and node.word() == "portable"


def expand(
    context: Context,
    table: Node,
    keys: tuple[str, ...],
    read: Callable[[Context, Node, str, DataType | None], Expanded],
) -> tuple[Expanded, ...]:
    made, document = [], table.document
    for node in table.members():
        with document.step():
            if not isinstance(node.value, dict):
                raise node.error(f"a unit needs a name of its own, as in [{table.key}.NAME]")
            name = check_name(node, node.key, "unit")
            units.refuse_misplaced(node, keys)
            node.allow(*keys)
            if not node["types"]:
                made.append(read(context, node, name, None))
            before = document.failures
            for item in node["types"].some_items():
                if document.failures - before > limits.ERRORS_SHOWN:
                    break  # It is one mistake, made again for each type.
                with document.step():
                    generic = context.types.read(item)
                    made.append(read(context, node, f"{name}_{generic.name}", generic))
    return tuple(made)


def check_unit_count(root: Node) -> None:
    count = 0
    for kind in ("reduce", "transform", "block"):
        for node in root[kind].members():
            listed = node.value.get("types") if isinstance(node.value, dict) else None
            count += len(listed) if listed and isinstance(listed, list) else 1
            if count > limits.UNITS:
                raise node.error(f"the spec has more than the limit of {limits.UNITS} units")
    if count == 0 and not root.document.problems:
        raise root.error("the spec has no [reduce.NAME], [transform.NAME] or [block.NAME] table")


def read_document(root: Node, file: str, stem: str) -> Spec:
    document, table = root.document, root["library"]
    root.allow("library", "types", "operators", "references", "reduce", "transform", "block")
    table.allow("prefix", "block_sizes", "includes", "math")
    check_unit_count(root)
    prefix, block_sizes, includes = "spec", tuple[int, ...](), []
    with document.step():
        prefix = read_prefix(table, stem)
    with document.step():
        block_sizes = read_block_sizes(table["block_sizes"])
    with document.step():
        document.portable = is_portable(table["math"])
    for item in table["includes"].items():
        with document.step():
            includes.append(read_include(item, stem))

    taken = runtime_symbols(document.portable) if prefix.lower().startswith("fg") else ()
    symbols = Symbols(prefix, taken)
    types = Types(root["types"], symbols, bool(includes))
    operators = Operators(root["operators"], types, symbols)
    operands = Operands(root["references"], types, symbols)
    draws = Draws(types.draws, operands.draws)
    context = Context(symbols, types, operators, operands, block_sizes, draws)
    read = tuple(
        unit
        for kind, keys in units.KEYS.items()
        for unit in expand(context, root[kind], keys, units.read_unit)
    )
    block = expand(context, root["block"], blocks.KEYS, blocks.read_block)
    library = Library(
        file,
        stem,
        prefix,
        tuple(includes),
        document.portable,
        tuple(types.defined),
        operators.used,
        operands.proxies,
        read,
        block,
    )
    return Spec(library, context.draws, document)


def read_spec(path: Path) -> Spec:
    document = Document(path)
    stem = read_stem(path)
    with document.step():
        spec = read_document(document.root, path.name, stem)
    document.finish()
    return spec


def read_library(path: Path) -> Library:
    return read_spec(path).library
