"""One number, date, time or version."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

import msgspec

# Nothing is divided, so no digit is ever lost.
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
ZERO = Decimal(0)
ONE = Decimal(1)
INFINITY = Decimal("Infinity")


class Quantity(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A number is an interval in a base unit. A date, time or version is a list of parts, "" where unsaid."""

    kind: str
    key: str
    parts: tuple[str, ...] = ()
    low: Decimal = ZERO
    high: Decimal = ZERO
    step: Decimal = ZERO  # the worth of the last digit written
    unit: str = ""
    face: Decimal = ZERO  # the number before its unit was converted


def digits(amount: Decimal) -> str:
    return format(EXACT.normalize(amount), "f") if amount else "0"


def as_year(quantity: Quantity) -> Quantity | None:
    """The year that a bare number may be."""
    year = quantity.key
    if len(year) == 4 and "1000" <= year <= "2199" and quantity.parts == (year,) and year.isdigit():
        return Quantity("date", year, (year,), step=Decimal(365))
    return None


def as_version(written: str) -> Quantity:
    release, dash, tag = written.removeprefix("v").partition("-")
    parts = release.split(".")
    significant = len(parts)
    while significant > 1 and parts[significant - 1] == "0":
        significant -= 1
    key = "v" + ".".join(parts[:significant]) + dash + tag
    return Quantity("version", key, (tag or "final", *parts), step=ONE.scaleb(-min(len(parts), 9)))


def last_digit(amount: Decimal) -> Decimal:
    return Decimal((0, (1,), int(amount.as_tuple().exponent)))
