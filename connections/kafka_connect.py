"""Starting an aiokafka client so that a failure names its cause."""

import socket
import ssl
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaConnectionError

from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas.errors import Unreachable


async def start_client(client: Any, settings: KafkaSettings) -> None:
    try:
        await client.start()
    except KafkaConnectionError:  # which hides the cause, such as a wrong password, so meet that again
        options = settings.connection()
        host, port, _ = collect_hosts(options.pop("bootstrap_servers"))[0]
        (await create_conn(host, port, **options)).close()
        raise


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
    if name == "SaslAuthenticationFailed":
        return "the user or password was refused", "EVIDENCE_KAFKA_USER and EVIDENCE_KAFKA_PASSWORD"
    if name == "UnsupportedSaslMechanismError":
        return f"it does not offer {settings.kafka_sasl_mechanism}", "EVIDENCE_KAFKA_SASL_MECHANISM"
    if name.endswith("AuthorizationFailedError"):
        return name, f"the ACLs on topics, groups and transactional ids that begin with {settings.topic_prefix}"
    cause = "no answer in time" if isinstance(error, TimeoutError) else name
    return cause, "EVIDENCE_KAFKA, and whether the broker wants TLS or SASL"
