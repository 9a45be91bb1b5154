"""E1 on seeded fleets: after any erasure its markers are in no table, page, state or cache, and the rest is intact.

`make erasures` runs many more seeds.
"""

import os
from typing import NamedTuple

import pytest

from evidence_ledger.sinks.tenancy import TENANT_TABLES
from tests.audit.conftest import Commands
from tests.audit.marked_fleet import MARKER, SHARED_PROSE, MarkedFleet
from tests.support.chat_server import ChatServer
from tests.support.crawling import crawl
from tests.support.served import ServedFolder

pytestmark = pytest.mark.slow

SEEDS_THAT_FOUND_FAULTS = [24, 27, 57]
SEEDS = sorted({*range(int(os.environ.get("ERASURE_SEEDS", "0"))), *SEEDS_THAT_FOUND_FAULTS})


class Erasure(NamedTuple):
    arguments: dict
    gone: set
    """The markers that must be nowhere afterwards."""
    may_go: set
    """A text that holds one of these may be blanked whole."""
    then_claim: str | None = None
    """CLASSIFY cannot know which claims go with a source, so runs that recalled one need it erased too."""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("erasures")
    with ChatServer() as judge, pytest.MonkeyPatch.context() as patch:
        for name, value in judge.variables.items():
            patch.setenv(name, value)
        with ServedFolder(folder) as running:
            yield running
    Commands("--data-dir", folder)("integrity", "check")


def leaves(value, place):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*place, key))
    elif isinstance(value, str):
        yield place, value


def texts_in_tables(served, tenant):
    """By place, which begins with the table and the run. Rows that a newer version hides are read too."""
    found = {}
    for table in set(TENANT_TABLES) - {"expiry_log"}:
        sql = f"SELECT * FROM {table} WHERE tenant = {{tenant:String}} SETTINGS output_format_json_validate_utf8 = 1"
        for row in served.rows(sql, tenant=tenant):
            place = (table, row.get("run_id"), row.get("partition"), row.get("sequence"))
            while (*place, "tenant") in found:
                place += ("again",)
            found.update(leaves(row, place))
    return found


def places_of(markers, texts):
    return [place for place, text in texts.items() if not markers.isdisjoint(MARKER.findall(text.lower()))]


def texts_in_worker(served):
    """Its state, and the judge's cache."""
    engine = served.target.engine()
    texts = {key: (key + value).decode("latin-1") for key, value in engine._store.rocks.items()}
    endpoint = engine._judges._endpoint
    return texts | {b"the judge's cache": repr(endpoint and vars(endpoint.cache))}


def erasures(fleet):
    """A page, a run and a claim, in any order."""
    page, other = fleet.dice.sample(fleet.pages, 2)
    run = fleet.dice.choice(list(fleet.own_markers))
    own = fleet.own_markers[run]
    every_page = set().union(*(each.markers for each in fleet.pages))
    drawn = [
        Erasure({"source": page.url}, page.markers, page.markers, fleet.claims.get(page)),
        Erasure({"run": run}, own, own | every_page),
    ]
    if other in fleet.claims:  # its page is not erased, so other runs may keep the words
        drawn.append(Erasure({"claim": fleet.claims[other]}, set(), other.markers))
    return fleet.dice.sample(drawn, len(drawn))


def lost_without_cause(before, after, erasure):
    """Marked texts that have changed, although neither they nor what they quote held anything that may go."""

    def has_only_moved_up(place):
        *in_list, position = place
        return any(after.get((*in_list, earlier)) == before[place] for earlier in range(position))

    def is_excused(place):
        if place[1] == erasure.arguments.get("run", ...):
            return True
        if place[0] == "rejection_log" and SHARED_PROSE in before[place] and has_lost_prose:
            return True
        if "words" in place and has_only_moved_up(place):
            return True
        if "advice" in place:
            place = (*place[:-1], "text")
        return not erasure.may_go.isdisjoint(MARKER.findall(before[place].lower()))

    has_lost_prose = any(
        place[0] == "verdict_log" and text.startswith(SHARED_PROSE) and after.get(place) != text
        for place, text in before.items()
    )
    changed = [place for place, text in before.items() if MARKER.search(text) and after.get(place) != text]
    return {place: before[place] for place in changed if not is_excused(place)}


def assert_memory_has_words(served, tenant):
    """For every claim that a source still supports, both at the gate and in the view."""
    now = "at = '2200-01-01', known_at = '2200-01-01'"
    sql = (
        f"SELECT claim_id, text FROM memory_at(subject = '', {now}) WHERE tenant = {{t:String}} AND status = 'current'"
    )
    held = {row["claim_id"]: row["text"] for row in served.rows(sql, t=tenant)}
    with served.connect(tenant) as ledger:
        told = ledger.context(held)
    assert "[erased]" not in held.values()
    assert [told.details[each].text for each in told.eligible] == [held[each] for each in told.eligible]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.long
def test_an_erasure_takes_its_text_from_everywhere_and_nothing_else(served, tenant, seed):
    with served.connect(tenant) as ledger:
        fleet = MarkedFleet(ledger, seed)
        for number in range(4):
            fleet.run(f"run-{number}")
        gone = set()
        for erasure in erasures(fleet):
            before = texts_in_tables(served, tenant)
            ledger.erase(**erasure.arguments)
            gone |= erasure.gone
            after = texts_in_tables(served, tenant)
            assert not places_of(gone, after)
            assert not lost_without_cause(before, after, erasure), erasure.arguments
            assert_memory_has_words(served, tenant)
            if erasure.then_claim:
                assert {key[:2] for key in places_of(gone, texts_in_worker(served))} <= {b"Cg"}  # grounds
                ledger.erase(claim=erasure.then_claim)
            assert not places_of(gone, texts_in_worker(served))
    assert not places_of(gone, crawl(served, tenant, of_each_kind=1))
