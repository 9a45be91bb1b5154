"""When faults come, and when the pipeline counts as well again."""

import itertools
import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

_FAULTS_IN_AN_EPISODE = (1, 1, 2)


class Episode(NamedTuple):
    """One fault, or two that overlap, from the first until the pipeline was well again."""

    kinds: list
    longest_wait: float
    deaths: int


class Director:
    """Keeps the load running, and says when each fault comes."""

    def __init__(self, plan, rig, faults, load, caller, say):
        self._plan = plan
        self._rig = rig
        self._faults = faults
        self._load = load
        self._caller = caller
        self._say = say

    def disturb(self):
        load = self._load
        kinds = self._faults.schedule(self._plan.kinds, self._plan.faults)
        with ThreadPoolExecutor() as pool:
            producers = [pool.submit(each) for each in (load.fleet, load.strangers, load.host, self._caller.run)]
            try:
                self._faults.supervise(2)
                episodes = self._relentlessly(kinds) if self._plan.relentless else self._in_episodes(kinds)
                self._until(lambda: len(load.attempts) >= self._plan.attempts or producers[0].done())
            finally:
                load.running = False
                self._faults.heal()
                ended = time.monotonic()
                self._until(lambda: self._caller.is_answered_until(ended), self._plan.patience_seconds)
                self._caller.stop()
                self._until(lambda: all(each.done() for each in producers))
            for each in producers:
                each.result()
        return episodes

    def _relentlessly(self, kinds):
        for kind in kinds:
            self._faults.supervise(self._plan.attempts / self._plan.rate / (len(kinds) + 1))
            self._say(f"{len(self._load.attempts):>8,} attempts: {kind}")
            self._faults.inflict(kind)
        return []

    def _in_episodes(self, kinds):
        episodes = []
        sizes = itertools.cycle(_FAULTS_IN_AN_EPISODE)
        remaining = iter(kinds)
        while together := list(itertools.islice(remaining, next(sizes))):
            began = time.monotonic()
            deaths_before = self._faults.endings.total()
            for kind in together:
                self._faults.inflict(kind)
                self._faults.supervise(2)
            self._await_recovery()
            ended = time.monotonic()
            deaths = self._faults.endings.total() - deaths_before
            episodes.append(Episode(together, self._caller.longest_wait(began, ended), deaths))
            self._say(
                f"{len(self._load.attempts):>8,} attempts: {' and '.join(together)}; "
                f"longest wait {episodes[-1].longest_wait:.1f} s, well again after {ended - began:.0f} s"
            )
        return episodes

    def _await_recovery(self):
        def is_whole():
            return all(worker.is_ready() for worker in self._faults.workers) and self._rig.cluster.is_whole()

        patience = self._plan.patience_seconds
        self._until(lambda: self._faults.are_mended)
        self._until(is_whole, patience)
        settled = time.monotonic() + 1
        self._until(lambda: self._caller.is_answered_until(settled), patience)

    def _until(self, holds, seconds=math.inf):
        deadline = time.monotonic() + seconds
        while not holds() and time.monotonic() < deadline:
            self._faults.supervise(0.5)
