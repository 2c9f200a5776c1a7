"""The modules that --fortran writes."""

import re

import pytest

from projects import SUM, copy_example, follow_readme, write
from support import CC, ROOT, foldgen, need, run

STRICT = ["-std=f2018", "-Wall", "-Wextra", "-Werror"]

SPEC = """
[library]
includes = ["own.h"]

[types.own]
c_type = "struct own"
fields = { mass = "f64" }
[types.meters]
wraps = "i32"
[types.cell]
fields = { flag = "bool", grid = "f32[2][3]", h = "f16", H = "u8" }

[reduce.total]
doc = "Words with a line break\\nend module & more"
params = { scale = "f64" }
inputs = { x = "f64" }
map = "scale * x"
operator = "sum"
shapes = ["segments", "axis", "pieces"]
offsets = "i32"

[reduce.corner]
inputs = { c = "cell" }
map = "c.flag ? c.grid[1][0] + c.h + c.H : 0"
accumulator = "f32"
operator = "argmax"
shapes = ["pieces"]

[reduce.least]
types = ["f16", "meters"]
operator = "min"
shapes = ["pieces"]

[reduce.mass]
inputs = { x = { type = "own", field = "mass" } }
operator = "sum"

[transform.clash]
params = { N = "meters", c_float = "f32" }
inputs = { x = { type = "f32", via = "stride" } }
outputs = { X = { type = "f32", via = "index" } }
body = "X = N * x + c_float;"

[transform.by_value]
params = { p = "own" }
outputs = { y = "f64" }
body = "y = p.mass;"
"""

PROGRAM = """
program main
    use s
    implicit none
    type, bind(c) :: own
        integer(c_int) :: id
        real(c_double) :: mass
    end type
    integer, parameter :: z = c_size_t
    real(c_double), parameter :: two = 2
    real(c_double) :: x(6) = [1, 2, 3, 4, 5, 6], total, results(3)
    real(c_float) :: y(2)
    type(s_total_state) :: left, right
    type(s_cell) :: cells(2)
    type(s_indexed_f32) :: best
    type(own) :: owned(2) = [own(1, 1.5), own(2, 2.5)]
    type(c_ptr) :: policy

    call must(fg_policy_create(policy, fg_policy_options(system=FG_HOST, threads=1)))
    print *, fg_policy_system(policy) == FG_HOST
    call must(s_total(policy, 6_z, two, x, total))
    print *, nint(total)
    call must(s_total_segments(policy, 6_z, 3_z, [0, 0, 2], [0, 2, 6], two, x, results))
    print *, nint(results)
    call must(s_total_axis(policy, 1_z, 2_z, 3_z, two, x, results))
    print *, nint(results)
    call must(s_total_piece(policy, 0_z, 1_z, two, x, left))
    call must(s_total_piece(policy, 1_z, 4_z, two, x(2:), right))
    call must(s_total_merge(left, right))
    call must(s_total_result(left, two, total))
    print *, nint(total), left%header%count

    cells = s_cell(.true., 0, fg_f16(15360), 2)
    cells(2)%grid(1, 2) = 5
    call must(s_corner(policy, 2_z, cells, best))
    print *, best%index, nint(best%value)
    call must(s_mass(policy, 2_z, owned, total))
    print *, nint(total)
    call must(s_clash(policy, 2_z, s_meters(3), 1.0, [1.0, 0.0, 2.0], 2_z, y, [1_z, 0_z]))
    print *, nint(y)

    print *, s_total_segments(policy, 6_z, 1_z, [0], [1], two, x, x) == FG_ERROR_ARGUMENT
    print *, index(fg_policy_message(policy), "s_total_segments"), len(fg_status_string(FG_OK)) > 0
    call fg_policy_destroy(policy)
contains
    subroutine must(status)
        integer(c_int), intent(in) :: status
        if (status /= FG_OK) error stop fg_policy_message(policy)
    end subroutine
end program
"""


@pytest.fixture
def folder(tmp_path):
    need(CC, "gfortran")
    write(tmp_path / "own.h", "struct own { int id; double mass; };\n")
    foldgen("generate", write(tmp_path / "s.toml", SPEC), "-o", tmp_path, "--fortran")
    run("gfortran", *STRICT, "-c", "fg_runtime.f90", "s.f90", cwd=tmp_path)
    return tmp_path


def test_the_readme(tmp_path):
    need("gfortran")
    follow_readme(copy_example("fortran", tmp_path))


def test_every_shape_and_kind_of_argument(folder):
    run(CC, "-std=c11", "-I.", "-r", "s.c", "fg_runtime.c", "-o", "c.o", cwd=folder)
    run("gfortran", write(folder / "main.f90", PROGRAM), *folder.glob("*.o"), cwd=folder)
    lines = [" ".join(line.split()) for line in run(folder / "a.out").stdout.splitlines()]
    assert lines == ["T", "42", "0 6 36", "10 14 18", "30 5", "1 8", "4", "7 4", "T", "1 T"]
    assert "! s_by_value is left out" in (folder / "s.f90").read_text()


def test_types_and_constants_are_as_in_c(folder):
    text = (folder / "fg_runtime.f90").read_text() + (folder / "s.f90").read_text()
    types = re.findall(r"type, bind\(c\) :: (\w+)", text)
    header = (folder / "foldgen/foldgen.h").read_text()
    constants = re.findall(r"(?m)^ +(FG_\w+) = ", header)
    assert {"fg_policy_options", "s_cell", "s_least_f16_state"} <= set(types)
    for function in re.findall(r"FG_PUBLIC [^(]*?(fg_\w+)\(", header):
        assert re.search(rf"(function|subroutine) {function}\(", text)

    values = [*(f"sizeof({name})" for name in types), *constants]
    c = "".join(f'printf("%d\\n", (int){value});' for value in values)
    write(folder / "a.c", f'#include <stdio.h>\n#include "s.h"\nint main(void) {{ {c} }}\n')
    run(CC, "-I.", "a.c", "-o", "c", cwd=folder)
    lines = [f"type({name}) :: v{k}" for k, name in enumerate(types)]
    lines += [f"print *, c_sizeof(v{k})" for k in range(len(types))]
    lines += [f"print *, {name}" for name in constants]
    write(folder / "b.f90", "\n".join(["use s", "implicit none", *lines, "end"]))
    run("gfortran", "b.f90", "-o", "fortran", cwd=folder)
    assert run(folder / "fortran").stdout.split() == run(folder / "c").stdout.split()


def test_the_stock_library_and_another_spec_can_be_used_together(tmp_path):
    need("gfortran")
    long = write(tmp_path / "my-sums.toml", SUM.replace("total", "t" * 55))
    for spec in (ROOT / "generator/stock.toml", long):
        foldgen("generate", spec, "-o", tmp_path, "--fortran")
    write(tmp_path / "main.f90", "use stock\nuse my_sums\nprint *, FG_OK\nend\n")
    sources = ["fg_runtime.f90", "stock.f90", "my-sums.f90", "main.f90"]
    assert run("gfortran", *STRICT, "-c", *sources, cwd=tmp_path).stderr == ""


def test_a_module_is_kept_up_to_date_without_the_option(tmp_path):
    spec = write(tmp_path / "s.toml", SUM)
    foldgen("generate", spec, "-o", tmp_path, "--fortran")
    spec.write_text(SUM.replace("total", "other"))
    foldgen("generate", spec, "-o", tmp_path)
    assert "s_other" in (tmp_path / "s.f90").read_text()


@pytest.mark.parametrize(
    ("name", "message"),
    [("TOTAL", "are one name in Fortran"), ("t" * 62, "past Fortran's limit of 63")],
)
def test_a_name_that_fortran_cannot_take_is_refused(tmp_path, name, message):
    spec = write(tmp_path / "s.toml", SUM + SUM.replace("total", name))
    done = foldgen("generate", spec, "-o", tmp_path / "out", "--fortran", check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert not (tmp_path / "out").exists()
