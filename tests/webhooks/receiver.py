"""A receiver of webhooks on loopback. It checks signatures with its own code."""

import base64
import hmac
import json
import threading
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic, time
from typing import NamedTuple

from evidence_ledger.app.local.child import LOOPBACK
from tests.support.waiting import eventually

KEY = b"thirty-two bytes for these tests"
SECRET = "whsec_" + base64.b64encode(KEY).decode()
HANG_UP = 0


class Received(NamedTuple):
    body: bytes
    headers: dict
    status: int
    at: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_signed(self):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode() + self.body
        expected = "v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
        is_recent = abs(time() - int(self.headers["webhook-timestamp"])) < 300
        return is_recent and self.headers.get("webhook-signature") == expected


class Receiver:
    """A path for each webhook. It answers with the statuses in `first`, and then with the one in `status`."""

    def __init__(self):
        self.received = defaultdict(list)
        self.first = defaultdict(list)
        self.status = defaultdict(lambda: 200)
        self._server = ThreadingHTTPServer((LOOPBACK, 0), _Handler)
        self._server.owner = self
        self.url = f"http://{LOOPBACK}:{self._server.server_port}/private-path"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def write_file(self, path, **webhooks):
        lines = []
        for name, given in webhooks.items():
            fields = {"url": f"{self.url}/{name}", "secret": SECRET, **given}
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in fields.items() if value)]
        path.write_text("\n".join(lines))
        return path

    def taken(self, name):
        return [each.json for each in self.received[name] if each.status == 200]

    def wait_for(self, name, **fields):
        """The first message that was taken and has these fields."""
        return eventually(lambda: [each for each in self.taken(name) if fields.items() <= each.items()])[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        name = self.path.rpartition("/")[2]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = owner.first[name].pop(0) if owner.first[name] else owner.status[name]
        owner.received[name].append(Received(body, dict(self.headers), status, monotonic()))
        if status == HANG_UP:
            return
        with suppress(ConnectionError):
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "2")
            self.send_header("Location", f"{owner.url}/redirected")
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass
