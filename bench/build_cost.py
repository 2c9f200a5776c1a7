"""Times generating and compiling one f32 sum for sm_90, beside compiling the same through CUB."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAUNCH = Path(__file__).resolve().parent.parent / "generator/launch.py"
SPEC = '[reduce.sum]\ntypes = ["f32"]\noperator = "sum"\n'
PEER = """#include <cub/device/device_reduce.cuh>
extern "C" int sum(void *scratch, size_t *bytes, const float *x, float *result, size_t n)
{
    return cub::DeviceReduce::Sum(scratch, *bytes, x, result, n);
}
"""
TURNS = 9


def seconds(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return time.perf_counter() - start


def main() -> None:
    nvcc = ["nvcc", "-O3", "-gencode=arch=compute_90,code=sm_90", "-c"]
    cccl = [f"-I{os.environ['CCCL']}"] if "CCCL" in os.environ else []
    own = ["-DFG_WITH_GPU", "-I."]
    ways = {
        "foldgen": [
            [sys.executable, str(LAUNCH), "generate", "one.toml", "-o", "."],
            [*nvcc, "--fmad=false", *own, "one_gpu.cu"],
            ["cc", "-std=c11", "-O2", *own, "-c", "one.c"],
        ],
        "CUB": [[*nvcc, "-DNDEBUG", *cccl, "peer.cu"]],
    }
    times: dict[str, list[list[float]]] = {name: [] for name in ways}
    sizes = {}
    for _ in range(TURNS):
        for name, commands in ways.items():
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "one.toml").write_text(SPEC)
                Path(folder, "peer.cu").write_text(PEER)
                times[name].append([seconds(command, folder) for command in commands])
                sizes[name] = sum(path.stat().st_size for path in Path(folder).glob("*.o"))
    for name, turns in times.items():
        steps = " + ".join(f"{statistics.median(step):.2f}" for step in zip(*turns, strict=True))
        print(
            f"{name:8}{statistics.median(map(sum, turns)):5.2f} s  {sizes[name]:7} bytes  {steps}"
        )


if __name__ == "__main__":
    main()
