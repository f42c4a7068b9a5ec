import difflib
from collections.abc import Iterable


class QuernError(Exception):
    """A fault in what the user gave. Its text names the cause, and is all that they see."""


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    """The message for a word that is not among the choices."""
    known = list(choices)
    nearest = difflib.get_close_matches(word, known, n=1)
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {kind} '{word}'; {advice}"
