"""A checked spec, expanded to units: one C function for each name and type."""

import re
from dataclasses import dataclass
from functools import cached_property

from . import identity
from .datatypes import SCALARS, DataType
from .operands import Argument, Operand, Proxy, Stream
from .operators import Operator
from .snippets import Function


@dataclass(frozen=True)
class Param:
    name: str
    type: DataType

    @property
    def argument(self) -> Argument:
        return Argument(self.name, self.type.c, self.type.raw, self.type.unwrap(self.name))


@dataclass(frozen=True, eq=False, kw_only=True)
class Unit:
    name: str
    symbol: str
    impl: str
    line: int
    doc: str
    params: tuple[Param, ...]
    operands: tuple[Operand, ...]
    block_sizes: tuple[int, ...]
    """Empty for the tuned defaults."""

    @cached_property
    def arguments(self) -> list[Argument]:
        params = [param.argument for param in self.params]
        return params + [argument for operand in self.operands for argument in operand.arguments]

    @cached_property
    def arrays(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.check]

    @cached_property
    def streams(self) -> list[Stream]:
        return [stream for operand in self.operands for stream in operand.streams]

    @property
    def wide(self) -> bool:
        """Whether a thread can move several items in one access."""
        return bool(self.streams) and all(stream.contiguous for stream in self.streams)

    @property
    def proxied(self) -> bool:
        return any(operand.proxy for operand in self.operands)

    @property
    def independent(self) -> bool:
        """Whether the call's checks prove that no item touches memory that another writes."""
        return not any(operand.proxy or operand.position for operand in self.operands)

    @property
    def item_bytes(self) -> str:
        return " + ".join(stream.bytes for stream in self.streams) or "4"

    @property
    def opaque_arguments(self) -> bool:
        """Whether only the C compiler can tell that the arguments fit in a kernel's."""
        params = any(param.type.opaque or param.type.rounds for param in self.params)
        return params or self.proxied

    def own(self, name: str) -> str:
        """The name of one of foldgen's own arguments, which gives way to the user's."""
        taken = {argument.name for argument in self.arguments}
        while name in taken:
            name = f"the_{name}"
        return name


@dataclass(frozen=True, eq=False, kw_only=True)
class Reduction(Unit):
    operator: Operator
    maps: tuple[Function, ...]
    """The `map` snippet, once for each type that it is cast to."""
    lift: tuple[str, ...]
    """Statements that set `value` from `raw`, `args` and `i`."""
    finish: Function | None
    result: DataType
    init: bool
    shapes: tuple[str, ...]
    offsets: DataType
    """Of segments."""
    implied: bool
    """Whether the accumulator follows from an input, and neither the spec nor the operator says."""

    @property
    def plain(self) -> bool:
        """Whether a built-in operator folds one array of scalars as they are."""
        operator = self.operator
        return self.wide and not self.maps and operator.builtin and operator.item is operator.type

    @property
    def device(self) -> str:
        """The start of the names by which kernels call its `leaf` and `output`."""
        bulky = self.operator.bulky or any(stream.type.huge for stream in self.streams)
        return f"{self.impl}_bulk" if bulky else self.impl

    @property
    def packed(self) -> bool:
        """Whether it finds the least or greatest of an array of bytes."""
        scalar = self.operator.type.core
        extreme = self.operator.name.endswith(("min", "max")) and scalar.name in ("i8", "u8")
        return self.plain and extreme and self.streams[0].type.core is scalar

    @property
    def identity(self) -> int:
        return identity.of_unit(
            self.symbol, self.operator, self.maps[0].snippet if self.maps else None
        )

    @property
    def finished(self) -> str:
        """The raw result, from `args`, `acc` and `n`."""
        acc, total = self.operator.lowered, self.operator.total
        if self.finish:
            given = [*(f"args->{param.name}" for param in self.params), acc, "n"]
            return f"{self.finish.name}({', '.join(given)})"
        return self.result.converted(acc, total)


@dataclass(frozen=True, eq=False, kw_only=True)
class Transform(Unit):
    body: Function


@dataclass(frozen=True)
class BlockShape:
    symbol: str
    threads: int
    items: int

    @property
    def dealt(self) -> int:
        """How many items a thread folds: a subtree's worth."""
        return 1 << (self.items - 1).bit_length()

    @property
    def staged(self) -> bool:
        return self.dealt != self.items


@dataclass(frozen=True)
class BlockUnit:
    """Device functions for users' own kernels."""

    symbol: str
    impl: str
    type: DataType
    operator: Operator
    lift: tuple[str, ...]
    shapes: tuple[BlockShape, ...]


@dataclass(frozen=True)
class Library:
    file: str
    stem: str
    prefix: str
    includes: tuple[str, ...]
    types: tuple[DataType, ...]
    """Each after those that it holds."""
    operators: tuple[Operator, ...]
    proxies: tuple[Proxy, ...]
    reductions: tuple[Reduction, ...]
    transforms: tuple[Transform, ...]
    blocks: tuple[BlockUnit, ...]

    @property
    def guard(self) -> str:
        """The start of the include guards."""
        stem = re.sub(r"[^A-Za-z0-9_]", lambda found: f"x{ord(found[0]):x}", self.stem)
        return f"FOLDGEN_SPEC_{stem}" + ("" if stem == self.prefix else f"_AS_{self.prefix}")

    @cached_property
    def type_named(self) -> dict[str, DataType]:
        return SCALARS | {datatype.name: datatype for datatype in self.types}

    @property
    def units(self) -> tuple[Unit, ...]:
        return (*self.reductions, *self.transforms)

    @property
    def shapes(self) -> list[str]:
        return sorted({shape for unit in self.reductions for shape in unit.shapes})

    @property
    def reduced_operators(self) -> list[Operator]:
        return list(dict.fromkeys(unit.operator for unit in self.reductions))

    @property
    def device_operators(self) -> list[Operator]:
        blocks = (unit.operator for unit in self.blocks)
        return list(dict.fromkeys([*self.reduced_operators, *blocks]))

    @property
    def host_operators(self) -> list[Operator]:
        used = self.reduced_operators
        return list(dict.fromkeys([*(op.squares for op in used if op.squares), *used]))

    @property
    def wrappers(self) -> list[DataType]:
        return [datatype for datatype in self.types if datatype.kind == "wrapper"]

    @property
    def functions(self) -> list[Function]:
        """Every function that holds a snippet."""
        functions = [
            *(f for op in self.operators for f in (op.identity, op.combine)),
            *(f for proxy in self.proxies for f in (proxy.load, proxy.store)),
            *(f for unit in self.reductions for f in (*unit.maps, unit.finish)),
            *(unit.body for unit in self.transforms),
        ]
        return [function for function in functions if function]
