"""The texts that a run has read, kept so that later quotes can be checked against them (T4)."""

from collections.abc import Collection

import msgspec

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import ClassifyKeys
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.checks.text import Analysis, RecordedText, label_of
from evidence_ledger.schemas.digests import digest

TEXTS_OF_A_DOCUMENT = 32
LABELS_OF_A_RUN = 1_000


class _Run(Compact):
    expires: int
    labels: dict[str, list[bytes]] = {}


_run = msgspec.msgpack.Decoder(_Run)
_recorded = msgspec.msgpack.Decoder(RecordedText)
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

    def with_label(self, label: str) -> list[RecordedText]:
        return self._load(self._run.labels.get(label, [])) if self._run else []

    def _stored_ids(self, document: str) -> list[bytes]:
        if not self._run:
            return []
        return self._state.get(ClassifyKeys.TEXTS_OF_DOCUMENT + self._run_key + document.encode(), _ids) or []

    def _load(self, text_ids: list[bytes]) -> list[RecordedText]:
        newest_first = dict.fromkeys(reversed(text_ids))
        found = (self._state.get(ClassifyKeys.TEXT + self._run_key + text_id, _recorded) for text_id in newest_first)
        return [recorded for recorded in found if recorded]

    def keep(self, analysis: Analysis) -> None:
        """Store what the attempt read, and note which of the run's texts its claims quote."""
        if not self._run and not analysis.sources:
            return
        expires = self._stage.now + self._idle
        run = self._run or _Run(expires)
        run.expires = expires
        if not self._run:
            self._stage.expire_at(expires, ClassifyKeys.RUN + self._run_key)
        if analysis.sources:
            self._store(analysis.sources, run)
        self._state.put(ClassifyKeys.RUN + self._run_key, run)
        self._run = run
        for claim in analysis.claims:
            for grade in claim.grades:
                for document in grade.documents:
                    self._note_quoted(claim.claim_id, document)

    def _note_quoted(self, claim_id: str, document: str) -> None:
        for text_id in self._stored_ids(document):
            key = ClassifyKeys.TEXT + self._run_key + text_id
            recorded = self._state.get(key, _recorded)
            if recorded and claim_id not in recorded.claims:
                recorded.claims.append(claim_id)
                self._state.put(key, recorded)
                self._state.put(ClassifyKeys.ERASED_WITH + claim_id.encode() + self._run_key + text_id, True)

    def _store(self, texts: list[RecordedText], run: _Run) -> None:
        by_document: dict[str, list[bytes]] = {}
        by_label: dict[str, list[bytes]] = {}
        for recorded in texts:
            text_id = self._store_text(recorded)
            if recorded.source.content:
                for document in recorded.documents:
                    by_document.setdefault(document, []).append(text_id)
            label = label_of(recorded.source)
            if label is not None:
                by_label.setdefault(label, []).append(text_id)
        for document, text_ids in by_document.items():
            older = [text_id for text_id in self._stored_ids(document) if text_id not in text_ids]
            latest = (older + text_ids)[-TEXTS_OF_A_DOCUMENT:]
            self._state.put(ClassifyKeys.TEXTS_OF_DOCUMENT + self._run_key + document.encode(), latest)
        for label, text_ids in by_label.items():
            run.labels.pop(label, None)  # so that it counts as the newest
            run.labels[label] = text_ids[-TEXTS_OF_A_DOCUMENT:]
        for label in list(run.labels)[:-LABELS_OF_A_RUN]:
            del run.labels[label]

    def _store_text(self, recorded: RecordedText) -> bytes:
        text_id = digest(msgspec.msgpack.encode(recorded.source)).encode()[:20]
        key = ClassifyKeys.TEXT + self._run_key + text_id
        if not (self._run and self._state.get(key, _recorded)):
            self._state.put(key, recorded)
            for document in recorded.documents:
                self._state.put(ClassifyKeys.ERASED_WITH + document.encode() + self._run_key + text_id, True)
        return text_id


def expire_run(stage: Stage, key: bytes) -> None:
    if run := stage.state.get(key, _run):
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


def forget_texts(stage: Stage, tenant: str, document_or_claim: str) -> None:
    prefix = ClassifyKeys.ERASED_WITH + document_or_claim.encode()
    for key in stage.state.keys(prefix + f"{tenant}\0".encode()):
        _forget(stage, ClassifyKeys.TEXT + key.removeprefix(prefix))


def _forget(stage: Stage, key: bytes) -> None:
    if recorded := stage.state.get(key, _recorded):
        for name in recorded.documents + recorded.claims:
            stage.state.delete(ClassifyKeys.ERASED_WITH + name.encode() + key.removeprefix(ClassifyKeys.TEXT))
        stage.state.delete(key)
