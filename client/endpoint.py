"""One server of the HTTP API, asked again for as long as it says to wait or does not answer."""

import random
import time
from typing import Any

import msgspec
import urllib3

from evidence_ledger.client.errors import Refused
from evidence_ledger.schemas.errors import LedgerError, Unreachable

_TRY_LATER = (408, 429, 502, 503, 504)
_LONGEST_PAUSE_SECONDS = 5


class Endpoint:
    """Makes authenticated requests to one server."""

    def __init__(self, url: str, token: str | None, read_seconds: float) -> None:
        secret = (token or "").strip()
        if not secret or not secret.isascii() or not secret.isprintable():
            raise LedgerError("HTTP needs a token from `evidence token create`; pass token=, or set EVIDENCE_TOKEN")
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            raise LedgerError("the URL's host or port cannot be read") from None
        self.url = f"{parts.scheme}://{parts.netloc}{(parts.path or '').rstrip('/')}"
        self._pool = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {secret}", "Content-Type": "application/json"},
            timeout=urllib3.Timeout(connect=5, read=read_seconds),
            retries=False,
            maxsize=32,
        )

    def open(
        self,
        method: str,
        path: str,
        body: bytes | None,
        patience: float,
    ) -> urllib3.BaseHTTPResponse:
        """A response of status 200, whose body is still to be read.

        Raises Refused or Unreachable.
        """
        deadline = time.monotonic() + patience
        backoff = 0.1
        while True:
            try:
                response = self._pool.request(method, self.url + path, body=body, preload_content=False)
                if response.status == 200:
                    return response
                refusal = self._refusal(response)
                if response.status not in _TRY_LATER:
                    raise refusal
                cause = str(refusal)
                pause = urllib3.Retry().get_retry_after(response) or backoff
            except urllib3.exceptions.HTTPError as error:
                cause = type(error).__name__
                pause = backoff
            if time.monotonic() + pause > deadline:
                raise Unreachable(f"cannot reach the ledger at {self.url} ({cause})")
            time.sleep(pause * random.uniform(1, 1.3))  # so that a fleet does not come back all at once
            backoff = min(2 * backoff, _LONGEST_PAUSE_SECONDS)

    def field(self, response: urllib3.BaseHTTPResponse, name: str) -> Any:
        """One field of a JSON body."""
        try:
            return msgspec.json.decode(response.data)[name]
        except urllib3.exceptions.HTTPError as error:
            raise Unreachable(f"the connection to {self.url} broke ({type(error).__name__})") from None
        except (ValueError, LookupError, TypeError):
            raise LedgerError(f"{self.url} answers with status {response.status}, but not as a ledger does") from None

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> LedgerError:
        try:
            return Refused(self.field(response, "error"), self.field(response, "message"))
        except LedgerError as error:  # from a proxy, or from another service altogether
            return error

    def close(self) -> None:
        self._pool.clear()
