"""The scoreboard's page and plot say what its committed results say."""

import re

import report
from drawn import plot, summary


def test_the_page_and_plot_are_current():
    for path, text in report.render().items():
        assert path.read_text("utf-8") == text, "run bench/report.py"


def test_a_loss_to_either_mode_of_cub_is_shown():
    times = {"foldgen": 10, "CUB": 12, "CUB atomic": 9}
    us = {name: {"median": median, "spread": 0} for name, median in times.items()}
    cell = {"name": "sum", "n": 1024, "bytes": 3e7, "us": us}
    assert "| sum | **0.90** | 75% |" in report.grid([cell], 4000)


def test_a_drawn_job_is_set_beside_its_best_peer_and_never_rounded_up_to_it():
    peers = [{"eager": 400, "compiled": 50}, {"CUB": 98.7}, {"CUB": 200}, {"CUB": 5000}]
    cells = [{"family": "dims", "bytes": 1, "us": {"foldgen": 100, **each}} for each in peers]
    assert summary.distribution(cells)[-1][:3] == ["all", "4", "0.50"]
    assert summary.distribution(cells)[-1][-1] == "50.0%"
    picture = plot.svg({"device": "H100", "cells": cells})
    dots = re.findall(r'<circle cx="([\d.]+)".*fill="(.*)"', picture)
    assert [colour for _, colour in dots] == [plot.BEHIND] * 2 + [plot.AHEAD] * 2
    assert f'<text x="{float(dots[0][0]):.0f}" y="59" text-anchor="middle">0.5<' in picture
    assert float(dots[-1][0]) < int(re.search(r'viewBox="0 0 (\d+)', picture)[1])
