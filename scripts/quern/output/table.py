"""Tables of text, and how numbers are written in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from quern.results.record import Figure

NONE = "-"
DOF_RATE = "DoF/s"  # unlike GB/s, its capital is no prefix


def printable(text: str) -> str:
    """Without the characters that a terminal would obey, or that XML forbids."""
    return "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text)


@dataclass
class Table:
    headings: Sequence[str]
    aligns: str  # < or > for each column
    rows: list[Sequence[str]] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [[printable(cell) for cell in row] for row in (self.headings, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        formats = [f"{align}{width}" for align, width in zip(self.aligns, widths, strict=True)]
        return "\n".join("  ".join(map(format, line, formats)).rstrip() for line in lines)


def digits(value: float) -> str:
    """Three significant ones, or a whole number."""
    return f"{value:.0f}" if 99.95 <= abs(value) < 1e6 else f"{value:#.3g}"


def percent(share: float | None) -> str:
    if share is None:
        return NONE
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{digits(seconds / scale)} {unit}"
    return f"{digits(seconds / 1e-9)} ns"


def quantity(figure: Figure) -> str:
    value, unit = figure
    if unit == "s" and value >= 0:
        return duration(value)
    if not unit[:1].isupper() or unit == DOF_RATE:
        for prefix, scale in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
            if value >= scale:
                rest = "/s" if unit == "1/s" or unit.endswith("step/s") else f" {unit}"
                rest = unit if unit == DOF_RATE else rest
                return f"{digits(value / scale)} {prefix}{rest}"
    return f"{digits(value)} {unit}"


def interval(bounds: tuple[float, float] | None) -> str:
    return f"{digits(bounds[0])} to {digits(bounds[1])}" if bounds else NONE


def byte_size(count: float) -> str:
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count >= scale:
            return (
                f"{count / scale:.{0 if count >= 10 * scale or count % scale == 0 else 1}f} {unit}"
            )
    return f"{count:.0f} B"
