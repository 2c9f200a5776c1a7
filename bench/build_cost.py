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
    for name, commands in ways.items():
        times = []
        for _ in range(5):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "one.toml").write_text(SPEC)
                Path(folder, "peer.cu").write_text(PEER)
                start = time.perf_counter()
                for command in commands:
                    subprocess.run(command, cwd=folder, check=True)
                times.append(time.perf_counter() - start)
                sizes = {path.name: path.stat().st_size for path in Path(folder).glob("*.o")}
        print(f"{name:8}{statistics.median(times):5.2f} s  {sum(sizes.values()):7} bytes  {sizes}")


if __name__ == "__main__":
    main()
