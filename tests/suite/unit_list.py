"""Writes the C list of a spec's units, each with a reference implementation.

It reads the spec for itself and shares no code with the generator: wrappers, half floats,
references and built-in operators are all spelled out again here or in reference.h.
"""

import re
from functools import partial
from pathlib import Path

import jinja2

from .spec_units import Spec

DIGITS = {"f16": 10, "bf16": 7}
TINY = {"f16": "0x1p-24", "bf16": "0x1p-133", "f32": "0x1p-149", "f64": "0x1p-1074"}
JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), trim_blocks=True, lstrip_blocks=True
)


def statements(types, snippet, generic, variables, returns=None):
    """A snippet as a C block, with the types that it names. It assigns unless it `returns`."""
    text = re.sub(r"(?s)//[^\n]*|/\*.*?\*/", " ", str(snippet)).strip()
    words = set(re.findall(r"\b[A-Za-z_]\w*", text))
    named = types | {"T": generic}
    used = sorted(words.intersection(named).difference(variables, ["bool"]))
    if returns and "return" not in words:
        text = f"const {returns} fg_value = {text}; return fg_value"
    typedefs = "".join(f"typedef {named[name].raw} {name}; " for name in used)
    return f"{{ {typedefs}{{\n{text};\n}} }}"


def render(path, blocks=False):
    """The files for a spec, by name. Its block units are listed only on request."""
    spec = Spec(path, ["reduce", "transform", *["block"] * blocks])
    names = {"spec": spec, "statements": partial(statements, spec.types)}
    templates = {f"{spec.stem}_list.c": "unit_list.c.j2"}
    if any(unit.kind == "block" for unit in spec.units):
        templates[f"{spec.stem}_tiles.cu"] = "tiles.cu.j2"
    return {
        name: JINJA.get_template(template).render(names, DIGITS=DIGITS, TINY=TINY)
        for name, template in templates.items()
    }
