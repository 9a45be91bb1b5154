"""Finds directions that follow no set form, by a small learned network over the features of each sentence.

All arithmetic is in integers, so a score is the same on every machine.
`benchmarks/quality/fit_directions.py` fits the weights.
"""

from collections.abc import Iterator
from math import isqrt
from pathlib import Path

import msgspec

from evidence_ledger.checks.text.directions.features import FeatureReader
from evidence_ledger.checks.text.directions.patterns import Span
from evidence_ledger.checks.text.directions.sentences import SentenceFinder

WEIGHTS_FILE = Path(__file__).parent / "data" / "weights.json"
SCALE = 32
"""Weights are in 32nds, and so a score is in 1,024ths of the log odds."""


class Network(msgspec.Struct, frozen=True):
    """One hidden layer. Each feature has a weight for each hidden unit."""

    threshold: int
    biases: list[int]
    output_weights: list[int]
    feature_weights: dict[str, list[int]]

    def score(self, features: set[str]) -> int:
        """Sums are divided by the root of the number of features, so that length alone adds nothing."""
        rows = filter(None, map(self.feature_weights.get, features))
        totals = map(sum, zip(*rows, strict=True))
        root = isqrt(len(features) * SCALE * SCALE)
        score = 0
        for total, bias, weight in zip(totals, self.biases, self.output_weights, strict=False):
            activation = total * SCALE // root + bias
            if activation > 0:
                score += activation * weight
        return score


class Scorer:
    """Takes a sentence for a direction when its score reaches the threshold."""

    def __init__(self) -> None:
        self._network = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Network)
        self._reader = FeatureReader()
        self.sentences = SentenceFinder(self._reader.cues)

    def spans(self, data: bytes, scored: set[bytes]) -> Iterator[Span]:
        """The directions in a folded text. `scored` collects the sentences that need no second look."""
        reported_up_to = 0
        for start, end in self.sentences.spans(data):
            sentence = b" ".join(data[start:end].split())
            if start < reported_up_to or sentence in scored:
                continue
            scored.add(sentence)
            if self._network.score(self._reader.features(sentence)) >= self._network.threshold:
                reported_up_to = end
                yield start, end
