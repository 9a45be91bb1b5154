"""TCP relays on loopback whose links can be cut as a network cuts them: in silence."""

import asyncio
import re
import threading

import uvloop

from evidence_ledger.app.local.child import LOOPBACK

_NODE_CLIENT_ID = re.compile(rb"(?:raft-client-)?(\d+)")


class Network:
    """The thread on which links run."""

    def __init__(self):
        self.loop = uvloop.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.loop.stop)

    def link(self, port):
        link = Link(self.loop, port)
        asyncio.run_coroutine_threadsafe(link.listen(), self.loop).result()
        return link


class Link:
    """Leads from `address` to one port of a Kafka node.

    Connections that are open at a cut stay silent for ever, as when a firewall has forgotten them. Those that are
    made during the cut go through when it ends, as TCP would try again.
    """

    def __init__(self, loop, port):
        self._loop = loop
        self._port = port
        self._open = set()
        self._is_cut_for = None

    async def listen(self):
        self._server = await asyncio.start_server(self._relay, LOOPBACK, 0)
        self.address = f"{LOOPBACK}:{self._server.sockets[0].getsockname()[1]}"

    def cut(self, node_id=None):
        """For everybody, or only for that node of the cluster."""
        self._is_cut_for = lambda caller: node_id in (None, caller)
        for connection in list(self._open):
            connection.is_dead |= self._is_cut_for(connection.caller)

    def mend(self):
        self._is_cut_for = None

    def _holds_back(self, caller):
        is_cut_for = self._is_cut_for
        return is_cut_for and is_cut_for(caller)

    async def _relay(self, from_client, to_client):
        try:
            first_request = await from_client.read(2**16)
            connection = _Connection(_caller(first_request))
            while self._holds_back(connection.caller):
                await asyncio.sleep(0.1)
            from_server, to_server = await asyncio.open_connection(LOOPBACK, self._port)
        except OSError:
            to_client.close()
            return
        to_server.write(first_request)
        self._open.add(connection)
        await asyncio.gather(connection.copy(from_client, to_server), connection.copy(from_server, to_client))
        self._open.remove(connection)
        to_client.close()
        to_server.close()


class _Connection:
    def __init__(self, caller):
        self.caller = caller
        self.is_dead = False

    async def copy(self, reader, writer):
        try:
            while data := await reader.read(2**18):
                if not self.is_dead:
                    writer.write(data)
                    await writer.drain()
        except (OSError, RuntimeError):  # uvloop raises the second for a write after a close
            pass
        if not self.is_dead:
            writer.close()


def _caller(request):
    """The node of the cluster that the client id in a Kafka request's header names, if any."""
    length = int.from_bytes(request[12:14])
    found = _NODE_CLIENT_ID.fullmatch(request[14 : 14 + length])
    return found and int(found[1])
