"""The scoreboard's page and chart say what its committed results say."""

import runpy

from support import ROOT

REPORT = runpy.run_path(str(ROOT / "bench/report.py"))


def test_the_page_and_chart_are_current():
    for path, text in REPORT["render"]().items():
        assert path.read_text("utf-8") == text, "run bench/report.py"


def test_a_loss_to_either_mode_of_cub_is_shown():
    times = {"foldgen": 10, "CUB": 12, "CUB atomic": 9}
    us = {name: {"median": median, "spread": 0} for name, median in times.items()}
    cell = {"name": "sum", "n": 1024, "bytes": 4096, "us": us}
    assert REPORT["against_cub"](cell) == 0.9
    assert "| 1.20 | **0.900** |" in REPORT["gpu_table"]([cell], 3000)
