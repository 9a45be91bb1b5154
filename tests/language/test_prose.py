import pytest

from evidence_ledger.checks.text.language.prose import Cited, read_prose

URL = "https://docs.acme.example/queue"
CLAIM = "The queue keeps messages for 14 days"


@pytest.mark.parametrize(
    "output",
    [
        f"{CLAIM} ([docs]({URL})).",
        f"{CLAIM} ({URL}).",
        f"{CLAIM} (source: {URL}).",
        f"{CLAIM} <{URL}>.",
        f"{CLAIM}. {URL}",
        f"{CLAIM}.\nSource: {URL}",
        f"{CLAIM}. [Acme's manual]({URL})",
        f"{CLAIM} [[1]]({URL}).",
        f"According to [the manual]({URL}), The queue keeps messages for 14 days.",
        f"The [queue]({URL}) keeps messages for **14 days**.",
        f'The <a href="{URL}">queue</a> keeps messages for 14 days.',
        f"The [queue][q] keeps messages for 14 days.\n\n[q]: {URL}",
        f"{CLAIM}.[^a]\n\n[^a]: Manual, {URL}",
        f"{CLAIM} [7].\n\n## References\n7. Acme. The manual. {URL}.",
        f"{CLAIM} [7].\n[7] {URL}",
        f"# Findings\n- {CLAIM} ({URL}).",
    ],
)
def test_a_link_cites_its_url_and_leaves_a_clean_sentence(output):
    prose = read_prose(output, [])
    assert (prose.cited, prose.uncited) == ([Cited(f"{CLAIM}.", [URL], [])], 0)


@pytest.mark.parametrize(
    ("marks", "labels"),
    [
        (" [3].", ["3"]),
        (".[3]", ["3"]),
        (". [1] [2]", ["1", "2"]),
        ("[1][2].", ["1", "2"]),
        (" [1, 2].", ["1", "2"]),
        (" [1-3].", ["1", "2", "3"]),
        (".[^3]", ["3"]),
        (" [Source 2].", ["2"]),
        (" [memo].", ["memo"]),
        (" [9].", ["9"]),
    ],
)
def test_marks_cite_labels_for_the_sentence_that_they_close(marks, labels):
    prose = read_prose(f"Here is what I found. {CLAIM}{marks} That is all.", ["1", "2", "3", "memo"])
    assert (prose.cited, prose.uncited) == ([Cited(f"{CLAIM}.", [], labels)], 2)


@pytest.mark.parametrize(
    "output",
    [
        "Read x[1] and user_ids[2] and grid[1][2] = 5.",
        "Call `fetch(items[1])` first.",
        f"```\ncurl {URL} [1]\n```",
        "The first is names[0].",
        "It lies in the interval [1, 2].",
        "It was their [sic] idea in [2019].",
        f"![chart]({URL})",
        f"Sources:\n- [Manual]({URL})",
    ],
)
def test_code_and_other_brackets_cite_nothing(output):
    assert read_prose(output, ["1", "2"]).cited == []


def test_each_bullet_is_a_sentence_of_its_own():
    prose = read_prose("1. Acme grew [1]\n2. Borealis shrank [2]\n* Kestrel did neither", ["1", "2"])
    assert (prose.cited, prose.uncited) == ([Cited("Acme grew", [], ["1"]), Cited("Borealis shrank", [], ["2"])], 1)


def test_sentences_without_spaces_keep_their_own_marks():
    cited = read_prose("公司有900名员工[1]。总部在北京。[2]", ["1", "2"]).cited
    assert cited == [Cited("公司有900名员工。", [], ["1"]), Cited("总部在北京。", [], ["2"])]
