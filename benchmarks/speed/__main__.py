"""python -m benchmarks.speed [SECTION...]"""

import argparse
import gc
import json
import os
import platform
import sys
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.speed import clients, endurance, latency, scaling, throughput
from benchmarks.speed.chart import chart
from benchmarks.speed.estimates import FEWEST_REPEATS
from benchmarks.speed.feed import WrongRows
from benchmarks.speed.repeats import Repeats
from benchmarks.speed.rig import ROOT, open_rig
from benchmarks.speed.tables import all_tables, filled
from evidence_ledger.schemas.errors import LedgerError

SECTIONS = {each.__name__.rpartition(".")[2]: each for each in (throughput, latency, scaling, clients, endurance)}
_USUAL = [name for name in SECTIONS if name != "endurance"]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description="See docs/figures.md.")
    add = parser.add_argument
    add("sections", nargs="*", metavar="section", help=f"{', '.join(SECTIONS)} or none; by default all but endurance")
    add("--data", type=Path, help="a folder with factcheck/attempts.jsonl, for that workload")
    add("--scale", type=float, default=1, help="multiplies every number of attempts")
    add("--repeats", type=int, default=FEWEST_REPEATS, help="at least; more follow while a target is within the noise")
    add("--seconds", type=float, default=240, help="once a measurement has lasted this long, no more repeats follow")
    add("--brief", action="store_true", help="only the peers and workloads that the first targets name")
    add("--no-peers", dest="peers", action="store_false", help="measure only ours")
    add("--results", type=Path, default=ROOT / "build" / "speed.json", help="keeps the sections of earlier runs")
    add("--write-docs", action="store_true", help="put the tables and the chart into docs/figures.md")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in (*SECTIONS, "none")]:
        parser.error(f"no section is named {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    if arguments.scale <= 0 or arguments.repeats < 1:
        parser.error("--scale and --repeats must be above 0")
    if arguments.data and not (arguments.data / "factcheck" / "attempts.jsonl").is_file():
        parser.error(f"{arguments.data} has no factcheck/attempts.jsonl")
    return arguments


def _measure(arguments: argparse.Namespace, sections: list[str], results: dict) -> None:
    options = {name: getattr(arguments, name) for name in ("scale", "data", "peers", "brief")}
    options["repeats"] = Repeats(arguments.repeats, arguments.seconds)
    machine = f"{os.cpu_count()} {platform.machine()} CPUs, {platform.system()}, Python {platform.python_version()}"
    run = {"day": str(date.today()), "machine": machine, "scale": arguments.scale}
    gc.set_threshold(100_000)  # this process holds every attempt, and its pauses would be timed as the contenders'
    for name in sections:
        with tempfile.TemporaryDirectory(prefix="evidence-speed-") as folder, open_rig(Path(folder), **options) as rig:
            results[name] = SECTIONS[name].measure(rig)
        results["runs"][name] = {**run, "repeats": 1 if name == "endurance" else arguments.repeats}
        arguments.results.write_text(json.dumps(results, indent=1), encoding="utf-8")


def main() -> None:
    arguments = _arguments()
    arguments.results.parent.mkdir(parents=True, exist_ok=True)
    results = json.loads(arguments.results.read_bytes()) if arguments.results.exists() else {"runs": {}}
    try:
        _measure(arguments, [name for name in arguments.sections or _USUAL if name != "none"], results)
    except (LedgerError, WrongRows) as error:
        sys.exit(f"this run does not count: {error}")
    tables, page = all_tables(results), ROOT / "docs" / "figures.md"
    print(*(f"## {name}\n\n{table}\n" for name, table in tables.items()), sep="\n")
    if "throughput" in results:
        for path in [arguments.results, page] if arguments.write_docs else [arguments.results]:
            path.with_suffix(".svg").write_text(chart(results), encoding="utf-8")
    if arguments.write_docs:
        page.write_text(filled(page.read_text(encoding="utf-8"), tables), encoding="utf-8")


if __name__ == "__main__":
    main()
