"""From a stage's outbox to the records of its output topics."""

from evidence_ledger.checks.stages.items import encode_item
from evidence_ledger.checks.stages.outbox import Outbox
from evidence_ledger.checks.stages.wire import kafka_record
from evidence_ledger.connections.control import Secret
from evidence_ledger.schemas import public_form, topics
from evidence_ledger.streams.judging import ERASURE_NOTICE
from evidence_ledger.streams.position import Position
from evidence_ledger.streams.sender import Sender
from evidence_ledger.streams.settings import StreamSettings

_UNHURRIED = (topics.ADMITTED, topics.REQUESTS, topics.CHANGES)


class Outputs:
    """Hands what one stage partition has made to the sender. The numbers of its items are kept in its position."""

    def __init__(
        self, stage: str, partition: int, position: Position, sender: Sender, settings: StreamSettings, secret: Secret
    ) -> None:
        self._name = f"{stage}{partition}"
        self._partition = partition
        self._position = position
        self._sender = sender
        self._secret = secret
        self._topic_name = settings.topic

    def send(self, outbox: Outbox) -> None:
        for stage, partition, packet in self._position.numbers.pack(self._name, outbox.items):
            self._send_packet(stage, partition, packet)
        self._send_to_judge(outbox)
        self._send_records_and_replies(outbox)

    def restart_numbers(self) -> None:
        """To every stage partition, since it is not known which ones a crashed owner wrote to."""
        for stage in topics.STAGE_INPUTS:
            for partition in range(self._position.partitions):
                packet = self._position.numbers.restart(self._name, f"{stage}{partition}")
                self._send_packet(stage, partition, packet)

    def _send_packet(self, stage: str, partition: int, packet: bytes) -> None:
        headers = []
        if stage == "classify":
            headers.append((topics.PACKET_HEADER, self._secret.sign_packet(partition, packet)))
        self._sender.send(self._topic_name(topics.STAGE_INPUTS[stage]), partition, None, packet, headers)

    def _send_to_judge(self, outbox: Outbox) -> None:
        topic = self._topic_name(topics.QUESTIONS)
        for question in outbox.questions:
            self._sender.send(topic, self._partition, None, encode_item(question))
            self._position.has_asked = True
        if self._position.has_asked:
            for tenant in outbox.erased_tenants:
                self._sender.send(topic, self._partition, tenant.encode(), ERASURE_NOTICE)

    def _send_records_and_replies(self, outbox: Outbox) -> None:
        encoded = {}  # a reply is mostly the very record that was ledgered
        for topic, key, record, event in outbox.records:
            wire_key, value, headers = kafka_record(key, record, event)
            encoded[id(record)] = value, headers
            send = self._sender.send_later if topic in _UNHURRIED else self._sender.send
            send(self._topic_name(topic), self._partition, wire_key, value, headers)
        replies = self._topic_name(topics.REPLIES)
        for reply_to, answer in outbox.replies:
            value, headers = encoded.get(id(answer)) or public_form.split(answer)
            self._sender.send(replies, topics.reply_partition(reply_to), reply_to.encode(), value, headers)
