"""The first page: verdicts over time, and why steps fail."""

import time
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from evidence_ledger.sinks.console.reader import Reader, Row
from evidence_ledger.sinks.queries import rejections

VERDICTS = ("passed", "flagged", "unchecked", "failed")


class Period(NamedTuple):
    """A span of time that the chart can show."""

    name: str
    bars: int
    seconds_a_bar: int


PERIODS = {
    "1h": Period("hour", 60, 60),
    "24h": Period("24 hours", 48, 1800),
    "7d": Period("7 days", 56, 3 * 3600),
    "30d": Period("30 days", 60, 12 * 3600),
}

_SINCE = "recorded_at >= toDateTime64({since:Int64}, 6, 'UTC')"
_COUNTS = f"""
SELECT
    intDiv(toUnixTimestamp(recorded_at), {{step:UInt32}}) AS bar, verdict, reasons, claim_flags AS flags,
    uniqExact(cityHash64(run_id, step_id, attempt)) AS count
FROM verdict_log WHERE {_SINCE} GROUP BY ALL
"""
_LATEST = "SELECT toUnixTimestamp(max(recorded_at)) AS latest FROM verdict_log"


def overview(reader: Reader, key: str) -> Row:
    """`key` is one of `PERIODS`."""
    period = PERIODS[key]
    step = period.seconds_a_bar
    first = int(time.time()) // step - period.bars + 1
    bars: list[Counter[str]] = [Counter() for _ in range(period.bars)]
    failures: Counter[str] = Counter()
    flags: Counter[str] = Counter()
    for row in reader.rows(_COUNTS, since=first * step, step=step):
        bars[min(row["bar"] - first, period.bars - 1)][row["verdict"]] += row["count"]
        if row["verdict"] == "failed":
            failures.update(dict.fromkeys(row["reasons"], row["count"]))
        elif row["verdict"] == "flagged":
            flags.update(dict.fromkeys(row["reasons"] + row["flags"], row["count"]))
    since = datetime.fromtimestamp(first * step, UTC)
    return {
        "period": key,
        "bars": [{"start": (first + number) * step, "counts": counts} for number, counts in enumerate(bars)],
        "totals": sum(bars, Counter()),
        "failures": failures.most_common(),
        "flags": flags.most_common(),
        "since": since,
        "rejected": list(rejections.count_by_code(reader.database, rejections.Selection(since=since)).items()),
    }


def shortest_period_with_verdicts(reader: Reader) -> str:
    age = time.time() - reader.rows(_LATEST)[0]["latest"]
    return next((key for key, each in PERIODS.items() if age < (each.bars - 1) * each.seconds_a_bar), "1h")
