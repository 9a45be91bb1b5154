"""When two quantities agree (X2)."""

from decimal import Decimal

import msgspec

from evidence_ledger.checks.identity.quantity import EXACT, Quantity, as_version, as_year, last_digit

_HALF = Decimal("0.5")


def _recast(quantity: Quantity, kind: str) -> Quantity:
    if kind == "date":
        return as_year(quantity) or quantity
    if kind == "version" and quantity.kind == "number" and quantity.parts:
        return as_version(quantity.parts[0])
    return quantity


def _as_one_kind(a: Quantity, b: Quantity) -> tuple[Quantity, Quantity]:
    """A bare number is a year beside a date, and a version beside a version."""
    return _recast(a, b.kind), _recast(b, a.kind)


def comparable(a: Quantity, b: Quantity) -> bool:
    """Whether the two measure the same sort of thing."""
    return a.unit == b.unit and _recast(a, b.kind).kind == _recast(b, a.kind).kind


def agree(a: Quantity, b: Quantity) -> bool:
    """Whether both can be true of one thing: they are equal, or one is a rounding or a bound of the other."""
    if a.key == b.key:
        return True
    if a.kind != b.kind:
        a, b = _as_one_kind(a, b)
    if a.kind != b.kind:
        return False
    if a.kind == "number":
        return _numbers_agree(a, b)
    return _parts_agree(a.parts, b.parts) or _parts_agree(_other_reading(a), _other_reading(b))


def _parts_agree(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    return all(x == y or not x or not y for x, y in zip(a, b, strict=False))


def _other_reading(quantity: Quantity) -> tuple[str, ...]:
    """03/04/2025 is in March or in April."""
    if quantity.kind == "date" and "/" in quantity.key:
        year, month, day = quantity.parts
        return year, day, month
    return quantity.parts


def _numbers_agree(a: Quantity, b: Quantity) -> bool:
    if a.unit != b.unit:
        if a.unit and b.unit:
            return False
        a = _at_face_value(a)
        b = _at_face_value(b)
    gap = max(EXACT.subtract(a.low, b.high), EXACT.subtract(b.low, a.high))
    if a.low != a.high and b.low != b.high:
        return gap < 0 or (gap == 0 and not (_is_strict(a) or _is_strict(b)))
    if gap <= 0 or a.step == b.step:
        return gap <= 0
    coarse = a if a.step > b.step else b
    slack = EXACT.multiply(coarse.step, _HALF)
    # 4.25 may be written 4.2 or 4.3, but 90 minutes is neither 1 hour nor 2.
    return gap < slack or (gap == slack and coarse.low.copy_abs() >= EXACT.multiply(coarse.step, 10))


def _is_strict(quantity: Quantity) -> bool:
    return quantity.key[0] in "<>" and quantity.key[1] != "="


def _at_face_value(quantity: Quantity) -> Quantity:
    """Beside a bare number, "14 days" is 14."""
    if quantity.face in (quantity.low, quantity.high):
        return quantity
    low = quantity.face if quantity.low.is_finite() else quantity.low
    high = quantity.face if quantity.high.is_finite() else quantity.high
    return msgspec.structs.replace(quantity, low=low, high=high, step=last_digit(quantity.face))


def establishes(found: Quantity, claimed: Quantity) -> bool:
    """Whether a passage's quantity bears out a claim's: it agrees, and is not the vaguer of the two."""
    if found.key == claimed.key:
        return True
    if not agree(found, claimed):
        return False
    found, claimed = _as_one_kind(found, claimed)
    if claimed.kind != "number":
        places = (place for place, part in enumerate(claimed.parts) if part.strip("0"))
        return all(place < len(found.parts) and found.parts[place] for place in places)
    if found.low == found.high:
        return True
    if claimed.low == claimed.high:
        return False
    return found.unit != claimed.unit or (claimed.low <= found.low and found.high <= claimed.high)
