"""python -m tests.upgrade [PART...]: both promises of compatibility, proved against the released commit itself.

It needs the repository's history, which `make test` does not.
"""

import sys
import tempfile
from pathlib import Path

from tests.upgrade import contract, deployment
from tests.upgrade.releases import FIRST_RELEASE, check_out

PARTS = {"contract": contract, "deployment": deployment}

with tempfile.TemporaryDirectory(prefix="evidence-upgrade-") as temporary:
    released = check_out(FIRST_RELEASE, Path(temporary) / "released")
    for name in sys.argv[1:] or PARTS:
        folder = Path(temporary) / name
        folder.mkdir()
        PARTS[name].prove(released, folder)
