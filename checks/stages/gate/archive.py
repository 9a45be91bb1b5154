"""The answers that have been given, kept for later steps (G2) and for events that come again (L2)."""

import msgspec
from msgspec.structs import replace

from evidence_ledger.checks.stages.items import Compact
from evidence_ledger.checks.stages.keys import GateKeys, run_key, run_of
from evidence_ledger.checks.stages.stage import KEYS_AT_A_TIME, Stage
from evidence_ledger.schemas.answers import EvidenceVerdict, Outcome, Verdict
from evidence_ledger.schemas.digests import without_text
from evidence_ledger.schemas.times import DAY

_RECALL_MEMORY = 7 * DAY
_MOST_RECALLED_NAMES = 3_000


class StoredVerdict(Compact):
    """A verdict, decoded only when more is wanted than whether it failed."""

    failed: bool
    encoded: bytes
    disowned: bool = False
    """Whether memory has been told that its run is erased."""
    recalled: list[str] = []
    """Names under which it is filed because its run had read memory, whose words it may quote."""

    @property
    def verdict(self) -> Verdict:
        return _verdict.decode(self.encoded)


_stored_verdict = msgspec.msgpack.Decoder(StoredVerdict)
_verdict = msgspec.msgpack.Decoder(Verdict)
_outcome = msgspec.msgpack.Decoder(Outcome)
_names = msgspec.msgpack.Decoder(list[str])
_encode = msgspec.msgpack.Encoder().encode


class Archive:
    """Verdicts until their run is closed, and outcomes for as long as their request could come again."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._state = stage.state

    def stored_verdict(self, event_key: bytes) -> StoredVerdict | None:
        return self._state.get(GateKeys.VERDICT + event_key, _stored_verdict)

    def answer(self, event_key: bytes) -> Verdict | Outcome | None:
        stored = self.stored_verdict(event_key)
        return stored.verdict if stored else self._state.get(GateKeys.OUTCOME + event_key, _outcome)

    def keep_verdict(self, event_key: bytes, verdict: Verdict, *, may_be_quoted: bool = False) -> None:
        stored = StoredVerdict(verdict.verdict == "failed", _encode(verdict))
        if verdict.text_hash:
            stored.recalled = self._take_recalled(run_key(verdict.tenant, verdict.run_id))
        self._state.put(GateKeys.VERDICT + event_key, stored)
        if verdict.text_hash or may_be_quoted:  # an erasure must be able to find every quote of outside text
            for name in sorted(names_in(verdict).union(stored.recalled)):
                self._state.put(GateKeys.QUOTED_IN + name.encode() + event_key, True)

    def note_recalled(self, run: bytes, names: set[str]) -> None:
        """The run has read claims from memory. Its next verdict that quotes anything is filed under their names."""
        key = GateKeys.RECALLED + run
        earlier = self._state.get(key, _names)
        if earlier is None:
            self._stage.expire_at(self._stage.now + _RECALL_MEMORY, key)
        self._state.put(key, sorted(names.union(earlier or ()))[:_MOST_RECALLED_NAMES])

    def _take_recalled(self, run: bytes) -> list[str]:
        names = self._state.get(GateKeys.RECALLED + run, _names)
        if names is None:
            return []
        self._state.delete(GateKeys.RECALLED + run)
        return names

    def keep_outcome(self, event_key: bytes, outcome: Outcome) -> None:
        self._state.put(GateKeys.OUTCOME + event_key, outcome)

    def forget_outcome(self, event_key: bytes) -> None:
        self._state.delete(GateKeys.OUTCOME + event_key)

    def erase_quotes(self, tenant: str, name: str) -> bool:
        """From the whole of some runs that quoted the claim, document or run: a later step may repeat the words.

        Returns whether more may be left.
        """
        prefix = GateKeys.QUOTED_IN + name.encode()
        most = self._stage.erased_at_a_time
        quotes = self._state.keys(prefix + f"{tenant}\0".encode(), most)
        runs = list(dict.fromkeys(run_key(*run_of(key.removeprefix(prefix))) for key in quotes))
        is_cut_short = len(quotes) == most
        if is_cut_short:
            quotes += self._state.keys(prefix + runs[-1])  # or that run would be gone through again
        verdicts = [key for run in runs for key in self._state.keys(GateKeys.VERDICT + run)]
        for key in verdicts:
            self._strip(key.removeprefix(GateKeys.VERDICT), disowned=False)
        for key in quotes:
            self._state.delete(key)
        return is_cut_short

    def erase_run(self, run: bytes) -> list[Verdict]:
        """Returns the verdicts whose claims memory must be told to withdraw."""
        verdicts = []
        for key in self._state.keys(GateKeys.VERDICT + run):
            event_key = key.removeprefix(GateKeys.VERDICT)
            stored = self.stored_verdict(event_key)
            if stored and not stored.disowned:
                verdicts.append(self._strip(event_key, disowned=True))
        return verdicts

    def close_run(self, run: bytes, start: bytes) -> bytes | None:
        """Drop some of a run's verdicts, from the event key `start` on. Returns where to go on, if any are left."""
        keys = self._state.keys(GateKeys.VERDICT + run, KEYS_AT_A_TIME + 1, start=GateKeys.VERDICT + start)
        event_keys = [key.removeprefix(GateKeys.VERDICT) for key in keys]
        for event_key in event_keys[:KEYS_AT_A_TIME]:
            self._drop(event_key)
        return event_keys[-1] if len(event_keys) > KEYS_AT_A_TIME else None

    def _drop(self, event_key: bytes) -> None:
        stored = self.stored_verdict(event_key)
        assert stored is not None
        verdict = stored.verdict
        for name in sorted(names_in(verdict).union(stored.recalled)):
            self._state.delete(GateKeys.QUOTED_IN + name.encode() + event_key)
        if verdict.claims and not stored.disowned:
            self._state.put(GateKeys.VERDICT + event_key, StoredVerdict(stored.failed, _encode(_for_erasure(verdict))))
        else:
            self._state.delete(GateKeys.VERDICT + event_key)

    def _strip(self, event_key: bytes, *, disowned: bool) -> Verdict:
        stored = self.stored_verdict(event_key)
        assert stored is not None
        verdict = without_text(stored.verdict)
        stripped = replace(stored, encoded=_encode(verdict), disowned=stored.disowned or disowned)
        self._state.put(GateKeys.VERDICT + event_key, stripped)
        return verdict


def _for_erasure(verdict: Verdict) -> Verdict:
    """What it takes to withdraw an attempt's claims from memory, should its run be erased. It holds no text."""
    claims = []
    for claim in verdict.claims:
        evidence = [
            EvidenceVerdict(level=each.level, stance=each.stance, document=each.document) for each in claim.evidence
        ]
        claims.append(replace(claim, independent_sources=0, rivals=[], evidence=evidence, text=None))
    return Verdict(
        tenant=verdict.tenant,
        run_id=verdict.run_id,
        step_id=verdict.step_id,
        attempt=verdict.attempt,
        verdict=verdict.verdict,
        reasons=verdict.reasons,
        claims=claims,
    )


def names_in(verdict: Verdict) -> set[str]:
    """The ids of the claims that an attempt made, and of the documents that it read or cited."""
    cited = {evidence.document for claim in verdict.claims for evidence in claim.evidence}
    return (cited | {s.document for s in verdict.sources} | {claim.claim_id for claim in verdict.claims}) - {""}
