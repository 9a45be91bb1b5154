"""Which version regressed: the share of faulty attempts by name and version, and over time."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from evidence_ledger.sinks.console.reader import Reader, Row, Slice

DIMENSIONS = {"agent": "Agents", "model": "Models", "tool": "Tools", "call": "Proposed calls", "source": "Sources"}
DAYS = {"7d": 7, "30d": 30, "1y": 365}
_NAMES_A_PAGE = 10
_HOUR = 3600
_BAR_HOURS = (1, 3, 6, 12, 24, 7 * 24, 28 * 24, 364 * 24)
_MOST_BARS = 60
_Z = 1.96

_CHOSEN = "dimension = {dimension:String} AND received_on >= {since:Date}"
_NAMES = f"""
SELECT name FROM trends WHERE {_CHOSEN} AND positionCaseInsensitiveUTF8(name, {{q:String}}) > 0
GROUP BY name ORDER BY sum(faulty) DESC, sum(attempts) DESC, name
"""
_HOURS = f"""
SELECT name, version, toUnixTimestamp(hour) AS start, attempts, passed, flagged, unchecked, failed, faulty, findings,
    first_ran_at
FROM trends WHERE {_CHOSEN} AND name IN {{names:Array(String)}} ORDER BY first_ran_at
"""
_COUNTS = ("attempts", "passed", "flagged", "unchecked", "failed", "faulty")


@dataclass
class Version:
    """How one version of an agent, a model or a tool has fared. A source has one, without a name."""

    name: str
    first_ran_at: str
    counts: Counter[str] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    bars: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    change: str | None = None
    """`regressed` or `improved`, where it differs from the version before by more than chance would explain."""

    @property
    def share(self) -> float:
        return self.counts["faulty"] / self.counts["attempts"]

    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%, for the share of faulty attempts."""
        attempts = self.counts["attempts"]
        centre = self.counts["faulty"] + _Z**2 / 2
        spread = _Z * math.sqrt(self.counts["faulty"] * (1 - self.share) + _Z**2 / 4)
        return (centre - spread) / (attempts + _Z**2), (centre + spread) / (attempts + _Z**2)


def trends(reader: Reader, dimension: str, period: str, *, search: str, page: int) -> Row:
    """Of what arrived in the period. The names with the most faulty attempts come first."""
    since = datetime.now(UTC) - timedelta(DAYS[period])
    chosen = {"dimension": dimension, "since": f"{since:%Y-%m-%d}"}
    names = Slice.of(reader.rows(_NAMES, q=search, **chosen), page, _NAMES_A_PAGE)
    hours: dict[str, list[Row]] = {row["name"]: [] for row in names.rows}
    for row in reader.rows(_HOURS, names=list(hours), **chosen):
        hours[row["name"]].append(row)
    charts = [_chart(name, rows) for name, rows in hours.items() if rows]
    return {"dimension": dimension, "period": period, "names": names._replace(rows=charts)}


def _chart(name: str, hours: list[Row]) -> Row:
    """`hours` are in the order of time, so the versions come in the order of their first use."""
    span = hours[-1]["start"] - hours[0]["start"]
    fitting = [size for size in _BAR_HOURS if span // (size * _HOUR) + 2 <= _MOST_BARS]
    step = _HOUR * min(fitting, default=_BAR_HOURS[-1])
    first = hours[0]["start"] // step
    versions: dict[str, Version] = {}
    for row in hours:
        version = versions.setdefault(row["version"], Version(row["version"], row["first_ran_at"]))
        counts = {count: row[count] for count in _COUNTS}
        version.counts.update(counts)
        version.bars[row["start"] // step - first].update(counts)
        version.findings.update(row["findings"])
    for earlier, later in pairwise(versions.values()):
        if later.interval()[0] > earlier.interval()[1]:
            later.change = "regressed"
        elif later.interval()[1] < earlier.interval()[0]:
            later.change = "improved"
    bars = hours[-1]["start"] // step - first + 1
    highest = max(bar["faulty"] / bar["attempts"] for each in versions.values() for bar in each.bars.values())
    return {
        "name": name,
        "versions": list(versions.values()),
        "start": first * step,
        "step": step,
        "bars": bars,
        "highest": highest,
    }
