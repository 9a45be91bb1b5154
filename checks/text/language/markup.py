"""Takes HTML, Markdown links, colour codes and JSON escapes off a text."""

import html
import re

from evidence_ledger.checks.text.language.clutter import without_colour

_ESCAPE = re.compile(r"\\++(?:u(d[89ab]\w\w)\\++u(d[c-f]\w\w)|u([\da-f]{4})|([nrt]))?", re.IGNORECASE | re.ASCII)
_TAG = re.compile(r"<(?:/?[a-zA-Z][\w:-]*+(?:[\s/][^<>]*+)?|!(?:--|DOCTYPE)[^<>]*+)>")
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});")
_LINK_TARGET = re.compile(r"\]\((?:[^()\[\]\s]|\([^()\[\]\s]*+\))*+(?: \"[^\"\[\]]*+\")?\)")


def strip_markup(raw: str) -> str:
    raw = without_colour(raw)
    if "\\" in raw:
        raw = _ESCAPE.sub(_unescape, raw)
    if "&" in raw:
        raw = _ENTITY.sub(lambda match: html.unescape(f"&{match[1]};"), raw)
    if "<" in raw:
        raw = _TAG.sub(" ", raw)
    return _LINK_TARGET.sub("]", raw) if "](" in raw else raw


def _unescape(match: re.Match[str]) -> str:
    """Any number of backslashes counts as one, as JSON is often nested in JSON."""
    high, low, single, control = match.groups()
    if control:
        return " " if control.islower() else control
    try:
        code_units = high + low if high else single
        return bytes.fromhex(code_units or "").decode("utf-16-be")
    except ValueError:
        return " "
