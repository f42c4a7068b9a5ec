"""LAMMPS's stock decks, shortened as the reference values in QUERN_CASES_DIR have them.

That folder has no such values for the decks in PLAIN. Run this file to record lammps_stock.tsv
anew from `lmp`.
"""

import csv
import dataclasses
import gzip
import os
import re
import subprocess
import tempfile
from pathlib import Path

from md_record import run_lammps

from runtime.testing.programs import Result

RECORD = Path(__file__).with_name("lammps_stock.tsv")
EXAMPLES = Path(os.environ.get("QUERN_LAMMPS_EXAMPLES") or "/usr/share/lammps/examples")

# A name with a folder is in LAMMPS's examples, and one without is among the cases.
PLAIN = [
    *("in.lj", "in.eam", "in.melt", "UNITS/in.ar.lj", "UNITS/in.ar.metal", "UNITS/in.ar.real"),
    *("kim/in.lammps.melt", "message/in.message", "rerun/in.first"),
]
SHAPED = [
    *("crack/in.crack", "flow/in.flow.couette", "flow/in.flow.pois", "friction/in.friction"),
    *("indent/in.indent", "obstacle/in.obstacle", "shear/in.shear", "shear/in.shear.void"),
    "wall/in.wall.specular",
]
NOISY = ["in.chain", "in.chain.scaled", "in.fene"]
SNAP = [f"snap/in.snap.{name}" for name in ("Ta06A", "W.2940", "Mo_Chen", "WBe.PRB2019")]
GRAINS = ["in.chute", "in.chute.scaled", "in.granular"]
BALANCED = [
    f"balance/in.balance{name}"
    for name in ("", ".bond.fast", ".bond.slow", ".clock.static", ".group.dynamic", ".neigh.static")
]
DECKS = [*PLAIN, *SHAPED, *NOISY, "in.chain.nve", *SNAP, *GRAINS, *BALANCED]

PACKED = {"data.chain": "chain", "data.fene": "chain", "data.chute": "chute"}
PACKED["data.granular"] = "chute"


def shortened(name, cases, folder):
    """The deck's text. The files that it reads are put in the folder."""
    extended = cases / "lammps/extended"
    places = [EXAMPLES] if "/" in name else [cases / "lammps", extended]
    (deck,) = (place / name for place in places if (place / name).exists())
    awk = ["awk", "-f", extended / "shorten.awk", deck]
    text = subprocess.run(awk, capture_output=True, text=True, check=True).stdout
    for data in PACKED.keys() & text.split():
        packed = extended / f"data.{PACKED[data]}.gz"
        (folder / data).write_bytes(gzip.decompress(packed.read_bytes()))
    for potential in (*deck.parent.glob("*.eam"), *deck.parent.glob("[A-Z]*.snap*")):
        if not (folder / potential.name).is_symlink():
            (folder / potential.name).symlink_to(potential)
    return "variable x index 2\n" * name.endswith(".scaled") + text


def joined(names, cases, folder):
    """One deck, in which each starts with no system and none of the others' variables."""
    parts = []
    for name in names:
        text = shortened(name, cases, folder)
        variables = sorted(set(re.findall(r"^variable\s+(\w+)", text, re.MULTILINE)))
        parts += [f'print "DECK {name}"', text, *(f"variable {v} delete" for v in variables)]
        parts.append("clear")
    return "\n".join(parts) + "\n"


def printed_values(result):
    """{deck: {column: {step: value}}}, where a deck's second run is DECK:2."""
    values = {}
    for part in re.split("^DECK ", result.stdout, flags=re.MULTILINE)[1:]:
        tables = dataclasses.replace(result, stdout=part).printed_tables()
        for ending, table in zip(("", ":2"), tables, strict=False):
            steps = table.pop("Step").astype(int)
            values[part.split()[0] + ending] = {
                column: dict(zip(steps, rows, strict=True)) for column, rows in table.items()
            }
    return values


def expected_values(cases):
    """In the same form."""
    values = {}
    for path in cases / "lammps/extended/expected.tsv", RECORD:
        with path.open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                column = values.setdefault(row["deck"], {}).setdefault(row["column"], {})
                column[int(row["step"])] = float(row["value"])
    return values


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = Path(os.environ["QUERN_CASES_DIR"]).resolve()
        printed = run_lammps(joined(PLAIN, given, Path(scratch)), Path(scratch))
    RECORD.write_text(
        "deck\tstep\tcolumn\tvalue\n"
        + "".join(
            f"{name}\t{step}\t{column}\t{rows[step]:.12g}\n"
            for name, columns in printed_values(Result(0, printed, "", RECORD)).items()
            for column, rows in columns.items()
            for step in (min(rows), max(rows))
            if rows[step] != 0
        )
    )
