"""Runs the pipeline under faults, and exits with 1 if anything was lost, repeated or changed."""

import argparse
import json
import logging
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from tests.chaos.faults import FAULTS, RARE_FAULTS
from tests.chaos.harness import Plan, run

# Each safeguard, the faults that it is there for, and the class in which its absence must show.
SAFEGUARDS = {
    "numbering": (("kill",), "records unlike a recomputation"),
    "fencing": (("pause_then_wipe",), "records unlike a recomputation"),
    "confirmation": (("kill",), "lost"),
    "log_time": (("kill",), "attempts with two verdicts"),
    "read_committed": (("policy",), "aborted attempts with a verdict"),
    "insert_before_commit": (("clickhouse", "kill_all"), "lost"),
    "final": (("false_failure",), "duplicates in a view"),
}


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    for name in ("seed", "attempts", "rate", "faults", "brokers", "outage_seconds"):
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(Plan, name))
    parser.add_argument("--kinds", nargs="+", choices=FAULTS + RARE_FAULTS, default=FAULTS)
    parser.add_argument(
        "--without", nargs="*", choices=SAFEGUARDS, help="switch these off in turn (all, if none named)"
    )
    parser.add_argument("--relentless", action="store_true", help="do not wait for recovery between faults")
    parser.add_argument("--keep", type=Path, help="leave logs and data in this folder")
    return vars(parser.parse_args())


def _run(plan, keep):
    with nullcontext(keep / (plan.without or "")) if keep else tempfile.TemporaryDirectory(prefix="chaos-") as folder:
        wrong, figures = run(plan, Path(folder).absolute(), lambda line: print(line, file=sys.stderr))
    print(json.dumps({"seed": plan.seed, "without": plan.without, **figures, "wrong": wrong}, indent=2), flush=True)
    return wrong


def main():
    logging.disable(logging.ERROR)
    arguments = _arguments()
    without, keep = arguments.pop("without"), arguments.pop("keep")
    if without is None:
        return any(_run(Plan(**arguments), keep).values())
    names = without or SAFEGUARDS
    short = {"attempts": 8_000, "rate": 120, "faults": 2, "outage_seconds": 25, "audit": False, "patience_seconds": 45}
    short |= {"brokers": 1, "relentless": True}
    plans = [Plan(arguments["seed"], kinds=SAFEGUARDS[name][0], without=name, **short) for name in names]
    missed = [plan.without for plan in plans if not _run(plan, keep)[SAFEGUARDS[plan.without][1]]]
    print(f"not caught: {', '.join(missed)}" if missed else "the verifier caught every one")
    return bool(missed)


sys.exit(main())
