"""An OpenAI-compatible server on loopback, whose answers a test scripts."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-test-0f3a9c51d2"


class Reply(NamedTuple):
    status: int
    body: str = "{}"
    headers: tuple = ()


class Received(NamedTuple):
    path: str
    authorization: str | None
    body: dict

    @property
    def pair(self):
        return json.loads(self.body["messages"][-1]["content"])


def saying(content):
    return Reply(200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}))


def judging(stance, *quotes):
    return saying(json.dumps({"quotes": quotes, "stance": stance}))


def agreeing(pair):
    return judging("supports", pair["passage"])


class ChatServer:
    """`answer` is given each request's pair. Replies in `first` go out before it is asked."""

    def __init__(self):
        self.answer = agreeing
        self.first = []
        self.received = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}/v1"
        self.variables = {"EVIDENCE_JUDGE_URL": self.url, "EVIDENCE_JUDGE_MODEL": "chat", "EVIDENCE_JUDGE_API_KEY": KEY}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def times_asked(self, passage):
        return sum(each.pair["passage"] == passage for each in self.received)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        received = Received(self.path, self.headers["Authorization"], body)
        owner.received.append(received)
        reply = owner.first.pop(0) if owner.first else owner.answer(received.pair)
        if reply is None:  # hang up
            return
        payload = reply.body.encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (*reply.headers, ("Content-Length", len(payload))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass
