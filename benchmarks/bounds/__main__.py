"""python -m benchmarks.bounds [PATTERN] [--scale N]"""

import argparse
import gc
import re
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bounds.rig import Cost, Rig
from benchmarks.bounds.shapes import Shape, shapes
from evidence_ledger.checks.budget.meter import BUDGET
from evidence_ledger.checks.text import clear_caches
from evidence_ledger.schemas.answers import Rejection

MOST_SECONDS = 5
_WARM_UP_SCALE = 0.001
_HEADING = f"{'shape':44} {'MB':>5} {'CPU s':>6} {'MB':>5} {'CPU s':>6} {'growth':>6}  answer to the larger"


def measure(shape: Shape, scale: float) -> Cost:
    """With empty caches."""
    with TemporaryDirectory() as folder, closing(Rig(Path(folder))) as rig:
        *earlier, last = shape(scale)
        rig.prepare(earlier)
        clear_caches()
        return rig.send(last)


def _warm_up() -> None:
    """Patterns are compiled on first use, once in a worker's life. The collector is set as a worker sets it."""
    for name, shape in shapes():
        if name.startswith(("passage of", "reply of")):
            measure(shape, _WARM_UP_SCALE)
    gc.freeze()
    gc.set_threshold(20_000)


def _line(name: str, small: Cost, large: Cost) -> str:
    sizes = [f"{cost.size / 1e6:5.2f} {cost.seconds.total():6.2f}" for cost in (small, large)]
    growth = large.seconds.total() / small.seconds.total()
    answer = f"{large.charged / BUDGET:.0%} of the budget"
    if isinstance(large.answer, Rejection):
        answer = large.answer.code
    return f"{name:44} {' '.join(sizes)} {growth:6.1f}  {answer}"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.bounds",
        description="Time each shape of event at a size and at ten times that, through all three stages. "
        f"The exit status is 1 if one held a stage for over {MOST_SECONDS} CPU seconds.",
    )
    parser.add_argument("pattern", nargs="?", default="", help="only the shapes whose names match")
    parser.add_argument("--scale", type=float, default=1, help="the smaller; at 1 the larger is near the limits")
    arguments = parser.parse_args()
    _warm_up()
    print(_HEADING)
    longest = {}
    for name, shape in shapes():
        if re.search(arguments.pattern, name):
            small = measure(shape, arguments.scale)
            large = measure(shape, 10 * arguments.scale)
            longest[name] = max(small.held, large.held)
            print(_line(name, small, large), flush=True)
    worst = max(longest, key=longest.__getitem__)
    print(f"Of {len(longest)} shapes, {worst} held a stage longest: {longest[worst]:.2f} CPU s")
    sys.exit(longest[worst] > MOST_SECONDS)


if __name__ == "__main__":
    main()
