"""Numbers, in the spellings of several countries. Signs and currencies are not compared."""

import re
from datetime import UTC, datetime

from evidence_ledger.checks.identity.numbers import SCALES
from evidence_ledger.checks.text.grounding.values.dates import moment_keys
from evidence_ledger.checks.text.grounding.values.value import ENDING, PART, UNIT, Kind, Value, amount_key

MOST_DIGITS = 15
_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(?:,\d\d(?=,)|,\d{3})+)(?:\.(\d+))?")
_COMMA = re.compile(r"(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d\d?))?")
_ONLY_POINT = re.compile(r"(\d{1,15})\.(\d\d?)")  # has no other reading, as 1.234 has
_UNIX_TIME = re.compile(r"1[4-9]\d{8}(?:\d{3})?")
_SHORTEST_SERIAL = 5

SCALE_WORDS = {word: int(size) for word, size in SCALES.items()}
MONEY_SCALES = SCALE_WORDS | {"m": 10**6, "mm": 10**6, "t": 10**12}


def read_figure(numeral: str, kind: Kind = "figure", scale: int = 1) -> Value | None:
    """None if the digits and separators make no number, as in 1,2,3 or 1.2.3."""
    if numeral.isdecimal() and len(numeral) <= MOST_DIGITS and scale == 1:
        return _whole_number(str(int(numeral)), kind)
    decimal = _ONLY_POINT.fullmatch(numeral)
    if decimal:
        amount, step = _amount(decimal[1], decimal[2], scale)
        key = amount_key(amount)
        return Value(kind, (key,), (key,), amount=amount, step=step)
    readings = list(filter(None, (_POINT.fullmatch(numeral), _COMMA.fullmatch(numeral))))
    amounts = [_amount(match[1], match[2] or "", scale) for match in readings]
    if not amounts or len(readings[0][1]) > MOST_DIGITS + 4:
        return None
    amount, step = amounts[0]
    keys = [amount_key(each) for each, _ in amounts]
    gives = keys.copy()
    # In a line of CSV, these may be several numbers.
    if kind == "figure" and "," in numeral and ",0" not in numeral:
        gives += [each.keys[0] for each in map(read_figure, numeral.split(",")) if each]
    return Value(kind, tuple(dict.fromkeys(keys)), tuple(gives), amount=amount, step=step)


def _whole_number(digits: str, kind: Kind) -> Value:
    """A bare one may also be the number in an id, as in "order 1742"."""
    if kind != "figure" or len(digits) < 3:
        return Value(kind, (digits,), (digits,), amount=int(digits) * UNIT, step=UNIT)
    gives = (digits, *_as_serial(digits))
    return Value(kind, (digits, PART + digits), gives, amount=int(digits) * UNIT, step=UNIT)


def _amount(whole: str, fraction: str, scale: int) -> tuple[int, int]:
    fraction = fraction[:6]
    digits = whole.replace(",", "").replace(".", "")[: MOST_DIGITS + 4] + fraction
    step = UNIT * scale // 10 ** len(fraction)
    return int(digits or "0") * step, step


def _as_serial(digits: str) -> list[str]:
    """What else a long run of digits may be: a number whose end is quoted, or a Unix time."""
    if len(digits) < _SHORTEST_SERIAL:
        return []
    keys = [ENDING + digits[-4:]]
    if len(digits) > 10:  # a telephone number with its country
        keys.append(digits[-10:])
    if _UNIX_TIME.fullmatch(digits):
        keys += moment_keys(datetime.fromtimestamp(int(digits[:10]), UTC))
    return keys
