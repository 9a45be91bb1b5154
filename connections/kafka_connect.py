"""How long to wait for Kafka, and how to say why it could not be reached."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka.errors import KafkaError

from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas.errors import Unreachable

STALL_SECONDS = 90
"""A worker ends when Kafka has held up its work for this long."""
COMMIT_SECONDS = 10
"""For offsets whose loss only repeats some work."""


@asynccontextmanager
async def kafka_deadline(settings: KafkaSettings, seconds: float) -> AsyncIterator[None]:
    """Raises Unreachable, with the cause, if the calls inside fail or take longer. aiokafka would retry for ever."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except (KafkaError, OSError) as error:
        raise unreachable_kafka(settings, error) from None


def unreachable_kafka(settings: KafkaSettings, error: Exception) -> Unreachable:
    cause, variables = _explain(error, settings)
    return Unreachable(f"cannot reach Kafka at {settings.kafka} ({cause}); check {variables}")


def _explain(error: Exception, settings: KafkaSettings) -> tuple[str, str]:
    """The cause, and the settings that bear on it."""
    name = type(error).__name__
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens there", "EVIDENCE_KAFKA"
    if isinstance(error, socket.gaierror):
        return "no such host", "EVIDENCE_KAFKA"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {error.verify_message}", "EVIDENCE_KAFKA_CA_FILE"
    if name == "SaslAuthenticationFailed" and settings.kafka_sasl_mechanism == "OAUTHBEARER":
        return "the token was refused", "the EVIDENCE_KAFKA_TOKEN_* settings and EVIDENCE_KAFKA_SASL_EXTENSIONS"
    if name == "SaslAuthenticationFailed":
        return "the user or password was refused", "EVIDENCE_KAFKA_USER and EVIDENCE_KAFKA_PASSWORD"
    if name == "UnsupportedSaslMechanismError":
        return f"it does not offer {settings.kafka_sasl_mechanism}", "EVIDENCE_KAFKA_SASL_MECHANISM"
    if name.endswith("AuthorizationFailedError"):
        return name, f"the ACLs on topics, groups and transactional ids that begin with {settings.topic_prefix}"
    cause = "no answer in time" if isinstance(error, TimeoutError) else name
    return cause, "EVIDENCE_KAFKA, and whether the broker wants TLS or SASL"
