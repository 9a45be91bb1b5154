import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.checks.identity.addresses import parse_address


@pytest.mark.parametrize(
    "url",
    [
        "http://www.harbor.example/news/1/",
        "harbor.example/news/1",
        " HTTPS://Harbor.Example.:443/a/../n%65ws/1#top",
        "https://harbor.example/news/1?utm_source=x&fbclid=y",
        "https://m.harbor.example/news/1",
        "https://amp.harbor.example/news/1/amp/",
        "https://harbor.example/amp/news/1?outputType=amp",
        "https://harbor-example.cdn.ampproject.org/c/s/harbor.example/news/1",
        "https://www.google.com/amp/s/harbor.example/news/1.amp",
        "https://www.google.com/url?q=https%3A%2F%2Fharbor.example%2Fnews%2F1&sa=D",
        "https://webcache.googleusercontent.com/search?q=cache:AbCdEfGhIjKl:harbor.example/news/1+&cd=1",
        "https://web.archive.org/web/20260228id_/https://harbor.example/news/1",
        "https://archive.ph/2026.02.28-101500/https://web.archive.org/web/2026/http:/harbor.example/news/1",
        "https://harbor-example.translate.goog/news/1?_x_tr_sl=fi",
    ],
)
def test_every_address_of_a_page_names_one_document(url):
    assert parse_address(url).document == "harbor.example/news/1"


def test_parameters_that_choose_the_page_are_kept_in_any_order():
    assert parse_address("https://a.example/?p=2&id=1").document == "a.example?id=1&p=2"


@pytest.mark.parametrize(
    "text", ["", "file:///etc/hosts", "s3://bucket/key", "mailto:a@b.com", "p. 3", "report.pdf", "setup.py", "https://"]
)
def test_other_things_are_not_web_addresses(text):
    assert parse_address(text) is None


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("https://news.bbc.co.uk/", "bbc.co.uk"),
        ("https://ann.github.io/p", "ann.github.io"),
        ("https://amp.dev/", "amp.dev"),
        ("http://192.0.2.7:8080/", "192.0.2.7"),
        ("https://bücher.example/", "xn--bcher-kva.example"),
    ],
)
def test_the_domain_is_the_registrable_one(url, domain):
    assert parse_address(url).domain == domain


@settings(derandomize=True, max_examples=300)
@given(st.text("ab1.-/:@?#%=&_~\\ ", max_size=20))
def test_the_shortcut_for_plain_addresses_agrees_with_the_parser(rest):
    assert parse_address(f"https://a.example{rest}") == parse_address(f"HTTPS://a.example{rest}")


def test_a_lone_surrogate_is_no_address():
    assert parse_address("https://a\ud800.example/") is None
