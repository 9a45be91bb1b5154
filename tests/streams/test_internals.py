"""An override whose name has moved in Faust would silently stop overriding. These fail instead."""

import inspect

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.client import AIOKafkaClient
from aiokafka.conn import AIOKafkaConnection
from aiokafka.consumer.fetcher import Fetcher
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.consumer.subscription_state import Assignment, SubscriptionState, TopicPartitionState
from aiokafka.producer.message_accumulator import MessageAccumulator

from evidence_ledger.connections.failover import FailoverClient
from evidence_ledger.connections.kafka_clients import Admin
from evidence_ledger.connections.oauth import Connection
from evidence_ledger.streams import faust_internals as ours

OVERRIDDEN = {
    FailoverClient: "bootstrap close coordinator_lookup _metadata_update _get_conn",
    Admin: "_send_request",
    Connection: "authenticator_oauth",
    ours._Thread: "_create_worker_consumer _fetch_records",
    ours._Consumer: (
        "_new_consumer_thread _getmany _to_message highwater _commit perform_seek verify_all_partitions_active"
    ),
    ours.ChangelogStore: "_open_for_partition partition_path apply_changelog_batch",
    ours.ChangelogTable: "_new_store",
    ours.AsFetched: "loads_value",
    ours.App: "_new_transport _producer_flush _on_partitions_revoked _on_partitions_assigned on_stop",
}
CALLED = {
    AIOKafkaClient: "_md_synchronizer _on_connection_closed",
    ours._Thread: "_ensure_consumer call_thread",
    ours.ChangelogStore: "_db_for_partition persisted_offset offset_key",
    SubscriptionState: "subscription reassignment_in_progress fetch_context",
    Assignment: "active state_value",
    TopicPartitionState: "has_valid_position position pause resume",
    Fetcher: "fetched_records",
    GroupCoordinator: "close",
}
READ = {
    AIOKafkaConsumer: "_closed _subscription _fetcher _coordinator _client",
    AIOKafkaProducer: "_closed _sender _message_accumulator",
    AIOKafkaClient: "_conns _sync_task _md_update_fut _retry_backoff _client_id _request_timeout_ms",
    AIOKafkaConnection: "_requests _reader _writer _sasl_oauth_token_provider",
    MessageAccumulator: "_batch_ttl",
}


def each(table):
    return [(kind, name) for kind, names in table.items() for name in names.split()]


@pytest.mark.parametrize(("kind", "name"), each(OVERRIDDEN))
def test_what_we_override_is_still_there(kind, name):
    theirs = getattr(kind.__bases__[0], name)
    assert inspect.iscoroutinefunction(theirs) == inspect.iscoroutinefunction(vars(kind)[name])


@pytest.mark.parametrize(("kind", "name"), each(CALLED))
def test_what_we_call_is_still_there(kind, name):
    assert hasattr(kind, name)


@pytest.mark.parametrize(("kind", "name"), each(READ))
def test_the_parts_that_we_read_are_still_there(kind, name):
    assert f"self.{name} =" in inspect.getsource(kind.__init__)
