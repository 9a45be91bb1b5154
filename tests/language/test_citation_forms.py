"""T11: the ways in which an answer cites, and what only looks like a citation."""

import pytest

from evidence_ledger.checks.text.language.prose import Cited, read_prose
from evidence_ledger.schemas.limits import InvalidEvent

FACT = "The kiln fires at 1,200 degrees"
READ = "https://pottery.example/kiln"
ALSO_READ = "https://pottery.example/glaze"
UNREAD = "https://elsewhere.example/a/17"


def cited(output, labels=("1", "2")):
    return read_prose(output, labels, {READ, ALSO_READ, "notes/kiln.md"}.__contains__).cited


@pytest.mark.parametrize(
    ("ending", "labels", "named"),
    [
        (" [Passage 2].", "1 2", "2"),
        (" (Source 2).", "1 2", "2"),
        (" (Sources 1 and 2).", "1 2", "1 2"),
        (" (see Doc. 2, p. 14).", "1 2", "2"),
        (" (2).", "1 2", "2"),
        (" (1, 2).", "1 2", "1 2"),
        (".²", "1 2", "2"),
        (".<sup>[2]</sup>", "1 2", "2"),
        ("<sup>1,2</sup>.", "1 2", "1 2"),
        ('.<sup><a href="#fn2">2</a></sup>', "1 2", "2"),
        (" [2](#source-2).", "1 2", "2"),
        (" [[2]].", "1 2", "2"),
        (".^[2]", "1 2", "2"),
        (" [^2^].", "1 2", "2"),
        (" **[2]**.", "1 2", "2"),
        (" [#2].", "1 2", "2"),
        (" [citation:2].", "1 2", "2"),
        (" [cite: 1, 2].", "1 2", "1 2"),
        (" [source_id: 2].", "1 2", "2"),
        (" [web:2].", "1 2", "2"),
        (" [2, pp. 4–6].", "1 2", "2"),
        ("【1，2】.", "1 2", "1 2"),
        ("【2†L10-L14】.", "1 2", "2"),
        ("【4:0†source】.", "4:0 4:1", "4:0"),
        (" [2].", "doc_1 doc_2", "doc_2"),
        (" [Doc 2].", "doc_1 doc_2", "doc_2"),
        (" [@lind2019; @berg2021, p. 7].", "lind2019 berg2021", "lind2019 berg2021"),
        (" \\cite{lind2019}.", "lind2019", "lind2019"),
        (" (Lind, 2019).", "Lind2019", "Lind2019"),
        (" (Lind2019; Berg2021).", "Lind2019 Berg2021", "Lind2019 Berg2021"),
        (" (Source: kiln.pdf, page 3).", "kiln.pdf", "kiln.pdf"),
        (" [kiln.pdf][glaze.pdf].", "kiln.pdf glaze.pdf", "kiln.pdf glaze.pdf"),
        (". \ue200cite\ue202turn1view0\ue202turn1news3\ue201", "turn1view0 turn1news3", "turn1view0 turn1news3"),
        (". citeturn1view0", "turn1view0", "turn1view0"),
        (" <cite>2</cite>.", "1 2", "2"),
        (' <source id="2"/>.', "1 2", "2"),
        (" {{2}}.", "1 2", "2"),
        (" *[2]*.", "1 2", "2"),
        (" <sup>(2)</sup>.", "1 2", "2"),
        (" [Source 2: Kilns].", "1 2", "2"),
        (" [S7].", "S1 S2", "s7"),
        (" [Document 7].", "1 2", "7"),
        ("[7].", "1 2", "7"),
        (".<sup>7</sup>", "1 2", "7"),
    ],
)
def test_a_mark_names_its_sources_and_leaves_the_sentence_clean(ending, labels, named):
    assert cited(FACT + ending, labels.split()) == [Cited(f"{FACT}.", [], named.split())]


@pytest.mark.parametrize(
    "listing",
    [
        f"**References**\n\n1. [Glazes]({ALSO_READ})\n2. [Kilns]({READ})",
        f"Sources used:\n- [2] Kilns - {READ}",
        f"## Quellen\n(2) Brennöfen, {READ}",
        f"Sources: [1] {ALSO_READ} [2] {READ}",
        f"### Sources\n[2] Lind, A. Kilns.\n    {READ}",
        f"---\n1. Glazes: {ALSO_READ}\n2. Kilns: {READ}",
        f'[2]: <{READ}> "Kilns"',
        f"Citations:\n1. {ALSO_READ}\n1. {READ}",
        f"Sources\n\n| # | Page |\n|---|---|\n| 2 | {READ} |",
        f"References:\n\\[2\\] [{READ}]({READ})",
        f"[Source 2] {READ}",
        f"Source [2]: {READ}",
        f"参考资料：\n【2】窑炉 {READ}",
        f"Sources:\n[2] Kilns, doi {UNREAD}, full text {READ}",
    ],
)
def test_the_answers_own_list_decides_what_a_number_means(listing):
    assert cited(f"{FACT} [2].\n\n{listing}") == [Cited(f"{FACT}.", [READ], [])]


@pytest.mark.parametrize(
    ("output", "urls", "labels"),
    [
        (f"{FACT} [2].\n\nSources:\n[2] The potter's handbook", [], ["2"]),
        (f"{FACT} [2].\n\nSources:\n[2] notes/kiln.md", ["notes/kiln.md"], []),
        (f"{FACT} [2].\n\nSources:\n[2] Kilns, made-up.example/kiln", ["made-up.example/kiln"], []),
        (f"{FACT} [1].\n\nSources:\n[2] {READ}", [], ["1"]),
        (f"{FACT}.[^2]\n\nSources:\n[2] {UNREAD}", [], ["2"]),
        (f"{FACT} [notes/kiln.md].", ["notes/kiln.md"], []),
    ],
)
def test_a_number_without_an_address_of_its_own_falls_back_on_the_run(output, urls, labels):
    assert cited(output) == [Cited(f"{FACT}.", urls, labels)]


@pytest.mark.parametrize(
    "output",
    [
        "Your parcel left the depot. Follow it here: {}",
        "To reset your password, go to {} and enter your e-mail address.",
        "Please fill in [the claim form]({}) within ten days.",
        "You can download the invoice from [your account]({}).",
        "The preview is live at {}.",
        "I've created the ticket ({}).",
        "Deployed to staging: {}",
        "Tracking link: {}",
        "For more information, see {}.",
        "The report can be found at <{}>.",
        "Click [here]({}) to confirm the booking.",
        "Here are some guides:\n- [Firing basics]({})",
        "Your boarding pass is ready:\n\n{}",
        "The webhook now posts to {} on each change.",
        "Set the base URL to {}.",
        "If it happens again, let us know at {}.",
        "Sie können die Sendung unter {} verfolgen.",
        "See the [guide][g].\n\n[g]: docs/guide.md",
        "Read [the guide][g] first.\n\n[g]: {}",
        "Returns go through our [portal]({}).",
        "The fix is in [PR #3]({}).",
        "[View your order]({})",
        "Need help? Our support team is happy to assist via {}.",
        "Run this:\n\n    curl {}\n",
    ],
)
def test_a_link_that_sends_the_reader_somewhere_cites_nothing(output):
    assert cited(output.format(UNREAD)) == []


def test_nor_does_it_when_the_run_has_read_that_page():
    assert cited(f"You can track it at {READ}. The server runs on (http://localhost:3000).") == []


@pytest.mark.parametrize(
    "output",
    [
        f"{FACT} ({UNREAD}).",
        f"{FACT} {UNREAD}",
        f"{FACT}: {UNREAD}",
        f"{FACT}, according to {UNREAD}.",
        f"{FACT}, as described at {UNREAD}.",
        f"{FACT}. See {UNREAD}.",
        f"{UNREAD} says that it fires at 1,200 degrees.",
        f"A [recent survey]({UNREAD}) found that most kilns are electric.",
        f"You can fire it at 1,200 degrees ([source]({UNREAD})).",
        f"You can use it at 1,200 degrees [[1]]({UNREAD}).",
        f"You can use up to 5 shelves ([Potters' Weekly]({UNREAD})).",
        f"Kilns are shared by all of the studio's users[1].\n\n[1] {UNREAD}",
        f"Open kilns reach 900 degrees ([Potters' Weekly]({UNREAD})).",
        f"In 2020, sales of kilns doubled ([Potters' Weekly]({UNREAD})).",
        f"{FACT}.\n\nSource: [Potters' Weekly]({UNREAD})",
    ],
)
def test_a_page_that_was_never_read_is_still_cited_where_it_vouches_for_a_statement(output):
    assert [each.urls for each in cited(output)] == [[UNREAD]]


@pytest.mark.parametrize(
    "output",
    [
        "Use results[1] to get the second row.",
        "The name is in parts[2].",
        "Compare scores[i] with scores[1].",
        "It reads sys.argv[1] first.",
        "Then response.choices[1].text holds the answer.",
        "The sorted output is [1, 2].",
        "Write <code>xs = ys[1]</code> instead.",
        "The room has 40 m² and the hall 90 m<sup>2</sup>.",
        "It grows as n² does, to 10² at most.",
        "Either (1) wait or (2) call.",
        "We chose option (2).",
        "Call round(2).",
        "- [x] Fire the kiln",
        "~~~\nfirst = glazes[1]\n~~~",
    ],
)
def test_an_index_a_power_and_a_numbering_cite_nothing(output):
    assert cited(output) == cited(output, labels=()) == []


def test_an_answer_of_nothing_but_links_is_refused_by_name():
    with pytest.raises(InvalidEvent, match="20,000"):
        cited("http://a.example/ " * 20_001)
