"""`foldgen check` passes sound specs and builds, and shows what is wrong with others."""

import platform
import re
import shutil
from pathlib import Path

import pytest

from projects import BACK_ENDS, SUM, environment, snapshot, write
from support import CC, ROOT, foldgen, gpu_vendor, need, only_thorough


def check(folder, text, *options, gpu="none", **variables):
    need(CC)
    write(folder / "s.toml", text)
    # Unoptimised code builds sooner.
    given = environment(**{"CFLAGS": "-std=c11 -DFG_NO_DISPATCH"} | variables)
    return foldgen("check", "s.toml", f"--gpu={gpu}", *options, cwd=folder, env=given, check=False)


def operator(name, scalar, identity, combine, more=""):
    return (
        f'[operators.{name}]\ntype = "{scalar}"\nidentity = "{identity}"\ncombine = "{combine}"\n'
        f'[reduce.{name}]\noperator = "{name}"\n{more}\n'
    )


def reduction(name, scalar, operator, more=""):
    return f'[reduce.{name}]\ninputs.x = "{scalar}"\noperator = "{operator}"\n{more}\n'


def verdicts(done):
    return dict(pair[::-1] for pair in re.findall(r"(?m)^(ok|FAILED) +s_(\w+)", done.stdout))


SOUND = (
    '[types.matrix]\nfields = { m = "f32[2][2]" }\n'
    '[types.compensated]\nfields = { high = "f64", low = "f64" }\n'
    + operator(
        "chain",
        "matrix",
        "{{{1, 0}, {0, 1}}}",
        "matrix c; for (int r = 0; r < 2; r++) for (int k = 0; k < 2; k++) "
        "c.m[r][k] = a.m[r][0] * b.m[0][k] + a.m[r][1] * b.m[1][k]; return c;",
    )
    + operator(
        "careful",
        "compensated",
        "{0, 0}",
        "f64 s = a.high + b.high, v = s - a.high; "
        "return (T){s, (a.high - (s - v)) + (b.high - v) + a.low + b.low};",
        'inputs = { x = "f64" }\nmap = "{x, 0}"',
    )
    + operator("parallel", "f32", "INFINITY", "1 / (1 / a + 1 / b)")
    + operator("soft", "f32", "-INFINITY", "fmaxf(a, b) + log1pf(expf(-fabsf(a - b)))")
    + operator("half", "f16", "0", "a + b")
    + operator("brain", "bf16", "0", "a + b", "init = true")
    + operator("last", "u8", "0", "b ? b : a")
    + '[reduce.both]\ntypes = ["u8"]\noperator = ["last", "argmax"]\n'
    + '[transform.turn]\nparams = { k = "f16" }\nbody = "y.m[0][1] = k * x;"\n'
    + 'inputs.x = { type = "compensated", field = "low", via = "index" }\n'
    + 'inouts.y = { type = "matrix", via = ["soa", "stride"] }\n'
)

SHAPES = 'shapes = ["segments", "axis", "pieces"]\n'

# A struct of pointers, a pointer to one, and a written one.
REFERENCES = '''
[library]
includes = ["gather.h"]

[types.gather]
c_type = "struct gather"

[references.by_column]
c_type = "struct gather"
load = "ref.vector[ref.columns[i]]"
draw = """
i32 *columns = array(i32, n);
for (size_t k = 0; k < n; k++)
    columns[k] = integer(-50, 49);
return (struct gather){array(T, 100) + 50, columns};
"""

[references.behind]
c_type = "const struct gather *"
load = "ref->vector[i] * ref->columns[i]"
draw = "gather *g = array(gather, 1); *g = (gather){array(f64, n), array(i32, n)}; return g;"

[references.swapped]
c_type = "uint8_t *"
load = "ref[2 * i] << 8 | ref[2 * i + 1]"
store = "ref[2 * i] = value >> 8; ref[2 * i + 1] = value;"
draw = "array(u8, 2 * n)"

[reduce.gathered]
inputs.x = { type = "f64", via = "by_column" }
map = "sqrt(x)"
operator = "sum"
draw = { x = "uniform(0, 1)" }

[transform.stored]
inputs.x = { type = "f64", via = ["behind", "stride"] }
inouts.y = { type = "u16", via = ["swapped", "index"] }
body = "y += x > 0;"
'''
GATHER = f"-I{ROOT / 'examples/csr'}"


# Units with dims that use each kind of operand, and each of the tests. They follow REFERENCES.
DIMS = """
[types.affine]
fields = { a = "u32", b = "u32" }

[operators.compose]
type = "affine"
identity = "{1, 0}"
combine = "{a.a * b.a, a.b * b.a + b.b}"

[reduce.six]
dims = ["d0", "d1", "d2", "d3", "d4", "d5"]
over = ["d1", "d3", "d4"]
inputs.x = { type = "u8", via = "stride", dims = ["d5", "d3", "d0"] }
inputs.on = { type = "bool", via = ["bits", "stride"], dims = ["d4", "d1"] }
map = "{(u32)(2 * (x + d2) + 1), (u32)(on + d4 + i * n_d2)}"
operator = "compose"
finish = "{acc.a + (u32)(d0 + 3 * d2), acc.b + (u32)(d5 * n_d4)}"

[reduce.visit]
dims = ["row", "col"]
over = ["row"]
inputs.x = { type = "f64", via = ["by_column", "index"], dims = ["col"] }
inputs.k = { type = "f16", dims = [] }
inouts.y = { type = "affine", via = "soa", dims = ["col", "row"] }
where = "(row + col) % 5 != 3"
body = "y.a += x > k;"
folds.least = { operator = "argmin", map = "y.a + y.b", accumulator = "u32" }

[transform.stencil]
dims = ["z", "y", "x"]
over = ["x", "z"]
params.u = { type = "f32", via = "array" }
outputs.v = { type = "u16", via = ["swapped", "stride"] }
body = "v = i + (u[(z * n_y + y) * n_x + x] > *(u - n_y * n_x));"
"""


def test_sound_units_pass(tmp_path):
    done = check(tmp_path, SOUND)
    assert (done.returncode, done.stderr) == (0, "")
    assert list(verdicts(done).values()) == ["ok"] * 9
    assert "s_chain: identity, associativity, CPU bits\n" in done.stdout
    assert "skipped GPU" in done.stdout


def test_every_shape_and_reference_is_called(tmp_path):
    text = REFERENCES + operator("add", "f16", "0", "a + b", "init = true") + SHAPES
    text += '[reduce.spread]\nparams.k = "f64"\nmap = "k * x * y + i"\noperator = "argmax"\n'
    text += 'inputs.x = { type = "f64", via = ["by_column", "index"] }\noffsets = "i32"\n'
    text += 'inputs.y = { type = "f32", via = "stride" }\n' + SHAPES
    done = check(tmp_path, text, GATHER)
    assert (done.returncode, done.stderr) == (0, "")
    assert verdicts(done) == dict.fromkeys(["gathered", "add", "spread", "stored"], "ok")
    called = "s_add, s_add_segments, s_add_axis, s_add_piece, s_add_merge, s_add_result"
    assert f"s_add: identity, associativity, CPU bits\n        called {called}\n" in done.stdout
    assert re.findall(r"skipped (\w+)", done.stdout) == ["GPU"]


def test_sound_units_with_dims_pass(tmp_path):
    # This one aborts unless its table holds the box with a halo, and two planes before that.
    text = '[reduce.reach]\ndims = ["z", "y", "x"]\nparams.u = { type = "u8", via = "array" }\n'
    text += 'inputs.k = "u8"\noperator = "max"\ndraw = { u = "7" }\n'
    ends = "u[((z + 4) * (n_y + 4) + y + 4) * (n_x + 4) + x + 4] + *(u - 2 * n_y * n_x)"
    text += f'map = "{ends} == 14 ? k : (abort(), 0)"\n'
    done = check(tmp_path, REFERENCES + DIMS + text, GATHER)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("CPU bits") == 6
    assert "s_six: identity, associativity, CPU bits\n" in done.stdout
    assert re.findall(r"skipped (\w+)", done.stdout) == ["GPU"]


def test_laws_casts_and_outputs_are_tried_at_every_index(tmp_path):
    dims = 'dims = ["row", "col"]\n'
    last = "row > 0 && col == n_col - 1"
    text = 'references.twice = { c_type = "const float *", load = "2 * ref[i]" }\n'
    signed = dims + f'map = "{last} ? -1 : fabsf(x)"'
    text += operator("top", "f32", "0", "fmaxf(a, b)", signed)
    text += 'inputs.x = { type = "f32", via = "twice" }\n'
    text += reduction("wide", "u8", "max", dims + f'map = "{last} ? 256 : x"')
    text += reduction("narrow", "u8", "max", dims + 'over = ["col"]\nmap = "x + 256 * (i != col)"')
    for name, test in (("some", f"!({last})"), ("each", "i == row")):
        text += f'[transform.{name}]\n{dims}over = ["row"]\noutputs.y = "f32"\n'
        text += f'body = "if ({test}) y = 0;"\n'
    done = check(tmp_path, text)
    passed = dict.fromkeys(["narrow", "some", "each"], "ok")
    assert verdicts(done) == {"top": "FAILED", "wide": "FAILED"} | passed
    top, wide, some = re.findall(r"(?:error|warning): (.*)", done.stderr)
    assert top == "the identity of 'top' is not neutral"
    assert "'u8' changes 256 to 0" in wide
    assert "leaves the output 'y' unassigned" in some and "if (!(row > 0" in done.stderr


def test_the_starter_and_the_stock_library_pass(tmp_path):
    foldgen("init", cwd=tmp_path)
    for spec in (tmp_path / "demo.toml", ROOT / "generator/stock.toml"):
        done = check(tmp_path, spec.read_text())
        assert (done.returncode, done.stderr) == (0, "")


def test_subtraction_fails_with_three_values(tmp_path):
    done = check(tmp_path, operator("minus", "i32", "0", "a - b") + SUM)
    assert done.returncode == 1
    assert verdicts(done) == {"minus": "FAILED", "total": "ok"}
    heading = "s.toml:4: error: operator 'minus' is not associative\n    4 | combine = \"a - b\"\n"
    assert done.stderr.startswith(heading)
    a, b, c, left, right = map(int, re.findall(r"= (-?\d+)\n", done.stderr)[:5])
    assert (left, right) == ((a - b) - c, a - (b - c))
    assert left != right


def test_other_broken_laws_are_found(tmp_path):
    text = operator("top", "f32", "0", "fmaxf(a, b)")
    text += operator("mean", "f64", "NAN", "a != a ? b : b != b ? a : (a + b) / 2")
    text += operator("leaky", "f32", "0", "a == 0 ? b : b == 0 ? a : 0.99F * a + b")
    text += operator("clamp", "i8", "0", "a + b > 127 ? 127 : a + b < -128 ? -128 : a + b")
    text += '[operators.gap]\ntype = "bf16"\nidentity = "0"\ncombine = "a - b"\n'
    done = check(tmp_path, text + '[block.gap]\noperator = "gap"\n')
    assert re.findall(r"s\.toml:(\d+): error: (.*)", done.stderr) == [
        ("3", "the identity of 'top' is not neutral"),
        ("11", "operator 'mean' is not associative"),
        ("18", "operator 'leaky' is not associative"),
        ("25", "operator 'clamp' is not associative"),
        ("32", "operator 'gap' is not associative"),
        ("31", "the identity of 'gap' is not neutral"),
    ]


def test_draw_says_which_values_are_valid(tmp_path):
    text = '[types.size]\nwraps = "i32"\ndraw = "integer(0, 1000)"\n'
    text += operator("widest", "size", "0", "a > b ? a : b")
    text += operator("top", "f32", "0", "fmaxf(a, b)", 'draw = { x = "uniform(0, 5)" }')
    text += operator("odd", "u64", "1", "(a | b) & 1 ? a * b : 0", 'draw = { x = "bits() | 1" }')
    assert verdicts(check(tmp_path, text)) == dict.fromkeys(["widest", "top", "odd"], "ok")


def test_a_crash_names_its_cause_and_hides_no_other_unit(tmp_path):
    text = 'library.includes = ["<signal.h>"]\n' + SUM + 'map = "x < 0 ? raise(SIGFPE) : x"\n'
    # Not every CPU traps a division by zero.
    text += reduction("mean", "i32", "sum", 'finish = "n ? acc / (i64)n : raise(SIGFPE)"')
    text += reduction("quits", "i32", "sum", 'map = "i == 40 ? exit(0), 0 : x"')
    text += reduction("rows", "i32", "sum", 'finish = "n == 29 ? raise(SIGSEGV) : acc"')
    done = check(tmp_path, text + 'shapes = "axis"\n' + reduction("last", "i32", "max"))
    assert done.returncode == 1
    failed = dict.fromkeys(["total", "mean", "quits", "rows"], "FAILED")
    assert verdicts(done) == failed | {"last": "ok"}
    assert done.stderr.startswith("s.toml:2: error: s_total crashed")
    total, mean, quits, rows = re.findall(r"error: (.*)", done.stderr)
    assert re.search(r"with n = [1-9]\d*; .* 'draw'", total)
    assert "with n = 0; 'finish' also runs for no items" in mean
    assert quits.startswith("s_quits ended the program with status 0")
    assert "s_rows_axis, with outer = 70, length = 29, inner = 1;" in rows


def test_a_cast_that_changes_a_value_fails(tmp_path):
    pair = '[reduce.{}]\ninputs = {{ x = "u8", y = "u8" }}\nmap = "{}"\noperator = {}\n'
    text = pair.format("nearest", "(x - y) * (x - y)", '"argmin"')
    text += pair.format("negative", "x - y", '"sum"')
    text += pair.format("listed", "x * y", '["any", "max"]')
    text += reduction("halved", "i32", "sum", 'map = "x / 2.0"')
    text += reduction("counted", "bool", "max", 'map = "x + 1"')
    text += reduction("unmapped", "i32", "min", 'types = "u16"')
    text += operator("own", "T", "0", "a | b", 'inputs.x = "u8"\nmap = "x << 4"')
    failed = ["nearest", "negative", "listed", "halved", "counted", "unmapped_u16", "own"]
    text += pair.format("told", "x * y", '"max"') + 'accumulator = "u8"\n'
    text += pair.format("small", "x * y", '"max"') + 'draw = { x = "integer(0, 2)" }\n'
    text += pair.format("truth", "x * y", '["any", "all"]')
    text += operator("fixed", "u8", "0", "a | b", 'inputs.x = "u8"\nmap = "x << 4"')
    text += pair.format("beside", "x * y", '["fixed", "sum"]')
    text += reduction("rounded", "f32", "sum", 'map = "x / 3.0"')
    passed = ["told", "small", "truth", "fixed", "beside", "rounded"]
    done = check(tmp_path, text)
    assert done.returncode == 1
    assert verdicts(done) == dict.fromkeys(failed, "FAILED") | dict.fromkeys(passed, "ok")
    told = r"s\.toml:3: error: .* 'u8' changes (\d+) to (\d+); set 'accumulator'.*\n.*\n"
    found = re.search(told + r" +x = (\d+)\n +y = (\d+)\n", done.stderr)
    exact, cast, x, y = map(int, found.groups())
    assert (exact, cast) == ((x - y) ** 2, exact % 256)


def test_an_unassigned_output_is_a_warning(tmp_path):
    unit = '[transform.{}]\ninputs.x = "f32"\n{} = "{}"\nbody = "{}"\n'
    text = '[types.pair]\nfields = { a = "f16", b = "i32[2]" }\n'
    text += unit.format("some", "outputs.y", "f32", "if (x > 0) y = x;")
    text += unit.format("member", "outputs.y", "pair", "y.a = x; y.b[0] = 1;")
    text += unit.format("zero", "outputs.y", "pair", "y = (pair){x > 0, {0, 1}};")
    text += unit.format("kept", "inouts.y", "f32", "if (x > 0) y = x;")
    done = check(tmp_path, text)
    assert done.returncode == 0
    assert list(verdicts(done).values()) == ["ok"] * 4
    warned = r"s\.toml:(\d+): warning: 'body' leaves the output '(.*)' unassigned.*'y' to 'inouts'"
    assert re.findall(warned, done.stderr) == [("6", "y"), ("10", "y.b[1]")]


def test_a_wrong_draw_of_a_reference_is_reported_at_its_line(tmp_path):
    text = '[references.r]\nc_type = "const double *"\nload = "ref[i]"\ndraw = "array({}, n)"\n'
    unit = '[reduce.total]\ninputs.x = { type = "f64", via = "r" }\noperator = "sum"\n'
    for word, message in (("double", "did you mean 'f64'"), ("f32", "incompatible")):
        done = check(tmp_path, text.format(word) + unit)
        assert done.returncode == 1
        assert re.search(rf"s\.toml:4:[\d:]* error: .*{message}", done.stderr)


def test_draws_do_not_change_generated_code(tmp_path):
    bare = re.sub(r'(?ms)^draw = (""".*?"""|[^\n]*)', "", REFERENCES)
    assert "array(" not in bare
    for name, text in (("drawn", REFERENCES), ("bare", bare)):
        foldgen("generate", write(tmp_path / name / "s.toml", text), "-o", tmp_path / name / "out")
    drawn, bare = (
        {name: re.sub(rb"#line \d+", b"", text or b"") for name, text in snapshot(folder).items()}
        for folder in (tmp_path / "drawn/out", tmp_path / "bare/out")
    )
    assert drawn == bare


def test_a_typo_in_a_draw_is_reported_at_its_line(tmp_path):
    done = check(tmp_path, SUM + 'draw = { x = "typo" }\n')
    assert done.returncode == 1
    assert re.search(r"s\.toml:4:\d+: error: .*typo", done.stderr)


def test_what_cannot_be_tested_is_named(tmp_path):
    write(tmp_path / "it's $here/own.h", "struct own { int k; };\n")
    text = 'library.includes = ["own.h"]\ntypes.own.c_type = "struct own"\n'
    text += 'references.twice = { c_type = "const float *", load = "2 * ref[i]" }\n'
    text += '[reduce.hidden]\ninputs.x = "own"\nmap = "x.k"\noperator = "any"\n'
    text += operator("add", "f32", "0", "a + b", 'inputs.x = { type = "f32", via = "twice" }')
    text += '[block.team]\ntypes = "f32"\noperator = "sum"\n'
    done = check(tmp_path, text, "-I", "it's $here")
    assert done.returncode == 0, done.stderr
    assert "ok      s_add: identity, associativity\n" in done.stdout
    assert "skipped s_add: not called; give [references.twice] a 'draw'" in done.stdout
    assert "skipped s_team_f32: not called, as it runs only on a GPU" in done.stdout
    assert "skipped s_hidden: give 'own' a 'draw' or 'fields'" in done.stdout


def test_contraction_on_the_cpu_is_caught(tmp_path):
    need("clang")
    flags = "-O2 -ffp-contract=fast"
    if platform.machine() == "x86_64":
        if " fma " not in Path("/proc/cpuinfo").read_text():
            pytest.skip("this CPU has no FMA")
        flags += " -mfma"
    done = check(tmp_path, SUM + 'map = "x * x - 1"\n', CC="clang", CFLAGS=flags)
    assert done.returncode == 1
    assert "the CPU build contracts a * b + c" in done.stderr
    assert "s.toml:1: error: s_total gives other bits on the CPU" in done.stderr
    assert "likeliest cause: the CPU build contracts a * b + c" in done.stderr


def test_linking_with_fast_math_changes_neither_the_library_nor_the_definition(tmp_path):
    # The definition would make the first 0, and then the second would crash it.
    text = 'library.includes = ["<signal.h>"]\n' + SUM
    text += 'map = "x * 0x1p-130F != 0 ? x * 0x1p-130F : raise(SIGABRT)"\n'
    done = check(tmp_path, text, LDFLAGS="-ffast-math")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"CFLAGS": "-O2 -ffast-math"}, "compile this file with -fno-fast-math"),
        ({"CC": "no-such-compiler"}, "cannot find 'no-such-compiler': set CC"),
        ({"CFLAGS": "'-O2"}, "cannot split $CFLAGS into words"),
    ],
)
def test_a_wrong_build_is_caught(tmp_path, variables, message):
    done = check(tmp_path, SUM, **variables)
    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_asking_for_an_absent_gpu_builds_for_it_and_fails(tmp_path, back_end):
    only_thorough(back_end == "hip")
    need(BACK_ENDS[back_end][0])
    if gpu_vendor() == back_end:
        pytest.skip("this machine has such a GPU")
    text = SUM + '[block.team]\ntypes = "f16"\noperator = "argmax"\nitems_per_thread = 3\n'
    done = check(tmp_path, text, gpu=back_end, HIPFLAGS="-O1 --offload-arch=gfx90a")
    assert done.returncode == 1
    assert "FAILED  GPU arithmetic" in done.stdout
    assert "skipped s_team_f16: not called" in done.stdout
    assert verdicts(done) == {"total": "ok"}


@pytest.mark.gpu
def test_the_gpu_gives_the_cpus_bits(tmp_path):
    if not gpu_vendor():
        pytest.skip("there is no GPU")
    done = check(tmp_path, SOUND, gpu="auto")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("CPU bits, GPU bits") == 8
    if gpu_vendor() == "cuda" and shutil.which("nvdisasm"):
        assert "ok      GPU machine code" in done.stdout
    assert "s_soft: identity, associativity, CPU bits, GPU within rounding" in done.stdout


@pytest.mark.gpu
def test_shapes_blocks_and_references_on_the_gpu(tmp_path):
    if not gpu_vendor():
        pytest.skip("there is no GPU")
    text = REFERENCES + reduction("peak", "f32", "argmax", SHAPES)
    text += '[block.team]\ntypes = "f32"\noperator = "sum"\nblock_sizes = [7, 1024]\n'
    done = check(tmp_path, text + "items_per_thread = 3\n", GATHER, gpu="auto")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("GPU bits") == 4
    assert "s_team_f32_1024x3_first" in done.stdout
    assert "skipped" not in done.stdout.replace("skipped GPU machine code", "")


@pytest.mark.gpu
def test_dims_on_the_gpu(tmp_path):
    if not gpu_vendor():
        pytest.skip("there is no GPU")
    done = check(tmp_path, REFERENCES + DIMS, GATHER, gpu="auto")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("CPU bits, GPU bits") == 5


@pytest.mark.gpu
def test_fast_math_on_the_gpu_is_caught(tmp_path):
    if gpu_vendor() != "cuda":
        pytest.skip("there is no NVIDIA GPU")
    done = check(tmp_path, SUM + 'map = "x * x - 1"\n', gpu="auto", NVCCFLAGS="--use_fast_math")
    assert done.returncode == 1
    for fault in ("contracts a * b + c", "flushes denormal", "approximates divisions"):
        assert f"the GPU build {fault}" in done.stderr
    assert "s_total gives other bits on the GPU" in done.stderr
