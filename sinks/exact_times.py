"""Reading times exactly. ClickHouse stores any year, but 26.3 and older print only those from 1900 to 2299."""

import re

from evidence_ledger.schemas.times import SECOND, from_micros

AS_NUMBERS = {"date_time_output_format": "unix_timestamp"}
"""The setting for a query whose rows go through `with_iso_times`."""

_TIME = re.compile(rb'(_at|valid_from|valid_to|last_attested)":"(-?\d+)\.([\'-9]{6})"')
"""The end of a field's name, and its value. Outside text cannot look like this, as its quotes are escaped."""


def with_iso_times(line: bytes) -> bytes:
    """One row of JSON. Raises ValueError for a time outside the years 1 to 9999."""
    return _TIME.sub(_as_iso, line)


def _as_iso(found: re.Match[bytes]) -> bytes:
    name, seconds, fraction = found.groups()
    if fraction.isdigit():
        micros = int(seconds + fraction)
    else:  # in the last second before 1970, ClickHouse prints each digit as that many characters below "0"
        micros = sum((digit - ord("0")) * SECOND // 10**place for place, digit in enumerate(fraction, 1))
    try:
        return b'%b":"%b"' % (name, from_micros(micros).isoformat().encode())
    except OverflowError:
        raise ValueError("a time is out of range") from None
