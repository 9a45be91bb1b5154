"""The results as Markdown tables, for the terminal and for docs/figures.md."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import ceil, log

from benchmarks.speed.estimates import FEWEST_REPEATS, Estimate
from benchmarks.speed.names import OURS
from benchmarks.speed.targets import TARGETS, middle
from benchmarks.speed.workloads import SUBJECTS

_STAGES = ("classify", "weigh", "gate")
_LOAD = 0.7
"""The share of a core that the sizing fills, which leaves room to catch up."""
_HOTTEST_SUBJECT = log(2) / log(SUBJECTS)
_ONE_BROKER_MEGABYTES = 100


def _table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def _spread(turns: list[dict], figure: str) -> str:
    values = [turn[figure] for turn in turns]
    return f"{_number(middle(turns, figure))} ({_number(min(values))} to {_number(max(values))})"


def runs(results: dict) -> str:
    rows = ([name, run["day"], run["machine"], run["scale"], run["repeats"]] for name, run in results["runs"].items())
    return _table(["Section", "Measured", "On", "Scale", "Fewest repeats"], rows)


def targets(results: dict) -> str:
    rows = []
    for target in TARGETS:
        try:
            measured = target.figure(results)
            rows.append([target.name, target, _with_interval(measured), measured.repeats, target.result(measured)])
        except KeyError:
            rows.append([target.name, target, "", "", "not measured"])
    return _table(["Figure", "Target", "Measured", "Repeats", "Result"], rows)


def _with_interval(measured: Estimate) -> str:
    if measured.value >= 20:
        return _number(measured.value)
    if measured.repeats < FEWEST_REPEATS:
        return f"{measured.value:.2f}"
    return f"{measured.value:.2f} ({measured.low:.2f} to {measured.high:.2f})"


def throughput(results: dict) -> str:
    def rows() -> Iterator[list[str]]:
        for workload, contenders in results["throughput"].items():
            ours = middle(contenders[OURS], "rate")
            for name, turns in contenders.items():
                ratio, memory = f"{ours / middle(turns, 'rate'):.2f}", _number(max(t["megabytes"] for t in turns))
                yield [workload, name, _spread(turns, "rate"), ratio, _spread(turns, "cpu"), memory]

    return _table(["Workload", "Contender", "Attempts a second", "Ours ÷ this", "CPU µs each", "MB"], rows())


def stages(results: dict) -> str:
    def rows() -> Iterator[list[str]]:
        for workload, contenders in results["throughput"].items():
            turns = [{**t, "rest": max(0, t["cpu"] - sum(t[stage] for stage in _STAGES))} for t in contenders[OURS]]
            yield [workload, *(_number(middle(turns, p)) for p in (*_STAGES, "rest", "sink", "broker", "clickhouse"))]

    return _table(["µs an attempt", "CLASSIFY", "WEIGH", "GATE", "Delivery", "Sink", "Kafka", "ClickHouse"], rows())


def latency(results: dict) -> str:
    rows = (
        [workload, name, _spread(turns, "median"), _spread(turns, "p99")]
        for workload, contenders in results["latency"].items()
        for name, turns in contenders.items()
    )
    return _table(["Workload", "Contender", "Median, ms", "99th percentile, ms"], rows)


def scaling(results: dict) -> str:
    rows = (
        [name, _spread(turns, "cpu"), _spread(turns, "rate"), _spread(turns, "megabytes")]
        for name, turns in results["scaling"].items()
    )
    return _table(["Deployment", "CPU µs each", "Attempts a second", "MB of a worker"], rows)


def clients(results: dict) -> str:
    names = {
        "emit": "`emit`, CPU µs",
        "bare": "fastavro and aiokafka alone, CPU µs",
        "verify": "`evidence verify`, attempts a second once warm",
        "verify_whole": "The same, counting its start",
    }
    return _table(["Figure", "Measured"], ([names[key], _spread(results["clients"][OURS], key)] for key in names))


def endurance(results: dict) -> str:
    rows = (
        [name, _spread(turns, "rate"), _spread(turns, "cpu"), _spread(turns, "written")]
        for name, turns in results["endurance"]["turns"].items()
    )
    return _table(["Ledger", "Attempts a second", "CPU µs each", "Bytes written for each"], rows)


def restore(results: dict) -> str:
    run = results["endurance"]
    restored = run["restore"]
    row = [run["attempts"], run["state_bytes"] / 1e6, restored["changelog_bytes"] / 1e6, restored["seconds"]]
    return _table(["Attempts", "State, MB", "Changelogs, MB", "Seconds to restore"], [map(_number, row)])


def _state_a_day(results: dict, rate: int) -> str:
    """In GB, over all workers."""
    if "endurance" not in results:
        return "not measured"
    run = results["endurance"]
    return _number(rate * 86_400 * run["state_bytes"] / run["attempts"] / 1e9)


def sizing(results: dict) -> str:
    turns = results["throughput"]["typical"][OURS]

    def row(rate: int) -> list[object]:
        workers, sinks, database = (ceil(rate * middle(turns, p) / 1e6 / _LOAD) for p in ("cpu", "sink", "clickhouse"))
        megabytes = rate * middle(turns, "kafka_bytes") / 1e6
        if rate * _HOTTEST_SUBJECT * middle(turns, "weigh") / 1e6 > _LOAD:
            limit = "the hottest subject, which one core must weigh"
        else:
            limit = "the brokers' disks and network" if megabytes > _ONE_BROKER_MEGABYTES else "the workers' CPU"
        disk = _state_a_day(results, rate)
        return [f"{rate:,}", workers, max(4, 2 * workers), sinks, database, _number(megabytes), disk, limit]

    header = [
        "Attempts a second",
        "Workers",
        "Partitions",
        "Sinks",
        "ClickHouse cores",
        "MB/s to Kafka",
        "State, GB a day",
        "Limits first",
    ]
    return _table(header, map(row, (1_000, 10_000, 100_000, 1_000_000)))


def all_tables(results: dict) -> dict[str, str]:
    """Those for which there are results."""
    made = {}
    for table in (runs, throughput, stages, latency, scaling, clients, endurance, restore, sizing, targets):
        with suppress(KeyError):
            made[table.__name__] = table(results)
    return made


def filled(page: str, tables: dict[str, str]) -> str:
    """The page with each table between its markers, `<!-- name -->` and `<!-- /name -->`."""

    def fill(found: re.Match[str]) -> str:
        name = found[1]
        return f"<!-- {name} -->\n{tables[name]}\n<!-- /{name} -->" if name in tables else found[0]

    return re.sub(r"(?s)<!-- (\w+) -->.*?<!-- /\1 -->", fill, page)
