"""Which records a webhook is told of, and as what message."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from evidence_ledger.app.formatting import safe
from evidence_ledger.app.webhooks.config import Webhook
from evidence_ledger.app.webhooks.lookups import Lookups
from evidence_ledger.app.webhooks.messages import (
    MOST_LISTED,
    Action,
    DependencyMessage,
    Message,
    VerdictMessage,
    message_id,
)
from evidence_ledger.checks.identity.ids import SKILL_PREFIX
from evidence_ledger.schemas import topics
from evidence_ledger.schemas.answers import ClaimChange, Outcome, Verdict
from evidence_ledger.schemas.reasons import advice_for
from evidence_ledger.sinks import records
from evidence_ledger.sinks.queries import reliance
from evidence_ledger.sinks.queries.claim_history import wordings
from evidence_ledger.sinks.tenancy import TenantDatabase

_MOST_LINES = 20
_LONGEST_LINE = 500
_ONE_ATTEMPT = "run_id = {run:String} AND step_id = {step:String} AND attempt = {attempt:UInt64}"


class Feed(ABC):
    """One kind of message for one webhook. It has a consumer group of its own, so it holds up no other."""

    kind: str
    reads: tuple[topics.Topic, ...]

    def __init__(self, webhook: Webhook, lookups: Lookups) -> None:
        self.webhook = webhook
        self._lookups = lookups

    @abstractmethod
    async def messages(self, read: Sequence[object]) -> dict[int, Message]:
        """The messages without text, by the index of their record. Raises LedgerError if it must be called again."""

    @abstractmethod
    def _words(self, message: Message, database: TenantDatabase) -> list[str]:
        """What the ledger still holds of the words that a message is about."""

    async def text_for(self, message: Message) -> list[str]:
        """From ClickHouse and not from the record, since Kafka's copy outlasts an erasure."""
        words = await self._lookups.ask(message.tenant, partial(self._words, message))
        kept = [line for line in words if line and line != records.ERASED]
        return [safe(line, _LONGEST_LINE) for line in kept[:_MOST_LINES]]


class VerdictFeed(Feed):
    """Verdicts with a chosen reason or flag."""

    kind = "verdict"
    reads = (topics.VERDICTS,)

    async def messages(self, read: Sequence[object]) -> dict[int, Message]:
        found: dict[int, Message] = {}
        for index, record in enumerate(read):
            if isinstance(record, Verdict) and self._is_chosen(record):
                found[index] = self._message(record)
        if found and self.webhook.text:
            await self._lookups.wait_for_sink()
        return found

    def _is_chosen(self, verdict: Verdict) -> bool:
        return self.webhook.covers(verdict.tenant) and not self.webhook.reasons.isdisjoint(advice_for(verdict))

    def _message(self, verdict: Verdict) -> Message:
        return VerdictMessage(
            id=message_id(verdict),
            time=verdict.recorded_at,
            tenant=verdict.tenant,
            reasons=list(advice_for(verdict)),
            run_id=verdict.run_id,
            step_id=verdict.step_id,
            attempt=verdict.attempt,
            verdict=verdict.verdict,
            claim_ids=[claim.claim_id for claim in verdict.claims[:MOST_LISTED]],
        )

    def _words(self, message: Message, database: TenantDatabase) -> list[str]:
        assert isinstance(message, VerdictMessage)
        identity = {"run": message.run_id, "step": message.step_id, "attempt": message.attempt}
        words = []
        for step in records.steps(database, _ONE_ATTEMPT, identity):
            if step.verdict is None:
                continue
            if step.verdict.grounding:
                words += [finding.text for finding in step.verdict.grounding.findings]
            words += [matched for found in step.verdict.instructions for matched in found.words]
            claims = zip(step.claims_said, step.verdict.claims, strict=False)
            words += [said.text for said, judged in claims if judged.flags or judged.level == "D"]
        return words


class _Change(NamedTuple):
    """A claim or skill has a new status."""

    record: ClaimChange | Outcome
    dependency: str
    status: str
    rivals: list[str]


def _change_in(record: object) -> _Change | None:
    if isinstance(record, ClaimChange) and record.status != record.previous_status:
        return _Change(record, record.claim_id, record.status, record.rivals)
    if isinstance(record, Outcome) and record.kind == "retract" and not record.refused:
        target = record.id or ""
        if target.startswith(SKILL_PREFIX):  # the topic `changes` tells only of claims
            return _Change(record, target, "retracted", [])
    return None


class DependencyFeed(Feed):
    """Changes to claims and skills that dispatched actions relied on, however far down their chain."""

    kind = "dependency"
    reads = (topics.CHANGES, topics.OUTCOMES)

    async def messages(self, read: Sequence[object]) -> dict[int, Message]:
        by_tenant: defaultdict[str, dict[int, _Change]] = defaultdict(dict)
        for index, change in enumerate(map(_change_in, read)):
            if change and change.status in self.webhook.dependencies and self.webhook.covers(change.record.tenant):
                by_tenant[change.record.tenant][index] = change
        if by_tenant:
            await self._lookups.wait_for_sink()  # or an action just before the change would be missed
        found: dict[int, Message] = {}
        for tenant, changes in by_tenant.items():
            found |= await self._lookups.ask(tenant, partial(_dependency_messages, changes))
        return found

    def _words(self, message: Message, database: TenantDatabase) -> list[str]:
        assert isinstance(message, DependencyMessage)
        if message.reasons == ["erased"]:  # the tables may not have been rewritten yet
            return []
        claim_ids = [message.dependency, *message.rivals[:_MOST_LINES]]
        known = wordings(database, claim_ids)
        return [known[claim_id][-1][1] for claim_id in claim_ids if claim_id in known]


def _dependency_messages(changes: dict[int, _Change], database: TenantDatabase) -> dict[int, Message]:
    planned_on = reliance.planned_on(database, {change.dependency for change in changes.values()})
    found: dict[int, Message] = {}
    for index, change in changes.items():
        if change.dependency not in planned_on:
            continue
        rows = reliance.actions_on(database, change.dependency, change.record.recorded_at, MOST_LISTED)
        if rows:
            found[index] = DependencyMessage(
                id=message_id(change.record),
                time=change.record.recorded_at,
                tenant=change.record.tenant,
                reasons=[change.status],
                dependency=change.dependency,
                rivals=change.rivals[:MOST_LISTED],
                actions=[Action(row["plan_id"], row["run_id"], row["step_id"]) for row in rows],
                action_count=rows[0]["total"],
            )
    return found
