"""CPU for each attempt as workers and partitions are added."""

from benchmarks.speed.feed import Feed
from benchmarks.speed.names import MORE_PARTITIONS, MORE_WORKERS, OURS, SMALL
from benchmarks.speed.repeats import in_turns
from benchmarks.speed.rig import Contender, Rig, running, say
from benchmarks.speed.throughput import WARM_UP, turn
from benchmarks.speed.workloads import typical

_SHAPES = {SMALL: (1, 4), MORE_WORKERS: (4, 4), MORE_PARTITIONS: (1, 48)}
_TURN = 6_000


def measure(rig: Rig) -> dict:
    say("scaling")
    feed = Feed("typical", typical())
    shapes = {name: Contender(rig, OURS, workers=w, partitions=p) for name, (w, p) in _SHAPES.items()}
    with running(shapes) as contenders:
        for contender in contenders.values():
            for worker in contender.workers:
                worker.wait_until(worker.is_ready, seconds=600)
            contender.warm_up(feed, rig.sized(4 * WARM_UP))
            contender.settle()
        return in_turns(
            rig.repeats, ("scaling",), contenders, lambda contender: turn(contender, feed, rig.sized(_TURN))
        )
