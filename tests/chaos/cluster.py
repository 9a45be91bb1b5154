"""Kafka nodes, each a broker and a controller, that clients and controllers reach through links that can be cut."""

import asyncio
from contextlib import contextmanager, suppress

from evidence_ledger.app.local.broker import Broker
from evidence_ledger.app.local.child import LOOPBACK, free_port
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.streams.admin import admin_client
from evidence_ledger.streams.settings import StreamSettings
from tests.support.links import Network
from tests.support.waiting import eventually

_CLUSTER_ID = "A" * 21 + "Q"


class Node(Broker):
    """Its timeouts are Kafka's defaults. `address` is the direct way in, which replicas take."""

    def __init__(self, folder, node_id, network, replicas):
        super().__init__(folder / f"kafka-{node_id}", folder / "logs" / f"kafka-{node_id}.log", free_port())
        self.node_id = node_id
        client_port = free_port()
        self.from_clients = network.link(client_port)
        self.from_nodes = network.link(self.controller_port)
        self.command[1] = "-Xmx384m"
        advertised = {"PLAINTEXT": self, "CONTROLLER": self.from_nodes, "CLIENTS": self.from_clients}
        self.properties |= {
            "node.id": str(node_id),
            "listeners": f"{self.properties['listeners']},CLIENTS://{LOOPBACK}:{client_port}",
            "advertised.listeners": ",".join(f"{name}://{each.address}" for name, each in advertised.items()),
            "listener.security.protocol.map": ",".join(f"{name}:PLAINTEXT" for name in advertised),
            "offsets.topic.replication.factor": str(replicas),
            "transaction.state.log.replication.factor": str(replicas),
            "transaction.state.log.min.isr": str(min(2, replicas)),
            "leader.imbalance.check.interval.seconds": "10",  # so that each node leads something when it is hit
            "log.cleaner.dedupe.buffer.size": str(16 * 2**20),
            "log.index.size.max.bytes": str(2**20),
        }


class Cluster:
    def __init__(self, nodes):
        self.nodes = nodes
        self.address = ",".join(node.from_clients.address for node in nodes)
        self.direct_address = ",".join(node.address for node in nodes)

    def isolate(self, node):
        """From the controllers. Its clients still reach it, and it goes on thinking that it leads."""
        node.from_nodes.cut()
        for other in self.nodes:
            if other is not node:
                other.from_nodes.cut(node.node_id)

    def reunite(self):
        for node in self.nodes:
            node.from_nodes.mend()

    def is_whole(self):
        """Whether every broker is in the cluster, and every replica in sync."""
        with suppress(LedgerError):
            brokers, topics = asyncio.run(self._describe())
            in_sync = [len(partition["isr"]) for topic in topics for partition in topic["partitions"]]
            return min([len(brokers), *in_sync]) == len(self.nodes)
        return False

    async def _describe(self):
        async with admin_client(StreamSettings(kafka=self.direct_address)) as admin:
            return (await admin.describe_cluster())["brokers"], await admin.describe_topics()


@contextmanager
def local_cluster(folder, size):
    with Network() as network:
        nodes = [Node(folder, number + 1, network, size) for number in range(size)]
        voters = ",".join(f"{node.node_id}@{node.from_nodes.address}" for node in nodes)
        try:
            for node in nodes:
                node.properties["controller.quorum.voters"] = voters
                node.start(_CLUSTER_ID)
            for node in nodes:
                node.wait_until_ready()
            cluster = Cluster(nodes)
            eventually(cluster.is_whole)
            yield cluster
        finally:
            for node in nodes:
                node.kill()
