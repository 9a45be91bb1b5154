"""The command, by the snippets of its manual."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import evidence, json_lines
from tests.support.docs import blocks


def test_the_manual_works_as_written_and_the_folder_keeps_the_events(tmp_path):
    if not shutil.which("curl"):
        pytest.skip("NO CURL, so the snippets of the page on HTTP are untested")
    variables = {name: value for name, value in os.environ.items() if not name.startswith("EVIDENCE_")}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{variables['PATH']}"
    options = {"cwd": tmp_path, "env": variables, "text": True, "stdout": subprocess.PIPE}

    def run(program, snippet):
        return subprocess.run([program, "-c", snippet.replace("http://127.0.0.1:8470", url)], check=True, **options)

    with subprocess.Popen(["evidence", "serve", "--port", "0", "--json"], **options) as server:
        try:
            url = json.loads(server.stdout.readline())["http"]
            assert url.startswith("http://127.0.0.1:")
            answers = [json.loads(run("sh", each).stdout)["answers"][0] for each in blocks("reference/http.md", "sh")]
            assert [answer["type"] for answer in answers] == ["verdict", "outcome"]
            variables["EVIDENCE_TOKEN"] = evidence("token", "create", "--scopes", "emit", cwd=tmp_path).stdout
            variables["EVIDENCE_TOKEN"] = variables["EVIDENCE_TOKEN"].strip()
            run("python", *blocks("reference/http.md", "python"))
            taken = evidence("serve", "--port", url.rpartition(":")[2], "--data-dir", tmp_path / "other", status=2)
            assert "cannot listen" in taken.stderr
        finally:
            server.terminate()
    assert server.returncode == 0
    kept = json_lines(evidence("sql", "SELECT verdict FROM verdicts ORDER BY 1", "--json", cwd=tmp_path))
    assert [row["verdict"] for row in kept] == ["flagged", "unchecked"]


def test_each_first_event_takes_at_most_ten_lines():
    snippets = blocks("reference/http.md", "sh") + blocks("reference/http.md", "python")
    assert max(each.count("\n") for each in snippets) <= 10
