"""Words what was found of a unit."""

from collections.abc import Sequence

from ...model.library import Library
from ...plan.tuning import Choice
from .cases import UNTUNED, Case
from .choosing import Rounds, time_of
from .wanted import form_of


def report(library: Library, cases: Sequence[Case], choice: Choice | None, rounds: Rounds) -> None:
    unit, tunable = cases[0].unit, any(case.tunable for case in cases)
    verdict = "the default" if tunable else "nothing to tune"
    if choice:
        verdict = f"{choice.block_size} threads with {choice.loads} in flight"
    print(f"{unit.name}: {verdict}")
    names = [c.functions.name if form_of(c.functions) != "plain" else "plain" for c in cases]
    widths = max(map(len, names)), max(len(case.spelt) for case in cases)
    for name, case in zip(names, cases, strict=True):
        time = f"{time_of(case, choice if case.tunable else None, rounds):8.2f} us"
        if not case.tunable:
            time += f"; {'columns' if case.has_columns else 'its kernels'} have no settings"
        elif choice:
            time += f" instead of {time_of(case, None, rounds):.2f}"
        print(f"    {name:{widths[0]}}  {case.spelt:{widths[1]}}  {time}")
    reached = (form_of(each) for each in library.forms[unit] if each.server not in UNTUNED)
    if choice and (others := [form for form in reached if form not in names]):
        print(f"    not timed, though the choice applies to them: {', '.join(others)}")
