"""The built-in judge: a network, the signals read with it, and the calibration that goes with its weights."""

from collections.abc import Sequence

import msgspec

from evidence_ledger.checks.judging import Pair, Score
from evidence_ledger.schemas.digests import digest

from .calibration import shipped
from .signals import Reader, read_signals


class ModelJudge:
    """A `Judge`. A model without a calibration of its own borrows the default's, and its identity says so."""

    def __init__(self, network: Reader) -> None:
        self._network = network
        files = network.files
        calibrations = shipped()
        own = calibrations.get(files.digest)
        self._calibration = own or next(iter(calibrations.values()))
        figures = digest(msgspec.json.encode(self._calibration))[:8]
        self.identity = f"{files.name} weights:{files.digest} calibration:{figures}"
        if own is None:
            self.identity += " (borrowed)"

    def judge(self, pairs: Sequence[Pair]) -> list[Score]:
        scores = {pair: self._score(pair) for pair in dict.fromkeys(pairs)}
        return [scores[pair] for pair in pairs]

    def _score(self, pair: Pair) -> Score:
        signals = read_signals(self._network, pair)
        return self._calibration.score(signals) if signals else Score("unconfirmed")
