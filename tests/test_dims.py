"""Units with dims as a user calls them, beside NumPy. The suite has their bits at every size."""

import ctypes
import shutil

import numpy
import pytest
from numpy.testing import assert_array_equal

from calls import library_fixture
from projects import build_and_run
from support import ROOT, THOROUGH, WARNINGS, foldgen

HERE = ROOT / "tests/dims"

library = library_fixture((HERE / "views.toml").read_text())
large = library_fixture(
    (HERE / "large.toml").read_text(), systems=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
)


def strided(view):
    return view, *(stride // view.itemsize for stride in view.strides)


def counting(*shape):
    """Distinct whole numbers, whose sums are exact in any order."""
    return numpy.arange(1, numpy.prod(shape) + 1, dtype="f4").reshape(shape)


def uneven(*shape):
    """Values whose sums round differently in each order."""
    random = numpy.random.default_rng(shape)
    return (random.normal(size=shape) * 2.0 ** random.integers(-9, 9, shape)).astype("f4")


def unwritten(*shape, dtype="f4"):
    return numpy.full(shape, -1, dtype)


def test_list_gives_the_arguments_in_order():
    listed = " ".join(foldgen("list", HERE / "views.toml").stdout.split())
    for signature in (
        "views_bias(fg_policy *policy, size_t n_row, size_t n_col, const float *x, "
        "const float *b, float *y)",
        "views_step(fg_policy *policy, size_t n_row, size_t n_col, const float *a, float *v, "
        "ptrdiff_t v_stride_row, ptrdiff_t v_stride_col, float *results)",
        "views_interior(fg_policy *policy, size_t n_z, size_t n_y, size_t n_x, const float *t, "
        "ptrdiff_t t_stride_z, ptrdiff_t t_stride_y, ptrdiff_t t_stride_x, float *result)",
    ):
        assert signature in listed


def test_refusals_say_why_and_write_nothing(tmp_path):
    foldgen("generate", HERE / "views.toml", "-o", tmp_path / "out")
    shutil.copy(HERE / "refusals.c", tmp_path)
    flags = ["-DFG_NO_DISPATCH", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    build_and_run(tmp_path / "out", tmp_path / "refusals.c", *WARNINGS, *flags)


# ---- What the keys mean ----


def test_an_operand_that_lacks_a_dim_is_broadcast(library):
    x, b = uneven(37, 53), uneven(53)
    assert_array_equal(library.bias(37, 53, x, b, unwritten(37, 53)), x + b)


def test_another_order_of_dims_is_a_transpose(library):
    x = counting(70, 45)
    assert_array_equal(library.turn(45, 70, x, unwritten(45, 70)), x.T)


def test_a_transform_sees_indices_and_extents_and_i_counts_along_over(library):
    places, counts = unwritten(5, 7), unwritten(7, 5, dtype="f8").T
    library.number(5, 7, *strided(places), *strided(counts))
    row, col = numpy.indices((5, 7))
    assert_array_equal(places, 100 * row + 10 * col + 7)
    assert_array_equal(counts, row)


def test_an_arg_index_counts_along_over_in_the_units_order(library):
    t = uneven(6, 11, 9)
    first = t.transpose(1, 0, 2).reshape(11, 54).argmax(axis=1)
    got = library.peak(6, 11, 9, t, unwritten(11, dtype="i8"))
    assert_array_equal(got, first + 1000 * numpy.arange(11) + 1000000 * 54)


def test_a_reduction_writes_the_interior_and_leaves_the_halo(library):
    field, wanted = counting(12, 41), counting(12, 41)
    wanted[1:-1, 2:-2] += 3
    sums = library.step(10, 37, numpy.array([3], "f4"), *strided(field[1:-1, 2:-2]), unwritten(10))
    assert_array_equal(field, wanted)
    assert_array_equal(sums, wanted[1:-1, 2:-2].sum(axis=1))


@pytest.mark.parametrize("shape", [(0, 3, 4), (2, 0, 4), (2, 3, 0), (0, 0, 0)], ids=str)
def test_any_extent_may_be_zero(library, shape):
    results, written = unwritten(9), shape[0] * shape[2]
    library.middle(*shape, None, 12, 4, 1, results)
    assert results.tolist() == [0] * written + [-1] * (9 - written)
    assert library.interior(*shape, None, 12, 4, 1, unwritten(1)) == 0
    y = unwritten(12)
    library.twice(shape[0] * shape[1], shape[2], counting(12), 4, 1, y, 4, 1)
    assert (y == -1).all()


# ---- Bits do not depend on layout ----

VIEWS = {
    "packed": lambda: uneven(5, 67, 24),
    "interior": lambda: uneven(9, 71, 37)[2:-2, 2:-2, 2:-2],
    "fortran": lambda: uneven(23, 130, 6).T[1:, 1:, 1:],
    "reversed": lambda: uneven(3, 301, 8)[::-1, ::-1, ::-1],
    "steps": lambda: uneven(4, 200, 21)[::2, ::-3, 1::2],
    "broadcast": lambda: numpy.broadcast_to(uneven(1, 333, 1), (3, 333, 5)),
    "long rows": lambda: uneven(3, 20011, 2)[:, 1:, :1],
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_has_the_bits_of_the_plain_function_on_a_packed_copy(library, name):
    view = VIEWS[name]()
    got = library.interior(*view.shape, *strided(view), unwritten(1))
    assert got.tobytes() == library.reduce("flat", "f4", view.flatten()).tobytes()
    assert got[0] == pytest.approx(view.sum(dtype="f8"), abs=1e-6 * abs(view).sum(dtype="f8"))


@pytest.mark.parametrize("name", VIEWS)
def test_a_middle_dim_has_the_bits_of_an_axis_and_of_each_line_alone(library, name):
    view = VIEWS[name]()
    outer, _, inner = view.shape
    got = library.middle(*view.shape, *strided(view), unwritten(outer, inner))
    axis = library.flat_axis(*view.shape, view.flatten(), unwritten(outer, inner))
    lines = [library.reduce("flat", "f4", line.copy()) for plane in view for line in plane.T]
    assert got.tobytes() == axis.tobytes() == numpy.array(lines).tobytes()


def beyond_brief(library):
    """Enough items for the kernels of a call that is not brief."""
    return 700_000 if library.system == "gpu" else 30_000


@pytest.mark.parametrize(("depth", "run"), [(3, 2), (9, 3), (37, 2), (150, 3)])
def test_rows_of_very_short_runs_have_the_bits_of_packed_ones(library, depth, run):
    for lines in (67, beyond_brief(library) // depth // run):
        t = uneven(depth, lines, run)
        got = library.channels(depth, lines, run, t, unwritten(lines))
        rows = t.transpose(1, 0, 2).flatten()
        wanted = library.flat_axis(lines, depth * run, 1, rows, unwritten(lines))
        assert got.tobytes() == wanted.tobytes()
        exact, slack = t.sum((0, 2), dtype="f8"), 1e-6 * abs(t).sum((0, 2), dtype="f8")
        assert (abs(got - exact) <= slack).all()


@pytest.mark.parametrize("rows", [2, 5, 12, 15, 20])
def test_each_of_many_results_has_zero_padding(library, rows):
    found = numpy.dtype([("index", "i8"), ("value", "f4"), ("padding", "u4")])
    for cols in (33, beyond_brief(library) // rows | 1):
        t = uneven(rows, cols)
        got = library.best(rows, cols, t, unwritten(2 * cols, dtype="i8").view(found))
        assert_array_equal(got["index"], t.argmax(axis=0))
        assert_array_equal(got["value"], t.max(axis=0))
        assert not got["padding"].any()


# ---- Views of one array ----

APART = {
    "in place": lambda a: (a[1:-1, 1:-1], a[1:-1, 1:-1]),
    "upper and lower": lambda a: (a[:6], a[6:]),
    "left and right": lambda a: (a[:, :10], a[:, 10:]),
    "mirrored": lambda a: (a[:, :10], a[::-1, :9:-1]),
    "even and odd rows": lambda a: (a[::2], a[1::2]),
    "even and odd columns": lambda a: (a[:, ::2], a[:, 1::2]),
    "a halo from the far side": lambda a: (a[1:-1, -4:-2], a[1:-1, :2]),
    "two columns": lambda a: (a[:, 3:4], a[:, 4:5]),
    "a column broadcast": lambda a: (numpy.broadcast_to(a[:, :1], (12, 19)), a[:, 1:]),
    "a block transposed": lambda a: (a[:8, :8].T, a[2:10, 9:17]),
}


@pytest.mark.parametrize("name", APART)
def test_views_that_are_the_same_or_disjoint_are_accepted(library, name):
    array, wanted = counting(12, 20), counting(12, 20)
    x, y = APART[name](array)
    APART[name](wanted)[1][...] = 2 * x
    library.twice(*y.shape, *strided(x), *strided(y))
    assert_array_equal(array, wanted)


def draw_view(random, array, shape):
    """Any slice with this shape, of the array or its transpose."""
    view = array.T if random.integers(4) == 0 else array
    for extent in shape:
        step = random.integers(1, 3)
        start = random.integers(len(view) - (extent - 1) * step)
        view = view[start::step][:extent][:: random.choice([1, 1, -1])].T
    return view


def test_random_views_are_refused_just_when_they_share_an_item(library):
    random, refusals = numpy.random.default_rng(0), 0
    for _ in range(300):
        array, shape = counting(9, 10), random.integers(1, 6, 2)
        x, y = (draw_view(random, array, shape) for _ in range(2))
        trial = f"x is\n{x}\nand y is\n{y}"
        clash = numpy.shares_memory(x, y) and not numpy.array_equal(x, y)
        wanted = array.flatten()
        if not clash:
            wanted[y.astype(int) - 1] = 2 * x
        message = library.attempt("twice", *y.shape, *strided(x), *strided(y))
        assert "y overlaps x" in (message or "") if clash else message is None, trial
        assert_array_equal(array.flatten(), wanted, trial)
        refusals += clash
    assert 50 < refusals < 250


# ---- Past 32 bits ----

ROWS, COLS = 2**16 + 1, 2**16 + 3


def test_one_result_of_more_than_2_to_the_32_items(large):
    x, n = numpy.resize(numpy.arange(251, dtype="u1"), COLS), ROWS * COLS
    (got,) = large.total(ROWS, COLS, x, 0, 1, numpy.zeros(1, "u8")).tolist()
    assert got == (ROWS * sum(x.tolist()) + n * (n - 1) // 2) % 2**64


@pytest.mark.parametrize(("rows", "cols"), [(ROWS, COLS)] + [(1, 2**32 + 5)] * THOROUGH)
def test_rows_of_more_than_2_to_the_32_items(large, rows, cols):
    x = numpy.resize(numpy.arange(1, 252, dtype="u1"), rows)
    got = large.rows(rows, cols, x, 1, 0, numpy.zeros(rows, "u8"))
    assert got.tolist() == [cols * value for value in x.tolist()]


def test_a_transform_of_more_than_2_to_the_32_items(large):
    (got,) = large.mark(ROWS, COLS, numpy.zeros(1, "u8")).tolist()
    assert got == 2 * (ROWS * COLS - 2)


def test_rows_that_lie_more_than_2_to_the_32_items_apart(large):
    """Only the rows' own pages are touched."""
    x, pitch = numpy.arange(240, dtype="u1").reshape(3, 80), 2**31 + 16
    memory = large.allocate(2 * pitch + 80)
    last, row = ctypes.c_void_p(memory.value + 2 * pitch), numpy.zeros(80, "u1")
    large.move(3, 80, *strided(x), memory, pitch, 1)
    large.move(1, 80, last, 0, 1, row, 0, 1)
    sums = large.rows(3, 80, last, -pitch, 1, numpy.zeros(3, "u8"))
    large.free(memory)
    assert_array_equal(row, x[2])
    assert_array_equal(sums, x.sum(axis=1)[::-1])
