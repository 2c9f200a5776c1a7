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

    @property
    def core(self):
        return self.fields[0].type.core if self.kind == "wrapper" else self

    @property
    def cooked(self):
        """Whether snippets see another C type than memory holds."""
        return self.kind in ("half", "wrapper") or any(f.type.cooked for f in self.fields)

    @property
    def raw(self):
        core = self.core
        return "float" if core.kind == "half" else f"raw_{core.name}" if core.cooked else core.c

    @property
    def given(self):
        """What holds a value on its way to this type. A half rounds once, so nothing may before."""
        return "long double" if self.core.kind == "half" else self.raw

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
        table = self.tables[name]
        listed = {"value": table["wraps"]} if "wraps" in table else table.get("fields", {})
        fields = [self.field(*entry) for entry in listed.items()]
        return self.add(name, fields, "wrapper" if "wraps" in table else "struct", table)

    def field(self, name, spelling):
        dims = tuple(map(int, re.findall(r"\[\s*(\d+)", spelling)))
        return Field(name, self[spelling.split("[")[0].strip()], dims)

    def add(self, name, fields, kind="struct", table=()):
        self[name] = Type(name, f"{self.prefix}_{name}", kind, tuple(fields), "c_type" in table)
        return self[name]
