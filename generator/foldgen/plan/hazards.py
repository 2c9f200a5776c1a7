"""Finds what compilers could get wrong in snippets, so that only that code is held back."""

from dataclasses import dataclass

from ..model.datatypes import SCALARS
from ..model.library import Library
from ..model.tokens import TOKEN, is_floating_literal
from ..model.units import Unit
from ..model.vocabulary import C_FLOAT_MATH, C_MACROS, C_MATH

DOUBLES = (C_MATH | {"double"}) - {"abs"}
FLOATS = C_FLOAT_MATH | {"float"}
CHOICES = {"?", "&&", "||", "if", "switch", "for", "while"} | C_MATH | C_FLOAT_MATH

# ---- Vectorisers: see foldgen/platform/vectoriser.h ----


@dataclass(frozen=True)
class Hazards:
    """What a unit's loops on the CPU may do."""

    alternates: bool
    """Add floats in one member and subtract them in the next, as a complex product does."""
    narrows: bool
    """Make a float of a double."""
    branches: bool
    """Choose between values. gcc vectorises that in a loop, but not once the loop is unrolled."""


def skips_items(unit: Unit) -> bool:
    return bool(unit.map.where or (unit.fold and any(s.where for s in unit.fold.strands)))


def find_hazards(library: Library, unit: Unit) -> Hazards:
    functions = [f for f in unit.item_functions if f.snippet.line]
    words = {word for f in functions for word in TOKEN.findall(f.snippet.code)}
    stored = [operand.type for operand in unit.operands if operand.written and unit.store]
    operators = [part for part, _ in unit.fold.operator.singles] if unit.fold else []
    stored += [operator.item for operator in operators]
    types = [*stored, *(param.type for param in unit.constants), *(o.type for o in unit.operands)]
    types += [library.type_named[word] for word in words if word in library.type_named]
    types += [f.generic for f in functions if f.generic and "T" in f.snippet.names]
    crossed = any(op.properties.alternates for op in operators)
    unseen = unit.proxied or any(datatype.opaque for datatype in types)
    if any(f.foreign or unseen for f in functions):
        return Hazards(True, True, True)

    raw = {scalar.raw for datatype in types for scalar in datatype.scalars} | words
    literals = {word[-1] in "fF" for word in words if is_floating_literal(word)}
    doubles, floats = bool(raw & DOUBLES) or False in literals, bool(raw & FLOATS)
    members = "[" in words or any(not datatype.is_scalar for datatype in types)
    alternates = members and bool(words & {"-", "-="}) and bool(doubles or floats or literals)
    # With no snippet, the one conversion is from the input to the accumulator.
    widens_only = not functions and all(SCALARS["f64"] not in o.type.scalars for o in unit.operands)
    # An integer goes to a bf16 by way of a double.
    to_bf16 = any(SCALARS["bf16"] in datatype.scalars for datatype in stored)
    narrows = to_bf16 or (doubles and floats and not widens_only)
    return Hazards(alternates or crossed, narrows, skips_items(unit) or bool(words & CHOICES))


# ---- C++: see foldgen/math/c_math.h ----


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
    operators = (part for block in library.blocks for part, _ in block.operator.singles)
    if library.includes and any(op.identity.foreign or op.combine.foreign for op in operators):
        return Math(every, every, True)
    names = {name for function in library.functions for name in function.snippet.names}
    return Math(every, [name for name in every if name in names], False)
