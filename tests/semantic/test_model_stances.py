"""What the judge makes of a model's answer. The model is scripted here; test_model.py runs a real one."""

import pytest

from evidence_ledger.app.semantic.calibration import shipped
from evidence_ledger.app.semantic.network import Logits
from evidence_ledger.app.semantic.signals import read_signals
from evidence_ledger.checks.judging import Pair

ENTAILS, NEUTRAL, CONTRADICTS = Logits(4, -2, -2), Logits(-4, 4, -4), Logits(-4, -4, 4)
FILLER = " ".join(f"Rain fell on coastal village number {number} during that weekend." for number in range(40))
CALIBRATION = next(iter(shipped().values()))


class Scripted:
    def __init__(self, *answers):
        self.answers, self.premises = answers, []

    def infer(self, premise, hypothesis):
        self.premises.append(premise)
        return self.answers[min(len(self.premises), len(self.answers)) - 1]


def stance(claim, passage, *answers):
    return CALIBRATION.score(read_signals(Scripted(*answers), Pair(claim, passage))).stance


def premise(claim, passage):
    model = Scripted(NEUTRAL)
    read_signals(model, Pair(claim, passage))
    return model.premises[0]


@pytest.mark.parametrize("around", ["", FILLER], ids=["brief", "long"])
@pytest.mark.parametrize(
    ("answer", "expected"), [(ENTAILS, "supports"), (NEUTRAL, "unconfirmed"), (CONTRADICTS, "refutes")]
)
def test_a_sure_model_decides_a_relevant_passage(answer, expected, around):
    assert stance("Acme is cutting jobs.", f"Acme has news for its workers. {around}", answer) == expected


def test_a_model_that_only_leans_to_a_contradiction_abstains():
    assert stance("Acme is cutting jobs.", "Acme has news for its workers.", Logits(-4, 0, 1)) == "unconfirmed"


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Acme has 900 employees.", "Acme gives work to 950 people."),
        ("Acme has 900 employees.", "Acme gives work to many people."),
        ("Acme bought Borealis.", "Borealis bought Acme."),
        ("Acme bought Borealis.", "Has Acme bought Borealis?"),
        (
            "Acme's profit was $3 million in 2025.",
            "| | 2024 | 2025 |\n|-|-|-|\n| Acme profit | $3 million | $5 million |",
        ),
        ("Acme ships to Norway.", "Acme does not ship to Norway."),
    ],
)
def test_the_rules_overrule_an_entailment(claim, passage):
    assert stance(claim, passage, ENTAILS) == "unconfirmed"


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("The server is in Frankfurt.", "Bananas are rich in potassium."),
        ("Acme is based in Oslo.", "Borealis is based in Madrid."),
        ("The Pro plan costs $20.", "The Team plan costs $35."),
        ("Acme had 900 employees in 2019.", "Acme had 1,400 employees in 2024."),
        ("Order 123 has shipped.", "Order 124 has not shipped."),
    ],
)
def test_another_thing_or_period_contradicts_nothing(claim, passage):
    assert stance(claim, passage, CONTRADICTS) == "unconfirmed"


@pytest.mark.parametrize("passage", ["It is based in Madrid.", "Founded by two brothers, it is based in Madrid."])
def test_a_passage_need_not_name_its_subject_to_contradict(passage):
    assert stance("Acme is based in Oslo.", passage, CONTRADICTS) == "refutes"


def test_a_contradiction_must_show_in_the_closest_sentences_too():
    assert stance("Acme is profitable.", f"Acme makes heaters. {FILLER}", CONTRADICTS, NEUTRAL) == "unconfirmed"


def test_the_rules_stand_where_the_model_sees_nothing():
    assert stance("Revenue was $4.2 billion.", "Revenue was $4.3 billion.", NEUTRAL) == "refutes"
    assert stance("The disk has 40 GB free.", "free: 40 GB", NEUTRAL) == "supports"


def test_the_claims_own_words_are_confirmed_by_a_model_that_only_leans_to_them():
    [multilingual] = [each for each in shipped().values() if "multilingual" in each.model]
    claim = "Acme is cutting the jobs in its Oslo office."

    def said(passage, logits):
        return multilingual.score(read_signals(Scripted(logits), Pair(claim, passage))).stance

    assert said(claim, Logits(1, 0.7, -4)) == "supports"
    assert said(claim, Logits(0.7, 1, -4)) == "unconfirmed"
    assert said("Acme has news for its workers.", Logits(1, 0.7, -4)) == "unconfirmed"


def test_shared_words_in_prose_do_not_outvote_a_sure_model():
    passage = f"Acme is said to be thinking about buying Borealis. {FILLER}"
    assert stance("Acme bought Borealis.", passage, NEUTRAL) == "unconfirmed"


@pytest.mark.parametrize(
    "pair", [Pair("Acme is profitable.", FILLER), Pair("Acme is profitable.", " "), Pair("...", "Acme is profitable.")]
)
def test_the_model_is_not_run_on_an_irrelevant_or_empty_pair(pair):
    model = Scripted(ENTAILS)
    assert read_signals(model, pair) is None
    assert not model.premises


def test_a_long_page_is_cut_to_the_sentence_that_bears_and_its_neighbours():
    read = premise("Acme closed its plant.", f"{FILLER} Acme is in trouble. It has shut the plant. {FILLER}")
    assert "Acme is in trouble. It has shut the plant." in read
    assert len(read.split()) <= 120


def test_a_record_too_wide_for_the_model_is_clipped_around_the_claim():
    fields = [f'"k{number}":{number}' for number in range(120)]
    record = "{" + ",".join([*fields[:90], '"battery":"charged"', *fields[90:]]) + "}"
    model = Scripted(None, ENTAILS)
    assert read_signals(model, Pair("The battery is charged.", record))
    assert '"battery":"charged"' in model.premises[1]
    assert len(model.premises[1]) <= 400


@pytest.mark.parametrize(
    ("claim", "passage", "expected"),
    [
        ("The tunnel is 2 km long.", "It runs for 2,000 metres.", "It runs for 2 km."),
        ("The tunnel is 2 km long.", "It runs for 3,000 metres.", "It runs for 3,000 metres."),
        ("It opened on March 3, 2025.", "Opened: 2025-03-03", "Opened: March 3, 2025"),
        ("Acme sells heaters.", "Acme 's heaters , and\n.NET fans , sell .", "Acme's heaters, and .NET fans, sell."),
    ],
)
def test_the_model_reads_tidy_text_with_equal_figures_written_alike(claim, passage, expected):
    assert premise(claim, passage) == expected


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Der Tank fasst 1400 Liter.", "supports"),
        ("Tankinhalt: 1.400 Liter", "supports"),
        ("The tank has room for 1,400 Liter.", "supports"),
        ("Der Tank fasst 1,4 Liter.", "unconfirmed"),
        ("The tank has room for 1.4 Liter.", "unconfirmed"),
    ],
)
def test_a_figure_is_read_in_the_style_of_its_own_language(claim, expected):
    passage = "Der Tank hat Platz für 1.400 Liter und ist aus Stahl."
    score = CALIBRATION.score(read_signals(Scripted(ENTAILS), Pair(claim, passage)))
    assert (score.stance, score.sentences) == (expected, [passage])
