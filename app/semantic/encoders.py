"""The BERT, RoBERTa and DeBERTa-v3 classifiers as graphs, so that published weights run without PyTorch.

A graph reads one sequence. Nothing is padded or masked, and no score depends on what else was in its batch.
"""

from typing import Any

import numpy as np
from onnx import TensorProto

from .graph import Array, Graph, Weights


class Bert:
    """Turns tokens into a graph's inputs, and writes that graph. The other encoders are variations on it."""

    prefix = "bert"
    projections = ("query", "key", "value")
    head = ("bert.pooler.dense", "Tanh", "classifier")
    score_terms = 1
    # Settings that would call for another graph, and the value that each must have if it is there.
    assumed: dict[str, Any] = {"hidden_act": "gelu", "position_embedding_type": "absolute"}

    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self.config = config
        self.heads: int = config["num_attention_heads"]
        self.head_size: int = config["hidden_size"] // self.heads
        self.longest: int = config["max_position_embeddings"]
        self.words = weights(f"{self.prefix}.embeddings.word_embeddings.weight")
        self._read_positions(weights)

    def _read_positions(self, weights: Weights) -> None:
        self.positions = weights(f"{self.prefix}.embeddings.position_embeddings.weight")
        self.segments = weights(f"{self.prefix}.embeddings.token_type_embeddings.weight")

    def feed(self, tokens: list[int], segments: list[int]) -> dict[str, Array]:
        return {"embedded": self.words[tokens] + self.positions[: len(tokens)] + self.segments[segments]}

    def write(self, graph: Graph) -> str:
        """Add the whole network to the graph, and name its logits."""
        hidden = graph.norm(graph.input("embedded", TensorProto.FLOAT, 2), f"{self.prefix}.embeddings.LayerNorm")
        layers = self.config["num_hidden_layers"]
        for number in range(layers):
            hidden = self._layer(graph, hidden, f"{self.prefix}.encoder.layer.{number}", number == layers - 1)
        pooler, activation, classifier = self.head
        return graph.exact_linear(graph.op(activation, graph.exact_linear(hidden, pooler)), classifier)

    def _layer(self, graph: Graph, hidden: str, name: str, is_last: bool) -> str:
        # The classifier reads only the first token, so the last layer works out no other.
        kept = graph.op("Slice", hidden, [0], [1]) if is_last else hidden
        query, key, value = (
            self._by_head(graph, graph.linear(source, f"{name}.attention.self.{projection}"))
            for source, projection in zip((kept, hidden, hidden), self.projections, strict=True)
        )
        scale = np.array((self.score_terms * self.head_size) ** -0.5, np.float32)
        attention = graph.op("Softmax", graph.op("Mul", self._scores(graph, query, key, name, is_last), scale))
        by_token = graph.op("Transpose", graph.op("MatMul", attention, value), perm=[1, 0, 2])
        mixed = graph.op("Reshape", by_token, [0, -1])
        hidden = self._residual(graph, mixed, kept, f"{name}.attention.output")
        widened = graph.op("Gelu", graph.linear(hidden, f"{name}.intermediate.dense"))
        return self._residual(graph, widened, hidden, f"{name}.output")

    def _by_head(self, graph: Graph, rows: str) -> str:
        return graph.op("Transpose", graph.op("Reshape", rows, [0, self.heads, self.head_size]), perm=[1, 0, 2])

    def _scores(self, graph: Graph, query: str, key: str, name: str, is_last: bool) -> str:
        return graph.op("MatMul", query, _transposed(graph, key))

    def _residual(self, graph: Graph, value: str, skipped: str, name: str) -> str:
        return graph.norm(graph.op("Add", graph.linear(value, f"{name}.dense"), skipped), f"{name}.LayerNorm")


class Roberta(Bert):
    """It has one segment, and counts positions from after the padding token."""

    prefix = "roberta"
    head = ("classifier.dense", "Tanh", "classifier.out_proj")

    def _read_positions(self, weights: Weights) -> None:
        super()._read_positions(weights)
        self.positions = self.positions[self.config["pad_token_id"] + 1 :]
        self.longest = len(self.positions)

    def feed(self, tokens: list[int], segments: list[int]) -> dict[str, Array]:
        return super().feed(tokens, [0] * len(tokens))


class Deberta(Bert):
    """Positions enter each layer's attention, as the distance between two tokens."""

    prefix = "deberta"
    projections = ("query_proj", "key_proj", "value_proj")
    head = ("pooler.dense", "Gelu", "classifier")
    score_terms = 3
    assumed = {
        "hidden_act": "gelu",
        "pooler_hidden_act": "gelu",
        "relative_attention": True,
        "share_att_key": True,
        "position_biased_input": False,
        "norm_rel_ebd": "layer_norm",
        "max_relative_positions": -1,
        "type_vocab_size": 0,
        "conv_kernel_size": 0,
    }

    def _read_positions(self, weights: Weights) -> None:
        """The row of the position table for each distance: near ones have their own, far ones share."""
        buckets = self.config["position_buckets"]
        near = buckets // 2
        distance = np.arange(1 - self.longest, self.longest)
        log_distance = np.log(np.maximum(abs(distance), near) / near)
        far = np.ceil(log_distance / np.log((self.longest - 1) / near) * (near - 1))
        bucket = np.where(abs(distance) <= near, distance, np.sign(distance) * (near + far))
        self.rows = np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int32)

    def feed(self, tokens: list[int], segments: list[int]) -> dict[str, Array]:
        places = np.arange(len(tokens))
        rows = self.rows[places[:, None] - places + self.longest - 1]
        first = int(rows.min())
        last = int(rows.max())
        return {
            "embedded": self.words[tokens],
            "first_row": np.array([first]),
            "end_row": np.array([last + 1]),
            "rows": np.repeat((rows - first)[None], self.heads, axis=0),
        }

    def write(self, graph: Graph) -> str:
        graph.input("first_row", TensorProto.INT64, 1)
        graph.input("end_row", TensorProto.INT64, 1)
        self._rows = graph.input("rows", TensorProto.INT32, 3)
        self._rows_by_key = _transposed(graph, self._rows)
        table = graph.op("Identity", graph.weights("deberta.encoder.rel_embeddings.weight"))
        self._table = graph.norm(table, "deberta.encoder.LayerNorm")
        return super().write(graph)

    def _scores(self, graph: Graph, query: str, key: str, name: str, is_last: bool) -> str:
        rows = self._rows
        rows_by_key = self._rows_by_key
        if is_last:
            rows = graph.op("Slice", rows, [0], [1], [1])
            rows_by_key = graph.op("Slice", rows_by_key, [0], [1], [2])
        to_position = self._against_positions(graph, query, f"{name}.attention.self.key_proj", rows)
        from_position = self._against_positions(graph, key, f"{name}.attention.self.query_proj", rows_by_key)
        content = super()._scores(graph, query, key, name, is_last)
        return graph.op("Sum", content, to_position, _transposed(graph, from_position))

    def _against_positions(self, graph: Graph, content: str, projection: str, rows: str) -> str:
        # The projected table is constant, so the runtime works it out once, when it loads the graph.
        table = self._by_head(graph, graph.exact_linear(self._table, projection))
        used = graph.op("Slice", table, "first_row", "end_row", [1])
        return graph.op("GatherElements", graph.op("MatMul", content, _transposed(graph, used)), rows, axis=2)


def _transposed(graph: Graph, value: str) -> str:
    return graph.op("Transpose", value, perm=[0, 2, 1])


ENCODERS: dict[str, type[Bert]] = {"bert": Bert, "roberta": Roberta, "xlm-roberta": Roberta, "deberta-v2": Deberta}
