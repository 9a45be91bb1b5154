"""Values as people read them. Outside text stays text: nothing in it can hide, or reverse its neighbours."""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode

from markupsafe import Markup

_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"))

LEVELS = {"A": "our own observation", "B": "primary source", "C": "other named source", "D": "not admissible"}
JOINS = {
    "same_document": "they are the same document",
    "same_locator": "they name the same locator",
    "same_domain": "they are on the same site",
    "same_publisher": "they have the same publisher",
    "same_owner": "their sites have one owner",
    "same_wire": "they credit the same wire service or press release",
    "same_origin": "they name the same origin",
    "derived": "one is derived from another, or both from a third",
    "copied_passage": "one passage copies another",
}


def visible(value: object) -> object:
    if value is None:
        return ""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNSEEN.sub(lambda found: f"‹U+{ord(found[0]):04X}›", value)
    return value


def is_web_address(text: str | None) -> bool:
    return bool(_WEB_ADDRESS.fullmatch(text or ""))


def link(page: str, /, **query: object) -> str:
    """Relative, so that the console also works below a proxy's prefix."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"./{page}?{given}".rstrip("?")


def when(value: datetime | str | int, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    """Also from ClickHouse's ISO 8601, or from epoch seconds."""
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    elif isinstance(value, int):
        value = datetime.fromtimestamp(value, UTC)
    return format(value, form)


def duration(seconds: float) -> str:
    for size, unit in _UNITS:
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    if seconds >= 0.0005:
        return f"{seconds * 1000:.0f} ms"
    return "0 s"


def number(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def words(code: str) -> str:
    return code.replace("_", " ")
