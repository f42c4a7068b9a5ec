"""Reads the TOML files that people write, and says what is wrong with one."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from quern.errors import QuernError, unknown

Table = dict[str, Any]
Readers = Mapping[str, Callable[[object], Any]]


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    causes = {
        "[\u2212\u2013\u2014]": "a typographic minus or dash; use -",
        "[\u2018\u2019\u201c\u201d]": 'typographic quotes; use "',
        "\u00a0": "a no-break space; use a plain one",
        r"=\s*-?\d+,\d": "a decimal comma; use a point",
    }
    found = [cause for pattern, cause in causes.items() if re.search(pattern, line)]
    return f": the line has {found[0]}" if found else ""


def read_toml(path: Path, mebibytes: int) -> Table:
    with path.open("rb") as file:
        data = file.read((mebibytes << 20) + 1)
    if len(data) > mebibytes << 20:
        raise QuernError(f"such a file may have at most {mebibytes} MiB")
    try:
        text = data.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise QuernError("not UTF-8, but UTF-16 or the like; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise QuernError(f"{error}{_likely_cause(text, error)}") from None
    except (RecursionError, ValueError):
        raise QuernError("a value is too long or too deeply nested") from None


def checked(given: object, readers: Readers) -> Table:
    """The table, with each value through the reader of its key."""
    if not isinstance(given, dict):
        raise QuernError(f"expected a table, not {given!r}")
    table = {}
    for key, value in given.items():
        if key not in readers:
            raise QuernError(unknown("key", key, readers))
        try:
            table[key] = readers[key](value)
        except QuernError as error:
            raise QuernError(f"{key}: {error}") from None
    return table


def one_line(value: object) -> str:
    if not isinstance(value, str) or not value or not value.isprintable():
        raise QuernError(f"expected text on one line, not {value!r}")
    return value
