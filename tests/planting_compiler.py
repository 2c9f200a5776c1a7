"""A compiler that miscompiles: planting_compiler.py FAULTS COMPILER ARGUMENTS...

FAULTS is a JSON file of [file, pattern, replacement]. They are planted in a copy of the generated
folder, from which only generated sources and kernels are compiled. Like an optimiser's, a fault
whose file starts with "optimised:" is left out of an unoptimised build.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

NVCC_ONLY = ("-G", "-Xcompiler", "-arch=")


def main(faults, *command):
    words = [word for word in command if not word.startswith(NVCC_ONLY)]
    source = Path(words[words.index("-c") + 1]) if "-c" in words else None
    folder = next((Path(word[2:]) for word in words if word.startswith("-I")), None)
    if source and (source.parent == folder or source.suffix == ".cu"):
        copy = Path(tempfile.mkdtemp(dir=folder / "objects"))
        ignored = shutil.ignore_patterns("objects", "unoptimised")
        shutil.copytree(folder, copy, ignore=ignored, dirs_exist_ok=True)
        for name, pattern, replacement in json.loads(Path(faults).read_text()):
            if name.startswith("optimised:") and {"-O0", "-G"} & set(command):
                continue
            path = copy / name.removeprefix("optimised:")
            text, count = re.subn(pattern, replacement, path.read_text())
            if not count:
                sys.exit(f"{name} has no {pattern}")
            path.write_text(text)
        moved = {f"-I{folder}": f"-I{copy}", str(folder / source.name): str(copy / source.name)}
        words = [moved.get(word, word) for word in words]
    os.execvp(words[0], words)


if __name__ == "__main__":
    main(*sys.argv[1:])
