"""What a call can raise. All are `LedgerError`s, and after any of them the caller must not go on."""

from collections.abc import Iterator
from contextlib import contextmanager

from evidence_ledger.schemas.answers import Verdict
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.events import Check
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.reasons import ADVICE, advice_for


class Rejected(LedgerError, InvalidEvent):
    """The event or request can never be accepted as it is.

    `code` says why. It is a `ValueError` too.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.args = (code, message)  # so that it can be pickled

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class NoAnswer(LedgerError, TimeoutError):
    """No answer came in time. The event may still be ledgered; sending it again is safe."""


class DeliveryFailed(LedgerError):
    """Events that were emitted earlier may not have reached the ledger.

    Sending them again is safe.
    """


class DeliveryRefused(DeliveryFailed):
    """The ledger answered, and will not take the events however often they are sent."""


class Refused(LedgerError):
    """The ledger did not carry out a request. `reason` says why."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class ActionRefused(Refused):
    """An action was not prepared, or its handler was not called."""


class StepFailed(LedgerError):
    """A recorded step failed the gate.

    The message says what would mend it, and never holds the output.
    """

    def __init__(self, verdict: Verdict, failed_checks: list[Check]) -> None:
        super().__init__(verdict, failed_checks)
        self.verdict = verdict
        self.reasons = verdict.reasons
        self.failed_checks = failed_checks

    def __str__(self) -> str:
        verdict = self.verdict
        causes = [*verdict.reasons, *(f"{check.verifier}: {check.result}" for check in self.failed_checks)]
        refused = [claim for claim in verdict.claims if claim.level == "D"]
        defects = [why for claim in refused for each in claim.evidence for why in each.reasons]
        flags_count = "flagged_not_allowed" in verdict.reasons
        codes = advice_for(verdict) if flags_count else dict.fromkeys([*verdict.reasons, *defects])
        advice = " ".join(ADVICE[code] for code in codes if code in ADVICE)
        return f"{verdict.step_id}, attempt {verdict.attempt}, failed the gate ({', '.join(causes)}). {advice}"


def is_final(error: BaseException | None) -> bool:
    """Whether the ledger itself has said no, which is no outage."""
    if isinstance(error, Refused):
        return error.reason in ("unauthorized", "forbidden", "bad_request", "too_large")
    return isinstance(error, DeliveryRefused)


@contextmanager
def as_rejected() -> Iterator[None]:
    try:
        yield
    except InvalidEvent as error:
        raise Rejected(error.code, error.message) from None


def described(error: BaseException, limit: int | None = 2_000) -> str:
    """An exception as text that the ledger takes."""
    return f"{type(error).__name__}: {error}"[:limit].encode(errors="replace").decode()
