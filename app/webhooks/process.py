"""What `evidence webhooks` runs: a sender for each feed of each webhook."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping

from evidence_ledger.app.services import run_until_stopped, serve_metrics
from evidence_ledger.app.webhooks.config import Webhook
from evidence_ledger.app.webhooks.feeds import DependencyFeed, Feed, VerdictFeed
from evidence_ledger.app.webhooks.lookups import Lookups
from evidence_ledger.app.webhooks.posting import new_session
from evidence_ledger.app.webhooks.sender import Sender
from evidence_ledger.connections.kafka_clients import Consumer
from evidence_ledger.sinks.database import ClickHouseSettings
from evidence_ledger.streams.admin import admin_client, check_topics
from evidence_ledger.streams.settings import StreamSettings

log = logging.getLogger(__name__)


async def send_webhooks(
    webhooks: Mapping[str, Webhook],
    kafka: StreamSettings,
    clickhouse: ClickHouseSettings,
    skipped: Collection[str],
    listen: tuple[str, int] | None,
) -> None:
    """Until SIGTERM or SIGINT. The metrics port opens once every webhook has its place in the topics."""
    partitions = await check_topics(kafka)
    async with admin_client(kafka) as admin, Consumer(kafka) as consumer, new_session() as session:
        senders = [
            Sender(name, feed, kafka, session, skipped)
            for name, webhook in webhooks.items()
            for feed in _feeds(webhook, lambda: Lookups(kafka, clickhouse, admin, consumer))
        ]
        await asyncio.gather(*(sender.mark_start(partitions) for sender in senders))
        if listen:
            serve_metrics(*listen)
        log.info("ready: sending to %s", ", ".join(webhooks))
        await run_until_stopped(asyncio.gather(*(sender.run() for sender in senders)))


def _feeds(webhook: Webhook, new_lookups: Callable[[], Lookups]) -> list[Feed]:
    feeds: list[Feed] = []
    if webhook.reasons:
        feeds.append(VerdictFeed(webhook, new_lookups()))
    if webhook.dependencies:
        feeds.append(DependencyFeed(webhook, new_lookups()))
    return feeds
