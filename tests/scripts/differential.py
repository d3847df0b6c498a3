"""A short, seeded run of random programs against the interpreter."""

from runner.tools import BUILD, require, run


def test_random_programs(work):
    summary = run(BUILD / "differential", "--count", 400, "--folder", work).splitlines()[-1]
    require(int(summary.split()[0]) > 360, f"too many programs were discarded: {summary}")
