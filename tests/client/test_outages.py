"""A host that goes on without the ledger: order is kept, and the gate shuts again."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import pytest

from evidence_ledger.app.engine import Engine
from evidence_ledger.client import DeliveryFailed, Ledger, LedgerError, Refused, backlog, connect
from evidence_ledger.client.connection import Connection
from evidence_ledger.client.late_transport import LateTransport
from evidence_ledger.schemas.errors import Unreachable
from tests.support.events import attempt
from tests.support.served import ServedFolder
from tests.support.turns import HISTORY, HONEST


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServedFolder(tmp_path_factory.mktemp("served")) as served:
        yield served


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(backlog, "_RETRY_SECONDS", 0.01)


class Line:
    """A way to a real engine that a test can cut. What is sent meanwhile hangs until it is mended, and then fails."""

    has_room = True

    def __init__(self):
        self.engine = Engine(None)
        self.is_cut = False
        self.hanging = []
        self.answers = []

    def mend(self):
        self.is_cut = False
        for future in self.hanging:
            if not future.done():
                future.set_exception(DeliveryFailed("the line was cut"))

    def ask(self, events):
        if self.is_cut:
            futures = [Future() for _ in events]
            self.hanging[:0] = futures
            return futures
        futures = self.engine.ask(events)
        self.answers += [future.result() for future in futures]
        return futures

    def send(self, events):
        return self.ask(events)[-1]

    def close(self):
        self.engine.close()


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_token_that_the_returning_ledger_refuses_shuts_the_gate(server):
    is_up = threading.Event()

    def open_transport():
        if not is_up.is_set():
            raise Unreachable("not yet")
        return connect(server.url, token="not-a-token")._connection.transport, "default"

    with Ledger(Connection(LateTransport(open_transport, "default"), "default", 5, fail_open=True)) as ledger:
        assert ledger.submit(attempt()).reasons == ["let_through"]
        is_up.set()
        ledger.flush()
        with pytest.raises(Refused, match="unauthorized"):
            ledger.submit(attempt())
        assert ledger.let_through().dropped == 2


def test_an_emitted_event_that_is_refused_begins_no_outage(server, tenant):
    with connect(server.url, token=server.token(tenant, "read"), timeout=5, fail_open=True) as ledger:
        ledger.emit(attempt())
        with pytest.raises(DeliveryFailed, match="forbidden"):
            ledger.flush()
        with pytest.raises(Refused, match="forbidden"):
            ledger.submit(attempt())


def test_observed_events_that_are_refused_do_not_hold_up_requests(server, tenant):
    with connect(server.url, token=server.token(tenant, "read"), timeout=5, observe=True) as ledger:
        for _ in range(3):
            ledger.submit(attempt())
        assert not ledger.context([]).eligible
        assert ledger.let_through().dropped == 3


def test_a_step_that_is_let_through_stays_behind_what_was_emitted_before():
    line = Line()
    with Ledger(Connection(line, "default", 30, fail_open=True)) as ledger:
        line.is_cut = True
        ledger.emit(attempt(run_id="r", step_id="first"))
        ledger.submit(attempt(run_id="r", step_id="second", inputs_from=[{"step_id": "first"}]), timeout=0.01)
        wait_for(lambda: len(line.hanging) == 3)
        line.mend()
        ledger.flush()
    assert {tuple(each.reasons) for each in line.answers if each.step_id == "second"} == {()}


def test_a_request_waits_only_for_the_steps_that_were_observed_before_it():
    class Busy(Line):
        def send(self, events):
            with suppress(LedgerError):
                if is_busy:
                    ledger.submit(attempt())  # as another thread would, while these are on their way
            return super().send(events)

    is_busy = True
    with Ledger(Connection(Busy(), "default", 5, observe=True)) as ledger:
        ledger.submit(attempt())
        try:
            plan = ledger.prepare_action("buy", {}, depends_on=[], complete=True)
        finally:
            is_busy = False
    assert plan.name == "buy"


def test_a_tool_result_that_was_dropped_is_sent_with_the_next_turn(monkeypatch):
    line = Line()
    with Ledger(Connection(line, "default", 30, observe=True)) as ledger:
        with monkeypatch.context() as full:
            full.setattr(backlog, "MOST_BYTES", 0)
            ledger.check_turn("chat", HISTORY, HONEST)
        ledger.check_turn("chat", HISTORY, HONEST)
    assert [each.step_id.partition("-")[0] for each in line.answers] == ["get_parcel", "assistant"]


def test_callers_who_wait_for_one_try_to_connect_share_its_failure():
    callers = 5
    entered = []
    tries = []

    def open_transport():
        tries.append(1)
        wait_for(lambda: len(entered) == callers)
        time.sleep(0.1)
        raise Unreachable("not yet")

    def send(_):
        entered.append(1)
        with pytest.raises(Unreachable):
            transport.send([])

    transport = LateTransport(open_transport, "default")
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(send, range(callers)))
    assert len(tries) < callers
