"""Finds what compilers could get wrong in snippets, so that only that code is held back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .conversions import C_TYPES
from .datatypes import SCALARS, DataType
from .names import KEYWORDS
from .snippets import C_MACROS, C_MATH, Function
from .tokens import TOKEN, is_floating_literal
from .units import Library, Reduction, Transform, Unit

HARMLESS = frozenset([*KEYWORDS, *C_TYPES, *C_MACROS, "NAN", "INFINITY"])
DOUBLES = frozenset([*C_MATH, "double"]) - {"abs"}
FLOATS = frozenset([*(f"{name}f" for name in C_MATH), "float"])


def foreign_names(functions: Iterable[Function]) -> set[str]:
    """What snippets take from headers: helpers, macros and types that could do anything."""
    return {
        name
        for f in functions
        if f.snippet.line
        for name in f.snippet.names.difference(f.variables, f.snippet.declared)
        if not (name in HARMLESS or name in C_MATH or name in FLOATS or name in f.types)
        and not re.fullmatch(r"U?INT\d+_(MIN|MAX)", name)
    }


# ---- Vectorisers: see foldgen/exact.h ----


@dataclass(frozen=True)
class Loops:
    """What a unit's loops on the CPU may do."""

    alternates: bool
    """Add floats in one member and subtract them in the next, as a complex product does."""
    narrows: bool
    """Make a float of a double."""

    @property
    def qualifiers(self) -> str:
        widths = "FG_VECTORISED_UNFUSED" if self.alternates else "FG_VECTORISED"
        return widths if self.narrows else f"{widths} FG_NEVER_NARROWS"


def loop_functions(unit: Unit) -> list[Function]:
    proxies = [operand.proxy for operand in unit.operands if operand.proxy]
    functions = [f for proxy in proxies for f in (proxy.load, proxy.store) if f]
    if isinstance(unit, Reduction):
        functions += [*unit.maps, *(p.combine for p in unit.operator.parts or [unit.operator])]
    return [*functions, unit.body] if isinstance(unit, Transform) else functions


def find_loops(library: Library, unit: Unit) -> Loops:
    functions = [f for f in loop_functions(unit) if f.snippet.line]
    words = {word for f in functions for word in TOKEN.findall(f.snippet.code)}
    types: list[DataType] = [param.type for param in unit.params]
    types += [operand.element if operand.proxy else operand.type for operand in unit.operands]
    types += [unit.operator.item] if isinstance(unit, Reduction) else []
    types += [t for name in words if (t := library.type_named.get(name))]
    unseen = functions and (unit.proxied or any(t.opaque for t in types))
    if unseen or foreign_names(functions):
        return Loops(True, True)

    generics = {f.types["T"] for f in functions if "T" in f.snippet.names and "T" in f.types}
    types += (
        [t for t in (*SCALARS.values(), *library.types) if t.raw in generics] if generics else []
    )
    raw = {scalar.raw for t in types for scalar in t.scalars} | words
    literals = {word[-1] in "fF" for word in words if is_floating_literal(word)}
    doubles, floats = bool(raw & DOUBLES) or False in literals, bool(raw & FLOATS)
    stored = [unit.operator.item] if isinstance(unit, Reduction) else []
    stored += [operand.type for operand in unit.operands if operand.written]
    # An integer goes to a bf16 by way of a double.
    to_bf16 = any(SCALARS["bf16"] in datatype.scalars for datatype in stored)
    members = "[" in words or any(not t.is_scalar for t in types)
    alternates = members and bool(words & {"-", "-="}) and bool(doubles or floats or literals)
    # With no snippet, the one conversion is from the input to the accumulator.
    widens_only = not functions and SCALARS["f64"] not in unit.operands[0].type.scalars
    return Loops(alternates, to_bf16 or (doubles and floats and not widens_only))


# ---- C++: see foldgen/c_math.h ----


@dataclass(frozen=True)
class Math:
    """The functions to which C++ would give another meaning."""

    every: list[str]
    called: list[str]
    """By the code that users' own kernels include."""
    in_block_helpers: bool
    """Whether that code calls helpers, so that their headers too must be read as C."""


def find_math(library: Library) -> Math:
    every = sorted([*C_MATH, *C_MACROS])
    operators = (part for b in library.blocks for part in b.operator.parts or [b.operator])
    if library.includes and foreign_names(f for op in operators for f in (op.identity, op.combine)):
        return Math(every, every, True)
    names = {name for function in library.functions for name in function.snippet.names}
    return Math(every, [name for name in every if name in names], False)
