"""Writer schemas from a Confluent-compatible registry. While it cannot be reached, records wait."""

import asyncio
import json
import logging
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

import aiohttp
import msgspec

from evidence_ledger.connections.settings import KafkaSettings
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.requests import Request
from evidence_ledger.schemas.topics import ATTEMPTS
from evidence_ledger.schemas.writers import foreign_writer

log = logging.getLogger(__name__)

_SCHEMA_NOT_FOUND = 40403
_MOST_KEPT = 10_000
_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def _call(method: str, url: str, body: object = None) -> tuple[int, Any]:
    headers = {"Content-Type": "application/vnd.schemaregistry.v1+json"}
    try:
        async with aiohttp.request(method, url, json=body, headers=headers, timeout=_TIMEOUT) as response:
            return response.status, _object(await response.read())
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        # The error's own text may repeat the URL, with the password in it.
        raise Unreachable(f"cannot reach the schema registry ({type(error).__name__})") from None


def _object(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except ValueError:  # such as a proxy's error page
        return {}


def _base(url: str) -> str:
    """Checked at the start, as an address that can never work would otherwise look like an outage."""
    if not url.lower().startswith(("http://", "https://")):
        raise LedgerError("the schema registry's address must start with http:// or https://")
    return url.rstrip("/")


class Registry:
    """A cache of the writer schemas that records name by their registry id."""

    def __init__(self, url: str | None) -> None:
        self._url = url and _base(url)
        self.schemas: dict[int, codec.Writer | str] = {}
        """By id: the schema, or why it cannot be used."""

    async def look_up(self, values: Iterable[bytes | None]) -> None:
        if not self._url:
            return
        if len(self.schemas) > _MOST_KEPT:
            self.schemas.clear()
        for schema_id in {codec.registry_id(value) for value in values if value}:
            if schema_id is not None and not isinstance(self.schemas.get(schema_id), codec.Writer):
                self.schemas[schema_id] = await self._fetch(schema_id)

    async def _fetch(self, schema_id: int) -> codec.Writer | str:
        if schema_id >= 2**31:  # the registry's ids are signed, and it answers others with an unspecific error
            return "the registry has no such schema"
        while True:
            try:
                status, answer = await _call("GET", f"{self._url}/schemas/ids/{schema_id}")
                if status == 200 and "schema" in answer:
                    return _usable(answer)
                if answer.get("error_code") == _SCHEMA_NOT_FOUND:
                    return "the registry has no such schema"
                log.warning("the schema registry answered with status %d; waiting", status)
            except Unreachable as error:
                log.warning("%s; waiting", error)
            await asyncio.sleep(1)


def _usable(answer: dict[str, Any]) -> codec.Writer | str:
    if answer.get("schemaType", "AVRO") != "AVRO" or answer.get("references"):
        return "only Avro schemas without references are supported"
    try:
        return foreign_writer(json.loads(answer["schema"]), [Attempt, Request])
    except (ValueError, RecursionError) as error:
        return str(error)


async def register_attempt(url: str, settings: KafkaSettings) -> tuple[str, int]:
    """Register every version of the attempt's schema. Returns the entry topic's subject, and the newest id."""
    base = _base(url)
    subject = f"{settings.topic(ATTEMPTS)}-value"
    for text in codec.schema_texts("attempt"):
        status, answer = await _call("POST", f"{base}/subjects/{quote(subject)}/versions", {"schema": text})
        if status != 200 or "id" not in answer:
            cause = answer.get("message", "is that address a schema registry?")
            raise LedgerError(f"the schema registry refused {subject} with status {status}: {cause}")
    return subject, answer["id"]
