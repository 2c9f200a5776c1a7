"""The prototypes that a spec gives, for `foldgen list`."""

from collections.abc import Iterator

from . import render
from .units import Library

FUNCTIONS = {"segments": ["segments"], "axis": ["axis"], "pieces": ["piece", "merge", "result"]}


def prototypes(library: Library) -> Iterator[str]:
    """One line for each function, spelled by the macros that write the header."""
    macros = vars(render.environment().get_template("common.j2").module)
    for unit in library.reductions:
        for kind in ("reduce", *(kind for shape in unit.shapes for kind in FUNCTIONS[shape])):
            yield f"{macros[f'{kind}_signature'](unit).strip()};"
    for transform in library.transforms:
        yield f"{macros['transform_signature'](transform).strip()};"
    for block in library.blocks:
        item, start = block.type.c, f"__device__ {block.operator.type.c}"
        forms = [(f"{block.symbol}_warp", f"{item} item, unsigned width")]
        for shape in block.shapes:
            given = f"const {item} *items" if shape.items > 1 else f"{item} item"
            forms.append((shape.symbol, f"{shape.symbol}_storage *storage, {given}"))
        for name, arguments in forms:
            yield f"{start} {name}({arguments});"
            yield f"{start} {name}_first({arguments}, int valid);"
