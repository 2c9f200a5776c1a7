"""A spec's types and functions as a Fortran module, through iso_c_binding."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import limits, render, resources
from .datatypes import SCALARS, DataType
from .errors import Problem, failure, warn
from .operands import Argument
from .operators import MOST_NODE_BYTES, Operator
from .units import Library, Reduction, Unit

TEMPLATE = "fortran/module.f90.j2"
RUNTIME = "fg_runtime.f90"
NAME_LENGTH = 63
WIDTH = 100

# Fortran has no unsigned integers: the signed one of the same width carries the bits.
INTRINSIC = {
    **{f"{u}int{b}_t": f"integer(c_int{b}_t)" for u in ("", "u") for b in (8, 16, 32, 64)},
    **{"size_t": "integer(c_size_t)", "ptrdiff_t": "integer(c_ptrdiff_t)", "int": "integer(c_int)"},
    **{"float": "real(c_float)", "double": "real(c_double)", "bool": "logical(c_bool)"},
    **{half: f"type({half})" for half in ("fg_f16", "fg_bf16")},
}
ANY = "type(*)"


@dataclass(frozen=True)
class Variable:
    name: str
    type: str | None
    """None if Fortran cannot spell it."""
    attribute: str = ""
    shape: str = ""


@dataclass(frozen=True)
class Group:
    """A derived type and its components, or a function and its arguments."""

    name: str
    variables: tuple[Variable, ...]
    doc: str = ""

    @property
    def unspellable(self) -> list[str]:
        return [variable.name for variable in self.variables if variable.type is None]


def group(name: str, variables: list[Variable], doc: str = "") -> Group:
    """Renames the variables that Fortran, which ignores case, would confuse or find too long."""
    taken = {name.lower(), "c_int"} | {
        word.lower() for v in variables for word in re.findall(r"\((\w+)\)", v.type or "")
    }
    distinct = []
    for variable in variables:
        own, number = variable.name[:NAME_LENGTH], 1
        while own.lower() in taken:
            number += 1
            own = f"{variable.name[: NAME_LENGTH - 5]}_{number}"
        taken.add(own.lower())
        distinct.append(Variable(own, variable.type, variable.attribute, variable.shape))
    return Group(name, tuple(distinct), doc)


def node_bytes(operator: Operator) -> int:
    """The value of `Operator.node_bytes`, for an accumulator that is not opaque."""
    acc = operator.type
    if acc.core.kind == "half":
        return SCALARS["f32"].size
    room = acc.size * (2 if acc.rounds else 1)
    return limits.ACCUMULATOR_BYTES if room > MOST_NODE_BYTES else room


def size(name: str) -> Variable:
    return Variable(name, INTRINSIC["size_t"], "value")


class Module:
    def __init__(self, library: Library) -> None:
        known = [datatype for datatype in library.types if not datatype.opaque]
        self._spellings = INTRINSIC | {datatype.c: f"type({datatype.c})" for datatype in known}
        self.types = [self._derived(datatype) for datatype in known]
        self.functions: list[Group] = []
        self.lines: dict[str, int] = {}
        for unit in library.units:
            made = [*self._reduction(unit)] if isinstance(unit, Reduction) else [self._plain(unit)]
            self.functions += made
            self.lines |= dict.fromkeys((function.name for function in made), unit.line)

    def _plain(self, unit: Unit) -> Group:
        return group(unit.symbol, [self._policy(unit), size("n"), *self._arguments(unit)], unit.doc)

    def _derived(self, datatype: DataType) -> Group:
        components = [
            Variable(
                field.name,
                self._spellings[field.type.c],
                shape=f"({', '.join(map(str, reversed(field.dims)))})" if field.dims else "",
            )
            for field in datatype.fields
        ]
        return group(datatype.c, components)

    def _pointer(self, name: str, c_type: str, intent: str, shape: str = "(*)") -> Variable:
        # A refused call writes nothing, so no argument is intent(out).
        return Variable(name, self._spellings.get(c_type, ANY), f"intent({intent})", shape)

    def _argument(self, argument: Argument) -> Variable:
        declared = argument.declared
        bare = " ".join(word for word in declared.rstrip("* ").split() if word != "const")
        if declared.count("*") > 1:
            return Variable(argument.name, "type(c_ptr)", "intent(in)", "(*)")
        if "*" in declared:
            return self._pointer(argument.name, bare, "in" if "const " in declared else "inout")
        return Variable(argument.name, self._spellings.get(bare), "value")

    def _arguments(self, unit: Unit) -> list[Variable]:
        return [self._argument(argument) for argument in unit.arguments]

    def _policy(self, unit: Unit) -> Variable:
        return Variable(unit.own("policy"), "type(c_ptr)", "value")

    def _reduction(self, unit: Reduction) -> Iterator[Group]:
        own, policy, given = unit.own, self._policy(unit), self._arguments(unit)
        result = self._pointer(own("result"), unit.result.c, "inout", "")
        results = self._pointer(own("results"), unit.result.c, "inout")
        yield group(unit.symbol, [policy, size("n"), *given, result], unit.doc)
        if "segments" in unit.shapes:
            offsets = [self._pointer(own(k), unit.offsets.c, "in") for k in ("begins", "ends")]
            yield group(
                f"{unit.symbol}_segments",
                [policy, size("n"), size(own("count")), *offsets, *given, results],
                "The same for each segment: x(begins(k) + 1 : ends(k)), as offsets start at 0.",
            )
        if "axis" in unit.shapes:
            sizes = [size(own(name)) for name in ("outer", "length", "inner")]
            yield group(
                f"{unit.symbol}_axis",
                [policy, *sizes, *given, results],
                "The same along the middle of x(inner, length, outer), to results(inner, outer).",
            )
        if "pieces" in unit.shapes:
            yield from self._pieces(unit, given, result)

    def _pieces(self, unit: Reduction, given: list[Variable], result: Variable) -> Iterator[Group]:
        symbol, own, state = unit.symbol, unit.own, None
        if not unit.operator.type.opaque:
            words = (resources.constant("FG_STATE_NODES") * node_bytes(unit.operator) + 7) // 8
            nodes = Variable("nodes", INTRINSIC["int64_t"], shape=f"({words})")
            header = Variable("header", "type(fg_state_header)")
            self.types.append(group(f"{symbol}_state", [header, nodes]))
            state = f"type({symbol}_state)"
        head = [self._policy(unit), size(own("first")), size("n")]
        yield group(
            f"{symbol}_piece",
            [*head, *given, Variable(own("state"), state, "intent(inout)")],
            "Makes the state of n items that follow `first` others in a longer array.",
        )
        yield group(
            f"{symbol}_merge",
            [Variable("left", state, "intent(inout)"), Variable("right", state, "intent(in)")],
            "Extends `left` by the piece just after it.",
        )
        yield group(
            f"{symbol}_result",
            [Variable(own("state"), state, "intent(in)"), *given[: len(unit.params)], result],
            "Finishes a state that starts at the first item.",
        )


def check_names(spec: Path, name: str, module: Module, runtime: str) -> None:
    taken = {word.lower(): word for word in re.findall(r"\b(?:fg|FG|c)_\w+|foldgen", runtime)}
    for symbol in (name, *(item.name for item in (*module.types, *module.functions))):
        if len(symbol) > NAME_LENGTH:
            raise failure(spec, f"'{symbol}' is past Fortran's limit of {NAME_LENGTH} characters")
        if other := taken.get(symbol.lower()):
            raise failure(spec, f"'{symbol}' and '{other}' are one name in Fortran; rename one")
        taken[symbol.lower()] = symbol


def wrapped(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    if len(line) <= WIDTH:
        return line
    comment = line.lstrip().startswith("!")
    continued = " &" if line.endswith(" &") else ""
    lines = textwrap.wrap(
        line.removesuffix(continued),
        WIDTH - 2,
        subsequent_indent=indent + ("! " if comment else " " * 8),
        break_long_words=comment,
        break_on_hyphens=False,
    )
    return ("\n" if comment else " &\n").join(lines) + continued


def file_name(library: Library) -> str:
    return f"{library.stem}.f90"


def render_spec(library: Library, spec: Path) -> dict[str, str]:
    name = re.sub(r"[^A-Za-z0-9]+", "_", library.stem).strip("_")
    name = name if name[:1].isalpha() else library.prefix
    module, file = Module(library), file_name(library)
    check_names(spec, name, module, render_shared()[RUNTIME])
    for function in module.functions:
        if function.unspellable:
            message = (
                f"{file} leaves out {function.name}, as Fortran cannot spell the type of its "
                f"'{function.unspellable[0]}': define that type by 'fields' alone, with no 'c_type'"
            )
            warn(Problem(str(spec), module.lines[function.name], message))
    text = render.fill(TEMPLATE, name=name, module=module)
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.split("\n"))
    head = render.spec_banner(library, file, TEMPLATE, " --fortran")
    return {file: head + "\n".join(map(wrapped, lines))}


def render_shared() -> dict[str, str]:
    text = (resources.TEMPLATES / "fortran" / RUNTIME).read_text("utf-8")
    return {RUNTIME: render.shared_banner(RUNTIME) + text}
