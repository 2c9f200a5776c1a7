"""The foldgen command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from . import __version__, output, render
from .build_step import compile_spec
from .errors import FoldgenError, failure
from .reader import read_library


def generate(options: argparse.Namespace) -> int:
    folder: Path = options.output
    if folder.exists() and not folder.is_dir():
        raise failure(folder, "-o must name a folder, and this is a file")
    library = read_library(options.spec)
    files = render.render_spec(library)
    if not options.no_runtime:
        files |= render.render_shared(output.stems_in(folder) | {library.stem})
    if options.check:
        stale = output.stale_files(folder, files)
        for name in stale:
            print(
                f"{folder / name}: error: stale; run this command without --check", file=sys.stderr
            )
        return 1 if stale else 0
    output.write_files(folder, files, options.spec)
    return 0


def compile_step(options: argparse.Namespace) -> int:
    compiler = options.tail and [*options.tail, *options.extra]
    return compile_spec(options.spec, options.beside, options.depfile, compiler)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="foldgen",
        description="Turns a spec into C reduce and transform functions for GPUs and CPUs.",
    )
    top.add_argument("--version", action="version", version=f"foldgen {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("generate", help="write a spec's C code into a folder")
    command.add_argument("spec", type=Path, metavar="SPEC")
    command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    command.add_argument("--check", action="store_true", help="write nothing; fail if DIR is stale")
    command.add_argument(
        "--no-runtime", action="store_true", help="leave out the runtime and the build files"
    )
    command.set_defaults(run=generate)

    # Meson's generator runs this one. It has no help, so it is not listed.
    command = commands.add_parser("compile", allow_abbrev=False)
    command.add_argument("spec", type=Path)
    command.add_argument("--beside", type=Path, required=True)
    command.add_argument("--depfile", type=Path, required=True)
    command.set_defaults(run=compile_step)
    return top


def parse(arguments: list[str]) -> argparse.Namespace:
    """What follows `--` is kept for a compiler, as are the options that `compile` does not know."""
    top = parser()
    cut = (
        arguments.index("--") if "--" in arguments and arguments[0] == "compile" else len(arguments)
    )
    options, extra = top.parse_known_args(arguments[:cut])
    if extra and options.run is not compile_step:
        top.error(f"unrecognized arguments: {' '.join(extra)}")
    options.tail, options.extra = arguments[cut + 1 :], extra
    return options


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(sys.argv[1:] if arguments is None else list(arguments))
    try:
        return int(options.run(options))
    except FoldgenError as error:
        print(error, file=sys.stderr)
    except OSError as error:
        print(failure(error.filename or "foldgen", error.strerror or str(error)), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
