"""Reading the console's pages without a browser."""

import re
from html import unescape
from urllib.parse import parse_qs, urlsplit


def text(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def next_page(html):
    found = re.search(r'rel="next" href="\.([^"#]+)', html)
    return found and unescape(found[1])


def every_page(html, path, **query):
    """A page, and those that its link to the next leads to."""
    pages = [html(path, **query)]
    while next_page(pages[-1]):
        pages.append(html(next_page(pages[-1])))
    return pages


def attempts_linked(html):
    """The step and attempt that each link to an attempt's page names."""
    queries = [parse_qs(urlsplit(unescape(url)).query) for url in re.findall(r'href="(\./attempt[^"]+)"', html)]
    return [(query["step"][0], int(query["attempt"][0])) for query in queries]


def timeline(html):
    """The step, the attempt and the depth of each row."""
    rows = re.findall(r'(?s)aria-level="(\d+)".*?(<h3>.*?</h3>)', html)
    return [(*attempts_linked(heading)[0], int(level) - 1) for level, heading in rows]
