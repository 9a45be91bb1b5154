"""The answers that have been given, kept for later steps (G2) and for events that come again (L2)."""

import msgspec

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import run_key
from evidence_ledger.checks.stages.stage import Stage
from evidence_ledger.schemas.answers import Outcome, Verdict
from evidence_ledger.schemas.digests import without_text
from evidence_ledger.schemas.times import DAY

_VERDICT = b"v"
_OUTCOME = b"o"
_QUOTES = b"q"
_OUTCOME_MEMORY = 2 * DAY  # longer than CLASSIFY knows a request's id


class StoredVerdict(Compact):
    failed: bool
    encoded: bytes
    disowned: bool = False
    """Whether memory has been told that its run is erased."""

    @property
    def verdict(self) -> Verdict:
        return _verdict.decode(self.encoded)


_kept = msgspec.msgpack.Decoder(StoredVerdict)
_verdict = msgspec.msgpack.Decoder(Verdict)
_outcome = msgspec.msgpack.Decoder(Outcome)
_encode = msgspec.msgpack.Encoder().encode


class Archive:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._state = stage, stage.state

    def kept(self, event_key: bytes) -> StoredVerdict | None:
        return self._state.get(_VERDICT + event_key, _kept)

    def answer(self, event_key: bytes) -> Verdict | Outcome | None:
        kept = self.kept(event_key)
        return kept.verdict if kept else self._state.get(_OUTCOME + event_key, _outcome)

    def keep_verdict(self, event_key: bytes, verdict: Verdict) -> None:
        self._state.put(_VERDICT + event_key, StoredVerdict(verdict.verdict == "failed", _encode(verdict)))
        if verdict.text_hash:  # it quotes outside text, which an erasure must be able to find
            for name in sorted(names_in(verdict)):
                self._state.put(_QUOTES + name.encode() + event_key, True)

    def keep_outcome(self, event_key: bytes, outcome: Outcome) -> None:
        self._state.put(_OUTCOME + event_key, outcome)
        self._stage.expire_at(self._stage.now + _OUTCOME_MEMORY, _OUTCOME + event_key)

    def erase_quotes(self, tenant: str, claim_or_document: str) -> None:
        """From the whole of each run that quoted it, since a later step may have repeated the words."""
        prefix, runs = _QUOTES + claim_or_document.encode(), set()
        for key in self._state.keys(prefix + f"{tenant}\0".encode()):
            self._state.delete(key)
            runs.add(run_key(tenant, key.split(b"\0")[1].decode()))
        for run in sorted(runs):
            for key in self._state.keys(_VERDICT + run):
                self._strip(key.removeprefix(_VERDICT), disowned=False)

    def erase_run(self, run: bytes) -> list[Verdict]:
        """Returns the verdicts whose claims memory must be told to withdraw_support."""
        event_keys = [key.removeprefix(_VERDICT) for key in self._state.keys(_VERDICT + run)]
        fresh = [event_key for event_key in event_keys if (kept := self.kept(event_key)) and not kept.disowned]
        return [self._strip(event_key, disowned=True) for event_key in fresh]

    def _strip(self, event_key: bytes, *, disowned: bool) -> Verdict:
        kept = self.kept(event_key)
        assert kept is not None
        verdict = without_text(kept.verdict)
        self._state.put(_VERDICT + event_key, StoredVerdict(kept.failed, _encode(verdict), kept.disowned or disowned))
        return verdict


def names_in(verdict: Verdict) -> set[str]:
    """The ids of the claims that an attempt made, and of the documents that it read or cited."""
    cited = {evidence.document for claim in verdict.claims for evidence in claim.evidence}
    return (cited | {s.document for s in verdict.sources} | {claim.claim_id for claim in verdict.claims}) - {""}
