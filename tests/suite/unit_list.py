"""Writes the C list of a spec's units, each with a reference implementation.

It takes names, types and snippets from the generator's model, and none of its C: wrappers, half
floats, references and built-in operators are all spelled out again here or in reference.h.
"""

from pathlib import Path

import jinja2

from foldgen.datatypes import SCALARS
from foldgen.tuning import choose_shape

DIGITS = {"f16": 10, "bf16": 7}
TINY = {"f16": "0x1p-24", "bf16": "0x1p-133", "f32": "0x1p-149", "f64": "0x1p-1074"}


def leaves(datatype):
    """Each field as (type, path, loop header)."""
    for field in datatype.fields:
        loops = "".join(
            f"for (int k{d} = 0; k{d} < {n}; k{d}++) " for d, n in enumerate(field.dims)
        )
        yield field.type, field.name + "".join(f"[k{d}]" for d in range(len(field.dims))), loops


def identity(operator):
    """A built-in operator's result for no items, from the manual's table."""
    scalar, name = operator.item.core, operator.name
    if scalar.kind in ("float", "half"):
        least, most = ("NAN", "NAN") if name.startswith("nan") else ("-INFINITY", "INFINITY")
    else:
        bits = 1 if scalar.kind == "bool" else 8 * scalar.width - (scalar.kind == "signed")
        most = f"{2**bits - 1}U"
        least = f"(-{2**bits - 1}LL - 1)" if scalar.kind == "signed" else "0"
    table = {"product": "1", "all": "1", "bit_and": "-1", "min": most, "max": least}
    return f"({operator.item.raw}){table.get(name.removeprefix('nan').removeprefix('arg'), '0')}"


def slots(unit):
    """Each C argument, in order, with how the harness should draw it."""
    found = [
        {"name": p.name, "kind": "PARAM", "type": p.type.name, "c": p.type.c} for p in unit.params
    ]
    for operand in unit.operands:
        fields = operand.element.core.fields if operand.soa else [None]
        position = len(found) + len(fields) if operand.position else -1
        for field in fields:
            found.append(
                {
                    "name": f"{operand.name}_{field.name}" if field else operand.name,
                    "kind": "ARRAY",
                    # A test's proxy is a pointer to at most eight bytes for each item.
                    "type": "u64"
                    if operand.proxy
                    else (field.type if field else operand.element).name,
                    "per_item": field.count if field else 1,
                    "written": operand.written,
                    "position": position,
                }
            )
        if operand.position:
            name, kind = f"{operand.name}_{operand.position}", operand.position.upper()
            found.append({"name": name, "kind": kind, "written": operand.written, "c": "ptrdiff_t"})
    return found


def render(library):
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), trim_blocks=True, lstrip_blocks=True
    )
    return jinja.get_template("unit_list.c.j2").render(
        lib=library,
        scalars=SCALARS.values(),
        blocks=lambda unit: choose_shape(library, unit, None).blocks,
        leaves=leaves,
        identity=identity,
        slots=slots,
        DIGITS=DIGITS,
        TINY=TINY,
    )
