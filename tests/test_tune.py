"""`foldgen tune` times every form on drawn values, at the user's sizes, and chooses for them all.

Its GPU is the emulator, whose timings mean nothing.
"""

import json
import re
import shlex

import pytest

from foldgen import cli
from foldgen.commands import toolchain
from foldgen.commands.tune import builds, cases, choosing, command, room, timer, trials
from foldgen.commands.tune.wanted import parse_size
from foldgen.plan.tuning import LOADS, Choice, Tuned
from foldgen.read import read_library, tuning_file
from projects import write
from support import CC, foldgen, gpu_vendor, need, only_thorough, run
from test_check_faults import emulated_nvcc
from test_tuning import DIMS, KEYED, ROWS, SPEC

# Every form but rows, in few kernels.
FORMS = """
[reduce.all]
inputs.x = "i32"
operator = "max"
shapes = ["segments", "axis", "keys", "groups", "prefixes", "parts"]
offsets = "i32"
keys = "u8"
draw = { x = "integer(500, 600)" }

[reduce.cut]
inputs.x = { type = "i32", via = "index", index = "i32" }
operator = "sum"
shapes = ["pieces"]
draw = { x = "integer(500, 600)" }

[transform.lift]
dims = ["row", "col"]
over = ["col"]
params.table = { type = "i32", via = "array" }
inouts.x = "i32"
folds.top = { operator = "max" }
body = "x += 1 + top * 0 + table[row * n_col + col] * 0;"
draw = { x = "integer(500, 600)", table = "i % 1000 + 1" }
"""
OWN_HEADER = "typedef struct { int value; char rest[60]; } record;\n"
UNUSUAL = """
library.includes = ["own.h"]
types.record = { c_type = "record", draw = "return (record){7, {0}};" }
references.next = { c_type = "const int32_t *", load = "ref[i + 1]", draw = "array(T, n + 1)" }
references.lost = { c_type = "const int32_t *", load = "ref[i]" }

[transform.copy]
inputs.a = "record"
outputs.b = "record"
body = "if (a.value != 7) abort(); b = a;"

[reduce.referred]
inputs.x = { type = "i32", via = "next" }
inputs.place = { type = "u32", via = "index" }
inputs.on = { type = "bool", via = "bits" }
inputs.z = { type = "cf32", via = "soa" }
map = "if (x == 0 || place != i || !on || z.im == 0) abort(); return x;"
accumulator = "i32"
operator = "max"
draw = { place = "i", on = "true" }

[reduce.unreached]
inputs.x = { type = "i32", via = "lost" }
operator = "max"

[reduce.total]
inputs.x = "f64"
operator = "exact_sum"
shapes = ["parts"]
"""
TWO = """
[reduce.a]
types = ["i32", "u8"]
operator = "max"
shapes = ["segments", "prefixes"]

[transform.b]
inouts.x = "f32"
body = "x = -x;"
"""

# The linker puts these before the public functions. The emulator's memory is the host's.
SPY = """
#include <stdio.h>
#include "foldgen/core/groups.h"
#include "s.h"

static void show(FILE *log, const char *name, const void *array, size_t size, size_t n)
{
    fprintf(log, ", \\"%s\\": [", name);
    for (size_t k = 0; k < n; k++)
        fprintf(log, "%s%d", k ? "," : "", size == 1 ? ((uint8_t *)array)[k] : ((int *)array)[k]);
    fprintf(log, "]");
}
"""
SPIED = """
__attribute__((weak)) {real};
{wrap}
{{
    FILE *log = fopen({log}, "a");
    fprintf(log, "{{\\"function\\": \\"{name}\\", \\"block\\": %d", policy->options.block_size);
    {shown}
    fprintf(log, "}}\\n");
    fclose(log);
    return __real_{call};
}}
"""


def spy_on(spec):
    """The flags that log each call's sizes and arrays, and a function that reads the log."""
    library, log, text, flags = read_library(spec), spec.with_name("calls"), SPY, []
    for unit, functions in ((u, each) for u in library.units for each in library.forms[u]):
        function, items = functions.run, " * ".join(unit.dims.extents) or functions.items
        sizes = {a.name: a.name for a in function.arguments if a.role in ("size", "extent")}
        sizes |= {"n": "groups->n", "count": "groups->count"} if "groups" in function.own else {}
        shown = [f'fprintf(log, ", \\"{name}\\": %zu", (size_t){c});' for name, c in sizes.items()]
        shown += [
            f'show(log, "{a.name}", {a.name}, sizeof *{a.name}, {length});'
            for a in function.arguments
            if a.extent and a.role != "result"
            for length in ["count" if a.name in ("begins", "ends") else items]
        ]
        real, wrap = (function.declaration.replace(" ", f" __{w}_", 1) for w in ("real", "wrap"))
        names = {"name": function.symbol, "call": function.call({}), "log": json.dumps(str(log))}
        text += SPIED.format(real=real, wrap=wrap, shown="".join(shown), **names)
        flags.append(f"-Wl,--wrap={function.symbol}")
    out = spec.with_name("out")
    assert cli.main(["generate", str(spec), "-o", str(out)]) == 0
    run(CC, "-I.", "-c", write(out / "spy.c", text), cwd=out)
    return [str(out / "spy.o"), *flags], lambda: list(map(json.loads, log.open()))


@pytest.fixture
def tune(tmp_path, capsys):
    """Runs the command here on s.toml, and gives its status, its report and its errors."""

    def tuned(*options):
        try:
            status = cli.main(["tune", str(tmp_path / "s.toml"), *options])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return tuned


@pytest.fixture
def emulated(tmp_path, monkeypatch):
    for variable, value in emulated_nvcc(tmp_path, []).items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr(toolchain, "find_gpu", lambda: toolchain.find_cuda(False))
    monkeypatch.setattr(cases, "CALL_BYTES", 8192)
    monkeypatch.setattr(timer, "PERIOD", 101)


@pytest.fixture
def given_times(monkeypatch):
    """Nothing is built, and the timer's times are those of a function of case, block and loads."""

    def give(time_of, version=(9, 0)):
        class Timer:
            def __init__(self, spec, loads):
                self.loads = loads

            def gpu(self):
                return "nvidia", version

            def time(self, blocks):
                return {
                    case: {block: time_of(case, block, self.loads) for block in own or [0]}
                    for case, own in blocks.items()
                }

        monkeypatch.setattr(toolchain, "find_gpu", lambda: toolchain.Gpu("cuda", (), ()))
        monkeypatch.setattr(builds.Builder, "timers", lambda _, built, gpu: {k: k for k in built})
        monkeypatch.setattr(command, "Timer", Timer)

    need(CC)
    return give


def cases_for(folder, text, *sizes):
    library = read_library(write(folder / "s.toml", text))
    parsed = list(map(parse_size, sizes))
    functions = [(unit, each) for unit in library.units for each in library.forms[unit]]
    return library, [case for each in functions for case in cases.cases_of(*each, parsed, {})]


def choices_in(folder):
    return tuning_file.read(folder / "s.toml", None).choices


def test_every_form_is_called_on_drawn_values_at_the_sizes_given(
    tmp_path, monkeypatch, emulated, tune
):
    spec = write(tmp_path / "s.toml", "library.block_sizes = [64]\n" + FORMS)
    flags, logged = spy_on(spec)
    monkeypatch.setenv("LDFLAGS", shlex.join(flags))
    monkeypatch.setattr(trials, "LOADS", (2,))
    sizes = ["n=300,count=7,width=2,outer=3,length=50,inner=1,n_row=5,n_col=60", "cut:n=2^8"]
    status, report, errors = tune(*(f"--size={size}" for size in sizes))
    assert status == 0 and "[2/2]" in errors, errors

    calls = logged()
    named = ("n", "count", "width", "outer", "length", "inner", "n_row", "n_col")
    assert {(c["function"], *(c[name] for name in named if name in c)) for c in calls} == {
        *((f"s_all{ending}", 300) for ending in ("", "_prefixes", "_prefixes_before", "_part")),
        ("s_all_segments", 300, 7),
        ("s_all_axis", 3, 50, 1),
        ("s_all_keys", 300, 7),
        ("s_all_groups", 300, 7, 2),
        *((f"s_cut{ending}", n) for ending in ("", "_piece") for n in (300, 256)),
        ("s_lift", 5, 60),
    }
    untuned = {f"s_all_{form}" for form in ("keys", "groups", "prefixes", "prefixes_before")}
    assert {c["function"] for c in calls if c["block"]} == {c["function"] for c in calls} - untuned
    assert len(re.findall(r"(?m)^    \w+ +\S+ +[\d.]+ us", report)) == 13
    assert report.count("its kernels have no settings") == 4

    first = {call["function"]: call for call in reversed(calls)}
    for call in first.values():
        assert len(set(call["x"])) > 30 and set(call["x"]) <= set(range(500, 601))
        assert call["x"][101:] == call["x"][:-101]
    assert sorted(first["s_cut"]["x_index"]) == list(range(300)) != first["s_cut"]["x_index"]
    assert set(first["s_all_keys"]["keys"]) == set(range(7))
    begins, ends = (first["s_all_segments"][name] for name in ("begins", "ends"))
    assert [*begins, 300] == [0, *ends] == sorted([0, *ends])
    assert first["s_lift"]["table"] == list(range(1, 301))  # It sees `i`, so it does not repeat.
    assert (tmp_path / "s.tuning.toml").exists()


@pytest.mark.parametrize("text", [SPEC, DIMS, ROWS, KEYED], ids=["flat", "dims", "rows", "keyed"])
def test_every_choice_is_built_and_timed(tmp_path, monkeypatch, emulated, tune, text):
    only_thorough(True)
    monkeypatch.setattr(trials, "LOADS", (8,))
    library = read_library(write(tmp_path / "s.toml", text))
    status, report, errors = tune()
    assert status == 0, errors
    assert re.findall(r"(?m)^(\w+):", report) == [unit.name for unit in library.units]
    foldgen("generate", tmp_path / "s.toml", "-o", tmp_path / "out")


def test_references_and_the_users_own_types_are_drawn(tmp_path, emulated, tune):
    only_thorough(True)
    write(tmp_path / "own.h", OWN_HEADER)
    write(tmp_path / "s.toml", "library.block_sizes = [64]\n" + UNUSUAL)
    status, report, errors = tune("--size=referred:n=1000")
    assert status == 0 and "[5/5]" in errors, errors
    assert "unreached: not timed; give [references.lost] a 'draw'" in report
    assert re.search(r"copy: .*\n +plain +n=64 ", report)  # 8,192 bytes of two records


def test_an_array_param_grows_with_the_items(tmp_path, monkeypatch, emulated, tune):
    only_thorough(True)
    monkeypatch.setattr(trials, "LOADS", ())
    text = """
    [reduce.far]
    params.u = { type = "u32", via = "array" }
    inputs.x = "u8"
    map = "if (u[i] != i) abort(); return x;"
    accumulator = "u8"
    operator = "max"
    draw = { u = "i" }
    """
    write(tmp_path / "s.toml", text)
    status, report, errors = tune("--size=n=200000")
    assert status == 0 and "n=200000" in report, errors


def test_a_crash_names_its_case_and_writes_nothing(tmp_path, monkeypatch, emulated, tune):
    only_thorough(True)
    monkeypatch.setattr(trials, "LOADS", ())
    write(tmp_path / "s.toml", TWO.replace("x = -x;", "if (i == 99) abort(); x = -x;"))
    status, _, errors = tune("--unit=b", "--size=n=99", "--size=n=100")
    assert status == 1 and "timing s_b at n=100 failed: the timer stopped (Abort" in errors
    assert not list(tmp_path.glob("s.tuning*"))


@pytest.mark.parametrize(
    ("text", "sizes", "function", "expected"),
    [
        (FORMS, [], "all", ["n=67108864"]),
        (FORMS, [], "all_prefixes", ["n=33554432"]),
        (FORMS, [], "cut", ["n=33554432"]),
        (FORMS, ["n=8192"], "all_segments", ["n=8192,count=512", "n=8192,count=2"]),
        (
            FORMS,
            ["n=4096"],
            "all_axis",
            ["outer=64,length=64,inner=1", "outer=16,length=16,inner=16"],
        ),
        (FORMS, ["outer=2,length=3"], "all_axis", ["outer=2,length=3,inner=1"]),
        (FORMS, ["width=64"], "all_groups", ["n=1048576,count=256,width=64"]),
        (FORMS, ["n=1e3,n_col=10"], "lift", ["n_row=100,n_col=10"]),
        (FORMS, ["n=5", "n=1_000", "n=5,count=1"], "all", ["n=5", "n=1000"]),
        (FORMS, ["all.keys:n=9", "cut:n=8", "count=7"], "all", ["n=67108864"]),
        (FORMS, ["all.keys:n=9,count=2", "all.groups:n=8"], "all_keys", ["n=9,count=2"]),
        (DIMS, [], "turn", ["n_z=512,n_y=512,n_x=512"]),
    ],
    ids=lambda value: "" if "\n" in str(value) else str(value),
)
def test_sizes_that_are_left_out_are_filled_in(tmp_path, text, sizes, function, expected):
    _, found = cases_for(tmp_path, text, *sizes)
    assert [c.spelt for c in found if c.functions.run.symbol == f"s_{function}"] == expected


def test_only_kernels_that_a_choice_reaches_are_built_again(tmp_path):
    def built(text, *sizes):
        libraries = trials.libraries(*cases_for(tmp_path, text, *sizes))
        return {
            loads: {u.name: (u.shapes, max(u.block_sizes, default=0)) for u in library.units}
            for loads, library in libraries.items()
        }

    assert built(KEYED)[None]["bins"] == (("keys", "groups", "prefixes", "parts"), 0)
    assert built(KEYED)[2] == {"bins": (("parts",), 1024), "given": ((), 1024)}
    assert built(DIMS)[2] == {"rows": ((), 256), "turn": ((), 1024)}
    assert "columns" in built(DIMS, "columns:n_col=1")[2]
    assert "axis" not in built(FORMS, "inner=2")[2]["all"][0]
    library, found = cases_for(tmp_path, FORMS)
    assert list(trials.libraries(library, [c for c in found if not c.tunable])) == [None]
    sweeps = trials.libraries(*cases_for(tmp_path, ROWS))[2].sweeps
    assert [sweep.block_sizes for sweep in sweeps] == 6 * [(64, 128, 256, 512, 1024)]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ({}, None),
        ({(128, 4): (99.5, 9.95)}, None),  # too little
        ({(128, 4): (95, 10), (64, 2): (97, 10)}, Choice(128, 4)),
        ({(128, 4): (50, 10.3)}, None),  # markedly worse in one
        ({(128, 4): (50, 10.3), (64, 2): (90, 10.1)}, Choice(64, 2)),
        ({(128, 4): (90, 10), (64, 2): (100, 8)}, Choice(64, 2)),  # a short call counts as much
        ({(512, 1): (80, None), (256, 1): (100, 11)}, None),  # segments take 256 for 512
        ({(512, 1): (80, None), (256, 1): (100, 10)}, Choice(512, 1)),
    ],
)
def test_a_choice_must_serve_every_case(tmp_path, times, expected):
    plain, segments = cases_for(tmp_path, TWO, "n=1000,count=10")[1][:2]
    rounds = {None: {plain: {0: 100}, segments: {0: 10}}}
    for loads in LOADS:
        rounds[loads] = {
            case: {block: times.get((block, loads), (100, 10))[k] for block in blocks}
            for k, (case, blocks) in enumerate(
                {plain: (64, 128, 256, 512, 1024), segments: (64, 128, 256)}.items()
            )
        }
    assert choosing.choose([plain, segments], rounds) == expected


def quickest_at(best):
    return lambda case, block, loads: 5 if (block, loads) == best else 10


def test_a_choice_is_reported_and_written(tmp_path, given_times, tune):
    write(tmp_path / "s.toml", TWO)
    given_times(quickest_at((128, 2)))
    assert tune("--unit=a_u8", "--size=n=64,count=2")[1].splitlines()[:-1] == [
        "a_u8: 128 threads with 2 in flight",
        "    plain            n=64              5.00 us instead of 10.00",
        "    segments         n=64,count=2      5.00 us instead of 10.00",
        "    prefixes         n=64             10.00 us; its kernels have no settings",
        "    prefixes_before  n=64             10.00 us; its kernels have no settings",
    ]
    assert choices_in(tmp_path) == {"a_u8": Choice(128, 2)}
    assert "though the choice applies to them: segments\n" in tune("--form=plain")[1]


def test_a_choice_that_wins_only_once_is_dropped(tmp_path, given_times, tune):
    write(tmp_path / "s.toml", TWO)
    lucky = [5]
    given_times(lambda case, block, loads: lucky.pop() if lucky and block == 128 else 10)
    assert tune("--unit=b")[1].startswith("b: the default\n")
    assert not lucky and choices_in(tmp_path) == {}


def test_a_narrowed_run_keeps_the_other_choices(tmp_path, given_times, tune):
    write(tmp_path / "s.toml", TWO)
    old, new = Choice(64, 1), Choice(128, 2)
    earlier = dict.fromkeys(("a_i32", "a_u8", "b", "gone"), old)
    file = write(tmp_path / "s.tuning.toml", tuning_file.spell(Tuned("nvidia", (9, 0), earlier)))
    given_times(quickest_at((128, 2)))
    assert "a_u8: nothing to tune" in tune("--form=prefixes")[1]
    assert choices_in(tmp_path) == earlier
    tune("--unit=a")
    assert choices_in(tmp_path) == earlier | {"a_i32": new, "a_u8": new}
    given_times(quickest_at(None))
    tune("--unit=a_u8")
    assert choices_in(tmp_path) == {"a_i32": new, "b": old, "gone": old}

    before = file.read_text()
    given_times(quickest_at((128, 2)), version=(8, 0))
    status, _, errors = tune("--unit=b")
    assert status == 1 and "for another GPU" in errors and file.read_text() == before
    tune()
    assert choices_in(tmp_path) == dict.fromkeys(("a_i32", "a_u8", "b"), new)


def test_ctrl_c_leaves_the_file_as_it_was(tmp_path, given_times, tune):
    def interrupt(case, block, loads):
        if loads == 4:
            raise KeyboardInterrupt
        return 10

    write(tmp_path / "s.toml", TWO)
    text = tuning_file.spell(Tuned("nvidia", (9, 0), {"b": Choice(64, 1)}))
    file = write(tmp_path / "s.tuning.toml", text)
    given_times(interrupt)
    assert tune()[0] == 130
    assert file.read_text() == text and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--size=1000", 2, "'1000' is not NAME=N"),
        ("--size=n=1,", 2, "'' is not NAME=N"),
        ("--size=n=4k", 2, "n is '4k', not a number such as"),
        ("--size=n=-1", 2, "n is '-1', not a number"),
        ("--size=n=0", 2, "n must be a whole number, and at least 1"),
        ("--size=n=1.5", 2, "n must be a whole number"),
        ("--size=n=1e99", 2, "n must be less than 2^63"),
        ("--size=n=1,n=2", 2, "n is given twice"),
        ("--size=all.segmnts:n=1", 2, "did you mean 'segments'?"),
        ("--form=axes", 2, "invalid choice"),
        ("--size=row=4", 1, "has a size 'row'; did you mean 'n_row'?"),
        ("--size=cut:count=4", 1, "has a size 'count'"),
        ("--size=lft:n=4", 1, "no reduction or transform is 'lft'; did you mean 'lift'?"),
        ("--size=cut.keys:n=4", 1, "that is for no function that is timed"),
        ("--unit=all --size=cut:n=4", 1, "that is for no function that is timed"),
        ("--unit=al", 1, "did you mean 'all'?"),
        ("--unit=cut --form=keys", 1, "no unit that is tuned has that form"),
        ("--size=n=2^40", 1, "s_all at n=1099511627776 needs 4,096.0 GiB of the GPU's memory"),
        ("--size=n_row=2^16,n_col=2^16", 1, "of the host's memory, which is 64.0 GiB"),
        ("--size=all.segments:n=2^31", 1, "at most 2,147,483,647 items for i32 offsets"),
        ("--size=cut:n=3e9", 1, "at most 2,147,483,648 items for the i32 indices of 'x'"),
        ("--size=count=257", 1, "at most 256 u8 keys"),
        ("--size=all.groups:n=2^32", 1, "at most 4,294,967,295 rows for groups"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_built(
    tmp_path, monkeypatch, tune, options, status, message
):
    need(CC)
    write(tmp_path / "s.toml", FORMS)
    monkeypatch.setattr(room, "gpu_bytes", lambda: 80 << 30)
    monkeypatch.setattr(room, "host_bytes", lambda: 64 << 30)
    monkeypatch.setattr(toolchain, "run_all", lambda *_: pytest.fail("a compiler ran"))
    found, _, errors = tune(*options.split())
    assert found == status and message in errors
    assert not (tmp_path / "s.tuning.toml").exists()


def test_a_spec_that_cannot_be_drawn_is_refused(tmp_path, tune):
    write(tmp_path / "s.toml", UNUSUAL)
    status, report, errors = tune("--unit=unreached")
    assert status == 1 and "[references.lost] a 'draw'" in report and "nothing to tune" in errors


def test_another_file_is_not_overwritten(tmp_path, tune):
    spec = write(tmp_path / "s.toml", TWO)
    assert tune("-o", str(spec))[0] == 1 and spec.read_text() == TWO


@pytest.mark.skipif(gpu_vendor() is not None, reason="this machine has a GPU")
def test_tune_needs_a_gpu(tmp_path, tune):
    write(tmp_path / "s.toml", TWO)
    assert "needs a GPU" in tune()[2]


ON_GPU = """
[reduce.most]
inputs.x = "i32"
operator = "max"
shapes = ["segments", "axis", "keys", "groups", "prefixes", "parts"]
block_sizes = [256]

[reduce.sum]
inputs.x = "f32"
operator = "sum"
shapes = ["pieces"]

[transform.centre]
dims = ["row", "col"]
over = ["col"]
inouts.x = "f32"
folds.top = { operator = "max" }
body = "x -= top;"
block_sizes = [256]
"""


def test_the_timer_builds_with_nvcc(tmp_path, monkeypatch, tune):
    only_thorough(True)
    need("nvcc")
    write(tmp_path / "s.toml", ON_GPU)
    monkeypatch.setenv("NVCCFLAGS", "-O3 --fmad=false -arch=sm_90")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(toolchain, "find_gpu", lambda: toolchain.find_cuda(False))
    monkeypatch.setattr(trials, "LOADS", (8,))
    assert "opening the GPU failed: " in tune()[2]


@pytest.mark.gpu
@pytest.mark.skipif(gpu_vendor() is None, reason="this machine has no GPU")
def test_tune_writes_a_file_that_generate_reads(tmp_path):
    spec = write(tmp_path / "s.toml", ON_GPU)
    done = foldgen("tune", spec, "--size=n=5000,count=50", "--size=n=2^22,count=1000")
    print(done.stdout)
    assert "[5/5]" in done.stderr
    assert re.findall(r"(?m)^(\w+):", done.stdout) == ["most", "sum", "centre"]
    forms = set(re.findall(r"(?m)^    (\w+) +\S+ +[\d.]+ us", done.stdout))
    assert forms == {*cli.FORMS, "prefixes_before"}
    assert "version = 1" in spec.with_name("s.tuning.toml").read_text()
    foldgen("generate", spec, "-o", tmp_path / "out")
