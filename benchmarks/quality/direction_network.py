"""Trains a network with one hidden layer on sparse features, by AdaGrad with dropout of features."""

from typing import Any

import numpy as np

HIDDEN_UNITS = 12
EPOCHS = 16
BATCH_SIZE = 512
LEARNING_RATE = 0.1
DROPOUT = 0.3


class FloatNetwork:
    """The network of `checks/text/directions/scorer.py`, before its weights are rounded."""

    def __init__(self, feature_count: int) -> None:
        self._chance = np.random.default_rng(0)
        self.feature_weights = self._chance.normal(0, 0.02, (feature_count, HIDDEN_UNITS)).astype("float32")
        self.biases = np.zeros(HIDDEN_UNITS, "float32")
        self.output_weights = np.resize([-0.5, 0.5], HIDDEN_UNITS).astype("float32")
        self.intercept = np.array([-2], "float32")

    def log_odds(self, rows: Any) -> Any:
        return self._hidden(rows) @ self.output_weights + self.intercept

    def train(self, rows: Any, labels: Any, weights: Any) -> None:
        parameters = [self.feature_weights, self.biases, self.output_weights, self.intercept]
        squares = [np.ones_like(parameter) for parameter in parameters]
        for _ in range(EPOCHS):
            order = self._chance.permutation(len(labels))
            for batch in np.array_split(order, len(order) // BATCH_SIZE):
                gradients = self._gradients(self._with_dropout(rows[batch]), labels[batch], weights[batch])
                for parameter, gradient, square in zip(parameters, gradients, squares, strict=True):
                    square += gradient * gradient
                    parameter -= LEARNING_RATE * gradient / np.sqrt(square)

    def _hidden(self, rows: Any) -> Any:
        return np.maximum(rows @ self.feature_weights + self.biases, 0)

    def _with_dropout(self, rows: Any) -> Any:
        is_kept = self._chance.random(len(rows.data)) > DROPOUT
        rows.data *= is_kept / (1 - DROPOUT)
        return rows

    def _gradients(self, rows: Any, labels: Any, weights: Any) -> list[Any]:
        """Of the weighted logistic loss."""
        hidden = self._hidden(rows)
        chances = 1 / (1 + np.exp(-(hidden @ self.output_weights + self.intercept)))
        errors = ((chances - labels) * weights).astype("float32")
        hidden_errors = np.outer(errors, self.output_weights) * (hidden > 0)
        return [rows.T @ hidden_errors, hidden_errors.sum(axis=0), hidden.T @ errors, errors.sum()]
