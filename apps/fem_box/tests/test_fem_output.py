"""What writing the results costs."""

import os
import sys

import pytest

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="freed memory is held back")
def test_writing_takes_little_more_memory_than_solving(run, inputs):
    given = {"nx": 80, "ny": 80, "nz": 80, "tol": 0, "maxit": 1}
    options = {"vars": given, "backend": "serial", "prefix": [sys.executable, "-c", PEAK]}
    without, written = (
        int(run("fem_box", inputs / "fem_box/in.minife", output=output, **options).stderr)
        for output in (False, True)
    )
    assert written < 1.25 * without
