"""The operator's choice of judge. Every field is an `EVIDENCE_*` variable.

None of them is a policy key: a tenant may set its own policy, but must not choose code to run or a host to call.
"""

import json
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec

from evidence_ledger.schemas.errors import LedgerError


class JudgeSettings(msgspec.Struct, kw_only=True, frozen=True):
    """Names code of the operator's own, a model at an endpoint, or a model for the built-in judge."""

    judge: str | None = None
    """`module:callable`, which returns a judge."""
    judge_url: str | None = None
    judge_model: str | None = None
    """The endpoint's name for it. Without an endpoint, the built-in judge runs it, whatever a policy names."""
    judge_api_key: str | None = None
    judge_concurrency: Annotated[int, msgspec.Meta(ge=1, le=256)] = 4
    judge_options: str | None = None
    """A JSON object whose fields go into each request. A null takes a field out."""

    def __post_init__(self) -> None:
        if self.judge and (self.judge_url or self.judge_model):
            raise LedgerError("set either EVIDENCE_JUDGE, or EVIDENCE_JUDGE_URL and EVIDENCE_JUDGE_MODEL, not both")
        if self.judge_url is None:
            if self.judge_api_key or self.judge_options:
                raise LedgerError("a key or options for the judge are set, but no endpoint; set EVIDENCE_JUDGE_URL")
            return
        _check_url(self.judge_url)
        if not self.judge_model:
            raise LedgerError("EVIDENCE_JUDGE_URL needs EVIDENCE_JUDGE_MODEL, the endpoint's name for the model")
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise LedgerError("EVIDENCE_JUDGE_API_KEY holds a character that cannot be sent in a header")
        self.request_options()

    def __repr__(self) -> str:  # the default would show the key
        return f"JudgeSettings(judge={self.judge!r}, judge_model={self.judge_model!r})"

    @property
    def names_a_judge(self) -> bool:
        return bool(self.judge or self.judge_model)

    @property
    def api_key(self) -> str:
        """Without the line end that a key read from a file often has."""
        return (self.judge_api_key or "").strip()

    def request_options(self) -> dict[str, Any]:
        try:
            options = json.loads(self.judge_options or "{}")
        except ValueError as error:
            raise LedgerError(f"EVIDENCE_JUDGE_OPTIONS is not JSON: {error}") from None
        if not isinstance(options, dict):
            raise LedgerError('EVIDENCE_JUDGE_OPTIONS must be a JSON object, such as {"temperature": null}')
        return options


def _check_url(url: str) -> None:
    """The messages do not repeat the address, which may hold a secret."""
    try:
        parts = urlsplit(url)
        is_web_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address:
        raise LedgerError("EVIDENCE_JUDGE_URL must be an http or https address, such as http://localhost:8000/v1")
    if "@" in parts.netloc:
        raise LedgerError("EVIDENCE_JUDGE_URL must not hold a user or a password; set EVIDENCE_JUDGE_API_KEY")
