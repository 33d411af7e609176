"""How numbers are written, in the app and on the command line."""

UNDEFINED = "–"


def percent(rate: float | None) -> str:
    return UNDEFINED if rate is None else f"{rate:.1%}"


def decimal(value: float | None) -> str:
    """Three decimals below 10, one above."""
    return UNDEFINED if value is None else f"{value:.{3 if abs(value) < 10 else 1}f}"
