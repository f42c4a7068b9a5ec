"""Which way is better for a figure, by its unit."""

SECONDS_IN = {"s": 1, "ms": 1e-3, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ns": 1e-9}


def is_rate(unit: str) -> bool:
    return unit.lower().endswith(("/s", "flops"))


def cost_of(value: float, unit: str) -> float | None:
    """Seconds: those of a time, or those that a rate takes for one of its units of work."""
    if unit in SECONDS_IN:
        return value * SECONDS_IN[unit]
    return 1 / value if is_rate(unit) and value > 0 else None
