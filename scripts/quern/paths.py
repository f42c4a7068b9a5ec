"""Programs run in their case's own folder, so the relative paths that people type are made whole."""

import os
import re
from pathlib import Path


def anchored(word: str, folder: Path) -> str:
    """The word with a full path, if it or its part after `=` names a file there.

    A folder must have a slash, as in ./data, since settings such as `gpu` often share a name with one.
    """
    start, equals, name = word.rpartition("=")
    path = os.path.join(folder, name)
    found = os.path.exists(path) if "/" in name else os.path.isfile(path)
    if not found or re.fullmatch(r"[-+.\deE]*", name) or os.path.isabs(name):
        return word
    return start + equals + os.path.abspath(path)


def anchored_if_a_path(word: str, folder: Path) -> str:
    """For values that are mostly keywords: only a word with a dot or a slash can be a path."""
    return anchored(word, folder) if re.search(r"[./][^=]*$", word) else word
