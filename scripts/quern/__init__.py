"""Runs Quern's mini-apps, studies their scaling and catches regressions (docs/driver.md).

suite     reads a suite file into cases
running   launches cases, and fills a results folder
results   the layout of that folder and of the programs' files
analysis  rooflines, statistics, the gate, histories, outliers, scaling, rates and variants
output    text tables, the HTML page and other tools' formats
commands  one module for each command
"""

import sys

__version__ = "0.1.0"

OLDEST_PYTHON = (3, 11)

# Every way of starting comes through here, before any syntax that a cluster's Python may lack.
if sys.version_info < OLDEST_PYTHON:
    sys.stderr.write(
        f"ERROR: quern needs Python 3.11 or later, and {sys.executable} is "
        f"{sys.version.split()[0]}; load a newer one\n"
    )
    sys.exit(128 if sys.argv[1:2] == ["ab"] else 2)  # as for bad input: not a verdict
