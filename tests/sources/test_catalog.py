import msgspec
import pytest

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.groups import Groups
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.catalog import Catalog, SourcePolicy
from evidence_ledger.checks.text.sources.pieces import Piece

POLICY = {
    "primary": [
        {"url": "https://docs.acme.example/"},
        {"url": "https://github.com/acme/tool"},
        {"url": "https://investor.borealis.example/", "subjects": ["borealis"]},
    ],
    "own_hosts": ["billing.corp.example", "*.lab.example:8443"],
    "same_owner": [["post.example", "ledger.example"]],
    "platforms": ["blogs.example/*"],
    "wire_services": [["Nordwire", "nordwire.example"]],
    "visitor_paths": ["guests"],
}
CATALOG = Catalog(msgspec.convert(POLICY, SourcePolicy))
CLAIM = Text("The plant opened in Tampere.")
FILLER = "Many things were talked of that day. " * 20


def is_primary(url, subject=None, claim="It works."):
    return CATALOG.is_primary(parse_address(url), subject, Text(claim))


def origins(url=None, locator=None, publisher=None, derived_from=(), passage="", content=None):
    address = url and parse_address(url)
    return CATALOG.origins(address, locator, publisher, derived_from, Text(passage), content and Text(content), CLAIM)


def reasons(one, other):
    pieces = [Piece("a", origins(**one), b""), Piece("b", origins(**other), b"")]
    return Groups().add(State(MemoryDisk()), b"", pieces)[1].reasons


@pytest.mark.parametrize(
    "url",
    [
        "docs.acme.example/queue",
        "docs.acme.example/api/comments",
        "github.com/Acme/Tool/blob/main/docs/issues/a.md",
        "raw.githubusercontent.com/acme/tool/main/README.md",
        "web.archive.org/web/2026/https://docs.acme.example/queue",
        "www.rfc-editor.org/rfc/rfc9110",
        "www.nasa.gov/missions",
        "www.gov.uk/guidance",
    ],
)
def test_listed_places_are_primary(url):
    assert is_primary(url)


@pytest.mark.parametrize(
    "url",
    [
        "docs.acme.example.evil.example/",
        "https://docs.acme.example@evil.example/",
        "https://evil.example\\@docs.acme.example/",
        "evil.example/web/2026/https://docs.acme.example/",
        "web.archive.org/web/2026/https://docs.acme.example@evil.example/",
        "google.com/url?url=https://docs.acme.example/&q=https://evil.example/",
        "github.com/acme/tool-fork",
        "github.com/amp/acme/tool",
        "github.com/acme/tool/../other",
        "github.com/acme/tool/..%2Fother",
        "github.com/acme/tool/%69ssues/12",
        "github.com/acme/tool/wiki",
        "github.com/acme/tool/commit/abc#commitcomment-1",
        "raw.githubusercontent.com/acme/tool/refs/pull/1/head/README.md",
        "docs.acme.example/guests/1",
        "forum.nasa.gov/t/1",
        "pubmed.ncbi.nlm.nih.gov/1/",
    ],
)
def test_look_alikes_and_what_visitors_write_are_not_primary(url):
    assert not is_primary(url)


def test_a_source_is_primary_only_about_its_subjects():
    url = "investor.borealis.example/q3"
    assert is_primary(url, subject="BOREALIS")
    assert is_primary(url, claim="Borealis's revenue rose.")
    assert not is_primary(url, subject="Acme", claim="Acme beat Borealis.")
    assert not is_primary(url, claim="Borealistic grew.")


@pytest.mark.parametrize(
    ("url", "own"),
    [
        ("http://billing.corp.example:8080/x", True),
        ("a.lab.example:8443", True),
        ("a.lab.example", False),
        ("billing.corp.example.evil.example", False),
        ("web.archive.org/web/2026/https://billing.corp.example/", False),
    ],
)
def test_only_our_hosts_asked_directly_are_our_own(url, own):
    assert CATALOG.is_own(parse_address(url)) is own


A, B = {"url": "a.example/1"}, {"url": "b.example/2"}


@pytest.mark.parametrize(
    ("one", "other", "why"),
    [
        (A, {"url": "m.a.example/1?utm_medium=x"}, "same_document"),
        (A, {"url": "blog.a.example/2"}, "same_domain"),
        ({"url": "ann.github.io/p"}, {"url": "github.com/Ann/notes"}, "same_domain"),
        ({"url": "ann.medium.com/p"}, {"url": "medium.com/@ann/q"}, "same_domain"),
        ({"url": "post.example"}, {"url": "www.ledger.example"}, "same_owner"),
        ({"locator": "cat  notes"}, {"locator": "cat notes"}, "same_locator"),
        ({**A, "locator": "doi:10.1000/X"}, {"url": "doi.org/10.1000/x"}, "same_locator"),
        ({"url": "arxiv.org/pdf/2301.00001v2"}, {"url": "doi.org/10.48550/arXiv.2301.00001"}, "same_document"),
        ({**A, "locator": "arXiv:2301.00001"}, {"url": "arxiv.org/abs/2301.00001"}, "same_locator"),
        ({**A, "locator": "PMID: 123456"}, {"url": "pubmed.ncbi.nlm.nih.gov/123456/"}, "same_locator"),
        ({**A, "publisher": "The Harbor"}, {**B, "publisher": "harbor"}, "same_publisher"),
        (A, {**B, "derived_from": ["http://a.example/1"]}, "derived"),
        ({**A, "derived_from": ["c.example"]}, {**B, "derived_from": ["c.example"]}, "derived"),
        ({**A, "passage": "OSLO (AP) - It opened."}, {**B, "passage": "He told The Associated Press."}, "same_wire"),
        ({**A, "passage": "It opened, Nordwire reported."}, {"url": "nordwire.example/1"}, "same_wire"),
        ({**A, "content": "OSLO /PRNewswire/ -- Hi"}, {**B, "passage": "It said in a press release."}, "same_wire"),
        ({**A, "passage": f"{FILLER}The plant opened, Reuters said. {FILLER}"}, {"url": "reuters.com/1"}, "same_wire"),
        ({**A, "passage": "据新华社报道"}, {**B, "publisher": "Xinhua"}, "same_wire"),
    ],
)
def test_one_source_is_joined_with_its_reason(one, other, why):
    assert reasons(one, other) == reasons(other, one) == [why]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"url": "ann.substack.com/p", "publisher": "Substack"}, {"url": "bo.substack.com", "publisher": "Substack"}),
        ({"url": "blogs.example/ann/1"}, {"url": "blogs.example/bo/1"}),
        ({"url": "doi.org/10.1000/a"}, {"url": "doi.org/10.2000/b"}),
        ({**A, "locator": "p. 3"}, {**B, "locator": "p. 3"}),
        ({**A, "locator": "Introduction"}, {**B, "locator": "Introduction"}),
        ({"url": "web.archive.org/web/1/a.example"}, {"url": "web.archive.org/web/1/b.example"}),
        ({**A, "passage": "Thomson Reuters bought a firm."}, {"url": "reuters.com/1"}),
        ({**A, "passage": f"{FILLER}Oil fell, Reuters reported. {FILLER}"}, {"url": "reuters.com/1"}),
        ({**A, "passage": "Michael Bloomberg said so."}, {"url": "bloomberg.com/1"}),
        ({**A, "passage": "The plant. Photo: Ann Lee/Reuters"}, {"url": "reuters.com/1"}),
    ],
)
def test_different_sources_stay_apart(one, other):
    assert reasons(one, other) == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"primary": [{"url": "ftp://a.example"}]}, "not a host"),
        ({"own_hosts": ["a.example/path"]}, "without a path"),
        ({"same_owner": [["a.example"]]}, "two sites"),
        ({"platforms": ["a.example"]}, "patterns like"),
        ({"wire_services": [[" "]]}, "without a letter"),
        ({"copy_threshold": 2}, "from 0.1 to 1"),
        ({"primry": []}, "unknown field"),
    ],
)
def test_a_mistake_in_the_policy_is_named(table, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert(table, SourcePolicy)
