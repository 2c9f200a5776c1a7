"""Draws jobs from a seed, builds them and their peers, checks that they agree, and times them."""

import argparse
import json
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from . import building, cpu
from .jobs import draw_job
from .summary import cell_of, line, summary

BYTES = {"gpu": (1 << 15, 1 << 31), "cpu": (1 << 16, 1 << 28)}
"""The least and most that a job moves."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("drawn", description=__doc__)
    parser.add_argument("system", choices=BYTES)
    parser.add_argument("folder", type=Path, help="for what is built, and results.json")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--only", default="", help="a regular expression over the jobs' names")
    parser.add_argument("--arch", default="native")
    parser.add_argument("--threads", type=int, default=1, help="of the CPU")
    parser.add_argument("--built", action="store_true", help="time what the folder already has")
    parser.add_argument(
        "--eager", action="store_true", help="leave out torch.compile, which is slow"
    )
    parser.add_argument(
        "--beside", type=Path, action="append", default=[], help="another build's libdrawn.so"
    )
    return parser.parse_args()


def main() -> None:
    options = parse()
    folder = options.folder.resolve()
    drawn = [
        draw_job(options.seed, number, *BYTES[options.system]) for number in range(options.jobs)
    ]
    jobs = [job for job in drawn if re.search(options.only, job.name)]
    if not jobs:
        raise SystemExit(f"none of the {len(drawn)} jobs has a name that matches '{options.only}'")
    kernels = list({job.kernel.name: job.kernel for job in jobs}.values())
    libraries, peers = {"foldgen": folder / "libdrawn.so"}, folder / "libpeers.so"
    libraries |= {f"foldgen:{path.stem}": path.resolve() for path in options.beside}
    if options.system == "cpu":
        if not options.built:
            building.for_cpu(folder, kernels, options.threads)
        bench = cpu.Bench(libraries, peers, options.threads)
    else:
        if not options.built:
            building.for_gpu(folder, kernels, options.arch)
        if not find_spec("torch"):
            print(f"Built {folder}. Timing it, with --built, needs PyTorch.")
            return
        bench = import_module("drawn.gpu").Bench(libraries, peers, not options.eager)
    cells, pins = [], bench.machine.get("pins")
    try:
        for job, found in zip(jobs, bench.run(jobs), strict=True):
            cells.append(cell_of(job, *found))
            print(line(cells[-1], pins), flush=True)
    finally:  # A run that is cut short keeps what it has.
        head = json.dumps({**bench.machine, "seed": options.seed})[:-1]
        rows = ",\n".join(map(json.dumps, cells))
        (folder / "results.json").write_text(f'{head}, "cells": [\n{rows}\n]}}\n')
    print(summary(cells, pins))
    if any("wrong" in cell for cell in cells):
        raise SystemExit("some results differ from foldgen's")


if __name__ == "__main__":
    main()
