"""Times the CPU back end beside `omp simd` loops and NumPy, out of cache. Checks results."""

import argparse
import ctypes
import json
import os
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from threadpoolctl import threadpool_limits

ROUNDS = 41
FG_HOST = 1


class Options(ctypes.Structure):
    _fields_ = (
        ("system", ctypes.c_int),
        ("stream", ctypes.c_void_p),
        ("flags", ctypes.c_uint),
        ("threads", ctypes.c_int),
        ("rest", ctypes.c_char * 104),
    )


def race(contenders: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Median milliseconds, from turns that are interleaved."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, call in contenders.items():
            time.sleep(0.02)  # Another library's idle threads stop spinning.
            start = time.perf_counter()
            call()
            times[name].append(1e3 * (time.perf_counter() - start))
    return {name: round(statistics.median(taken), 3) for name, taken in times.items()}


def measure(stock: ctypes.CDLL, peers: ctypes.CDLL, n: int, threads: int) -> list[dict[str, Any]]:

    policy = ctypes.c_void_p()
    options = Options(system=FG_HOST, threads=threads)
    if stock.fg_policy_create(ctypes.byref(policy), ctypes.byref(options)):
        raise SystemExit("could not make a policy")
    x, y, spare = numpy.random.default_rng(1).random((3, n), numpy.float32)
    result = numpy.zeros(2, numpy.int64)
    at_x, at_y, at_result = (ctypes.c_void_p(array.ctypes.data) for array in (x, y, result))
    real = result.view(numpy.float32)

    def axpy() -> None:
        numpy.add(numpy.multiply(x, numpy.float32(0.5), out=spare), y, out=y)

    # Each job's C arguments, NumPy's way, bytes for each item, and where its result is.
    jobs = {
        "sum": ((at_x, at_result), x.sum, 4, real[:1]),
        "max": ((at_x, at_result), x.max, 4, real[:1]),
        "argmax": ((at_x, at_result), x.argmax, 4, result[:1]),
        "dot": ((at_x, at_y, at_result), partial(numpy.dot, x, y), 8, real[:1]),
        "axpy": ((ctypes.c_float(0.5), at_x, at_y), axpy, 12, y),
    }
    exact = {"sum": x.sum(dtype=float), "max": x.max(), "argmax": x.argmax()}
    exact["dot"] = (x * y).sum(dtype=float)
    cells = []
    for job, (arguments, by_numpy, width, found) in jobs.items():
        count = ctypes.c_size_t(n)
        contenders = {
            "foldgen": partial(getattr(stock, f"fg_{job}_f32"), policy, count, *arguments),
            "omp simd": partial(getattr(peers, f"peer_{job}"), threads, count, *arguments),
        }
        for name, call in contenders.items():
            wanted, result[:] = exact.get(job) or 0.5 * x + y, -1
            call()
            # An unordered float sum of this many items keeps few digits.
            loose = name != "foldgen" and job in ("sum", "dot")
            if not numpy.allclose(found, wanted, 0.2 if loose else 0 if job == "argmax" else 1e-6):
                raise SystemExit(f"{name}'s {job} is wrong")
        with threadpool_limits(threads, "blas"):
            times = race(contenders | {"NumPy": by_numpy})
        cells.append({"name": job, "threads": threads, "n": n, "bytes": n * width, "ms": times})
        ratios = "  ".join(f"{k} {t / times['foldgen']:.2f}" for k, t in list(times.items())[1:])
        print(
            f"{job:8}{threads:3} threads {n * width / times['foldgen'] / 1e6:7.1f} GB/s  {ratios}"
        )
    stock.fg_policy_destroy(policy)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stock", type=Path, help="libfoldgen.so")
    parser.add_argument("peers", type=Path, help="the library built from cpu_peers.c")
    parser.add_argument("--items", type=int, default=1 << 27)
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    stock, peers = (ctypes.CDLL(str(path.resolve())) for path in (options.stock, options.peers))
    counts = sorted({1, len(os.sched_getaffinity(0))})
    cells = [cell for threads in counts for cell in measure(stock, peers, options.items, threads)]
    if options.json:
        model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown"]
        lines = ",\n".join(map(json.dumps, cells))
        options.json.write_text(f'{{"cpu": {json.dumps(model[0])}, "cells": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
