from itertools import combinations

import pytest

from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.identity.ids import document_of
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.catalog import Catalog, SourcePolicy
from evidence_ledger.checks.text.sources.keys import DOCUMENT, origin_key
from evidence_ledger.checks.text.sources.pieces import SAME_DOCUMENT, Piece, links_among
from evidence_ledger.checks.text.sources.works import work_at

CATALOG = Catalog(SourcePolicy())

WORKS = """
doi.org/10.4321/Geo.77 link.springer.com/content/pdf/10.4321/geo.77.pdf onlinelibrary.wiley.com/doi/10.4321/geo.77/full
journals.example/article/file?id=10.4321%2Fgeo.77&type=printable press.example/articles/10.4321/geo.77/figures/2

doi.org/10.4321/geo.771 dl.acm.org/doi/pdf/10.4321/geo.771

doi.org/10.1101/2023.05.06.539001 medrxiv.org/content/10.1101/2023.05.06.539001v3.full.pdf

arxiv.org/pdf/2305.04321v3 alphaxiv.org/overview/2305.04321v1 huggingface.co/papers/2305.04321
ui.adsabs.harvard.edu/abs/2023arXiv230504321K/abstract doi.org/10.48550/arXiv.2305.04321

arxiv.org/abs/2305.0432 ar5iv.labs.arxiv.org/html/2305.0432

www.ncbi.nlm.nih.gov/pmc/articles/PMC7001234/pdf/main.pdf europepmc.org/article/PMC/7001234

pubmed.ncbi.nlm.nih.gov/7001234/ europepmc.org/abstract/MED/7001234

nature.com/articles/s41586-021-0001-x.pdf doi.org/10.1038/s41586-021-0001-x

youtu.be/aB3_x-9QrsT?t=40 m.youtube.com/watch?list=PL1&v=aB3_x-9QrsT youtube-nocookie.com/embed/aB3_x-9QrsT

youtu.be/ab3_x-9qrst youtube.com/shorts/ab3_x-9qrst

twitter.com/ann/status/1234567 nitter.net/ann/status/1234567 x.com/i/web/status/1234567

rfc-editor.org/rfc/rfc9110.html datatracker.ietf.org/doc/html/rfc9110

en.m.wikipedia.org/wiki/Tide_mill wikiwand.com/en/articles/Tide_mill

github.com/ann/tool/blob/main/a.md cdn.jsdelivr.net/gh/ann/tool@main/a.md

news.example/story?id=4 news.example/story?id=4&mibextid=Zx&share_id=9

news.example/story?id=5 news.example/story?wprov=x&id=5
"""
GROUPS = [group.split() for group in WORKS.split("\n\n")]


def name(url):
    return work_at(parse_address(url)).name


def piece(url):
    return Piece(document_of(url), CATALOG.origins(parse_address(url), None, None, [], Text(""), None, Text("")), b"")


@pytest.mark.parametrize("urls", GROUPS, ids=lambda urls: urls[0])
def test_the_addresses_of_one_work_are_one_document(urls):
    for one, other in combinations(urls, 2):
        assert (0, SAME_DOCUMENT) in links_among(piece(one), [piece(other)]), (one, other)


def test_different_works_have_different_names():
    assert len({name(urls[0]) for urls in GROUPS}) == len(GROUPS)
    assert name("youtube.com/channel/one") != name("youtube.com/channel/two")


@pytest.mark.parametrize(
    ("stored_as", "url"),
    [
        ("alphaxiv.org/abs/2305.04321", "arxiv.org/pdf/2305.04321v2"),
        ("doi 10.48550/arxiv.2305.04321", "huggingface.co/papers/2305.04321"),
        ("link.springer.com/article/10.4321/Geo.77", "doi.org/10.4321/Geo.77"),
        ("doi 10.4321/geo.77/full", "onlinelibrary.wiley.com/doi/10.4321/geo.77/full"),
        ("europepmc.org/articles/PMC7001234", "pmc.ncbi.nlm.nih.gov/articles/PMC7001234/"),
        ("youtube.com/aB3_x-9QrsT", "youtube-nocookie.com/embed/aB3_x-9QrsT"),
        ("news.example/story", "news.example/story?mibextid=Zx"),
        ("news.example/story?mibextid=Zx", "news.example/story?mibextid=Zx"),
    ],
)
def test_a_new_piece_reaches_one_that_the_first_release_stored(stored_as, url):
    stored = Piece("stored", [origin_key(DOCUMENT, stored_as)], b"")
    assert (0, SAME_DOCUMENT) in links_among(piece(url), [stored])


def test_a_newly_listed_parameter_changes_no_document_id():
    assert document_of("news.example/story?mibextid=Zx") != document_of("news.example/story")
