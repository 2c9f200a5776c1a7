"""What a drawn job is. The spec and each peer are written from this alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FLOATS = ("f16", "bf16", "f32", "f64")
SCALARS = ("bool", *INTEGERS, *FLOATS)


def width(scalar: str) -> int:
    return 1 if scalar == "bool" else int(scalar.lstrip("biuf")) // 8


def raw(scalar: str) -> str:
    """As snippets see it."""
    return "f32" if scalar in ("f16", "bf16") else scalar


@dataclass(frozen=True)
class Member:
    name: str
    scalar: str
    count: int = 0
    """If it is an array."""

    @property
    def size(self) -> int:
        return width(self.scalar) * max(self.count, 1)


@dataclass(frozen=True)
class Element:
    """A struct, or a scalar, which has one member with no name."""

    name: str
    members: tuple[Member, ...]

    @property
    def is_struct(self) -> bool:
        return bool(self.members[0].name)

    def layout(self) -> Iterator[tuple[int, Member]]:
        offset = 0
        for member in self.members:
            offset += -offset % width(member.scalar)
            yield offset, member
            offset += member.size

    @property
    def size(self) -> int:
        end = max(offset + member.size for offset, member in self.layout())
        return end + -end % max(width(member.scalar) for member in self.members)


def scalar(name: str) -> Element:
    return Element(name, (Member("", name),))


@dataclass(frozen=True)
class Operand:
    name: str
    element: Element
    use: str = "input"
    via: str = ""
    dims: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fold:
    """A reduction. The three snippets are C statements that return a value of its type."""

    keys: Mapping[str, Any]
    """What the spec says."""
    type: Element
    value: str
    identity: str
    combine: str
    native: str = ""
    """The operator's name, if peers have it ready-made."""
    plain: bool = False
    """Whether the value is the one input."""

    @property
    def is_custom(self) -> bool:
        return self.keys.get("operator") == self.type.name


@dataclass(frozen=True)
class Kernel:
    name: str
    form: str
    words: str
    """What it does, for a reader."""
    operands: tuple[Operand, ...]
    body: str = ""
    where: str = ""
    fold: Fold | None = None
    passes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The folds of a row, as the spec has them."""
    key: str = ""
    dims: tuple[str, ...] = ()
    over: tuple[str, ...] = ()
    pytorch: str = ""
    """An expression, where CUB has nothing for the job."""
    heavy: bool = False
    """Whether it has enough arithmetic that memory may not bound it."""

    @property
    def elements(self) -> list[Element]:
        own = [operand.element for operand in self.operands]
        return list(dict.fromkeys([*own, *([self.fold.type] if self.fold else [])]))

    @property
    def function(self) -> str:
        suffix = {"pieces": "piece", "parts": "part"}.get(self.form, self.form)
        return self.name if self.form in ("transform", "reduce") else f"{self.name}_{suffix}"

    @property
    def arguments(self) -> list[tuple[str, str]]:
        """The C type and name of each after the policy. A peer's function takes the same."""
        sizes = {
            "segments": ["n", "count"],
            "keys": ["n", "count"],
            "groups": ["width"],
            "pieces": ["first", "n"],
        }.get(self.form, [f"n_{dim}" for dim in self.dims] or ["n"])
        found = [("const void *", "groups")] if self.form == "groups" else []
        found += [("size_t", name) for name in sizes]
        if self.form == "segments":
            found += [("const i64 *", "begins"), ("const i64 *", "ends")]
        if self.form == "keys" and not self.key:
            found.append(("const i32 *", "keys"))
        for operand in self.operands:
            constant = "const " * (operand.use == "input")
            found.append((f"{constant}{operand.element.name} *", f"{operand.name}_at"))
            if operand.via == "index":
                found.append(("const i32 *", f"{operand.name}_index"))
            if operand.via == "stride":
                suffixes = [f"_{dim}" for dim in operand.dims] or [""]
                found += [("ptrdiff_t", f"{operand.name}_stride{suffix}") for suffix in suffixes]
        return found + ([(f"{self.fold.type.name} *", "results")] if self.fold else [])


@dataclass(frozen=True)
class Array:
    """The memory behind one argument."""

    element: Element
    items: int
    use: str
    skew: int = 0
    """The items before the first that the call is given."""
    law: str = ""
    """How it is filled, if not with values."""


@dataclass(frozen=True)
class Job:
    number: int
    kernel: Kernel
    numbers: Mapping[str, int]
    """Sizes and strides, by the names of their arguments."""
    arrays: Mapping[str, Array]
    moved: int
    """The bytes of each operand, index, offset and result: once, or twice for an inout."""

    @property
    def extents(self) -> tuple[int, ...]:
        return tuple(self.numbers[f"n_{dim}"] for dim in self.kernel.dims)

    @property
    def items(self) -> int:
        return prod(self.extents or (self.numbers["n"], self.numbers.get("width", 1)))

    @property
    def name(self) -> str:
        sizes = self.extents or [self.numbers.get(name) for name in ("n", "width", "count")]
        words = [str(self.number), self.kernel.form, self.kernel.words]
        words.append("x".join(str(size) for size in sizes if size))
        words += [a.law for a in self.arrays.values() if a.law in ("zipf", "sorted", "skewed")]
        loose = any(a.skew for a in self.arrays.values() if a.law != "halo")
        return " ".join([*words, *["misaligned"] * loose])
