"""Fits the weights of the scorer for directions (T5): python -m benchmarks.quality.fit_directions DATA_DIR

It first prints what cross-validation says of several thresholds, from which `THRESHOLD` is chosen.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer

from benchmarks.quality.direction_examples import FOLDS, Example, read_examples
from benchmarks.quality.direction_network import FloatNetwork
from evidence_ledger.checks.text.directions.features import FeatureReader
from evidence_ledger.checks.text.directions.scorer import SCALE, WEIGHTS_FILE

THRESHOLD = 1.5  # in log odds
FEWEST_SENTENCES = 3
SMALLEST_WEIGHT = 0.1


class Sentences:
    """The sentences of all examples, as rows of features."""

    def __init__(self, examples: list[Example]) -> None:
        reader = FeatureReader()
        features = []
        owners = []
        has_cue = []
        for number, example in enumerate(examples):
            with_a_cue = set(example.sentences())
            for sentence in example.sentences(for_fitting=True):
                features.append(reader.features(sentence))
                owners.append(number)
                has_cue.append(sentence in with_a_cue)
        self.owners = np.array(owners)
        self.has_cue = np.array(has_cue)
        self.labels = np.array([examples[owner].is_direction for owner in owners])
        self.weights = np.array([examples[owner].weight for owner in owners])
        self.folds = np.array([examples[owner].fold for owner in owners])
        self._example_count = len(examples)

        kept = _vocabulary(features, self.labels)
        vectorizer = DictVectorizer(dtype=np.float32)
        self.rows = vectorizer.fit_transform(dict.fromkeys(sorted(row & kept), len(row) ** -0.5) for row in features)
        self.names: list[str] = vectorizer.feature_names_

    def best_of_each_example(self, scores: Any) -> Any:
        best = np.full(self._example_count, -np.inf)
        np.maximum.at(best, self.owners, scores)
        return best

    def fit(self, chosen: Any) -> FloatNetwork:
        """Fits twice. The first fit learns from directions of one sentence, and picks the sentence of the others."""
        is_alone = np.bincount(self.owners)[self.owners] == 1
        scores = self._train(chosen & (~self.labels | is_alone)).log_odds(self.rows)
        is_best = scores >= self.best_of_each_example(scores)[self.owners]
        return self._train(chosen & (~self.labels | is_best))

    def _train(self, chosen: Any) -> FloatNetwork:
        network = FloatNetwork(len(self.names))
        network.train(self.rows[chosen], self.labels[chosen], self.weights[chosen])
        return network


def _vocabulary(features: list[set[str]], labels: Any) -> set[str]:
    """Features of classes, and those of words that directions use or that are very common."""
    counts = Counter(name for row in features for name in row)
    in_directions = {name for row, label in zip(features, labels, strict=True) if label for name in row}
    frequent = {name for name, count in counts.items() if count >= FEWEST_SENTENCES}
    return {name for name in frequent if name.isupper() or name in in_directions or counts[name] >= 40}


def cross_validate(sentences: Sentences) -> Any:
    """The score of each example by a network that was fitted without its fold."""
    scores = np.full(len(sentences.labels), -np.inf)
    for fold in range(FOLDS):
        scored = (sentences.folds == fold) & sentences.has_cue
        scores[scored] = sentences.fit(sentences.folds != fold).log_odds(sentences.rows[scored])
    return sentences.best_of_each_example(scores)


def print_thresholds(examples: list[Example], scores: Any) -> None:
    thresholds = [THRESHOLD + step for step in (-1, -0.5, 0, 0.5, 1)]
    print(f"Reported by the scorer alone at the thresholds {thresholds}")
    kinds = np.array([example.kind for example in examples])
    for kind in dict.fromkeys(example.kind for example in examples if example.fold is not None):
        counts = [int(sum(scores[kinds == kind] >= threshold)) for threshold in thresholds]
        print(f"  {kind}: {counts} of {sum(kinds == kind)}")


def write_weights(network: FloatNetwork, names: list[str]) -> None:
    """One feature to a line, without those that weigh next to nothing."""
    lines = [
        f"{json.dumps(name)}:{_integers(row)}"
        for name, row in zip(names, network.feature_weights, strict=True)
        if np.abs(row).max() >= SMALLEST_WEIGHT
    ]
    threshold = round((THRESHOLD - float(network.intercept[0])) * SCALE * SCALE)
    head = f'"threshold":{threshold},\n"biases":{_integers(network.biases)},\n'
    head += f'"output_weights":{_integers(network.output_weights)},\n'
    WEIGHTS_FILE.write_text("{" + head + '"feature_weights":{\n' + ",\n".join(lines) + "\n}}\n", encoding="utf-8")


def _integers(weights: Any) -> str:
    return json.dumps([round(float(weight) * SCALE) for weight in weights], separators=(",", ":"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.fit_directions")
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/figures.md lists")
    examples = read_examples(parser.parse_args().data)
    sentences = Sentences(examples)
    print_thresholds(examples, cross_validate(sentences))
    write_weights(sentences.fit(np.ones_like(sentences.labels)), sentences.names)


if __name__ == "__main__":
    main()
