import random

import msgspec
import pytest

from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.groups import INLINE_PIECES, Groups
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.copies import sketch
from evidence_ledger.checks.text.sources.pieces import Piece, make_piece

CLAIM = "The tram line closed on Friday."
ONE = "The tram line closed on Friday, ending ninety years of service through the old harbour quarter."
OTHER = "Commuters queued for buses after the tram line closed on Friday amid protests from shopkeepers."
REMARK = "repairing those bridges would have cost every household nine hundred crowns and taken eleven more winters"
QUOTED = f'"{REMARK}," transport chief Ida Berg said.'


def piece(passage, claim=CLAIM):
    return make_piece(passage, [], Text(passage), Text(claim))


def stored_by_the_first_release(passage):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(["old", [], sketch(Text(passage), Text(CLAIM))]), type=Piece)


def sources(one, other):
    """The count must be the same in either order, and with or without the index."""
    counts = set()
    for others in (0, INLINE_PIECES):
        for pair in ([one, other], [other, one]):
            groups = Groups()
            groups.add(State(MemoryDisk()), b"", [*(Piece(str(n), [], b"") for n in range(others)), *pair])
            counts.add(groups.count - others)
    (count,) = counts
    return count


@pytest.mark.parametrize(
    "printed",
    [
        QUOTED,
        f"“{REMARK},” transport chief Ida Berg said.",
        f"Ms Berg told reporters: '{REMARK}.'",
        f"Berg: „{REMARK}.“",
        f"« {REMARK} », a déclaré Berg.",
        f"Berg said that {REMARK}.",
        '"Repairing those bridges," Berg said, "would have cost every household nine hundred crowns and taken '
        'eleven more winters."',
    ],
)
def test_two_reports_that_print_one_remark_are_two_sources(printed):
    assert sources(piece(f"{ONE} {QUOTED}"), piece(f"{OTHER} {printed}")) == 2


def test_a_remark_in_a_script_without_spaces_joins_nothing():
    remark = "市长说：“修复这些桥梁将让每个家庭多花九百元，而且还需要再等上十一个冬天才能全部完工。”"
    one = piece(f"电车线路周五停运，结束了老港区长达九十年的运营历史。{remark}", "电车线路周五停运")
    other = piece(f"电车线路周五停运后，通勤乘客排队等候巴士，商户纷纷抗议。{remark}", "电车线路周五停运")
    assert sources(one, other) == 2


@pytest.mark.parametrize("claim", ["Repairing the bridges would have cost nine hundred crowns.", REMARK])
def test_they_are_one_source_for_a_claim_that_rests_on_the_remark(claim):
    assert sources(piece(f"{ONE} {QUOTED}", claim), piece(f"{OTHER} {QUOTED}", claim)) == 1


@pytest.mark.parametrize(
    "copy",
    [
        f"{ONE} {QUOTED} Read more below.",
        f"{ONE.replace('ending', 'after')} {QUOTED}",
        f"{CLAIM} {QUOTED}",
        f'{OTHER} As the Post put it, "{ONE}"',
    ],
)
def test_a_copy_is_found_with_its_remarks_and_inside_quotation_marks(copy):
    original = f"{ONE} {QUOTED}" if QUOTED in copy else ONE
    assert sources(piece(original), piece(copy)) == 1


def test_a_sketch_of_the_first_release_compares_with_new_ones():
    stored = stored_by_the_first_release(f"{ONE} {QUOTED}")
    assert sources(stored, piece(f"{ONE} {QUOTED} Read more below.")) == 1
    assert sources(stored, piece(f"{OTHER} {QUOTED}")) == 2


def long_report(seed, shared):
    chance = random.Random(seed)
    return ". ".join(" ".join(f"w{chance.randrange(10**6)}" for _ in range(25)) + f" {each}" for each in shared)


def test_long_reports_are_joined_by_a_paragraph_and_not_by_scattered_names():
    names = [" ".join(f"name{number}x{part}" for part in range(6)) for number in range(10)]
    assert sources(piece(long_report(1, names)), piece(long_report(2, names))) == 2
    with_paragraph = [*names, f"{ONE} {OTHER} {REMARK}"]
    assert sources(piece(long_report(1, with_paragraph)), piece(long_report(2, with_paragraph))) == 1
