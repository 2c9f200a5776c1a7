"""A guess at the instructions that an item's snippets take, from their words."""

from collections import Counter

from ..model.operators import Operator
from ..model.snippets import Function
from ..model.tokens import TOKEN, mask
from ..model.units import Unit
from ..model.vocabulary import INEXACT_MATH

WEIGHTS = {
    **dict.fromkeys("+ - * & | ^ << >> < > <= >= == != ? += -= *= fma fmaf".split(), 1),
    **dict.fromkeys("/ % /= %= sqrt sqrtf".split(), 10),
    **dict.fromkeys(INEXACT_MATH, 20),
    # These bring long paths for large angles and other rare arguments.
    **dict.fromkeys("sin sinf cos cosf tan tanf powf".split(), 60),
    "pow": 150,
}
HELPER = 20
"""For a snippet that calls what the spec does not show."""
HEAVY = 3
"""Instructions for each byte that an item moves. A GPU at the speed of its memory has about 10."""
UNROLLED = 1024
"""Instructions for all the items that a thread of a fold has in flight."""


def weight_of(word: str) -> int:
    return WEIGHTS.get(word.removeprefix("fg_"), 0)


def words_of(function: Function) -> list[str]:
    return TOKEN.findall(mask(function.snippet.code))


def weights(function: Function) -> list[int]:
    return list(map(weight_of, words_of(function)))


def weight(function: Function) -> int:
    return sum(weights(function)) + HELPER * bool(function.foreign)


def combining(operator: Operator) -> int:
    return operator.type.core.registers if operator.builtin else weight(operator.combine)


def costly_steps(function: Function) -> list[tuple[str, ...]]:
    """Each operation of more than one instruction, with enough words after it to tell it by."""
    words = words_of(function)
    return [tuple(words[k : k + 16]) for k, word in enumerate(words) if weight_of(word) > 1]


def work(unit: Unit) -> int:
    """A compiler takes only once a costly step that several folds repeat."""
    combined = [single for single, _ in unit.fold.operator.singles] if unit.fold else []
    steps = [step for function in unit.map.functions for step in costly_steps(function)]
    repeated = sum(weight_of(step[0]) * (count - 1) for step, count in Counter(steps).items())
    return sum(map(weight, unit.map.functions)) - repeated + sum(map(combining, combined))


def has_branches(unit: Unit) -> bool:
    """Whether its map calls something, or has an operation with a slow path."""
    return any(f.foreign or max(weights(f), default=0) > 1 for f in unit.map.functions)


def most_unrolled(unit: Unit) -> int:
    """The items that a thread should take at once. More would outgrow the cache of instructions."""
    return 1 << max(UNROLLED // max(work(unit), 1), 1).bit_length() - 1


def is_heavy(unit: Unit) -> bool:
    """Whether it needs all the threads that a GPU can run, to hide the waits of its arithmetic."""
    moved = sum(s.count * s.type.size * (s.read + s.written) for s in unit.streams)
    return work(unit) > HEAVY * moved
