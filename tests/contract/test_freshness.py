"""F1 to F4 and F6, on every engine."""

from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger.client import Due, Refused, Rejected
from tests.support.gate import check, on_a_clock, stored, watched, why_not
from tests.support.waiting import eventually


def test_a_new_watch_blocks_until_a_check_confirms(ledger):
    claim = stored(ledger)
    check(ledger, claim)
    ledger.watch(claim, max_age=3600)
    assert why_not(ledger, claim) == "needs_check"
    check(ledger, claim)
    assert why_not(ledger, claim) is None
    ledger.watch(claim, max_age=7200)
    assert why_not(ledger, claim) == "needs_check"


@pytest.mark.parametrize("result", ["changed", "unavailable"])
def test_a_bad_check_blocks_at_once_watched_or_not(ledger, result):
    for claim in (watched(ledger, stored(ledger)), stored(ledger, "Globex")):
        check(ledger, claim, result)
        assert why_not(ledger, claim) == f"source_{result}"
        check(ledger, claim)
        assert why_not(ledger, claim) is None


def test_a_confirmation_goes_stale_though_nothing_else_is_written(ledger):
    claim = watched(ledger, stored(ledger), max_age=0.2)
    assert eventually(lambda: why_not(ledger, claim)) == "stale"
    assert [(due.claim_id, due.reason) for due in ledger.due()] == [(claim, "stale")]


def test_a_confirmation_is_stale_from_the_instant_that_it_reaches_its_age():
    with on_a_clock() as (ledger, clock):
        claim = stored(ledger)
        ledger.watch(claim, max_age=60)
        clock.now += 10
        check(ledger, claim, checked_at=datetime.fromtimestamp(clock.now, UTC))
        due_at = clock.now + 60
        clock.now = due_at - 0.0001
        assert why_not(ledger, claim) is None
        clock.now = due_at
        assert why_not(ledger, claim) == "stale"


def test_a_slow_check_never_replaces_a_newer_one(ledger):
    claim = watched(ledger, stored(ledger))
    began = datetime.now(UTC)
    why_not(ledger, claim)
    check(ledger, claim, "changed")
    check(ledger, claim, "confirmed", checked_at=began)
    assert why_not(ledger, claim) == "source_changed"
    check(ledger, claim)
    check(ledger, claim, "unavailable", checked_at=began)
    assert why_not(ledger, claim) is None


def test_of_two_checks_at_one_instant_the_one_that_blocks_stands(ledger):
    for subject, results in (("Acme", ["changed", "confirmed"]), ("Globex", ["confirmed", "changed"])):
        claim, instant = stored(ledger, subject), datetime.now(UTC)
        for result in results:
            check(ledger, claim, result, checked_at=instant)
        assert why_not(ledger, claim) == "source_changed"


def test_a_check_from_before_the_watch_does_not_count(ledger):
    claim = stored(ledger)
    ledger.watch(claim, max_age=3600)
    check(ledger, claim, checked_at=datetime.now(UTC) - timedelta(minutes=5))
    assert why_not(ledger, claim) == "needs_check"


def test_a_check_dated_in_the_future_neither_lasts_longer_nor_shuts_out_others():
    with on_a_clock() as (ledger, clock):
        claim = stored(ledger)
        ledger.watch(claim, max_age=60)
        check(ledger, claim, checked_at=datetime(2100, 1, 1, tzinfo=UTC))
        check(ledger, claim, "changed")
        assert why_not(ledger, claim) == "source_changed"
        check(ledger, claim, checked_at=datetime(2100, 1, 1, tzinfo=UTC))
        clock.now += 61
        assert why_not(ledger, claim) == "stale"


def test_no_check_raises_a_level(ledger):
    claim = watched(ledger, stored(ledger, level="C"))
    context = ledger.context([claim])
    assert (context.attributed, context.details[claim].level) == ([claim], "C")


def test_require_watched_holds_for_every_claim_in_the_chain(ledger):
    base = stored(ledger)
    top = watched(ledger, stored(ledger, "Globex", depends_on=[base]))
    check(ledger, base)
    assert why_not(ledger, top) is None
    assert why_not(ledger, top, require_watched=True) == "unwatched"
    watched(ledger, base)
    assert why_not(ledger, top, require_watched=True) is None


def test_due_lists_what_needs_a_check_and_nothing_else(ledger):
    new, fresh, changed, retracted, _unwatched = (stored(ledger, name) for name in ("Aa", "Bb", "Cc", "Dd", "Ee"))
    ledger.watch(new, max_age=60, verifier="probe")
    watched(ledger, fresh)
    check(ledger, watched(ledger, changed), "changed")
    ledger.watch(retracted, max_age=60)
    ledger.retract(retracted, reason="wrong product")
    assert set(ledger.due()) == {
        Due(new, "The price of Aa is $12.", "probe", "needs_check"),
        Due(changed, "The price of Cc is $12.", None, "source_changed"),
    }


def test_adapters_check_their_own_watches_and_one_that_raises_means_unavailable(ledger):
    claims = {name: stored(ledger, name) for name in ("good", "broken", "vague", "orphan")}
    for name, claim in claims.items():
        ledger.watch(claim, max_age=3600, verifier=name)
    adapters = {"good": lambda due: ("confirmed", due.text), "broken": lambda _: 1 / 0, "vague": lambda _: True}
    assert ledger.run_checks(adapters) == {
        claims["good"]: "confirmed",
        claims["broken"]: "unavailable",
        claims["vague"]: "unavailable",
    }
    assert ledger.context(claims.values()).withheld == {
        claims["broken"]: "source_unavailable",
        claims["vague"]: "source_unavailable",
        claims["orphan"]: "needs_check",
    }


def test_a_slow_adapter_does_not_undo_what_was_seen_while_it_ran(ledger):
    claim = stored(ledger)
    ledger.watch(claim, max_age=3600)

    def slow(due):
        why_not(ledger, claim)
        check(ledger, due.claim_id, "changed")
        return "confirmed", "a cached page"

    ledger.run_checks(slow)
    assert why_not(ledger, claim) == "source_changed"


def test_run_checks_works_off_more_than_one_listing_holds(monkeypatch):
    monkeypatch.setattr("evidence_ledger.checks.stages.weigh.requests.MOST_LISTED", 2)
    with on_a_clock() as (ledger, _):
        claims = [stored(ledger, f"shop{n}") for n in range(5)]
        for claim in claims:
            ledger.watch(claim, max_age=3600)
        assert len(ledger.due()) == 2
        assert ledger.run_checks(lambda _: ("confirmed", "as before")) == dict.fromkeys(claims, "confirmed")


def test_a_claim_that_proved_wrong_is_withheld_until_a_later_confirmation(ledger):
    claim, before = stored(ledger), datetime.now(UTC)
    ledger.record_outcome(claim, "worked", evidence="the invoice agreed")
    assert why_not(ledger, claim) is None
    ledger.record_outcome(claim, "failed", evidence="the invoice said 14")
    ledger.record_outcome(claim, "worked", evidence="another invoice agreed")
    check(ledger, claim, checked_at=before)
    assert why_not(ledger, claim) == "failed"
    check(ledger, claim)
    assert why_not(ledger, claim) is None


def test_only_what_is_stored_can_be_watched_or_checked(ledger):
    for call in (lambda: ledger.watch("nothing", max_age=1), lambda: check(ledger, "nothing")):
        with pytest.raises(Refused) as refusal:
            call()
        assert refusal.value.reason == "missing"


@pytest.mark.parametrize("max_age", [0, -1, float("nan"), float("inf"), None, "soon"])
def test_a_watch_needs_a_real_age(scratch, max_age):
    with pytest.raises(Rejected, match="seconds"):
        scratch.watch(stored(scratch), max_age=max_age)


@pytest.mark.parametrize(("field", "wrong"), [("result", "fine"), ("verifier", " "), ("evidence", "")])
def test_a_check_needs_a_result_a_verifier_and_evidence(scratch, field, wrong):
    given = {"result": "confirmed", "verifier": "probe", "evidence": "GET /price", field: wrong}
    with pytest.raises(Rejected, match=field):
        scratch.record_check(stored(scratch), **given)
