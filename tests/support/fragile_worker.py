"""A worker that dies outright on a marked attempt, as it would of a crash in native code."""

import os

from evidence_ledger.app.cli import main
from evidence_ledger.checks.stages.classify.stage import Classify

if __name__ == "__main__":
    admit = Classify.admit_attempt
    Classify.admit_attempt = lambda stage, made, *rest: (
        os._exit(9) if made.output == "poison" else admit(stage, made, *rest)
    )
    main()
