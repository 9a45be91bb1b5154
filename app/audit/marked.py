"""How another policy would deal with the steps that reviewers have marked."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from evidence_ledger.app.audit.recompute import Comparison, Identity


class Stopped(msgspec.Struct):
    """How many of some steps fail at the gate."""

    steps: int = 0
    stopped: int = 0
    """Under the policy that is tried."""
    stopped_before: int = 0


class MarkedSteps:
    """A step is a confirmed fault if one of its findings was marked right, and a false alarm if all marks say wrong."""

    def __init__(self, is_fault: Mapping[Identity, bool]) -> None:
        self._is_fault = is_fault
        self.confirmed_faults = Stopped()
        self.false_alarms = Stopped()

    def counting(self, comparisons: Iterable[Comparison | None]) -> Iterator[Comparison | None]:
        """Passes the comparisons on. A step that could not be judged again is not counted."""
        for comparison in comparisons:
            if comparison and comparison.recorded and comparison.recomputed and comparison.identity in self._is_fault:
                tally = self.confirmed_faults if self._is_fault[comparison.identity] else self.false_alarms
                tally.steps += 1
                tally.stopped += not comparison.recomputed.may_proceed
                tally.stopped_before += not comparison.recorded.may_proceed
            yield comparison
