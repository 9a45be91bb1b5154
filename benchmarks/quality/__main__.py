"""python -m benchmarks.quality DATA_DIR [PART...]"""

import argparse
from importlib import import_module
from pathlib import Path

from evidence_ledger.schemas.errors import LedgerError

PARTS = ("support", "prose", "gating", "instructions", "copies", "values", "semantic")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality")
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/figures.md lists")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"{', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"no part is named {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for part in arguments.parts or PARTS:
        print(f"\n# {part}", flush=True)
        try:
            import_module(f"{__package__}.{part}").report(arguments.data)
        except FileNotFoundError as error:
            parser.error(f"{part} needs {error.filename}")
        except LedgerError as error:
            parser.error(f"{part}: {error}")


if __name__ == "__main__":
    main()
