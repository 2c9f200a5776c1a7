"""Runs the scoreboard in this process, with PyTorch if it is installed, and writes its JSON."""

import argparse
import ctypes
import json
import statistics
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any, ClassVar

from report import line

Report = ctypes.CFUNCTYPE(None, ctypes.c_char_p)
Prepare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p)
Run = ctypes.CFUNCTYPE(None, ctypes.c_int)
UseStream = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Driver(ctypes.Structure):
    _fields_: ClassVar = [
        ("filter", ctypes.c_char_p),
        ("report", Report),
        ("prepare", Prepare),
        ("run", Run),
        ("use_stream", UseStream),
    ]


class Torch:
    """Runs statements on the harness's memory and stream. Tensors are made beforehand."""

    def __init__(self) -> None:
        self.torch = import_module("torch")
        self.prepared: list[tuple[CodeType, dict[str, Any]]] = []

    def use_stream(self, stream: int) -> None:
        self.torch.cuda.set_stream(self.torch.cuda.ExternalStream(stream))

    def prepare(self, views: bytes, statement: bytes) -> int:
        names: dict[str, Any] = {"torch": self.torch}
        for name, kind, start, count in map(str.split, views.decode().splitlines()):
            dtype = getattr(self.torch, kind)
            memory = {"shape": (int(count) * dtype.itemsize,), "typestr": "|u1", "version": 2}
            holder = SimpleNamespace(
                __cuda_array_interface__=memory | {"data": (int(start), False)}
            )
            names[name] = self.torch.as_tensor(holder, device="cuda").view(dtype)
        self.prepared.append((compile(statement, "<cell>", "exec"), names))
        return len(self.prepared) - 1

    def run(self, prepared: int) -> None:
        exec(*self.prepared[prepared])


def summarise(times: list[float]) -> dict[str, float]:
    low, median, high = statistics.quantiles(times, n=4, method="inclusive")
    return {"median": round(median, 2), "spread": round((high - low) / median, 4)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--only", default="", help="a regular expression over group/name/n")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--no-torch", action="store_true")
    options = parser.parse_args()

    torch = Torch() if find_spec("torch") and not options.no_torch else None
    board: dict[str, Any] = {"pytorch": torch and torch.torch.__version__, "cells": []}

    def report(text: bytes) -> None:
        cell = json.loads(text)
        if "us" not in cell:
            board.update(cell)
            print(", ".join(f"{key} {value}" for key, value in board.items() if key != "cells"))
            return
        cell["us"] = {name: summarise(times) for name, times in cell["us"].items()}
        board["cells"].append(cell)
        print(line(cell, board["pin_gbps"]), flush=True)
        if torch:
            torch.prepared.clear()

    driver = Driver(options.only.encode(), Report(report))
    driver.use_stream = UseStream(torch.use_stream if torch else lambda _: None)
    if torch:
        driver.prepare, driver.run = Prepare(torch.prepare), Run(torch.run)
    status = ctypes.CDLL(str(options.library.resolve())).scoreboard(ctypes.byref(driver))
    if options.json and status == 0:
        cells = ",\n".join(map(json.dumps, board.pop("cells")))
        options.json.write_text(f'{json.dumps(board)[:-1]}, "cells": [\n{cells}\n]}}\n')
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
