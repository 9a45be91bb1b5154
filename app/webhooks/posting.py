"""One try to post a message, signed as the Standard Webhooks specification says."""

from datetime import UTC, datetime

import aiohttp
import msgspec
import standardwebhooks
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from evidence_ledger.app.webhooks.config import Webhook
from evidence_ledger.app.webhooks.messages import Message
from evidence_ledger.app.webhooks.slack import slack_body
from evidence_ledger.schemas.errors import LedgerError

_TIMEOUT = aiohttp.ClientTimeout(total=15)
_LONGEST_RETRY_AFTER_SECONDS = 3600


class NotDelivered(LedgerError):
    """The receiver did not take a message. The cause never names its URL, which may be a secret."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def new_session() -> aiohttp.ClientSession:
    """It heeds HTTPS_PROXY and NO_PROXY, as many networks reach Slack in no other way."""
    return aiohttp.ClientSession(trust_env=True)


async def post(session: aiohttp.ClientSession, webhook: Webhook, message: Message) -> None:
    """Raises NotDelivered unless the status is 2xx. A redirect is not followed."""
    if webhook.format == "slack":
        body = msgspec.json.encode(slack_body(message))
    else:
        body = msgspec.json.encode(message)
    headers = _headers(webhook, message.id, body)
    try:
        async with session.post(
            webhook.url, data=body, headers=headers, timeout=_TIMEOUT, allow_redirects=False
        ) as response:
            if not 200 <= response.status < 300:
                raise NotDelivered(f"the receiver answered with status {response.status}", _retry_after(response))
    except TimeoutError:
        raise NotDelivered("the receiver did not answer in time") from None
    except (aiohttp.ClientError, UnicodeError) as error:
        raise NotDelivered(f"the receiver cannot be reached ({type(error).__name__})") from None


def _headers(webhook: Webhook, message_id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC).replace(microsecond=0)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "evidence-ledger",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if webhook.secret:
        headers["webhook-signature"] = standardwebhooks.Webhook(webhook.secret).sign(message_id, now, body.decode())
    return headers


def _retry_after(response: aiohttp.ClientResponse) -> float:
    try:
        seconds = Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except (InvalidHeader, ValueError, OverflowError):
        return 0
    return min(seconds, _LONGEST_RETRY_AFTER_SECONDS)
