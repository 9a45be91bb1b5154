"""How to reach Kafka, as workers and clients both need it. Every field is an `EVIDENCE_*` variable."""

import os
import re
import ssl
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.limits import LARGEST_MESSAGE, SMALLEST_MESSAGE, MessageSize
from evidence_ledger.schemas.topics import Topic

S = TypeVar("S", bound=msgspec.Struct)
Positive = Annotated[int, msgspec.Meta(ge=1)]
_SERVER = re.compile(r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?")


class KafkaSettings(msgspec.Struct, kw_only=True, frozen=True):
    """Where a deployment's brokers and topics are, and how to sign in."""

    kafka: str = ""
    topic_prefix: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9._-]{1,100}$")] = "evidence"
    kafka_tls: bool = False
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    kafka_user: str | None = None
    kafka_password: str | None = None
    kafka_token_url: Annotated[str, msgspec.Meta(pattern=r"^https?://")] | None = None
    """For OAUTHBEARER: an OAuth server's token endpoint. The user and password are then the client's id and secret."""
    kafka_token_scope: str | None = None
    kafka_token_command: str | None = None
    """For OAUTHBEARER: prints a token."""
    kafka_sasl_extensions: str | None = None
    """For OAUTHBEARER: `name=value`, with commas between."""
    max_message_bytes: Annotated[int, msgspec.Meta(ge=SMALLEST_MESSAGE.total, le=LARGEST_MESSAGE.total)] | None = None
    """The largest message that Kafka takes. Unset, a new deployment gets 32 MiB, and an existing one keeps its own."""

    def __post_init__(self) -> None:
        for server in self.kafka.split(",") if self.kafka else ():
            found = _SERVER.fullmatch(server.strip())
            if not found or int(found[1] or 0) > 65_535:
                raise LedgerError("EVIDENCE_KAFKA must be host:port, or several of them with commas between")
        if (self.kafka_user is None) != (self.kafka_password is None):
            raise LedgerError("SASL needs both EVIDENCE_KAFKA_USER and EVIDENCE_KAFKA_PASSWORD")
        if not self.kafka_tls and (self.kafka_ca_file or self.kafka_cert_file or self.kafka_key_file):
            raise LedgerError("a certificate for Kafka is set, but would not be used; set EVIDENCE_KAFKA_TLS=true")
        self._check_token_source()

    def _check_token_source(self) -> None:
        sources = [each for each in (self.kafka_token_url, self.kafka_token_command) if each]
        if self.kafka_sasl_mechanism == "OAUTHBEARER" and len(sources) != 1:
            raise LedgerError("OAUTHBEARER needs one of EVIDENCE_KAFKA_TOKEN_URL and EVIDENCE_KAFKA_TOKEN_COMMAND")
        if self.kafka_sasl_mechanism != "OAUTHBEARER" and sources:
            raise LedgerError("a token for Kafka would not be used; set EVIDENCE_KAFKA_SASL_MECHANISM=OAUTHBEARER")
        if self.kafka_token_url and not self.kafka_user:
            raise LedgerError("EVIDENCE_KAFKA_TOKEN_URL needs EVIDENCE_KAFKA_USER and EVIDENCE_KAFKA_PASSWORD")

    def __repr__(self) -> str:  # the default would show passwords
        return f"{type(self).__name__}(kafka={self.kafka!r}, topic_prefix={self.topic_prefix!r})"

    def topic(self, topic: Topic) -> str:
        return f"{self.topic_prefix}.{topic.name}"

    @property
    def message_size(self) -> MessageSize:
        """What a producer keeps to. The stages go by the size that is ledgered."""
        return MessageSize(self.max_message_bytes or LARGEST_MESSAGE.total)

    @property
    def sink_group(self) -> str:
        return f"{self.topic_prefix}.sink"

    @property
    def uses_sasl(self) -> bool:
        return bool(self.kafka_user or self.kafka_token_command)

    def connection(self) -> dict[str, Any]:
        """Arguments that every aiokafka client takes."""
        protocol = "SSL" if self.kafka_tls else "PLAINTEXT"
        return {
            "bootstrap_servers": self.kafka,
            "security_protocol": f"SASL_{protocol}" if self.uses_sasl else protocol,
            "ssl_context": self._tls_context() if self.kafka_tls else None,
            "sasl_mechanism": self.kafka_sasl_mechanism,
            "sasl_plain_username": self.kafka_user,
            "sasl_plain_password": self.kafka_password,
            "sasl_oauth_token_provider": self._token_provider(),
        }

    def _token_provider(self) -> object:
        from evidence_ledger.connections import oauth  # which needs aiokafka, as a client over HTTP does not

        if self.kafka_token_command:
            return oauth.tokens_from_command(self.kafka_token_command, self.kafka_sasl_extensions)
        if self.kafka_token_url:
            client = (self.kafka_user, self.kafka_password)
            return oauth.tokens_from_server(
                self.kafka_token_url, client, self.kafka_token_scope, self.kafka_sasl_extensions
            )
        return None

    def _tls_context(self) -> ssl.SSLContext:
        context = context_trusting(self.kafka_ca_file, "EVIDENCE_KAFKA_CA_FILE")
        if self.kafka_cert_file:
            try:  # without a password, OpenSSL would ask for one on the terminal
                context.load_cert_chain(self.kafka_cert_file, self.kafka_key_file, password="")
            except OSError as error:
                wanted = "EVIDENCE_KAFKA_CERT_FILE and EVIDENCE_KAFKA_KEY_FILE, in PEM and without a passphrase"
                raise LedgerError(f"cannot load {wanted}: {error.strerror}") from None
        return context


def context_trusting(ca_file: str | None, variable: str) -> ssl.SSLContext:
    """With the authorities in that file, or else the system's. An error names the variable."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise LedgerError(f"cannot load {variable}={ca_file} as certificates in PEM: {error.strerror}") from None


def from_environment(kind: type[S], overrides: Mapping[str, object] | None = None) -> S:
    """Settings from `EVIDENCE_<FIELD>` variables, of which `overrides` take the place."""
    given = {name: text for name in kind.__struct_fields__ if (text := os.environ.get(f"EVIDENCE_{name.upper()}"))}
    try:
        return msgspec.convert({**given, **(overrides or {})}, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, name = str(error).partition(" - at `$.")
        raise LedgerError(f"EVIDENCE_{name.rstrip('`').upper()}: {cause}") from None
