"""Reading the console as a visitor who follows links."""

import re
from collections import Counter
from html import unescape

_LINK = re.compile(r'href="\.(/[^"#]*)')


def crawl(served, tenant, *starts, of_each_kind=3):
    """The pages that links lead to from these, by address. Each must answer with status 200."""
    pages = {}
    seen = Counter()
    waiting = ["/", *starts]
    while waiting:
        address = waiting.pop()
        path, _, query = address.partition("?")
        kind = (path, *sorted(re.findall(r"(\w+)=", query)))
        if address in pages or seen[kind] >= of_each_kind or path.startswith("/assets"):
            continue
        seen[kind] += 1
        response = served.call("GET", address, served.token(tenant, "read"))
        assert response.status == 200, (address[:200], response.data[-1500:])
        pages[address] = response.data.decode()
        waiting += reversed([*map(unescape, _LINK.findall(pages[address]))])
    return pages
