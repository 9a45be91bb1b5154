"""The connection to a ClickHouse server: its address, its deadlines, and parameters of any length."""

import signal
import threading
from base64 import b64encode
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from evidence_ledger.schemas.errors import LedgerError, Unreachable
from evidence_ledger.sinks.database import ClickHouseSettings, Database, QueryFailed, explained
from evidence_ledger.sinks.server_url import parse_server_url
from tests.support.servers import local_clickhouse


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with local_clickhouse(tmp_path_factory.mktemp("own")) as (child, settings):
        yield child, replace(settings, clickhouse_database="default")


@pytest.fixture
def database(own_server):
    with closing(Database.connect(replace(own_server[1], clickhouse_timeout_seconds=2))) as connected:
        yield connected


def test_a_frozen_server_is_given_up_on_and_serves_again_once_it_thaws(own_server, database):
    child, _ = own_server
    child.signal(signal.SIGSTOP)
    try:
        with pytest.raises(Unreachable, match="did not answer in time"):
            database.rows("SELECT 1")
    finally:
        child.signal(signal.SIGCONT)
    assert database.rows("SELECT 1 AS one") == [{"one": 1}]


def test_a_query_may_take_longer_than_the_timeout(database):
    assert database.rows("SELECT sleep(2.5) AS slept") == [{"slept": 0}]


def test_an_error_late_in_a_long_result_is_a_failure_and_gives_no_rows(database):
    lines = database.json_lines("SELECT throwIf(number = 50000, 'late') FROM numbers(60000)")
    with pytest.raises(QueryFailed, match="late"):
        next(lines)


@contextmanager
def answering(answer):
    """A server on loopback that gives one request these bytes and hangs up. Yields its port and what it was asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            asked.append(self)
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield server.server_port, asked


def test_an_answer_that_breaks_off_after_status_200_is_an_outage(database):
    cut_short = b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n8\r\n{"n":1}\n\r\n'
    with answering(cut_short) as (port, _):
        database.client._backend._base_url = f"http://127.0.0.1:{port}/"
        with pytest.raises(Unreachable, match="broke off"):
            list(database.json_lines("SELECT 1 AS n"))


def test_the_path_and_the_decoded_password_of_an_address_reach_the_server():
    with answering(b"HTTP/1.0 403 Forbidden\r\n\r\n") as (port, asked), pytest.raises(QueryFailed):
        Database.connect(ClickHouseSettings(clickhouse=f"http://a%40b:p%2F%25w@127.0.0.1:{port}/behind/proxy"))
    assert asked[0].path.startswith("/behind/proxy?")
    assert asked[0].headers["Authorization"] == "Basic " + b64encode(b"a@b:p/%w").decode()


def test_an_address_may_end_in_the_name_of_the_database():
    assert parse_server_url("https://host/ledger", "ledger")[:4] == ("https", "host", 8443, "")


@pytest.mark.parametrize(
    "address",
    ["clickhouse://u:secret@host:9000", "http://u:secret/x@host", "http://u:1/secret@host", "host?password=secret"],
)
def test_an_address_that_would_be_misread_is_refused_without_showing_its_password(address):
    with pytest.raises(LedgerError, match="EVIDENCE_CLICKHOUSE is not an address") as refused:
        parse_server_url(address, "evidence")
    assert "secret" not in str(refused.value)


def test_parameters_may_be_longer_than_a_server_takes_in_one_field(database):
    names = [f"{number} ‘𝄞’\n\\'{{x:String}}" * 20 for number in range(2_000)]
    text = "".join(names)
    given = {"names": names, "text": text, "unused": text}
    sql = "SELECT {names:Array(String)} AS names, {text:String} AS text, names[-1] IN {names:Array(String)} AS found"
    assert database.rows(sql, given) == [{"names": names, "text": text, "found": 1}]
    with pytest.raises(QueryFailed, match="too long"), explained(database.where):
        database.client.raw_query("SELECT {text:String}", given)
