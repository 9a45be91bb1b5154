"""Templates into responses. The one style sheet and the one script travel inside each page, allowed by their hashes."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib import resources

import jinja2
from aiohttp import web
from markupsafe import Markup

from evidence_ledger.app.console import filters
from evidence_ledger.app.console.charts import round_up
from evidence_ledger.app.console.marks import marked, split_at
from evidence_ledger.app.console.sessions import form_key
from evidence_ledger.app.console.texts import formatted, messages_in
from evidence_ledger.app.formatting import corroboration, counted
from evidence_ledger.app.grounding_text import advice_of, origin_lead, origin_note, provenance
from evidence_ledger.app.web.access import TOKEN
from evidence_ledger.app.web.problems import Problem
from evidence_ledger.schemas.reasons import ADVICE, REJECTION_CODES, SINGLE_SOURCE, advice_for
from evidence_ledger.sinks.console import overview, trends
from evidence_ledger.sinks.console.passages import CITATIONS_READ
from evidence_ledger.sinks.queries.claim_status import STATUSES

_STYLE_SHEETS = ("frame.css", "parts.css", "charts.css", "review.css")
_SCRIPTS = ("console.js", "live.js", "review.js")


@cache
def _asset(*names: str) -> Markup:
    folder = resources.files(__package__) / "assets"
    return Markup("".join((folder / name).read_text(encoding="utf-8") for name in names))


@cache
def _headers() -> dict[str, str]:
    def allowed(*names: str) -> str:
        return f"'sha256-{b64encode(sha256(_asset(*names).encode()).digest()).decode()}'"

    policy = (
        f"default-src 'none'; style-src {allowed(*_STYLE_SHEETS)}; script-src {allowed(*_SCRIPTS)}; "
        "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
    )
    return {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"}


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=filters.visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    helpers = (filters.when, filters.duration, filters.number, filters.percent, filters.words, counted, formatted)
    templates.filters.update({each.__name__: each for each in helpers})
    templates.tests["web_address"] = filters.is_web_address
    templates.globals.update(link=filters.link, style=_asset(*_STYLE_SHEETS), script=_asset(*_SCRIPTS))
    templates.globals.update(ADVICE=ADVICE, SINGLE_SOURCE=SINGLE_SOURCE, LEVELS=filters.LEVELS, JOINS=filters.JOINS)
    templates.globals.update(PERIODS=overview.PERIODS, VERDICTS=overview.VERDICTS, REASONS=sorted(ADVICE))
    templates.globals.update(REJECTION_CODES=REJECTION_CODES)
    templates.globals.update(STATUSES=STATUSES, CITATIONS_READ=CITATIONS_READ, corroboration=corroboration)
    templates.globals.update(DIMENSIONS=trends.DIMENSIONS, TREND_DAYS=trends.DAYS, round_up=round_up)
    about_attempts = (marked, split_at, messages_in, advice_for, advice_of, origin_lead, origin_note, provenance)
    templates.globals.update({each.__name__: each for each in about_attempts})
    return templates


def render(request: web.Request, name: str, values: dict[str, object], status: int = 200) -> web.Response:
    token = request.get(TOKEN)
    frame = {
        "token": token,
        "may_review": bool(token and token.allows("review")),
        "form_key": form_key(request),
        "query": dict(request.query),
        "here": request.path.lstrip("/"),
        "way_up": "../" * (request.rel_url.raw_path.count("/") - 1),
    }
    text = _templates().get_template(f"{name}.html").render(frame | values)
    body = text.encode(errors="replace")
    return web.Response(body=body, status=status, headers=_headers(), content_type="text/html", charset="utf-8")


def render_problem(request: web.Request, problem: Problem) -> web.Response:
    name = "sign_in" if problem.status in (401, 403) else "problem"
    response = render(request, name, {"problem": problem}, problem.status)
    response.headers.update(problem.headers)
    return response
