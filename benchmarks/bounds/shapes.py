"""Events that load one part of the rules each. At the scale 10 they are near the stated limits."""

import json
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from random import Random
from typing import Any

from benchmarks.bounds.texts import KINDS, name, sentence, text, word
from evidence_ledger.schemas.requests import Request

Event = dict[str, Any] | Request | timedelta
"""The last is time that passes."""
Shape = Callable[[float], list[Event]]
"""Takes the scale. The last event is measured, and the others prepare for it."""

POLICY = '[claims]\nfrom_citations = true\n[grounding]\nsentences = true\n[tools]\nacts = ["pay"]'
BYTES_AT_SCALE_1 = 750_000
_URL = "https://news.example/page"
_CLAIM = "The price of Bridge 7 was 1932 euros"
_MODEL = {"kind": "model"}
_TOOL = {"kind": "tool", "name": "fetch"}


def _step(step_id: str = "heavy", **fields: Any) -> dict[str, Any]:
    return {"run_id": "run", "step_id": step_id} | fields


def _claim(said: str, passage: str, url: str = _URL, **fields: Any) -> dict[str, Any]:
    return {"text": said, "evidence": [{"url": url, "passage": passage}], **fields}


def _page(content: str) -> list[dict[str, str]]:
    return [{"url": _URL, "label": "1", "content": content}]


def _asked(result: str) -> list[Event]:
    return [_step("ask", producer=_MODEL, input="What is due?"), _step("look", producer=_TOOL, output=result)]


def _cut_quote(content: str) -> list[Event]:
    claim = _claim(_CLAIM, _CLAIM, consequence="high")
    return [_step(sources=_page(f"{content}\n{_CLAIM}"), claims=[claim])]


def _named(long: str) -> list[Event]:
    third = long[: len(long) // 3]
    piece = {"url": f"https://a.example/{third}", "locator": third, "publisher": third, "passage": _CLAIM}
    return [_step(claims=[{"text": _CLAIM, "evidence": [piece]}])]


_ROLES: dict[str, Callable[[str], list[Event]]] = {
    "source": lambda long: [_step(sources=_page(long))],
    "misquoted page": lambda long: [_step(sources=_page(long), claims=[_claim(_CLAIM, _CLAIM)])],
    "page of a cut quote": _cut_quote,
    "cited page": lambda long: [_step(producer=_MODEL, sources=_page(long), output=f"{_CLAIM} [1].")],
    "passage": lambda long: [_step(claims=[_claim(_CLAIM, f"{_CLAIM}. {long}")])],
    "claim": lambda long: [_step(claims=[_claim(long, _CLAIM)])],
    "value": lambda long: [_step(claims=[_claim(_CLAIM, _CLAIM, subject="Acme", predicate="price", value=long)])],
    "address": _named,
    "tool result": lambda long: [_step(producer=_TOOL, output=long)],
    "prompt": lambda long: [_step(producer=_MODEL, input=long, output="It is 1932 euros.")],
    "reply": lambda long: [*_asked(long[:150_000]), _step(producer=_MODEL, output=long)],
    "arguments": lambda long: [*_asked("{}"), _step(producer=_MODEL, calls=[{"name": "pay", "arguments": long}])],
}


def _sentences(count: float, seed: int = 0) -> list[str]:
    rng = Random(seed)
    return [sentence(rng) for _ in range(int(count))]


def _misquotes(scale: float) -> list[Event]:
    rng = Random(1)
    claims = []
    for number in range(int(100 * scale)):
        pieces = [{"url": _URL, "passage": f"The {word(rng)} was {rng.randrange(10**6)}."} for _ in range(31)]
        claims.append({"text": f"Acme has {number} cats.", "evidence": pieces})
    return [_step(sources=_page(text("prose", int(250_000 * scale))), claims=claims)]


def _quotes(scale: float, cut: str = ".", **fields: Any) -> list[Event]:
    page = _sentences(2_000 * scale)
    claims = [_claim(said, said.removesuffix(".") + cut, **fields) for said in page[::20]]
    return [_step(sources=_page(" ".join(page)), claims=claims)]


def _citations(scale: float) -> list[Event]:
    page = _sentences(2_000 * scale)
    answer = " ".join(f"{said[:-1]} [1]." for said in page[::20])
    return [_step(producer=_MODEL, sources=_page(" ".join(page)), output=answer)]


def _citations_of_many_pages(scale: float) -> list[Event]:
    sources = [{"url": f"{_URL}/{n}", "label": "1", "content": " ".join(_sentences(9, n))} for n in range(256)]
    answer = " ".join(f"{said[:-1]} [1]." for said in _sentences(100 * scale))
    return [_step(producer=_MODEL, sources=sources, output=answer)]


def _rows_quoted(scale: float) -> list[Event]:
    rng = Random(2)
    rows = [(name(rng), rng.randrange(999)) for _ in range(int(2_000 * scale))]
    table = "name,price\n" + "".join(f"{who},{price}\n" for who, price in rows)
    claims = [_claim(f"The price of {who} is {price}.", f"{who},{price}") for who, price in rows[::20]]
    return [_step(sources=_page(table), claims=claims)]


def _claims_against(kind: str, scale: float) -> list[Event]:
    """Each claim is made of the page's own words, so that it is compared with the most sentences or rows."""
    page = text(kind, 60_000)
    quotes = [page[start : start + 300] for start in range(0, int(5_000 * scale), 50)]
    claims = [_claim(f"Acme {quote}", quote, consequence="high") for quote in quotes]
    return [_step(sources=_page(page), claims=claims)]


def _sources(scale: float, *, one_url: bool) -> list[Event]:
    urls = [_URL if one_url else f"https://s{n}.example/" for n in range(int(1_000 * scale))]
    sources = [{"url": url, "content": " ".join(_sentences(10, n))} for n, url in enumerate(urls)]
    claims = [_claim(f"Acme has {n} cats.", f"Acme has {n} cats.") for n in range(int(100 * scale))]
    return [_step(sources=sources, claims=claims if one_url else [])]


def _grid(scale: float, said: Callable[[int], str], pieces: int) -> list[Event]:
    claims = []
    for number in range(int(100 * scale)):
        evidence = [{"url": f"s{number}x{n}.com/a", "passage": said(number)} for n in range(pieces)]
        claims.append({"text": said(number), "evidence": evidence})
    return [_step(claims=claims)]


def _rivals(scale: float, size: int) -> list[Event]:
    """Short values, after a slot has been filled with values of this size."""

    def price(value: str) -> dict[str, Any]:
        said = f"The price of Acme is {value}."
        return _claim(said, said, subject="Acme", predicate="price", value=value)

    earlier = [_step(f"s{n}", claims=[price(f"{n} {text('numbers', size)}")]) for n in range(16)]
    return [*earlier, _step(claims=[price(f"{n} euros") for n in range(int(100 * scale))])]


def _earlier_pages(scale: float) -> list[Event]:
    page = text("one sentence", 1_000_000)
    urls = [f"{_URL}/{n}" for n in range(int(3 * scale))]
    earlier = [_step(url, sources=[{"url": url, "content": f"{url} {page}"}]) for url in urls]
    return [*earlier, _step(claims=[_claim(_CLAIM, _CLAIM, url) for url in urls])]


def _labels(scale: float) -> list[Event]:
    label = text("one word", int(7_000 * scale))
    steps = [[{"url": f"{_URL}/{n}/{k}", "label": f"{n}.{k}{label}"} for k in range(100)] for n in range(7)]
    return [_step(f"s{n}", sources=sources) for n, sources in enumerate(steps)]


def _dependencies(scale: float) -> list[Event]:
    rng = Random(3)
    steps: list[Event] = []
    for step in range(int(2 * scale)):
        claims = []
        for number in range(50):
            said = f"Acme's item{step}x{number} exists."
            ids = [rng.randbytes(64).hex() for _ in range(1_000)]
            claims.append(_claim(said, said, subject="Acme", depends_on=ids))
        steps.append(_step(f"s{step}", claims=claims))
    return [*steps, Request(request_id="heavy", kind="context", subject="Acme")]


def _calls(scale: float) -> list[Event]:
    calls = [{"name": "pay", "arguments": {"amount": 17 * n, "to": f"ac_{n}x"}} for n in range(int(100 * scale))]
    return [*_asked(text("JSON rows", 150_000)), _step(producer=_MODEL, calls=calls)]


def _expiry(scale: float) -> list[Event]:
    """An empty step, when runs have fallen due."""
    idle = [_step(run_id=f"r{n}", sources=_page(f"Page {n}.")) for n in range(int(400 * scale))]
    return [*idle, timedelta(days=8), _step()]


def _erasure(scale: float) -> list[Event]:
    """Of a page that many runs have read, each with a claim of its own."""
    readers = []
    for number in range(int(2_000 * scale)):
        said = f"Firm{number} has 2 cats."
        readers.append(_step(run_id=f"r{number}", sources=_page(said), claims=[_claim(said, said)]))
    return [*readers, Request(request_id="heavy", kind="erase_source", target=_URL)]


def _run_erasure(scale: float) -> list[Event]:
    """Of one long run, which is not taken in pieces."""
    steps = []
    for number in range(int(1_000 * scale)):
        said = f"Firm{number} has 2 cats."
        steps.append(_step(f"s{number}", run_id="long", sources=_page(said), claims=[_claim(said, said)]))
    return [*steps, Request(request_id="heavy", kind="erase_run", target="long")]


def _long_plan(scale: float) -> list[Event]:
    claims = [f"{n:032x}" for n in range(int(100 * scale))]
    plan = {"action": "pay", "arguments": _long("one word", scale), "seconds": 9.0, "claims": claims}
    return [Request(request_id="heavy", kind="prepare", **plan)]


def _long_wording(scale: float) -> list[Event]:
    """The same claim in few words, after it has been stored in many."""
    fields = {"subject": "Bridge 7", "predicate": "price", "value": "1932 euros"}
    long = _claim(f"A {_long('one word', scale)}", _CLAIM, **fields)
    return [_step("long", claims=[long]), _step(claims=[_claim(_CLAIM, _CLAIM, **fields)] * int(100 * scale))]


def _many(field: str, each: object, scale: float) -> list[Event]:
    return [_step(**{field: [each] * int(BYTES_AT_SCALE_1 * scale / len(json.dumps(each)))})]


def _policy(line: str, scale: float) -> list[Event]:
    tables = "".join(f'[[sources.primary]]\nurl = "https://s{n}.example/"\n' for n in range(int(15_000 * scale)))
    return [Request(request_id="heavy", kind="policy", text=tables + line)]


_OTHERS: dict[str, Shape] = {
    "misquotes of a page": _misquotes,
    "quotes of a page": _quotes,
    "cut quotes of a page": partial(_quotes, cut=" ...", consequence="high"),
    "citations of a page": _citations,
    "citations of 256 pages": _citations_of_many_pages,
    "rows of a table": _rows_quoted,
    "sources": partial(_sources, one_url=False),
    "sources under one URL": partial(_sources, one_url=True),
    "claims with 10 pieces": partial(_grid, said=lambda n: f"Firm{n} has 2 cats.", pieces=10),
    "claims with 100 pieces": partial(_grid, said=lambda n: f"Firm{n} has 2 cats.", pieces=100),
    "one claim, many times": partial(_grid, said=lambda _: f"{_CLAIM}.", pieces=10),
    "rivals": partial(_rivals, size=0),
    "rivals of long values": partial(_rivals, size=20_000),
    "pages of earlier steps": _earlier_pages,
    "long labels": _labels,
    "a subject's dependencies": _dependencies,
    "long wording": _long_wording,
    "long plan": _long_plan,
    "expiry": _expiry,
    "erasure": _erasure,
    "run erasure": _run_erasure,
    "calls": _calls,
    "host checks": partial(_many, "checks", {"verifier": "v", "result": "pass"}),
    "unknown inputs": lambda scale: [_step(inputs_from=[{"step_id": f"{n:500}"} for n in range(int(1_000 * scale))])],
    "policy": partial(_policy, ""),
    "policy with a mistake": partial(_policy, "[gate]\nfail = 1"),
    "skill": lambda scale: [Request(request_id="heavy", kind="propose_skill", text=_long("Russian", scale))],
}


def _long(kind: str, scale: float) -> str:
    return text(kind, int(BYTES_AT_SCALE_1 * scale))


def shapes() -> Iterator[tuple[str, Shape]]:
    yield from _OTHERS.items()
    for kind in KINDS:
        yield f"claims against {kind}", partial(_claims_against, kind)
        for role, place in _ROLES.items():
            yield f"{role} of {kind}", lambda scale, place=place, kind=kind: place(_long(kind, scale))
