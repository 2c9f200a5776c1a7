"""Finds the one choice that serves all of a unit's cases."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from ...plan.tuning import Choice
from .cases import Case
from .timer import Times
from .trials import block_sizes, threads

WORTHWHILE = 0.99
"""On the whole, a choice must beat the default by more than timings vary."""
TOLERATED = 1.02
"""And in no case may it take longer than this, beside the default."""

Rounds = Mapping[int | None, Times]
"""By loads. None has the defaults."""


def time_of(case: Case, choice: Choice | None, rounds: Rounds) -> float:
    if not choice:
        return rounds[None][case][0]
    return rounds[choice.loads][case][threads(case, choice.block_size)]


def score(cases: Sequence[Case], choice: Choice, rounds: Rounds) -> float | None:
    """Its time as a share of the default's, if it is worth having. Each case counts the same."""
    shares = [time_of(case, choice, rounds) / time_of(case, None, rounds) for case in cases]
    mean = geometric_mean(shares)
    return mean if mean <= WORTHWHILE and max(shares) <= TOLERATED else None


def choose(cases: Sequence[Case], rounds: Rounds) -> Choice | None:
    """`cases` are the tunable ones of a unit."""
    choices = [
        Choice(block, loads)
        for loads, times in rounds.items()
        if loads and cases[0] in times
        for block in block_sizes(cases[0].unit)
    ]
    scores = {choice: found for choice in choices if (found := score(cases, choice, rounds))}
    return min(scores, key=scores.__getitem__, default=None)
