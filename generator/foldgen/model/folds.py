"""The fold stage. It has a strand for each of a unit's `folds`, or else one for its `operator`."""

from collections.abc import Mapping
from dataclasses import dataclass

from .datatypes import DataType
from .operators import ExactSum, Operator
from .snippets import Function

FIRST = "fg_first"
"""The strand that finds the first item of a row that passes `where`."""


@dataclass(frozen=True)
class Strand:
    """One reduction of a unit's items."""

    name: str
    operator: Operator
    held: Operator
    """The same or, if it must know which items passed, that with a tally of them."""
    counts: bool
    """Whether such a tally must count them. Otherwise it is only 0 or 1."""
    path: str
    """To that in the unit's accumulator."""
    values: tuple[Function, ...]
    """Its `map`, once for each type that it is cast to."""
    where: Function | None
    finish: Function | None
    result: DataType
    implied: tuple[Operator, ...]
    """The single operators whose accumulators follow an input, as nothing says what they are."""

    @property
    def tallied(self) -> bool:
        return self.held is not self.operator

    @property
    def total(self) -> str:
        """The path to its operator's accumulator."""
        return self.path + ".value" * self.tallied

    @property
    def count(self) -> str:
        """Of its items, from `acc` and `n`."""
        return f"(size_t)acc{self.path}.passed" if self.tallied else "n"

    def nothing(self, target: str) -> list[str]:
        """Statements that set what an item adds if it fails."""
        statements = [f"{target}{self.path}.passed = 0;"] * self.tallied
        for single, path in self.operator.singles:
            value = f"{single.impl}_identity()" if self.held.guarded else single.neutral
            statements.append(f"{target}{self.total}{path} = {value};")
        return statements

    def settled(self, init: bool) -> list[str]:
        """Statements that leave its total in `acc`, given the tree."""
        total, impl = f"acc{self.total}", self.operator.impl
        if init:
            return [
                f"{total} = {self.count} > 0 ? {impl}_combine(args->init, {total}) : args->init;"
            ]
        if self.tallied and not self.held.guarded:
            return [f"if ({self.count} == 0)", f"    {total} = {impl}_identity();"]
        return []

    def rounded(self, sums: list[ExactSum], init: bool) -> list[str]:
        """Statements that then put each of its exact sums, among these, in its shadow's place."""
        statements = []
        for own in self.operator.exact:
            shadow = f"acc{self.total}{own.path}"
            limbs = f"&args->fg_sums[{sums.index(ExactSum(self.total + own.path, own.type))}]"
            statements += [f"fg_add_to_limbs({limbs}, fg_addend_of(args->init{own.path}));"] * init
            given = shadow if init else f"{self.count} > 0 ? {shadow} : 0"
            statements.append(f"{shadow} = fg_round_{own.scalar}({limbs}, {given});")
        return statements

    def finished(self, params: Mapping[str, str]) -> str:
        """Its raw result, from that."""
        total = self.operator.lowered(f"acc{self.total}", self.count)
        if self.finish:
            return self.finish.call({**params, "acc": total, "n": self.count})
        return self.result.converted(total, self.operator.total)


@dataclass(frozen=True)
class Fold:
    """Combines the items' values, and finishes the total."""

    operator: Operator
    """Of the whole accumulator."""
    strands: tuple[Strand, ...]
    init: bool
    result: DataType
    finish: Function | None = None
    """It sees the named strands, and what the passes found."""
    count: str = "n"
    """What that sees as `n`."""
    feeds: bool = False
    """Whether it is a pass, which has no one result. It leaves each strand's for what follows."""

    @property
    def named(self) -> bool:
        return bool(self.strands[0].name)

    @property
    def compound(self) -> bool:
        """Whether its accumulator is more than that of an operator in the spec."""
        return self.operator is not self.strands[0].operator

    @property
    def tallies(self) -> dict[str, bool]:
        """The path to each, and whether it counts. An item's value is 1 if it passes, or else 0."""
        own = {} if self.count == "n" else {".fg_passed": True}
        return {f"{s.path}.passed": s.counts for s in self.strands if s.tallied} | own

    @property
    def finishing(self) -> list[Strand]:
        """The strands that the result is made from."""
        needed = set(self.finish.variables) if self.finish else {s.name for s in self.strands}
        for strand in reversed(self.strands):
            needed.update(
                strand.finish.variables if strand.finish and strand.name in needed else ()
            )
        return [strand for strand in self.strands if strand.name in needed]

    def output(self, params: Mapping[str, str], target: str) -> list[str]:
        """Statements that store the result in `target`, from `args`, `acc` and `n`."""
        strands = self.finishing
        statements = [line for strand in strands for line in strand.settled(self.init)]
        statements += [line for s in strands for line in s.rounded(self.operator.exact, self.init)]
        if not self.named:
            return [*statements, self.result.wrap(target, strands[0].finished(params))]
        seen = dict(params)
        for strand in strands:
            value = strand.result.rounded(strand.finished(seen))
            seen[strand.name] = f"fg_fold_{strand.name}"
            statements.append(f"const {strand.result.raw} {seen[strand.name]} = {value};")
        if self.feeds:
            return statements + [f"result->{s.name} = {seen[s.name]};" for s in strands]
        if self.finish:
            finished = self.finish.call({**seen, "n": self.count})
            return [*statements, self.result.wrap(target, finished)]
        statements.append(f"{self.result.raw} values = FG_ZERO;")
        statements += [f"values.{f.name} = {seen[f.name]};" for f in self.result.fields]
        return [*statements, self.result.wrap(target, "values")]
