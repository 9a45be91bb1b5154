"""What an event must satisfy beyond its types (L6), whichever form it came in."""

import math
from typing import NamedTuple

from evidence_ledger.schemas.commands import MarkFinding, kind_of, required_fields
from evidence_ledger.schemas.events import Attempt, Claim
from evidence_ledger.schemas.findings import attempt_named_by
from evidence_ledger.schemas.requests import ALL_TENANTS, Request


class MessageSize(NamedTuple):
    """The largest Kafka message that a deployment writes, and the limits that follow from it."""

    total: int

    @property
    def event(self) -> int:
        """What the stages make of an event can be a few times its size."""
        return self.total // 4

    @property
    def kept(self) -> int:
        """Of a rejected record."""
        return self.total // 2

    @property
    def value(self) -> int:
        """An item, a stored value or an answer.

        The rest is for key, headers, and bytes that do not compress.
        """
        return self.total - self.total // 16


SMALLEST_MESSAGE = MessageSize(1_000_000)
LARGEST_MESSAGE = MessageSize(32 * 2**20)
"""In force until a deployment ledgers another."""

MAX_EVENT_BYTES = LARGEST_MESSAGE.event
MAX_KEPT_BYTES = LARGEST_MESSAGE.kept
MAX_CLAIMS = 1_000
MAX_EVIDENCE = 100
MAX_SOURCES = 10_000
MAX_CALLS = 1_000
MAX_INPUTS = 10_000
MAX_DEPENDENCIES = 1_000
MAX_JSON_DEPTH = 100
MAX_ID_LENGTH = 512
MAX_ATTEMPT_NUMBER = 2**31 - 1
MAX_PLAN_SECONDS = 60
MAX_WATCH_SECONDS = 100 * 365 * 86_400
MAX_SKILL_REQUIREMENT = 1_000


class InvalidEvent(ValueError):
    """An event that can never be accepted. `code` is the rejection's code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def over_limit(where: str, count: int, limit: int, unit: str) -> InvalidEvent:
    return InvalidEvent("limit_exceeded", f"{where}: {count:,} {unit}, but the limit is {limit:,}")


def too_deep() -> InvalidEvent:
    return InvalidEvent("limit_exceeded", f"JSON is nested more than {MAX_JSON_DEPTH} deep, which is the limit")


def too_large(size: int, limit: int) -> InvalidEvent:
    message = f"the event has {size:,} bytes, but the limit is {limit / 2**20:.3g} MiB"
    return InvalidEvent("limit_exceeded", message)


def check_size(size: int, limit: int = MAX_EVENT_BYTES) -> None:
    if size > limit:
        raise too_large(size, limit)


def check_event(event: Attempt | Request) -> None:
    check_id("tenant", event.tenant)
    if event.tenant == ALL_TENANTS and not (isinstance(event, Request) and event.kind == "policy"):
        raise InvalidEvent("invalid_field", f"tenant: {ALL_TENANTS} is kept for the deployment's policy")
    if isinstance(event, Attempt):
        _check_attempt(event)
    else:
        _check_request(event)


def check_id(field: str, value: str) -> None:
    if not value or value.isspace():
        raise InvalidEvent("missing_field", f"{field}: must not be empty")
    if len(value) > MAX_ID_LENGTH:
        raise over_limit(field, len(value), MAX_ID_LENGTH, "characters")
    if "\0" in value:
        raise InvalidEvent("invalid_field", f"{field}: must not hold a NUL character")


def _check_count(where: str, items: int, limit: int, unit: str) -> None:
    if items > limit:
        raise over_limit(where, items, limit, unit)


def _check_attempt(attempt: Attempt) -> None:
    check_id("run_id", attempt.run_id)
    check_id("step_id", attempt.step_id)
    if not 1 <= attempt.attempt <= MAX_ATTEMPT_NUMBER:
        raise InvalidEvent("invalid_field", f"attempt: must be from 1 to {MAX_ATTEMPT_NUMBER:,}")
    for step in filter(None, (*attempt.inputs_from, attempt.compensates)):
        if not 0 <= step.attempt <= MAX_ATTEMPT_NUMBER:
            cause = f"must be from 1 to {MAX_ATTEMPT_NUMBER:,}"
            raise InvalidEvent("invalid_field", f"inputs_from, compensates: the attempt of a step {cause}")
    _check_count("claims", len(attempt.claims), MAX_CLAIMS, "claims")
    _check_count("sources", len(attempt.sources), MAX_SOURCES, "sources")
    _check_count("calls", len(attempt.calls), MAX_CALLS, "calls")
    if attempt.fingerprint is not None:
        check_id("fingerprint", attempt.fingerprint)
    if attempt.formerly:
        check_id("formerly.step_id", attempt.formerly.step_id)
        if attempt.formerly.first_step_id is not None:
            check_id("formerly.first_step_id", attempt.formerly.first_step_id)
    _check_count("inputs_from", len(attempt.inputs_from), MAX_INPUTS, "inputs")
    for index, claim in enumerate(attempt.claims):
        _check_claim(f"claims[{index}]", claim)


def _check_claim(where: str, claim: Claim) -> None:
    if not claim.text or claim.text.isspace():
        raise InvalidEvent("missing_field", f"{where}.text: must not be empty")
    if len(claim.evidence) > MAX_EVIDENCE:
        raise over_limit(f"{where}.evidence", len(claim.evidence), MAX_EVIDENCE, "pieces of evidence")
    if claim.depends_on:
        _check_ids(f"{where}.depends_on", claim.depends_on)
    if claim.valid_from and claim.valid_to and claim.valid_to <= claim.valid_from:
        raise InvalidEvent("invalid_field", f"{where}.valid_to: must be later than valid_from")


def _check_ids(where: str, ids: list[str]) -> None:
    _check_count(where, len(ids), MAX_DEPENDENCIES, "ids")
    for each in ids:
        check_id(where, each)


def _check_request(request: Request) -> None:
    check_id("request_id", request.request_id)
    kind = kind_of(request)
    for field in required_fields(kind):
        value = getattr(request, field)
        if value is None or (isinstance(value, str) and not value.strip()):
            raise InvalidEvent("missing_field", f"{field}: a {request.kind} request needs it")
    ids = ["run_id", "step_id", "verifier", "task"]
    if kind.target_is_id:
        ids.append("target")
    for field in ids:
        value = getattr(request, field)
        if value is not None:
            check_id(field, value)
    _check_ids("claims", request.claims)
    if kind.results and request.result not in kind.results:
        raise InvalidEvent("invalid_field", f"result: must be one of {', '.join(kind.results)}")
    if kind.command is MarkFinding and attempt_named_by(request.target or "") is None:
        raise InvalidEvent("invalid_field", "target: must name a finding, such as ungrounded_value:1")
    _check_numbers(request)


def _check_numbers(request: Request) -> None:
    name = "max_age"
    longest = MAX_WATCH_SECONDS
    if request.kind == "prepare":
        name = "ttl"
        longest = MAX_PLAN_SECONDS
    if request.seconds is not None and (math.isnan(request.seconds) or not 0 < request.seconds <= longest):
        raise InvalidEvent("invalid_field", f"seconds ({name}): must be above 0 and at most {longest:,}")
    for field in ("min_tasks", "min_verifiers"):
        if not 1 <= getattr(request, field) <= MAX_SKILL_REQUIREMENT:
            raise InvalidEvent("invalid_field", f"{field}: must be from 1 to {MAX_SKILL_REQUIREMENT:,}")
