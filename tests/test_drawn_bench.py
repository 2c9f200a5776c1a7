"""Drawn jobs agree with their loops on the CPU, and the comparison can fail. Nothing is timed."""

from dataclasses import replace

import pytest

from support import need, only_exhaustive, only_thorough

pytest.importorskip("numpy")

from drawn import building, cpu, jobs

BYTES = 1 << 12, 1 << 15


def disagreeing(folder, drawn, threads=1):
    """The peers that differ from foldgen, for each job."""
    bench = cpu.Bench({"foldgen": folder / "libdrawn.so"}, folder / "libpeers.so", threads)
    return [bench.measure(job, timed=False)[1] for job in drawn]


@pytest.mark.parametrize(("seed", "count", "threads"), [(1, 10, 1), (3, 40, 3), (4, 400, 3)])
def test_loops_agree_with_foldgen(tmp_path, seed, count, threads):
    only_thorough(count > 10)
    only_exhaustive(count > 100)
    need("ninja")
    drawn = [jobs.draw_job(seed, number, *BYTES) for number in range(count)]
    building.for_cpu(tmp_path, [job.kernel for job in drawn[:: jobs.SIZES_EACH]], threads)
    assert disagreeing(tmp_path, drawn, threads) == [[]] * count


def test_one_wrong_value_is_found(tmp_path, monkeypatch):
    need("ninja")
    every = (jobs.draw_job(1, number, *BYTES) for number in range(200))
    job = next(job for job in every if job.kernel.words == "light f32>f32")
    faulty = replace(job.kernel, body=job.kernel.body + " y0 += i == 7;")
    source_of = building.loops.source_of
    monkeypatch.setattr(
        building.loops, "source_of", lambda _, threads: source_of([faulty], threads)
    )
    building.for_cpu(tmp_path, [job.kernel], 1)
    assert disagreeing(tmp_path, [job]) == [["simd", "plain"]]
