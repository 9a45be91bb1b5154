"""Which wire services and press releases a text credits (C2)."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from evidence_ledger.checks.identity.words import name_key, split_words
from evidence_ledger.checks.text.directions.patterns import Pattern
from evidence_ledger.checks.text.language.sentences import split_sentences
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.copies import content_words
from evidence_ledger.checks.text.sources.shipped import shipped

_DOMAIN = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_CONTEXT_BYTES = 80
_MOST_MENTIONS = 64
_PAGE_EDGE = 600
# As in "OSLO (AP) -", "(dpa/AFP)" and "/PRNewswire/", or a name that stands alone as a byline or signature.
_OPENS = re.compile(r"(?:[(\[/（【|—–]|--|\s-|^|[\n.]) *(?:the )?\Z", re.IGNORECASE)
_FIRST_NAME = re.compile(r"\b(?!The|But|And)(?:[A-Z][a-z]+|Mrs?\.|Ms\.) \Z")  # as in "Michael Bloomberg said"
_CLOSES = re.compile(r" *(?:[)\]/）】|—–:\r\n]|-[ -]|-FirstCall|\.?\s*\Z)")


class Wires:
    """The wire services of the shipped list and of a policy, by name and by domain."""

    def __init__(self, extra: Iterable[Sequence[str]]) -> None:
        self.by_domain: dict[str, str] = {}
        self._by_name: dict[str, str] = {}
        self._spellings: list[str] = []
        for names in [*shipped("wires")["wire_services"], *filter(None, extra)]:
            self._learn(names)
        self._mention = Pattern("|".join(map(_spelled, sorted(self._spellings, key=len, reverse=True))))

    def _learn(self, names: Sequence[str]) -> None:
        service = self.named(names[0]) or name_key(names[0])
        for name in names:
            if _DOMAIN.fullmatch(name):
                self.by_domain[name] = service
            else:
                self._by_name[name_key(name)] = service
                self._spellings.append(name)

    def named(self, name: str) -> str | None:
        key = name_key(name)
        return self._by_name.get(key) or self._by_name.get(key.removeprefix("the"))

    def credited(self, text: str) -> list[str]:
        data = text.encode(errors="replace")
        services: list[str] = []
        if not self._mention.occurs(data):
            return services
        for start, end in self._mention.spans(data, _MOST_MENTIONS):
            before = data[max(0, start - _CONTEXT_BYTES) : start].decode(errors="ignore")
            after = data[end : end + _CONTEXT_BYTES].decode(errors="ignore")
            service = self.named(data[start:end].decode(errors="ignore"))
            if service and service not in services and self._is_credit(before, after):
                services.append(service)
        return services

    def credited_by_passage(self, passage: str, claim: Text) -> list[str]:
        """A passage as long as a page credits as a page does, and in the sentences that bear on the claim."""
        services = self.credited(passage)
        if not services or len(passage) <= 2 * _PAGE_EDGE:
            return services
        claim_words = claim.view(content_words)
        sentences = split_sentences(passage)
        bearing = []
        for number, sentence in enumerate(sentences):
            if 2 * len(claim_words.intersection(split_words(sentence))) >= len(claim_words):
                bearing += sentences[number : number + 2]
        return self.credited_by_page(passage) + self.credited(" ".join(bearing))

    def credited_by_page(self, content: str) -> list[str]:
        """A page's own credit is at its head or foot.

        One in between is for some other statement.
        """
        if len(content) <= 2 * _PAGE_EDGE:
            return self.credited(content)
        return self.credited(f"{content[:_PAGE_EDGE]}… …{content[-_PAGE_EDGE:]}")

    def _is_credit(self, before: str, after: str) -> bool:
        picture, leads, follows = self._cues
        is_a_person = after.startswith((" said", " says")) and _FIRST_NAME.search(before)
        if is_a_person or picture.search(before):
            return False
        stands_alone = _CLOSES.match(after) and _OPENS.search(before)
        return bool(stands_alone or follows.match(after) or leads.search(before))

    @cached_property
    def _cues(self) -> list[re.Pattern[str]]:
        names = ("picture_before", "credit_before", "credit_after")
        return [re.compile(shipped("wires")[name], re.IGNORECASE) for name in names]


def _spelled(name: str) -> str:
    """Initials must be in their own case: "AP" is a wire service, "ap" is not."""
    literal = "[ -]".join(map(re.escape, re.split(r"[\s-]+", name.strip())))
    if not name.isascii():
        return f"(?:{literal})"
    if len(name) <= 4 and name.isupper():
        return rf"\b{literal}\b"
    return rf"\b(?i:{literal})\b"
