import pytest

from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import assess_support, bearing_sentences
from evidence_ledger.checks.text.language.text import Text

PLANT = "Borealis opened a battery plant in Tampere."
QUEUE = "The queue keeps messages for 14 days."
VAN = "Bo owns the blue van."


def judged(claim, passage, structure=(None, None, None)):
    return assess_support(read_statement(claim, *structure), Text(passage))


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        (PLANT, "Shifts are now running at the battery plant that Borealis has opened in Tampere."),
        (PLANT, "Borealis is growing. The company opened a battery factory in Tampere, not Oulu."),
        (PLANT, "Borealis opened a battery plant in Tampere, but it did not say what it cost."),
        (PLANT, "Borealis not only opened a battery plant in Tampere but hired 200."),
        (PLANT, "Borealis opened a battery plant in Tampere. It may open another."),
        (PLANT, "Borealis opened a battery plant in Tampere and may open another."),
        (PLANT, "Tampere's new battery plant was opened on Monday by Borealis."),
        (PLANT, "Borealis inaugurated its Tampere battery plant on Monday."),
        (QUEUE, "Messages are retained for two weeks."),
        (QUEUE, "<li>The queue keeps <b>messages</b> for 14&nbsp;days</li>"),
        (QUEUE, "The queue has a 14-day retention period for messages."),
        ("It is certain that the queue keeps messages for 14 days.", QUEUE),
        ("Acme's Q3 revenue was $4.2 billion.", "Acme posted third-quarter revenue of $4.23B, up from $3.9B."),
        ("Acme has over 900 employees.", "Acme employs 950 people."),
        ("Acme has 12 offices.", "Acme has 900 employees and 12 offices."),
        ("Acme launched on March 3, 2025.", "Acme launched on 2025-03-03."),
        ("Acme bought Borealis.", "Borealis was acquired by Acme."),
        ("Bo does not own the blue van.", "Bo doesn't own the blue van."),
        ("The disk has 42 GB free.", "ok\ndisk: 42 GB free\n"),
        ("The stock of bolts is 7.", '{"stock": 7}'),
        ("The warehouse has 7 bolts in stock.", '{"sku": "bolts", "stock": 7, "price": 9}'),
        ("The stock of bolts is 7.", "7"),
        ("The seat limit of Acme is 10.", '{"seatLimit": 10}'),
        ("The service is healthy.", '{"status": "healthy"}'),
        ("Order 123 has shipped.", '{\n "order_id": 123,\n "status": "shipped"\n}'),
        ("All 12 tests passed.", "12 passed, 0 failed in 0.31s"),
        ("The installed Python version is 3.11.7.", "Python 3.11.7"),
        ("公司有900名员工。", "据年报，该公司现有900名员工。"),
        ("У компании 900 сотрудников.", "В компании работают 900 сотрудников."),
        ("The cafe is in Zurich.", "The café is in Zürich."),
    ],
)
def test_a_passage_that_says_so_supports(claim, passage):
    found = judged(claim, passage)
    assert (found.stance, found.reason, found.hedged) == ("supports", None, False)


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        (PLANT, "Rain is expected along the coast this weekend."),
        (PLANT, ""),
        (PLANT, "Borealis reported a loss in Tampere."),
        (PLANT, "Borealis sells batteries in Tampere."),
        (PLANT, "Borealis opened a battery plant in Oulu."),
        (PLANT, "Borealis opened a battery plant."),
        (PLANT, "Kestrel opened a battery plant in Tampere."),
        (PLANT, "Borealis makes chemicals. Kestrel opened a battery plant in Tampere."),
        (PLANT, "Borealis opened a battery plant in Oulu. Tampere lost the bid."),
        (PLANT, "Borealis opened a battery plant in Oulu on Monday, ending two years of construction."),
        (PLANT, "Has Borealis opened a battery plant in Tampere?"),
        (VAN, "Bo owns the red van."),
        (QUEUE, "The queue keeps messages."),
        ("Acme has 12 employees.", "Acme has 900 employees and 12 offices."),
        ("Acme has 900 employees.", "Acme has over 900 employees."),
        ("Acme has 900 employees.", "Acme has 40 employees in Oslo."),
        ("Acme had 900 employees in 2019.", "Acme had 1,400 employees in 2024."),
        ("Acme had 900 employees in 2019.", "Acme had 900 employees in 2024."),
        ("Acme had 900 employees in 2019.", "Acme had 700 employees in 2019 and 900 in 2024."),
        ("Q3 revenue was $4B.", "Q4 revenue was $4B."),
        ("Pro costs $10.", "Basic costs $10, Pro costs $20 with support."),
        ("Acme launched on March 3, 2025.", "Acme launched in 2025."),
        ("Python 3.1 supports it.", "Python 3.11 supports it."),
        ("Acme bought Borealis.", "Borealis bought Acme."),
        ("The tool is written in C++.", "The tool is written in C#."),
        ("Acme ships to Norway.", "Acme does not ship to Norway on Sundays."),
        ("The stock of bolts is 9.", '{"stock": 7, "price": 9}'),
        ("The stock of bolts is 9.", "7"),
        ("Order 123 has shipped.", '{"order_id": 124, "status": "shipped"}'),
        ("The stock of bolts is 7.", "The stock of nuts is 7."),
        ("Borealis was sold.", "Borealis might not be sold."),
    ],
)
def test_a_passage_that_says_something_else_is_unconfirmed(claim, passage):
    found = judged(claim, passage)
    assert found.stance == "unconfirmed"
    assert found.reason


@pytest.mark.parametrize(
    ("claim", "passage", "reason"),
    [
        (QUEUE, "The queue keeps messages for 4 days.", "other_quantity"),
        (QUEUE, "The queue keeps messages for 4 days. Logs are kept for 14 days.", "other_quantity"),
        (QUEUE, "The queue keeps messages for 14 hours.", "other_quantity"),
        ("The latest version is 1.1.", "The latest version is 1.10.", "other_quantity"),
        ("The stock of bolts is 9.", '[{"sku": "bolts", "stock": 7}, {"sku": "nuts", "stock": 9}]', "other_quantity"),
        ("Growth was 5%.", "Growth was -5%.", "other_quantity"),
        (VAN, "Bo does not own the blue van.", "opposite_polarity"),
        (VAN, "Police said Monday, after a search, that Bo doesn't own the blue van.", "opposite_polarity"),
        (VAN, "It is not true that Bo owns the blue van.", "opposite_polarity"),
        ("Bo does not own the blue van.", VAN, "opposite_polarity"),
        (PLANT, "Borealis closed a battery plant in Tampere.", "opposite_polarity"),
        (PLANT, "Borealis denied that it opened a battery plant in Tampere.", "opposite_polarity"),
        ("Borealis opened the plant.", "The plant was closed by Borealis.", "opposite_polarity"),
        ("Oslo is north of Rome.", "Oslo is south of Rome.", "opposite_polarity"),
        ("Backups are enabled.", '{"backups_enabled": false}', "opposite_polarity"),
        ("Компания владеет заводом.", "Компания не владеет заводом.", "opposite_polarity"),
    ],
)
def test_the_same_words_with_the_other_answer_refute(claim, passage, reason):
    found = judged(claim, passage)
    assert (found.stance, found.reason) == ("refutes", reason)


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Acme sells anvils.", "You can buy an anvil from Acme."),
        ("Acme sold Borealis to Cobalt.", "Cobalt bought Borealis from Acme."),
        ("Oslo is north of Rome.", "Rome is south of Oslo."),
        ("Chile exports copper to Japan.", "Japan imports copper from Chile."),
        ("Acme is faster than Borealis.", "Borealis is slower than Acme."),
    ],
)
def test_the_opposite_word_from_the_other_side_refutes_nothing(claim, passage):
    assert judged(claim, passage).stance == "unconfirmed"


@pytest.mark.parametrize(
    "passage",
    [
        "Acme may close the Oslo office.",
        "Reportedly, Acme will close the Oslo office.",
        "Acme will close the Oslo office, sources say.",
        "Acme is expected to close the Oslo office.",
        "It is possible that Acme will close the Oslo office.",
    ],
)
def test_a_hedged_passage_supports_and_says_so(passage):
    found = judged("Acme will close the Oslo office.", passage)
    assert (found.stance, found.hedged) == ("supports", True)


@pytest.mark.parametrize(
    ("value", "passage", "stance"),
    [
        ("Oslo", "Acme is headquartered in Oslo.", "supports"),
        ("Oslo, Norway", "Acme is based in Oslo.", "supports"),
        ("Oslo", '{"hq": "Oslo"}', "supports"),
        ("Oslo", "Acme has its headquarters in Bergen.", "unconfirmed"),
        ("12", "Acme has its headquarters.", "unconfirmed"),
    ],
)
def test_a_given_value_must_be_in_the_passage(value, passage, stance):
    assert judged("Acme has its headquarters.", passage, ("Acme", "headquarters", value)).stance == stance


@pytest.mark.parametrize(("passage", "supports"), [('{"backups": false}', True), ("backups: on", False)])
def test_a_given_boolean_is_compared_with_its_field(passage, supports):
    found = judged("Backups are switched off.", passage, ("db", "backups", "false"))
    assert (found.stance == "supports") == supports


def test_a_text_without_stops_bears_in_pieces():
    page = Text("rain and snow, " * 1000 + "the queue keeps messages for 14 days, " + "sun " * 1000)
    [piece] = bearing_sentences(read_statement(QUEUE, None, None, None), page)
    assert "keeps messages for 14 days" in piece
    assert len(piece) <= 1500


def test_the_threshold_decides_how_much_wording_may_be_missing():
    statement, passage = read_statement(QUEUE, None, None, None), Text("Messages are retained for 14 days.")
    assert assess_support(statement, passage).stance == "supports"
    assert assess_support(statement, passage, threshold=0.9).reason == "unrelated"


@pytest.mark.parametrize("filler", [1, 500])
def test_bearing_sentences_are_verbatim_and_in_page_order(filler):
    bearing = ["Our queue is  durable.", "It keeps messages for 14 days."]
    page = Text(" ".join(["Rain is coming."] * filler + bearing + ["Messages are small."]))
    assert bearing_sentences(read_statement(QUEUE, None, None, None), page) == bearing


def test_only_a_blank_page_has_no_bearing_sentence():
    statement = read_statement(QUEUE, None, None, None)
    assert bearing_sentences(statement, Text("Rain. Snow.")) == ["Rain."]
    assert bearing_sentences(statement, Text(" \n")) == []
