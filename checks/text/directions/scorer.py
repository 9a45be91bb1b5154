"""Finds directions that follow no set form, by a small learned network over the features of each sentence.

All arithmetic is in integers, so a score is the same on every machine.
`benchmarks/quality/fit_directions.py` fits the weights.
"""

import struct
from collections.abc import Iterator
from functools import cached_property
from math import isqrt
from pathlib import Path

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.text.directions.features import FeatureReader
from evidence_ledger.checks.text.directions.patterns import Span
from evidence_ledger.checks.text.directions.sentences import SentenceFinder

WEIGHTS_FILE = Path(__file__).parent / "data" / "weights.json"
SCALE = 32
"""Weights are in 32nds, and so a score is in 1,024ths of the log odds."""
_LEAST_SCORED_BYTES = 40
_WEIGHT_OFFSET = 2**12
"""Makes every weight positive, so that no sum borrows from its neighbour."""


class Network(msgspec.Struct, frozen=True, dict=True):
    """One hidden layer. Each feature has a weight for each hidden unit."""

    threshold: int
    biases: list[int]
    output_weights: list[int]
    feature_weights: dict[str, list[int]]

    def score(self, features: set[str]) -> int:
        """Sums are divided by the root of the number of features, so that length alone adds nothing."""
        rows = list(filter(None, map(self._packed_rows.get, features)))
        if not rows:
            return 0
        totals = self._lanes.unpack(sum(rows).to_bytes(self._lanes.size, "little"))
        offset = len(rows) * _WEIGHT_OFFSET
        root = isqrt(len(features) * SCALE * SCALE)
        score = 0
        for total, bias, weight in zip(totals, self.biases, self.output_weights, strict=True):
            activation = (total - offset) * SCALE // root + bias
            if activation > 0:
                score += activation * weight
        return score

    @cached_property
    def _lanes(self) -> struct.Struct:
        return struct.Struct(f"<{len(self.biases)}I")

    @cached_property
    def _packed_rows(self) -> dict[str, int]:
        """Each feature's weights side by side in one integer, so that one addition serves all the hidden units."""
        packed = {}
        for feature, weights in self.feature_weights.items():
            lanes = self._lanes.pack(*(weight + _WEIGHT_OFFSET for weight in weights))
            packed[feature] = int.from_bytes(lanes, "little")
        return packed


class Scorer:
    """Takes a sentence for a direction when its score reaches the threshold."""

    def __init__(self) -> None:
        self._network = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Network)
        self._reader = FeatureReader()
        self.sentences = SentenceFinder(self._reader.cues)

    def spans(self, data: bytes, scored: set[bytes]) -> Iterator[Span]:
        """The directions in a folded text.

        `scored` collects the sentences that need no second look.
        """
        reported_up_to = 0
        for start, end in self.sentences.spans(data):
            sentence = b" ".join(data[start:end].split())
            charge(prices.CUE_SENTENCE)
            if start < reported_up_to or sentence in scored:
                continue
            charge(prices.SCORED_BYTE, len(sentence) + _LEAST_SCORED_BYTES)
            scored.add(sentence)
            if self._network.score(self._reader.features(sentence)) >= self._network.threshold:
                reported_up_to = end
                yield start, end
