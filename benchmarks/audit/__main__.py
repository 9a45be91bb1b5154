"""python -m benchmarks.audit [--attempts N ...] [--steps N] [--lean] [--folder DIR]"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.audit import growth, long_run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit")
    parser.add_argument("--attempts", type=int, nargs="*", default=[10**6, 10**7], help="sizes of the ledger to time")
    parser.add_argument("--steps", type=int, nargs="*", default=[1_000, 10_000], help="lengths of one run to replay")
    parser.add_argument("--folder", type=Path, help="where to put the data, which takes about 1 KB an attempt")
    parser.add_argument("--lean", action="store_true", help="shorter texts and no chains: 0.5 KB an attempt")
    arguments = parser.parse_args()
    parts = ((long_run.report, arguments.steps), (partial(growth.report, lean=arguments.lean), arguments.attempts))
    for report, sizes in parts:
        if sizes:
            with TemporaryDirectory(dir=arguments.folder) as folder:
                report(Path(folder), sorted(sizes))


if __name__ == "__main__":
    main()
