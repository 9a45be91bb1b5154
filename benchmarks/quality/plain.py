"""The baseline: the same model as it comes, in PyTorch, taking its top class for the whole passage."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from evidence_ledger.app.semantic.model_files import ModelFiles
from evidence_ledger.checks.judging import Pair, Score

_BATCH = 8
_STANCES = ("supports", "unconfirmed", "refutes")


class PlainJudge:
    """A `Judge` with no selection, rules or calibration."""

    def __init__(self, files: ModelFiles) -> None:
        torch.set_num_threads(1)
        self.identity = files.name
        self._classes = files.classes
        self._tokenizer = AutoTokenizer.from_pretrained(files.folder)
        self._model = AutoModelForSequenceClassification.from_pretrained(files.folder, dtype=torch.float32).eval()

    def judge(self, pairs: Sequence[Pair]) -> list[Score]:
        """Pairs of like length go together, so that padding does not flatter the comparison."""
        order = sorted(range(len(pairs)), key=lambda at: len(pairs[at].passage) + len(pairs[at].claim))
        scores = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            scores.update(zip(batch, self._judge_batch([pairs[at] for at in batch]), strict=True))
        return [scores[at] for at in range(len(pairs))]

    def _judge_batch(self, pairs: list[Pair]) -> list[Score]:
        passages = [pair.passage for pair in pairs]
        claims = [pair.claim for pair in pairs]
        inputs = self._tokenizer(passages, claims, padding=True, truncation=True, max_length=512, return_tensors="pt")
        with torch.inference_mode():
            rows = self._model(**inputs).logits.softmax(-1)[:, self._classes].tolist()
        return [Score(_STANCES[row.index(max(row))], row[0], row[2]) for row in rows]
