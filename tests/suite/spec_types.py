"""A spec's types, as the manual describes them."""

import math
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    name: str
    type: "Type"
    dims: tuple = ()

    @property
    def count(self):
        return math.prod(self.dims)

    @property
    def brackets(self):
        return "".join(f"[{length}]" for length in self.dims)

    @property
    def loops(self):
        """The loops over `path`."""
        return "".join(f"for (int k{d} = 0; k{d} < {n}; k{d}++) " for d, n in enumerate(self.dims))

    @property
    def path(self):
        return self.name + "".join(f"[k{d}]" for d in range(len(self.dims)))


@dataclass(frozen=True, eq=False)
class Type:
    name: str
    c: str
    kind: str  # integer, bool, half, float, struct or wrapper
    fields: tuple = ()
    own: bool = False  # a user's header defines it
    origin: "Type | None" = None  # of a twin, which has floats for its halves

    @property
    def core(self):
        return self.fields[0].type.core if self.kind == "wrapper" else self

    @property
    def cooked(self):
        """Whether snippets see another C type than memory holds."""
        cooked = self.kind in ("half", "wrapper") or self.origin is not None
        return cooked or any(f.type.cooked for f in self.fields)

    @property
    def holds_halves(self):
        return self.kind == "half" or any(f.type.holds_halves for f in self.fields)

    @property
    def raw(self):
        core = self.core.origin or self.core
        return "float" if core.kind == "half" else f"raw_{core.name}" if core.cooked else core.c

    @property
    def given(self):
        """What holds a value on its way to this type. A half rounds once, so nothing may before."""
        return "long double" if self.core.kind == "half" else self.raw

    def scalars(self, loops="", path=""):
        """Each scalar of the raw form, with the loops and the path that reach it."""
        if self.core.kind != "struct":
            yield self.core, loops, path
        for field in self.core.fields:
            more, step = loops, f"{path}.{field.name}"
            for length in field.dims:
                k = f"k{step.count('[')}"
                more, step = f"{more}for (int {k} = 0; {k} < {length}; {k}++) ", f"{step}[{k}]"
            yield from field.type.scalars(more, step)

    def member(self, path):
        """The type at a path such as `body.pos[0]`, and its offset as C."""
        found, offset = self, ""
        for step in path.replace(" ", "").split(".") if path else []:
            offset += f" + offsetof({found.core.c}, {step})"
            found = next(f.type for f in found.core.fields if f.name == step.split("[")[0])
        return found, offset


SCALARS = [
    *(Type(f"i{bits}", f"int{bits}_t", "integer") for bits in (8, 16, 32, 64)),
    *(Type(f"u{bits}", f"uint{bits}_t", "integer") for bits in (8, 16, 32, 64)),
    Type("bool", "bool", "bool"),
    Type("f16", "fg_f16", "half"),
    Type("bf16", "fg_bf16", "half"),
    Type("f32", "float", "float"),
    Type("f64", "double", "float"),
]
COMPLEX = {"cf32": "f32", "cf64": "f64"}


class Types(dict):
    """By name. Each is read when it is first needed, so it comes after those that it holds."""

    def __init__(self, tables, prefix):
        super().__init__({scalar.name: scalar for scalar in SCALARS})
        self.tables, self.prefix = tables, prefix
        self.update({name: self[name] for name in tables})

    def __missing__(self, name):
        if name not in self.tables and name.startswith("indexed_"):
            value = self[name.removeprefix("indexed_")]
            return self.add(name, [Field("index", self["i64"]), Field("value", value)])
        if name not in self.tables and name in COMPLEX:
            parts = tuple(Field(part, self[COMPLEX[name]]) for part in ("re", "im"))
            return self.setdefault(name, Type(name, f"fg_{name}", "struct", parts))
        if name not in self.tables and name.endswith("_f32"):
            return self.twin(self[name.removesuffix("_f32")])
        table = self.tables[name]
        listed = {"value": table["wraps"]} if "wraps" in table else table.get("fields", {})
        fields = [self.field(*entry) for entry in listed.items()]
        return self.add(name, fields, "wrapper" if "wraps" in table else "struct", table)

    def field(self, name, spelling):
        dims = tuple(map(int, re.findall(r"\[\s*(\d+)", spelling)))
        return Field(name, self[spelling.split("[")[0].strip()], dims)

    def twin(self, held):
        """The type with `f32` for its halves, and its wrappers taken off."""
        core, name = held.core, f"{held.core.name}_f32"
        if core.kind == "half" or not core.holds_halves:
            return self["f32"] if core.kind == "half" else core
        fields = tuple(Field(f.name, self.twin(f.type), f.dims) for f in core.fields)
        twin = Type(name, f"{self.prefix}_{name}", "struct", fields, origin=core)
        return self.setdefault(name, twin)

    def add(self, name, fields, kind="struct", table=()):
        self[name] = Type(name, f"{self.prefix}_{name}", kind, tuple(fields), "c_type" in table)
        return self[name]
