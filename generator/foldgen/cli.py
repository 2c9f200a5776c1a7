"""The foldgen command. It imports a large subcommand only to run it, which keeps builds quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from . import __version__
from .commands import generate, progress, starter
from .commands.tune.wanted import FORMS, Wanted, parse_size
from .emit import listing
from .errors import FoldgenError, failure
from .read import read_library

ENVIRONMENT = """\
CC, NVCC and HIPCC name the compilers. CFLAGS, NVCCFLAGS and HIPFLAGS replace foldgen's flags for
them, and LDFLAGS is added when linking."""


def build_library(options: argparse.Namespace) -> int:
    from .commands import build

    build.run(options.spec, options.output, options.includes, options.gpu)
    return 0


def generate_code(options: argparse.Namespace) -> int:
    wanted = generate.Wanted(
        options.tuning, options.fortran, options.python, not options.no_runtime
    )
    (generate.compare if options.check else generate.write)(options.spec, options.output, wanted)
    return 0


def init(options: argparse.Namespace) -> int:
    starter.write_starter(options.spec)
    return 0


def list_prototypes(options: argparse.Namespace) -> int:
    print("\n".join(listing.prototypes(read_library(options.spec))), flush=True)
    return 0


def check_units(options: argparse.Namespace) -> int:
    from .commands import check

    return check.run(options.spec, options.includes, options.gpu)


def tune_units(options: argparse.Namespace) -> int:
    from .commands.tune import command

    wanted = Wanted(options.units, options.forms, options.sizes)
    return command.run(options.spec, options.output, options.includes, wanted)


def compile_step(options: argparse.Namespace) -> int:
    from .commands.build_step import compile_spec

    compiler = options.tail and [*options.tail, *options.extra]
    return compile_spec(options.spec, options.beside, options.depfile, compiler)


def add_includes(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-I",
        dest="includes",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="look for the spec's headers here as well as beside it",
    )


def add_gpu(command: argparse.ArgumentParser, purpose: str) -> None:
    command.add_argument(
        "--gpu",
        choices=("auto", "cuda", "hip", "none"),
        default="auto",
        help=f"the back end to {purpose} the CPU; by default this machine's, if it has a GPU",
    )


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="foldgen",
        description="Turns a spec into C reduce and transform functions for GPUs and CPUs.",
        epilog="To start: foldgen init && foldgen build demo.toml -o .",
    )
    top.add_argument("--version", action="version", version=f"foldgen {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(
            name, help=summary, description=description, epilog=epilog, allow_abbrev=False
        )

    command = add("init", "write a commented spec to start from")
    command.add_argument(
        "spec", type=Path, nargs="?", default="demo.toml", metavar="SPEC", help="default: demo.toml"
    )
    command.set_defaults(run=init)

    command = add("build", "make a shared library, its header and a Python module", ENVIRONMENT)
    command.add_argument("spec", type=Path, metavar="SPEC")
    command.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="several specs may share it"
    )
    add_includes(command)
    add_gpu(command, "build beside")
    command.set_defaults(run=build_library)

    command = add("generate", "write a spec's C code into a folder")
    command.add_argument("spec", type=Path, metavar="SPEC")
    command.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="several specs may share it"
    )
    command.add_argument("--check", action="store_true", help="write nothing; fail if DIR is stale")
    command.add_argument(
        "--tuning",
        type=Path,
        metavar="FILE",
        help="what `tune` wrote; by default NAME.tuning.toml beside the spec, if it exists",
    )
    command.add_argument("--fortran", action="store_true", help="also write Fortran modules")
    command.add_argument("--python", action="store_true", help="also write the Python module")
    command.add_argument(
        "--no-runtime", action="store_true", help="leave out the runtime and the build files"
    )
    command.set_defaults(run=generate_code)

    command = add("list", "print the prototypes of a spec's functions")
    command.add_argument("spec", type=Path, metavar="SPEC")
    command.set_defaults(run=list_prototypes)

    command = add("check", "build and test a spec's functions on this machine", ENVIRONMENT)
    command.add_argument("spec", type=Path, metavar="SPEC")
    add_includes(command)
    add_gpu(command, "compare with")
    command.set_defaults(run=check_units)

    command = add("tune", "find the fastest block sizes and loads on this machine's GPU")
    command.add_argument("spec", type=Path, metavar="SPEC")
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="default: NAME.tuning.toml beside the spec",
    )
    add_includes(command)
    command.add_argument(
        "--size",
        dest="sizes",
        action="append",
        default=[],
        type=parse_size,
        metavar="[UNIT[.FORM]:]NAME=N,...",
        help="time calls of this size, such as n=1e6 or softmax:n_row=4096,n_col=2^10; repeat it "
        "for several. By default a call moves about 256 MiB",
    )
    command.add_argument(
        "--unit",
        dest="units",
        action="append",
        default=[],
        metavar="UNIT",
        help="tune only the units named so, and keep the others' choices",
    )
    command.add_argument(
        "--form",
        dest="forms",
        action="append",
        default=[],
        choices=FORMS,
        metavar="FORM",
        help=f"time only the forms named so: {', '.join(FORMS)}",
    )
    command.set_defaults(run=tune_units)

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
    if not arguments:
        top.exit(2, top.format_help())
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
        with progress.shown():
            return int(options.run(options))
    except FoldgenError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:  # The reader, such as `head`, has what it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        print(failure(options.spec, "out of memory"), file=sys.stderr)
    except OSError as error:
        print(failure(error.filename or "foldgen", error.strerror or str(error)), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
