"""What the Python module takes and refuses, and what the generator makes of awkward specs."""

import ctypes
import inspect
import math
import struct
import sys
import typing
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from modules import Foreign, imported, module_of, numpy
from projects import SUM, environment, write
from support import foldgen, run

F32, I32, U8 = numpy.float32, numpy.int32, numpy.uint8
PARTICLE = numpy.dtype([("unlisted", "i4"), ("charge", "i2"), ("mass", "f8")], align=True)


@pytest.fixture
def forms():
    return module_of("forms", "cpu")


def zeros(*shape, dtype=F32):
    return numpy.zeros(shape, dtype)


def place(forms, pose=(((1, 2), (3, 4)), 7), points=None, **outputs):
    return forms.place(pose, zeros(), zeros(2, 3) if points is None else points, **outputs)


def scatter(forms, **changed):
    given = {"table": zeros(16), "chosen": zeros(1, dtype=U8), "chosen_offset": 0}
    given |= {"code": bytes(2), "y": zeros(4), "y_index": zeros(4, dtype=I32)}
    return forms.scatter(**given | changed)


X, K = zeros(4), zeros(4, dtype=I32)
REFUSALS = {
    TypeError: {
        "x: list is not an array": lambda f: f.range([1.0]),
        "x must be an array, not None": lambda f: f.range(None),
        "x holds int64, not int32 or float32": lambda f: f.range(numpy.arange(3)),
        "x holds >f4": lambda f: f.range(X.astype(">f4")),
        "x holds object": lambda f: f.range(X.astype(object)),
        "would lose its mask": lambda f: f.range(numpy.ma.array(X)),
        "result holds float64": lambda f: f.distance(X, X, numpy.zeros(())),
        "result holds indexed_f32": lambda f: f.range(X, result=f.max(X)),
        "x holds .*, not particle": lambda f: f.heaviest(zeros(2, dtype=[("mass", "f8", 2)])),
        "a: must be real number, not str": lambda f: f.axpy("1", X, X),
        "value: 'float' object cannot be": lambda f: f.fill(1.5, n=1, T="i8"),
        "value: 2 is not a bool": lambda f: f.fill(2, n=1, T="bool"),
        'pass T="f16" or T="bf16" or': lambda f: f.fill(1, n=1),
        "T is 'f32', not one of 'f16'": lambda f: f.fill(1, n=1, T="f32"),
        "y is needed, or else n": lambda f: f.fill(1, T="i8"),
        "count: 'float' object": lambda f: f.sum_keys(2.0, K, K),
        "chosen_offset must be a size": lambda f: scatter(f, chosen_offset=None),
        "groups must be a Groups": lambda f: f.sum_groups(K, K),
        "keys holds float32, not int32 or int64": lambda f: f.Groups(1, X),
    },
    ValueError: {
        "x is not contiguous": lambda f: f.range(zeros(3, 4).T),
        "y is not contiguous": lambda f: f.distance(X, X[::-1]),
        "code is not contiguous": lambda f: scatter(f, code=X[::2]),
        "x is not evenly spaced": lambda f: f.sum_axis(zeros(2, 3, 4, dtype=I32)[:, :, :3]),
        "x steps by 5 bytes": lambda f: f.sum(zeros(3, dtype="i4,u1")["f0"]),
        "x is not aligned": lambda f: f.range(zeros(9, dtype=U8)[1:].view(F32)),
        r"x has shape \(4,\), where \(n_row, n_col\)": lambda f: f.bias(X, X),
        "b gives n_col = 4, and x gave 3": lambda f: f.bias(zeros(4, 3), X),
        r"result has shape \(4,\), where \(\)": lambda f: f.distance(X, X, X),
        "results gives n = 3, and x gave 4": lambda f: f.sum_prefixes_before(K, K.copy()),
        "results gives count = 4, and the call gave 2": lambda f: f.sum_keys(2, K, K, K.copy()),
        "count: -1 is no size": lambda f: f.sum_keys(-1, K, K),
        "first: -1 is out of the range": lambda f: f.max_piece(-1, X),
        "value: 128 is out of the range of int8": lambda f: f.fill(128, n=1, T="i8"),
        "y is written, and this array cannot be": lambda f: f.axpy(1, X, numpy.broadcast_to(X, 4)),
        "left is written": lambda f: f.max_merge(bytes(f.max_piece(0, X)), f.max_piece(4, X)),
        "right has shape": lambda f: f.max_merge(f.max_piece(0, X), f.max_piece(4, X)[:-8]),
        "forms_axpy_f32: y overlaps x": lambda f: f.axpy(1, X[1:], X[:-1]),
        "chosen has 8 bits, too few for 4 from bit 5": lambda f: scatter(f, chosen_offset=5),
        "for vec3, its last axis must be 3": lambda f: place(f, points=zeros(3, 2)),
        "in_ is not contiguous in its last axis": lambda f: place(f, points=zeros(3, 2).T),
        r"must end in \(2, 2\)": lambda f: place(f, parts_turn=zeros(2, 4)),
        "pose: 1 values stand where 2": lambda f: place(f, pose=([[1], [2]], 3)),
        "pose has the members turn, id": lambda f: place(f, pose={"id": 1}),
        "y is on GPU 0, and x on the CPU": lambda f: f.distance(X, Foreign(X, (2, 0))),
        "x is on DLPack's device 8": lambda f: f.range(Foreign(X, (8, 0))),
        "this build has no GPU back end": lambda f: f.distance(*[Foreign(X, (2, 0))] * 2),
    },
}


@pytest.mark.parametrize(("kind", "message"), [(k, m) for k in REFUSALS for m in REFUSALS[k]])
def test_a_refusal_names_its_cause(forms, kind, message):
    for _ in range(2):
        with pytest.raises(kind, match=message):
            REFUSALS[kind][message](forms)
    assert not X.any()


@pytest.mark.parametrize("versioned", [False, True])
def test_any_library_with_dlpack(forms, versioned):
    x, b = numpy.arange(24, dtype=F32).reshape(4, 6)[::-1, 1::2], numpy.ones(3, F32)
    y = forms.bias(Foreign(x, versioned=versioned), b)
    assert isinstance(y, Foreign)
    assert (y.array == x + 1).all()
    b.flags.writeable = False
    with pytest.raises(ValueError, match="y is written" if versioned else "y: .*readonly"):
        forms.axpy(1, b, Foreign(b, versioned=versioned))


def test_a_negative_stride_that_was_divided_as_unsigned(forms):
    class Wrapping(Foreign):
        def describe(self, tensor):
            super().describe(tensor)
            if self.array.ndim:
                strides = ctypes.c_uint64.from_address(tensor + 32).value
                ctypes.c_int64.from_address(strides).value = (2**64 - 8) // 4

    assert forms.sum(Wrapping(numpy.arange(8, dtype=numpy.int32)[::-2])).array == 7 + 5 + 3 + 1


def test_read_only_and_broadcast_inputs(forms):
    assert forms.sum(numpy.broadcast_to(I32(3), 5)) == 15
    assert forms.range(numpy.frombuffer(struct.pack("2f", 4, 2), F32)).min == 2


def test_sizes_that_only_an_output_has(forms):
    assert forms.fill(2j, zeros(2, 1, dtype=numpy.complex64)).tolist() == [[2j], [2j]]
    assert forms.fill(True, n=2, T="bool").tolist() == [True, True]
    assert forms.sum_keys(None, K, K + 2, results=zeros(2, dtype=I32)).tolist() == [8, 0]


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_a_half_param_is_rounded_once(forms, name):
    dtype = numpy.float16 if name == "f16" else pytest.importorskip("ml_dtypes").bfloat16
    infinity = int(numpy.array(math.inf, dtype).view("u2"))
    values = [float(v) for v in numpy.arange(infinity, dtype="u2").view(dtype)]
    values.append(2 * values[-1] - values[-2])

    def bits(value):
        return int(forms.fill(value, zeros(dtype=dtype)).view("u2"))

    for low in [0, 1, infinity - 1, *numpy.random.default_rng(0).integers(0, infinity, 200)]:
        tie = float((Fraction(values[low]) + Fraction(values[low + 1])) / 2)
        assert bits(math.nextafter(tie, 0)) == bits(values[low]) == low
        assert bits(-tie) == 0x8000 + low + low % 2
        assert bits(math.nextafter(tie, math.inf)) == low + 1
    assert bits(math.inf) == bits(1e300) == infinity < bits(math.nan) & 0x7FFF


def test_the_ways_to_pass_structs(forms):
    points = numpy.arange(6, dtype=F32).reshape(2, 3)
    records = forms.vec3(points.view(U8))
    for given in (points, points.view(U8), points.view(forms.vec3.fg_dtype)[:, 0], records):
        out = numpy.zeros(2, forms.sample.fg_dtype)
        assert place(forms, points=given, out=out).out is out
        assert out["at"]["z"].tolist() == [[0, 2], [0, 5]]
        assert out["z"].tolist() == [3j, 3j]


def test_a_c_type_has_the_layout_that_its_header_gives(forms):
    particles = numpy.array([(1, 2, 3), (4, 5, 9), (7, 8, 6)], PARTICLE)
    found = forms.heaviest(particles)
    assert (found.mass, found.charge) == (9, 5)
    assert found.fg_bytes.view(PARTICLE)["unlisted"] == 4
    assert forms.heaviest_result(forms.heaviest_piece(0, particles[2:])).mass == 6


def test_tables_bits_references_and_indices(forms):
    y, table = numpy.full(5, -1, F32), numpy.arange(16, dtype=F32) + 100
    copy = forms.scatter(
        table, bytes([0b101100]), 2, b"\x21\x43", y, numpy.array([4, 3, 2, 0], I32)
    )
    assert y.tolist() == [104, -1, -1, 102, 101]
    assert copy.tolist() == [101, 102, 0, 104]


def test_threads_call_at_once(forms):
    x = numpy.random.default_rng(0).integers(0, 99, 20000, I32)

    def work(count):
        expected = numpy.bincount(x % count, x)
        return all((forms.sum_keys(count, x % count, x) == expected).all() for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(1, 17)))


def test_docstrings_and_hints(forms):
    assert inspect.getdoc(forms.distance).startswith('The "distance" from x to y, \\N """ é\n')
    assert "b: f32, of shape (n_col)" in forms.bias.__doc__
    assert typing.get_type_hints(forms.axpy)["a"] is float
    assert typing.get_type_hints(forms.max)["return"] is forms.indexed_f32
    assert all(typing.get_type_hints(f) for f in map(vars(forms).get, forms.__all__))
    assert list(inspect.signature(forms.sum_keys).parameters) == ["count", "keys", "x", "results"]


AWKWARD = """
[library]
includes = ["own.h"]
[types]
len = { fields = { a = "u8" } }
pair = { fields = { a = "u8", b = "u8" } }
own = { c_type = "struct own" }
[reduce]
len = { types = ["u8"], operator = "max" }
import = { types = ["u8"], operator = "min", shapes = ["axis"] }
import_axis = { types = ["i8"], operator = "min" }
isinstance = { map = "i", accumulator = "u8", operator = "sum" }
first = { types = ["len", "pair"], inputs.x = { type = "T", via = "soa" }, map = "x.a", \
accumulator = "u8", operator = "max" }
odd = { types = ["u8"], params = { p = "own" }, operator = "max" }
"""


def test_awkward_names(tmp_path):
    write(tmp_path / "own.h", "struct own { int a; };\n")
    spec = write(tmp_path / "random.toml", AWKWARD)
    done = foldgen("build", spec, "-o", tmp_path / "out", env=environment(CFLAGS="-O0"))
    assert "random_.py leaves out random_odd_u8, as only C knows how to pass its 'p'" in done.stderr
    module, x = imported(tmp_path / "out/random_.py"), numpy.array([3, 1, 2], U8)
    assert (module.len(x), module.import_(x), module.isinstance(4)) == (3, 1, 6)
    assert (module.first_len(x), module.first_pair(x + 1, x)) == (3, 4)
    assert module.import_axis(x[None]).tolist() == [1]
    assert module.import_axis_(x.view("i1")) == 1
    assert module.len_.fg_dtype["names"] == ["a"]


def test_generate_writes_a_module_that_needs_only_the_standard_library(tmp_path):
    spec, out = write(tmp_path / "demo.toml", SUM.replace("f32", "u8")), tmp_path / "out"
    foldgen("generate", spec, "-o", out, "--python")
    use = "import demo"
    alone = [sys.executable, "-S", "-c"]
    assert "cannot load" in run(*alone, use, cwd=out, check=False).stderr
    spec.write_text('[transform.up]\ninouts = { x = "u8" }\nbody = "x -= 32;"\n')
    foldgen("generate", spec, "-o", out)  # A module that is there follows the spec.
    run("cc", "-shared", "-fPIC", "-I.", *out.glob("*.c"), "-o", "libdemo.so", cwd=out)
    use = "import demo; demo.up(x := bytearray(b'abc')); print(x.decode())"
    assert run(*alone, use, cwd=out).stdout == "ABC\n"
    spec.write_text(spec.read_text().replace("u8", "i32"))
    foldgen("generate", spec, "-o", out)
    assert "from another version of the spec" in run(*alone, use, cwd=out, check=False).stderr
