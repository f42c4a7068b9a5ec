"""Checks that an app's folders include each other in the order of their layers.

    layers.py 'FOLDER: a, b < c < d.h' ...

Each name is a folder or a file directly in FOLDER, or a pattern of them. It may include itself and
the layers to its left; names between commas may not include each other. Tests may include anything.
"""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

SOURCES = {".c", ".h", ".cu", ".cuh"}
PRIVATE_VIEW_FIELD = re.compile(r"\bstride_kind\b|\borigin\.(label|flags|owns)\b|=\s*\S+\.origin\}")


def faults_of(description: str) -> Iterator[str]:
    folder, order = description.split(":")
    root = Path(folder).resolve()
    levels = {
        name.strip(): level
        for level, names in enumerate(order.split("<"))
        for name in names.split(",")
    }

    def layer_of(path: Path) -> str | None:
        entry = path.relative_to(root).parts[0] if path.is_relative_to(root) else ""
        return next((name for name in levels if entry and fnmatch(entry, name)), None)

    for path in sorted(root.rglob("*")):
        shown = path.relative_to(root)
        if path.suffix not in SOURCES or shown.parts[0] in ("tests", "fuzz"):
            continue
        own = layer_of(path)
        if own is None:
            yield f"{folder}/{shown}: is in no layer"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if PRIVATE_VIEW_FIELD.search(line):
                yield f"{folder}/{shown}:{number}: uses a view's private field"
            if include := re.match(r'\s*#\s*include\s*"(.*)"', line):
                beside = path.parent / include[1]
                other = layer_of((beside if beside.exists() else root / include[1]).resolve())
                if other != own and (other is None or levels[other] >= levels[own]):
                    yield f"{folder}/{shown}:{number}: {own} may not include {include[1]}"


def main(descriptions: list[str]) -> int:
    faults = [fault for description in descriptions for fault in faults_of(description)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
