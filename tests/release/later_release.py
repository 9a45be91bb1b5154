"""A copy of the product whose rules a test edits, as a later release would."""

import os
import shutil
import subprocess
import sys

from evidence_ledger.checks.stages.stage import RULES_VERSION
from tests.support.docs import ROOT

_UNCHANGED = ("app", "client", "connections", "schemas", "sinks", "streams")


class LaterRelease:
    def __init__(self, folder):
        self.variables = {"PYTHONPATH": str(folder)}
        package = folder / "evidence_ledger"
        self.checks = shutil.copytree(ROOT / "checks", package / "checks")
        for name in _UNCHANGED:
            (package / name).symlink_to(ROOT / name)
        (package / "__init__.py").touch()  # so that nothing is taken from the installed package
        self.edit("stages/stage.py", f"RULES_VERSION = {RULES_VERSION}", f"RULES_VERSION = {RULES_VERSION + 1}")

    def edit(self, path, old, new):
        text = (self.checks / path).read_text(encoding="utf-8")
        assert old in text
        (self.checks / path).write_text(text.replace(old, new, 1), encoding="utf-8")

    def python(self, code):
        """What the code prints."""
        return subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT, env=os.environ | self.variables, text=True
        )
