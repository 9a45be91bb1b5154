"""A dossier as Markdown or as one HTML page. Outside text stays text in both."""

import re
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from evidence_ledger.app.audit.dossier import Dossier
from evidence_ledger.app.audit.render_text import what_it_stopped
from evidence_ledger.app.formatting import safe

TIERS = {
    "A": "A, own observation",
    "B": "B, primary source",
    "C": "C, other named source",
    "D": "D, inadmissible",
    None: "read, not cited",
}
_WEB_ADDRESS = re.compile(r"https?://[^\s<>|\\\"`]+", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#+=-]|(?<=\s)#+$")
_NUMBERED = re.compile(r"^(\d+)([.)](?:\s|$))")


def _is_link(url: str | None) -> bool:
    return bool(url and _WEB_ADDRESS.fullmatch(url) and safe(url) == url)


def _markdown(text: object) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", safe(text).strip()))


def _day(time: datetime | None) -> str:
    if time:
        return time.date().isoformat()
    return "undated"


def render(dossier: Dossier, suffix: str) -> str:
    """`suffix` is md or html."""
    environment = Environment(
        loader=PackageLoader("evidence_ledger.app.audit"),
        autoescape=suffix == "html",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": safe if suffix == "html" else _markdown,
        "day": _day,
        "what_it_stopped": what_it_stopped,
        "moment": lambda time: f"{time:%Y-%m-%d %H:%M:%S} UTC",
        "words": lambda code: code.replace("_", " "),
    }
    environment.tests["link"] = _is_link
    return environment.get_template(f"dossier.{suffix}").render(dossier=dossier, tiers=TIERS)
