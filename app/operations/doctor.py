"""Checks of a ledger and what it runs on. None of them changes a deployment."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Literal, NamedTuple

from evidence_ledger.app.policies import read_policy
from evidence_ledger.app.target import Target
from evidence_ledger.checks.stages.policy import InvalidPolicy, load_policy
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.requests import ALL_TENANTS
from evidence_ledger.sinks.database import Database
from evidence_ledger.sinks.migrate import migrations, require_migrated
from evidence_ledger.sinks.queries.policies import latest_policies
from evidence_ledger.streams import admin
from evidence_ledger.streams.lag import LagMonitor, by_stage
from evidence_ledger.streams.settings import StreamSettings
from evidence_ledger.streams.topic_config import number_in

Status = Literal["ok", "warning", "failed", "skipped"]
Result = tuple[Status, str]


class Diagnosis(NamedTuple):
    """Unless all is well, the message also says how to mend it."""

    check: str
    status: Status
    message: str


def examine(target: Target, policy_file: str | None) -> Iterator[Diagnosis]:
    """Kafka's side, then ClickHouse's. A failure skips only the checks that rest on what failed."""
    if target.folder and target.folder.kind() == "embedded":
        yield Diagnosis("kafka", "skipped", "this folder belongs to the in-process engine, which needs none")
    else:
        yield from _in_turn(
            kafka=lambda: asyncio.run(_kafka(target.streams())),
            topics=lambda: asyncio.run(_topics(target.streams())),
            workers=lambda: asyncio.run(_workers(target.streams())),
        )
    yield from _in_turn(
        clickhouse=lambda: _clickhouse(target), migrations=lambda: _migrations(target), policy=lambda: _policy(target)
    )
    if policy_file:
        yield from _in_turn(
            policy=lambda: ("ok", f"{policy_file} is valid: {load_policy(read_policy(policy_file)).id}")
        )


def _in_turn(**checks: Callable[[], Result]) -> Iterator[Diagnosis]:
    failed = None
    for name, check in checks.items():
        try:
            if failed:
                diagnosis = Diagnosis(name, "skipped", f"mend {failed} first")
            else:
                diagnosis = Diagnosis(name, *check())
        except LedgerError as error:
            diagnosis = Diagnosis(name, "failed", str(error))
            failed = name
        yield diagnosis


async def _kafka(settings: StreamSettings) -> Result:
    async with admin.admin_client(settings) as client:
        brokers = len((await client.describe_cluster())["brokers"])
    if settings.uses_sasl and not settings.kafka_tls:
        return "warning", "SASL is used without TLS, so others can listen in; set EVIDENCE_KAFKA_TLS=true"
    return "ok", f"{settings.kafka} answers; brokers: {brokers}"


async def _topics(settings: StreamSettings) -> Result:
    partitions = await admin.check_topics(settings)
    async with admin.admin_client(settings) as client:
        layout = await admin.require_topics(client, settings)
        configs = await admin.topic_configs(client, settings, list(layout))
        brokers = len((await client.describe_cluster())["brokers"])
    warnings = []
    for topic, described in layout.items():
        name = settings.topic(topic)
        needed = number_in(configs[topic], "min.insync.replicas", 1)
        replicas = min(len(each["replicas"]) for each in described)
        in_sync = min(len(each["isr"]) for each in described)
        if any(each["leader"] < 0 for each in described) or in_sync < min(replicas, needed):
            raise LedgerError(f"{name} has too few replicas in sync to take writes; bring the missing brokers back")
        if in_sync < replicas:
            warnings.append(f"{name} has {in_sync} of {replicas} replicas in sync; bring the missing brokers back")
        if replicas == 1 < brokers:
            warnings.append(f"{name} has one replica on {brokers} brokers; add more with kafka-reassign-partitions")
        if topic.keeps == "days" and number_in(configs[topic], "retention.bytes", -1) != -1:
            warnings.append(f"{name} has retention.bytes, so unread records can go without warning; set it to -1")
    if warnings:
        return "warning", warnings[0] + (f" (and {len(warnings) - 1} more)" if warnings[1:] else "")
    return "ok", f"{len(layout)} topics under {settings.topic_prefix}; partitions: {partitions}"


async def _workers(settings: StreamSettings) -> Result:
    async with LagMonitor(settings) as monitor:
        lags = await monitor.sample()
    for stage in by_stage(lags):
        if stage.records_lost:
            raise LedgerError(
                f"Kafka deleted {stage.records_lost:,} records before {stage.stage} read them. To go on without them, "
                "start one worker with EVIDENCE_ACCEPT_LOSS=true"
            )
    unowned = dict.fromkeys(lag.stage for lag in lags if lag.owner is None)
    if unowned:
        return "warning", f"no worker holds some partitions of {', '.join(unowned)}; start `evidence worker`"
    return "ok", f"every partition has an owner; workers: {len({lag.owner for lag in lags})}"


def _clickhouse(target: Target) -> Result:
    if target.in_process:
        with target.database() as database:
            return "ok", f"embedded in {database.where}"
    with closing(Database.connect(target.clickhouse())) as database:  # be it without migrations
        return "ok", f"{database.where} answers; version {database.client.server_version}"


def _migrations(target: Target) -> Result:
    with target.database() as database:
        require_migrated(database)
    return "ok", f"up to date, at {migrations()[-1].name}"


def _policy(target: Target) -> Result:
    """A policy was valid when it was put in force, but another version of the rules may read it differently."""
    with target.database() as database:
        texts = latest_policies(database)
    ids = {}
    for tenant, text in texts.items():
        try:
            ids[tenant] = load_policy(text).id
        except InvalidPolicy as error:
            whose = "the deployment" if tenant == ALL_TENANTS else f"the tenant {tenant}"
            raise LedgerError(f"the policy of {whose}, {error}; apply a mended one with `evidence policy`") from None
    general = "the defaults are in force"
    if ALL_TENANTS in ids:
        general = f"policy {ids.pop(ALL_TENANTS)} is in force"
    return "ok", general + (f"; tenants with their own: {len(ids):,}" if ids else "")
