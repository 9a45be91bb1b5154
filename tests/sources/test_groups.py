import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.groups import INLINE_PIECES, Groups
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.copies import sketch
from evidence_ledger.checks.text.sources.keys import DOMAIN, origin_key
from evidence_ledger.checks.text.sources.pieces import Piece, links_among

CLAIM = "Borealis opened a battery plant in Tampere."
STORY = (
    "Borealis opened a battery plant in Tampere on Monday, the company said, ending two years of construction "
    "that was twice held up by permit disputes and a shortage of electrical engineers in the region."
)


def piece(document, site, passage="", claim=CLAIM):
    return Piece(str(document), [origin_key(DOMAIN, str(site))], sketch(Text(passage), Text(claim)))


def story(number, start=0, length=40):
    return " ".join(f"s{number}w{place}" for place in range(start, start + length))


class Claim:
    """Groups that go through serialization and the disk after every call."""

    def __init__(self, pieces=()):
        self.disk = MemoryDisk()
        self.state = State(self.disk)
        self.groups = Groups()
        for each in pieces:
            self.call("add", [each])

    def call(self, method, *arguments):
        result = getattr(self.groups, method)(self.state, b"g", *arguments)
        self.written = self.state.take_changes()
        self.disk.write(self.written)
        self.state.changes_stored()
        self.groups = msgspec.msgpack.decode(msgspec.msgpack.encode(self.groups), type=Groups)
        return result


def count_by_all_pairs(pieces):
    labels = list(range(len(pieces)))
    for number, each in enumerate(pieces):
        joined = {number, *(labels[other] for other, _ in links_among(each, pieces[:number]))}
        labels = [number if label in joined else label for label in labels]
    return len(set(labels))


passages = st.builds(story, st.integers(0, 25), st.integers(0, 30), st.integers(0, 40))
pieces = st.lists(st.builds(piece, st.integers(0, 80), st.integers(0, 60), passages), min_size=8, max_size=40)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(pieces, st.randoms(use_true_random=False))
def test_order_repeats_and_spilling_do_not_change_the_count(pieces, chance):
    shuffled = chance.sample(pieces * 2, 2 * len(pieces))
    assert Claim(pieces).groups.count == Claim(shuffled).groups.count == count_by_all_pairs(pieces)


@seeded
@given(pieces, st.integers(0, 25))
def test_a_copy_or_the_same_page_never_raises_the_count(pieces, start):
    claim = Claim([piece("first", "first", story(3)), *pieces])
    for again in (piece("new", "new", story(3, start, 15)), piece("first", "elsewhere", story(99))):
        before = claim.groups.count
        claim.call("add", [again])
        assert claim.groups.count <= before


@seeded
@given(pieces)
def test_erasing_a_document_leaves_the_count_of_the_rest(pieces):
    claim = Claim(pieces)
    claim.call("remove", pieces[0].document)
    assert claim.groups.count == count_by_all_pairs([p for p in pieces if p.document != pieces[0].document])
    claim.call("clear")
    assert (claim.groups, claim.disk.items) == (Groups(), {})


@pytest.mark.parametrize("others", [0, 3 * INLINE_PIECES])
def test_a_piece_that_links_two_sources_lowers_the_count(others):
    claim = Claim(piece(n, n) for n in range(others))
    joined = claim.call("add", [piece("a", "a", STORY), piece("b", "b"), piece("c", "b", STORY)])
    assert claim.groups.count == others + 1
    assert len({each.group for each in joined}) == 1
    assert joined[2].reasons == ["copied_passage", "same_domain"]


def test_a_much_cited_claim_stays_small_and_writes_little():
    claim = Claim()
    claim.call("add", [piece(n, n, story(n)) for n in range(2000)])
    claim.call("add", [piece("new", "new", story(7, 10, 20))])
    assert claim.groups.count == 2000
    assert len(msgspec.msgpack.encode(claim.groups)) < 32
    assert sum(map(len, claim.written.values())) < 24_000
    claim.call("add", [piece(n, n, story(n)) for n in random.Random(0).sample(range(2000), 50)])
    assert claim.written == {}


@pytest.mark.parametrize(
    ("one", "other", "claim", "count"),
    [
        (STORY, STORY.upper(), CLAIM, 1),
        (STORY, STORY[STORY.index("ending") :], CLAIM, 1),
        (STORY, STORY.replace("held up", "delayed").replace("company", "firm"), CLAIM, 1),
        (STORY, STORY, STORY, 1),
        (CLAIM, CLAIM, CLAIM, 2),
        (STORY, "Shifts are running at the battery plant that Borealis opened in Tampere on Monday.", CLAIM, 2),
        (
            "工程曾因许可纠纷和当地电气工程师短缺而两度停工",
            "据悉该工程曾因许可纠纷和当地电气工程师短缺而停工",
            "工厂开业",
            1,
        ),
    ],
)
def test_copies_are_one_source_and_shared_claim_words_are_not(one, other, claim, count):
    assert Claim([piece(1, 1, one, claim), piece(2, 2, other, claim)]).groups.count == count


def test_a_sketch_is_the_same_in_every_process():
    assert sketch(Text("one two three four five"), Text("")).hex() == "233ef129598a1cbc21672ec4c0f8871dd7"
