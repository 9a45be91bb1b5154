"""`evidence up` from start to stop, with the commands of the manual and the runbook."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from evidence_ledger.app.local.child import Child, python_module
from evidence_ledger.app.local.stack import COMMAND
from tests.operations.helpers import command
from tests.support.commands import evidence, json_lines
from tests.support.docs import blocks
from tests.support.events import attempt, claim
from tests.support.waiting import eventually
from tests.webhooks.receiver import Receiver


@contextmanager
def up(folder, log, partitions=1, **variables):
    stack = Child(
        "evidence up", python_module(COMMAND, "up", "--data-dir", folder, "--partitions", partitions), log, variables
    )
    try:
        stack.start()
        stack.wait_until(lambda: re.search(r"(?m)^ready.*\n", log.read_text()), 600)
        yield stack
    finally:
        stack.signal(signal.SIGTERM)
        stack.wait_or_kill(120)


def children(stack):
    """Their command lines, by process id."""
    listed = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,pid=,args="], text=True)
    rows = (line.split(maxsplit=2) for line in listed.splitlines())
    return {int(pid): arguments for parent, pid, arguments in rows if int(parent) == stack.process.pid}


def run_blocks(page, folder):
    variables = Child(page, [], None).variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=variables, text=True)


@pytest.mark.long
def test_up_is_found_restarts_a_worker_stops_everything_and_comes_back_from_a_backup(java, tmp_path):
    folder, events = tmp_path / "evidence-data", tmp_path / "events.jsonl"

    def send(*sent, status=0):
        events.write_text("\n".join(map(json.dumps, sent)))
        options = ("--wait", "--timeout", 120, "--json", "--data-dir", folder)
        return json_lines(command("send", events, *options, status=status))

    first, second = attempt(claim()), attempt(claim())
    with up(folder, tmp_path / "first.log") as stack:
        verdicts = send(first)
        refusal = evidence("up", "--data-dir", folder, status=2).stderr
        assert f"is in use by process {stack.process.pid}" in refusal

        (worker,) = [pid for pid, arguments in children(stack).items() if " worker " in arguments]
        os.kill(worker, signal.SIGKILL)
        verdicts += send(second)
        assert "worker-1 ended; starting it again" in stack.log.read_text()
        eventually(lambda: command("sql", "SELECT count() FROM verdicts", "--data-dir", folder).stdout == "2\n")
        assert "Every stage is ok" in run_blocks("operate/deployment.md", tmp_path)
        running = children(stack)
    assert stack.process.returncode == 0
    assert len(running) == 4
    assert subprocess.run(["ps", "-p", ",".join(map(str, running))], capture_output=True, check=False).returncode

    run_blocks("operate/runbook.md", tmp_path)
    with Receiver() as receiver, ExitStack() as second_start:
        webhooks = receiver.write_file(tmp_path / "webhooks.toml", oncall={"reasons": ["attempt_failed"]})
        second_start.enter_context(up(folder, tmp_path / "second.log", EVIDENCE_WEBHOOKS_FILE=str(webhooks)))
        assert command("sql", "SELECT count() FROM verdicts", "--data-dir", folder).stdout == "2\n"
        *again, conflict = send(first, second, {**first, "output": "other"}, status=1)
        assert (again, conflict["code"]) == (verdicts, "identity_conflict")
        send(attempt(step_id="told", status="failed"))
        receiver.wait_for("oncall", step_id="told")
