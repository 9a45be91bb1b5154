"""Two versions of the product side by side: a released commit, and this checkout."""

import io
import json
import os
import signal
import subprocess
import sys
import tarfile
from contextlib import contextmanager

from tests.support.docs import ROOT

FIRST_RELEASE = "8f678b5"


def check_out(commit, folder):
    """Unpacks a commit as `folder/evidence_ledger`, which is the name that its packages install under."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    package = folder / "evidence_ledger"
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(package, filter="data")
    (package / "__init__.py").touch()  # so that nothing is taken from the installed package
    return package


class Version:
    """The `evidence` command of one version, on one data folder. Without `code`, it is this checkout's."""

    def __init__(self, data_dir, code=None):
        self.data_dir = data_dir
        self._variables = {name: value for name, value in os.environ.items() if not name.startswith("EVIDENCE_")}
        if code:
            self._variables["PYTHONPATH"] = str(code.parent)

    def run(self, *arguments, statuses=(0,)):
        """Returns the JSON lines that the command prints."""
        done = subprocess.run(self._command(*arguments), env=self._variables, capture_output=True, text=True)
        assert done.returncode in statuses, f"{arguments}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
        return [json.loads(line) for line in done.stdout.splitlines()]

    def python(self, *arguments, **variables):
        return subprocess.check_output([sys.executable, "-P", *arguments], env=self._variables | variables, text=True)

    def rows(self, view):
        return self.run("sql", f"SELECT * FROM {view}")

    @contextmanager
    def up(self, workers):
        """Yields the addresses of the running stack, and stops it with SIGTERM."""
        command = self._command("up", "--workers", workers)
        with subprocess.Popen(command, env=self._variables, stdout=subprocess.PIPE, text=True) as stack:
            try:
                yield json.loads(stack.stdout.readline())
            finally:
                stack.send_signal(signal.SIGTERM)
        assert stack.returncode == 0

    def _command(self, *arguments):
        options = ["--json", "--data-dir", self.data_dir]
        return [sys.executable, "-P", "-m", "evidence_ledger.app.cli", *map(str, [*arguments, *options])]
