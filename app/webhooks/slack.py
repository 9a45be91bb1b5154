"""A message as the body for one of Slack's incoming webhooks."""

import html

from evidence_ledger.app.formatting import counted, safe
from evidence_ledger.app.webhooks.messages import Action, DependencyMessage, Message, VerdictMessage

_MOST_LINES = 5
_LONGEST_ID = 80
_LONGEST_SECTION = 3000
"""Slack refuses a longer one."""


def slack_body(message: Message) -> dict[str, object]:
    """All of it is plain text, so that nothing from a run can mention a channel or become a link."""
    headline, *details = _lines(message)
    quotes = [f"“{line}”" for line in _first(message.text or [])]
    sections = ["\n".join([headline, *details]), "\n".join(quotes)]
    blocks = [{"type": "section", "text": _plain(section)} for section in sections if section]
    return {
        "text": html.escape(headline, quote=False),  # for the notification
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [*blocks, {"type": "context", "elements": [_plain(message.id)]}],
    }


def _plain(text: str) -> dict[str, object]:
    return {"type": "plain_text", "text": html.escape(text, quote=False)[:_LONGEST_SECTION], "emoji": False}


def _lines(message: Message) -> list[str]:
    tenant = safe(message.tenant, _LONGEST_ID)
    reasons = ", ".join(message.reasons)
    if isinstance(message, VerdictMessage):
        step = f"{_place(message)}, attempt {message.attempt}"
        return [f"A step of {tenant} has the verdict {message.verdict}: {reasons}", step]
    if isinstance(message, DependencyMessage):
        actions = counted(message.action_count, "action")
        plans = [f"Plan {safe(each.plan_id, _LONGEST_ID)}. {_place(each)}" for each in message.actions[:_MOST_LINES]]
        headline = f"{actions} of {tenant} relied on {message.dependency}, which is now {reasons}"
        return [headline, *plans, f"To list all that rested on it: evidence impact {message.dependency}"]
    return ["Evidence Ledger can reach this channel."]


def _place(named: VerdictMessage | Action) -> str:
    if not named.run_id:
        return "It named no run"
    return f"Run {safe(named.run_id, _LONGEST_ID)}, step {safe(named.step_id or '-', _LONGEST_ID)}"


def _first(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"]
