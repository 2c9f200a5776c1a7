"""Runs a build of the timer, and reads the events that runtime/tune/fg_tune.h describes."""

import signal
import subprocess
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ...errors import failure
from .. import progress
from ..check.program import EVENT
from .cases import Case

PERIOD = 1_048_573
"""Of drawn values: a prime, so that rows differ."""
SHORTEST = 1e-6
"""Microseconds, for a time that the clock cannot tell from none."""

Times = dict[Case, dict[int, float]]
"""Microseconds for a call, by block size. The default is 0."""


def spell(case: Case, blocks: Collection[int]) -> str:
    unit, sizes = case.unit, case.sizes
    restores = any(o.use == "inout" or (o.written and o.proxy) for o in unit.operands)
    keyed = sizes.get("n", 0), sizes.get("width", 1), sizes.get("count", 0)
    job = PERIOD, case.reach, case.items, case.results, *keyed, *case.extents
    return " ".join(map(str, (case.functions.run.symbol, sum(blocks), int(restores), *job)))


@dataclass(frozen=True)
class Timer:
    spec: Path
    program: Path

    def _events(self, words: list[str]) -> Generator[tuple[str, str], None, None]:
        """Each one's word and the rest. A program that crashes ends with a failure."""
        command = [str(self.program), *words]
        with subprocess.Popen(command, stdout=subprocess.PIPE, errors="replace") as process:
            try:
                for line in process.stdout or ():
                    word, _, rest = line.partition(EVENT)[2].rstrip("\n").partition(" ")
                    yield word, rest
                status = process.wait()
            finally:
                process.kill()
        cause = signal.strsignal(-status) if status < 0 else f"status {status}"
        yield "fail", f"0 the timer stopped ({cause}); `foldgen check` may say why"

    def _until(
        self, last: str, events: Iterator[tuple[str, str]], doing: str
    ) -> Iterator[tuple[str, str]]:
        with progress.doing(doing):
            for word, rest in events:
                if word == "fail":
                    raise failure(self.spec, f"{doing} failed: {rest.partition(' ')[2]}")
                yield word, rest
                if word == last:
                    return

    def gpu(self) -> tuple[str, tuple[int, int]]:
        """Its vendor and version."""
        with closing(self._events([])) as events:
            number = int(dict(self._until("gpu", events, "opening the GPU"))["gpu"])
        return "amd" if number >= 1000 else "nvidia", divmod(number % 1000, 10)

    def time(self, blocks: Mapping[Case, Collection[int]]) -> Times:
        times: Times = {}
        with closing(self._events([spell(*each) for each in blocks.items()])) as events:
            for case in blocks:
                own = self._until("end", events, f"timing {case}")
                pairs = [rest.split() for word, rest in own if word == "time"]
                times[case] = {int(block): max(float(time), SHORTEST) for block, time in pairs}
        return times
