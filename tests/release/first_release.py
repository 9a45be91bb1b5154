"""What the first release left in `release-1/`, made once with its own code. `code.tar.xz` holds the programs too."""

import json
import lzma
import os
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

FIXTURES = Path(__file__).with_name("release-1")


@cache
def golden_ids():
    return json.loads(lzma.decompress((FIXTURES / "ids.json.xz").read_bytes()))


def unpack(name, folder):
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")


def run_with_client(release, folder, *arguments, stdin="", **variables):
    """What Python prints, given the `client` and `schemas` of the "first" release or of "this" one."""
    if release == "first":
        if not (folder / "evidence_ledger").exists():
            unpack("code", folder)
            (folder / "evidence_ledger" / "__init__.py").touch()  # so that nothing is taken from the installed package
        variables["PYTHONPATH"] = str(folder)
    command = [sys.executable, "-P", *arguments]
    return subprocess.check_output(command, input=stdin, env=os.environ | variables, text=True)


def unpack_data_folder(engine, folder):
    """Returns the story of what was done in it."""
    unpack(engine, folder)
    return json.loads((folder / "story.json").read_bytes())
