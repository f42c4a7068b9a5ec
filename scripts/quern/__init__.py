"""Runs Quern's mini-apps, studies their scaling and catches regressions (docs/driver.md).

suite     reads a suite file into cases
running   launches cases, and fills a results folder
results   the layout of that folder and of the programs' files
analysis  rooflines, statistics, the gate, scaling and variants
output    text tables, the HTML page and other tools' formats
commands  one module for each command
"""

__version__ = "0.1.0"
