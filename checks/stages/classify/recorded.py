"""The texts that a run has read, kept so that later quotes can be checked against them (T4)."""

from collections.abc import Collection, Sequence
from itertools import filterfalse

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import ClassifyKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.text import Analysis, RecordedText, label_of, lookup_names
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.events import Attempt, StepRef

TEXTS_OF_A_DOCUMENT = 32
LABELS_OF_A_RUN = 1_000
LONGEST_KEPT_LABEL = 512
"""A later step cannot cite by a longer one. All of a run's labels are one stored value."""
_CLAIM_ID_CHARS = 32


class _Run(Compact):
    """A run that has recorded sources."""

    expires: int
    labels: dict[str, list[bytes]] = {}
    """For each label, the texts that were last given it."""


class _LabelUse(Compact):
    """One text that an attempt gave a label to."""

    text_id: bytes
    step: str = ""
    """A hash of the step's id; empty where the first release stored the label."""
    attempt: int = 0


_run = msgspec.msgpack.Decoder(_Run)
_recorded = msgspec.msgpack.Decoder(RecordedText)
_uses = msgspec.msgpack.Decoder(list[_LabelUse])
_ids = msgspec.msgpack.Decoder(list[bytes])


class RecordedTexts:
    """One run's recorded texts, for the time of one attempt. They expire together once the run has been idle."""

    def __init__(self, stage: Stage, run_key: bytes, idle: int) -> None:
        self._stage = stage
        self._state = stage.state
        self._run_key = run_key
        self._idle = idle
        self._run = self._state.get(ClassifyKeys.RUN + run_key, _run)
        if self._run and self._run.expires < stage.now:
            forget_run(stage, run_key)
            self._run = None

    def of_document(self, document: str) -> list[RecordedText]:
        return self._load(self._stored_ids(document))

    def labels(self) -> Collection[str]:
        return self._run.labels if self._run else ()

    def with_label(self, label: str, inputs: Sequence[StepRef]) -> list[RecordedText]:
        uses = self._uses_of(label)
        steps = {(_hashed(ref.step_id), ref.attempt) for ref in inputs}
        by_inputs = [use for use in uses if (use.step, use.attempt) in steps]
        return self._load([use.text_id for use in by_inputs or uses])

    def _uses_of(self, label: str) -> list[_LabelUse]:
        if not self._run or label not in self._run.labels:
            return []
        uses = self._state.get(self._label_key(label), _uses)
        return uses or [_LabelUse(text_id) for text_id in self._run.labels[label]]

    def _label_key(self, label: str) -> bytes:
        return ClassifyKeys.TEXTS_OF_DOCUMENT + self._run_key + f"label {_hashed(label)}".encode()

    def _stored_ids(self, document: str) -> list[bytes]:
        if not self._run:
            return []
        return self._state.get(ClassifyKeys.TEXTS_OF_DOCUMENT + self._run_key + document.encode(), _ids) or []

    def _load(self, text_ids: list[bytes]) -> list[RecordedText]:
        newest_first = dict.fromkeys(reversed(text_ids))
        found = (self._state.get(ClassifyKeys.TEXT + self._run_key + text_id, _recorded) for text_id in newest_first)
        loaded = []
        for recorded in filter(None, found):
            charge(prices.LOADED_CHAR, len(recorded.source.content or "") + _CLAIM_ID_CHARS * len(recorded.claims))
            loaded.append(recorded)
        return loaded

    def keep(self, attempt: Attempt, analysis: Analysis) -> None:
        """Store what the attempt read, and note which of the run's texts its claims quote."""
        if not self._run and not analysis.sources:
            return
        expires = self._stage.now + self._idle
        run = self._run or _Run(expires)
        run.expires = expires
        if not self._run:
            self._stage.expire_at(expires, ClassifyKeys.RUN + self._run_key)
        if analysis.sources:
            self._store(attempt, analysis.sources, run)
        self._state.put(ClassifyKeys.RUN + self._run_key, run)
        self._run = run
        quoting: dict[str, dict[str, None]] = {}
        for claim in analysis.claims:
            for grade in claim.grades:
                for document in grade.documents:
                    quoting.setdefault(document, {})[claim.claim_id] = None
        for document, claim_ids in quoting.items():
            for text_id in self._stored_ids(document):
                self._note_quoted(text_id, claim_ids)

    def _note_quoted(self, text_id: bytes, claim_ids: Collection[str]) -> None:
        charge(prices.STATE_KEY, len(claim_ids))
        for recorded in self._load([text_id]):
            known = set(recorded.claims)
            for claim_id in filterfalse(known.__contains__, claim_ids):
                recorded.claims.append(claim_id)
                self._state.put(ClassifyKeys.TEXT + self._run_key + text_id, recorded)
                self._state.put(ClassifyKeys.ERASED_WITH + claim_id.encode() + self._run_key + text_id, True)

    def _store(self, attempt: Attempt, texts: list[RecordedText], run: _Run) -> None:
        by_document: dict[str, list[bytes]] = {}
        by_label: dict[str, list[bytes]] = {}
        for recorded in texts:
            text_id = self._store_text(recorded)
            for name in lookup_names(recorded):
                by_document.setdefault(name, []).append(text_id)
            label = label_of(recorded.source)
            if label is not None and len(label) <= LONGEST_KEPT_LABEL:
                by_label.setdefault(label, []).append(text_id)
        for document, text_ids in by_document.items():
            older = filterfalse(set(text_ids).__contains__, self._stored_ids(document))
            latest = [*older, *text_ids][-TEXTS_OF_A_DOCUMENT:]
            self._state.put(ClassifyKeys.TEXTS_OF_DOCUMENT + self._run_key + document.encode(), latest)
        for label, text_ids in by_label.items():
            given = [_LabelUse(text_id, _hashed(attempt.step_id), attempt.attempt) for text_id in text_ids]
            self._state.put(self._label_key(label), (self._uses_of(label) + given)[-TEXTS_OF_A_DOCUMENT:])
            run.labels.pop(label, None)  # so that it counts as the newest
            run.labels[label] = text_ids[-TEXTS_OF_A_DOCUMENT:]
        overlong = [label for label in run.labels if len(label) > LONGEST_KEPT_LABEL]  # the first release kept them
        for label in dict.fromkeys(list(run.labels)[:-LABELS_OF_A_RUN] + overlong):
            del run.labels[label]
            self._state.delete(self._label_key(label))

    def _store_text(self, recorded: RecordedText) -> bytes:
        charge(prices.STATE_KEY, 2 + len(recorded.documents))
        text_id = digest(msgspec.msgpack.encode(recorded.source)).encode()[:20]
        key = ClassifyKeys.TEXT + self._run_key + text_id
        if not (self._run and self._state.get(key, _recorded)):
            self._state.put(key, recorded)
            for document in recorded.documents:
                self._state.put(ClassifyKeys.ERASED_WITH + document.encode() + self._run_key + text_id, True)
        return text_id


def _hashed(name: str) -> str:
    return digest(name.encode())[:12]


def expire_run(stage: Stage, key: bytes) -> None:
    run = stage.state.get(key, _run)
    if run:
        if run.expires < stage.now:
            forget_run(stage, key.removeprefix(ClassifyKeys.RUN))
        else:
            stage.expire_at(run.expires, key)


def forget_run(stage: Stage, run: bytes) -> None:
    for key in stage.state.keys(ClassifyKeys.TEXT + run):
        _forget(stage, key)
    for key in stage.state.keys(ClassifyKeys.TEXTS_OF_DOCUMENT + run):
        stage.state.delete(key)
    stage.state.delete(ClassifyKeys.RUN + run)


def forget_texts(stage: Stage, tenant: str, document_or_claim: str) -> bool:
    """Some of them. Returns whether more may be left."""
    prefix = ClassifyKeys.ERASED_WITH + document_or_claim.encode()
    keys = stage.state.keys(prefix + f"{tenant}\0".encode(), stage.erased_at_a_time)
    for key in keys:
        _forget(stage, ClassifyKeys.TEXT + key.removeprefix(prefix))
        stage.state.delete(key)
    return len(keys) == stage.erased_at_a_time


def _forget(stage: Stage, key: bytes) -> None:
    recorded = stage.state.get(key, _recorded)
    if recorded:
        for name in recorded.documents + recorded.claims:
            stage.state.delete(ClassifyKeys.ERASED_WITH + name.encode() + key.removeprefix(ClassifyKeys.TEXT))
        stage.state.delete(key)
