"""Runs an inference model on one premise and hypothesis, on one core."""

from typing import NamedTuple

import numpy as np
import onnxruntime
from safetensors import safe_open
from tokenizers import Tokenizer

from evidence_ledger.schemas.errors import LedgerError

from .encoders import ENCODERS, Bert
from .graph import Array, Graph
from .graph_cache import cached_graph
from .model_files import TOKENIZER, WEIGHTS, ModelFiles


class Logits(NamedTuple):
    """The model's raw output for each of its classes."""

    entailment: float
    neutral: float
    contradiction: float


class Network:
    """A model that is loaded and ready: its tokenizer, its embeddings and its graph. Raises LedgerError."""

    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        kind = _encoder_of(files)
        try:
            self._tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
            self._encoder, self._session = _load(files, kind)
        except Exception as error:  # these libraries raise plain exceptions for a damaged file
            raise LedgerError(f"cannot load the model {files.name}: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A "[SEP]" in a passage is text, and must not end the premise.
        self._tokenizer.encode_special_tokens = True

    def infer(self, premise: str, hypothesis: str) -> Logits | None:
        """None if the two are too long for the model. Nothing is cut off here, as it could be the claim."""
        encoded = self._tokenizer.encode(_encodable(premise), _encodable(hypothesis))
        if len(encoded.ids) > self._encoder.longest:
            return None
        [[logits]] = self._session.run(None, self._encoder.feed(encoded.ids, encoded.type_ids))
        return Logits(*logits[self.files.classes].tolist())


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _encoder_of(files: ModelFiles) -> type[Bert]:
    config = files.config
    kind = ENCODERS.get(config.get("model_type", ""))
    if kind is None:
        raise LedgerError(
            f"the model {files.name} is of type {config.get('model_type')}; the built-in judge runs "
            f"{', '.join(ENCODERS)}. Plug in a judge of your own for any other"
        )
    for setting, value in kind.assumed.items():
        if config.get(setting, value) != value:
            raise LedgerError(f"the model {files.name} has {setting} = {config[setting]}; only {value} is run")
    return kind


def _load(files: ModelFiles, kind: type[Bert]) -> tuple[Bert, onnxruntime.InferenceSession]:
    with safe_open(files.folder / WEIGHTS, "numpy") as file:

        def weights(name: str) -> Array:
            return np.asarray(file.get_tensor(name), np.float32)

        def build() -> bytes:
            graph = Graph(weights, files.config["layer_norm_eps"])
            return graph.serialize(encoder.write(graph))

        encoder = kind(files.config, weights)
        model = cached_graph(files, build)
    options = onnxruntime.SessionOptions()
    # Short sequences gain little from threads. More workers, or more callers, use more cores.
    options.intra_op_num_threads = 1
    return encoder, onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
