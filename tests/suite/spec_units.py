"""A valid spec's units, as the manual describes them. Nothing here comes from the generator."""

import re
import tomllib
from dataclasses import dataclass

from .spec_types import Field, Type, Types

POSITIONS = ("stride", "index")


def listed(value):
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Operator:
    name: str
    type: Type
    item: Type  # what each item is cast to
    table: dict | None = None  # unless it is built in
    parts: tuple = ()

    @property
    def indexed(self):
        return self.name in ("argmin", "argmax")

    @property
    def norm(self):
        return self.name == "norm" and not self.table

    @property
    def node(self):
        """The C type of a node of the tree."""
        return f"squares_{self.type.core.name}" if self.norm else self.type.raw

    @property
    def identity(self):
        """A built-in operator's result for no items."""
        scalar, name = self.item.core, self.name
        if scalar.kind in ("float", "half"):
            least, most = ("NAN", "NAN") if name.startswith("nan") else ("-INFINITY", "INFINITY")
        else:
            signed = scalar.name[0] == "i"
            largest = 1 if scalar.kind == "bool" else 2 ** (int(scalar.name[1:]) - signed) - 1
            least, most = f"(-{largest}LL - 1)" if signed else "0", f"{largest}U"
        table = {"product": "1", "all": "1", "bit_and": "-1", "min": most, "max": least}
        return f"({scalar.raw}){table.get(name.removeprefix('nan').removeprefix('arg'), '0')}"


@dataclass(frozen=True)
class Argument:
    """A C argument, with how the harness should draw it."""

    name: str
    kind: str
    type: str = ""
    per_item: int = 1
    written: bool = False
    position: int = -1


class Operand:
    def __init__(self, unit, name, role, entry):
        table = entry if isinstance(entry, dict) else {"type": entry}
        ways, references = listed(table.get("via", [])), unit.spec.tables.get("references", {})
        self.name, self.read, self.written = name, role != "outputs", role != "inputs"
        self.element = unit.type(table["type"])
        self.path = f".{table['field']}" if "field" in table else ""
        self.type, self.offset = self.element.member(table.get("field"))
        self.position = next((way for way in ways if way in POSITIONS), None)
        self.reference = next((references[way] for way in ways if way in references), None)
        self.soa = "soa" in ways

    def arguments(self, first):
        if self.soa:
            arrays = [
                (f"{self.name}_{f.name}", f.type.name, f.count) for f in self.element.core.fields
            ]
        else:  # A test's reference is a pointer to at most eight bytes for each item.
            arrays = [(self.name, "u64" if self.reference else self.element.name, 1)]
        position = first + len(arrays) if self.position else -1
        for name, element, count in arrays:
            yield Argument(name, "ARRAY", element, count, self.written, position)
        if self.position:
            yield Argument(
                f"{self.name}_{self.position}", self.position.upper(), written=self.written
            )


class Unit:
    def __init__(self, spec, kind, name, table, generic):
        self.spec, self.kind, self.table = spec, kind, table
        self.generic = spec.types[generic] if generic else None
        self.name = f"{name}_{generic}" if generic else name
        self.symbol = f"{spec.prefix}_{self.name}"
        self.shapes = listed(table.get("shapes", []))
        self.block_sizes = listed(table.get("block_sizes", spec.library.get("block_sizes", [])))
        self.params = {name: self.type(t) for name, t in table.get("params", {}).items()}
        roles = {"inputs": self.default_inputs()} | table
        self.operands = [
            Operand(self, name, role, entry)
            for role in ("inputs", "inouts", "outputs")
            for name, entry in roles.get(role, {}).items()
        ]
        self.operator = self.read_operator() if "operator" in table else None
        if table.get("init"):
            self.params["init"] = self.operator.type
        self.result = self.operator and self.type(table.get("result", self.operator.type.name))
        self.arguments = [Argument(name, "PARAM", t.name) for name, t in self.params.items()]
        for operand in self.operands:
            self.arguments += operand.arguments(len(self.arguments))

    @property
    def variables(self):
        return [*self.params, *(operand.name for operand in self.operands)]

    def type(self, name):
        return self.generic if name == "T" else self.spec.types[name]

    def default_inputs(self):
        if "inputs" in self.table or "operator" not in self.table:
            return {}
        if self.generic:
            return {"x": "T"}
        name = listed(self.table["operator"])[0]
        return {} if "map" in self.table else {"x": self.spec.operators[name]["type"]}

    def read_operator(self):
        parts = tuple(map(self.read_part, listed(self.table["operator"])))
        if not isinstance(self.table["operator"], list):
            return parts[0]
        values = self.spec.types.add(f"{self.name}_values", [Field(p.name, p.type) for p in parts])
        return Operator("values", values, values, parts=parts)

    def read_part(self, name):
        types, table = self.spec.types, self.spec.operators.get(name)
        item = self.generic or (self.operands[0].type if self.operands else None)
        if table and table["type"] != "T":
            item = types[table["type"]]
        elif "accumulator" in self.table:
            item = self.type(self.table["accumulator"])
        elif name in ("all", "any"):
            item = types["bool"]
        elif name in ("sum", "product", "norm") and not table:
            core = item.core
            wide = {"integer": f"{core.name[0]}64", "bool": "i64", "half": "f32"}.get(core.kind)
            item = types[wide] if wide and wide != core.name else item
        indexed = name in ("argmin", "argmax")
        return Operator(name, types[f"indexed_{item.name}"] if indexed else item, item, table)

    @property
    def tiles(self):
        """A block unit's functions, as (name, threads, items for each thread)."""
        counts = sorted({1, *listed(self.table.get("items_per_thread", 1))})
        return [
            (f"{self.symbol}_{threads}" + f"x{items}" * (items > 1), threads, items)
            for threads in self.block_sizes or [256]
            for items in counts
        ]


class Spec:
    def __init__(self, path, kinds):
        self.stem, self.tables = path.stem, tomllib.loads(path.read_text("utf-8"))
        self.library, self.operators = (self.tables.get(k, {}) for k in ("library", "operators"))
        self.prefix = self.library.get("prefix", re.sub(r"\W", "_", self.stem))
        self.types = Types(self.tables.get("types", {}), self.prefix)
        self.units = [
            Unit(self, kind, name, table, generic)
            for kind in kinds
            for name, table in self.tables.get(kind, {}).items()
            for generic in listed(table.get("types", [None]))
        ]
