"""Generated code is no longer than its spec needs, and is laid out as a person would."""

import random
import re

import pytest

from foldgen.emit import layout
from projects import SUM, SUM_PROGRAM, build_and_run, snapshot, write
from support import ROOT, WARNINGS, foldgen

SHAPED = SUM + 'shapes = ["segments", "axis", "pieces"]\n'


def generate(folder, name, text):
    foldgen("generate", write(folder.parent / f"{name}.toml", text), "-o", folder)
    return snapshot(folder)


def test_one_sum_is_under_3900_lines(tmp_path):
    """Besides the portable mathematics, which it does not include."""
    files = generate(tmp_path / "out", "demo", SUM)
    own = [text for name, text in files.items() if text and not name.startswith("foldgen/math")]
    assert sum(text.count(b"\n") for text in own) < 3900


def test_every_folder_offers_portable_mathematics(tmp_path):
    generate(tmp_path / "out", "demo", SUM)
    program = '#include "foldgen/math.h"\nint main(void) { return fg_exp2f(3) != 8; }\n'
    build_and_run(tmp_path / "out", write(tmp_path / "main.c", program), *WARNINGS)


def test_headers_come_and_go_with_the_specs_that_use_them(tmp_path):
    folder = tmp_path / "out"
    generate(folder, "demo", SUM)
    plain = generate(folder, "other", SUM)
    assert "foldgen/gpu/segments.h" not in plain
    assert "foldgen/gpu/segments.h" in generate(folder, "other", SHAPED)
    assert "foldgen/gpu/segments.h" in generate(folder, "demo", SUM), "the other spec needs it"
    build_and_run(folder, write(tmp_path / "main.c", SUM_PROGRAM), *WARNINGS)
    assert generate(folder, "other", SUM) == plain


def test_a_users_own_header_is_never_removed(tmp_path):
    own = write(tmp_path / "out/foldgen/gpu/mine.h", "/* mine */\n")
    generate(tmp_path / "out", "demo", SUM)
    assert own.read_text() == "/* mine */\n"


@pytest.mark.parametrize("name", ["stock.c", "stock_gpu.cu", "stock_shims.h", "stock_device.h"])
def test_the_stock_library_has_literal_constants_and_short_lines(name):
    text = (ROOT / "generated" / name).read_text()
    assert not re.search(r"\bFG_FIT\b|\bif \((?:0|1|true|false)\)| \* 1\b", text)
    outside_snippets = re.sub(r'(?s)#line \d+ "stock.toml".*?\n#line ', "", text)
    assert [line for line in outside_snippets.split("\n") if len(line) > layout.WIDTH] == []


def test_a_statement_that_starts_with_a_star_is_no_comment():
    names = ", ".join(f"argument{k}" for k in range(9))
    assert layout.lay_out(f"    *value = fold({names});", "s.c").split("\n") == [
        "    *value = fold(" + "".join(f"argument{k}, " for k in range(6)) + "argument6,",
        "                  argument7, argument8);",
    ]


def test_a_broken_list_keeps_the_space_before_its_brace():
    members = ", ".join(f"A_LONG_ENUMERATOR_{k} = {k} % 3" for k in range(4))
    assert layout.lay_out(f"enum {{ {members} }};", "s.c").endswith(
        ",\n      A_LONG_ENUMERATOR_3 = 3 % 3 };"
    )


def expression(draw, depth):
    if depth == 0:
        return draw.choice(["name", "a_longer_name[k]", '"text, with ? signs : (in it"'])
    a, b, c = (expression(draw, draw.randrange(depth)) for _ in range(3))
    return draw.choice([f"f({a}, {b}, {c})", f"({a} ? {b} : {c})", f"{a} + {b} && {c}"])


def test_breaking_lines_changes_only_the_space_between_tokens():
    draw, token, broken = random.Random(1), re.compile(r'"[^"]*"|\w+|\S'), 0
    for _ in range(500):
        line = f"    *x = {expression(draw, 5)};"
        laid = layout.lay_out(line, "s.c")
        assert token.findall(laid) == token.findall(line)
        broken += "\n" in laid
    assert broken > 250
