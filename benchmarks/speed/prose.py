"""Made-up business news, in which no two passages are the same and no sentence is the claim repeated.

Names are built from syllables, so that new words keep coming and a cache of words misses as it would on the web.
"""

from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

START = datetime(2026, 3, 1, tzinfo=UTC)
"""The day on which every workload begins."""


def _listed(text: str) -> list[str]:
    return [" ".join(entry.split()) for entry in text.split(",")]


_SYLLABLES = _listed("""al, bar, cor, dan, el, fen, gal, hol, is, jor, kel, lum, mar, nor, os, pra, quin, ros, sel, tor,
    ul, ver, wes, xan, yor, zel, bri, cas, dov, eri, fal, gri, hav, ing, kov, len, mon, nes, ori, pol""")
_TRADES = _listed("Energy, Foods, Logistics, Systems, Bank, Motors, Health, Steel, Media, Robotics, Marine, Textiles")
_FIRST_NAMES = _listed("Ana, Bo, Chidi, Dara, Elif, Femi, Goran, Hana, Ines, Jun, Kofi, Lena, Mateo, Nour, Omar, Priya")
_CITIES = _listed("""Tampere, Porto, Gdansk, Lyon, Osaka, Denver, Leeds, Turin, Accra, Pune, Recife, Busan, Malmö, Graz,
    Austin, Perth, Ghent, Izmir, Quito, Nairobi, Calgary, Bergen, Cebu, Bilbao, Tartu, Durban, Brno, Tucson""")
_MONTHS = _listed("January, February, March, April, May, June, July, August, September, October, November, December")
_PEOPLE = _listed("""analysts, investors, suppliers, regulators, engineers, customers, unions, lenders, rivals,
    auditors, retailers, officials, economists, managers, insurers, contractors, shareholders, residents, exporters,
    researchers, farmers, brokers, carriers, hospitals, councils, founders, dealers, trustees, pilots, tenants""")
_DID = _listed("""welcomed, questioned, delayed, reviewed, financed, blamed, praised, expected, approved, rejected,
    doubled, trimmed, ordered, inspected, replaced, extended, postponed, defended, criticised, tested, leased, insured,
    tracked, compared, examined, resisted, backed, audited, renewed, cancelled, upgraded, shelved, sought, won,
    discussed, outlined, challenged, secured, restarted, did not mention, have yet to price, pointed to""")
_KINDS = _listed("""regional, costly, modest, overseas, seasonal, digital, ageing, urgent, smaller, northern, coastal,
    temporary, joint, private, public, automated, long-term, weekly, rural, cheaper, heavier, revised, earlier, planned,
    unusual, strict, voluntary, domestic, industrial, medical, electric, second-hand, wholesale, spare, fragile,
    competing, ambitious, disputed, narrow, steady, volatile, mandatory, experimental, remote, shared, outdated""")
_THINGS = _listed("""contracts, warehouses, tariffs, shipments, forecasts, licences, subsidies, pensions, turbines,
    batteries, margins, loans, permits, patents, wages, pipelines, vehicles, components, orders, dividends, leases,
    repairs, exports, reserves, networks, harvests, refunds, vessels, sensors, audits, tenders, bonds, routes, fees,
    laboratories, inventories, guarantees, apprenticeships, mergers, campaigns, furnaces, terminals, surveys, quotas,
    invoices, prototypes, franchises, royalties, mortgages, catalogues, workshops, deliveries, targets, standards""")
_LINKS = _listed(
    "after, despite, before, alongside, ahead of, because of, in return for, along with, rather than, amid"
)
_SENTENCES = (
    "{People} in {city} {did} {things} {link} {things2}.",
    "{person}, who advises {people}, {did} the {things} on {month} {day}.",
    "About {count} {people} {did} {things} {link} the {things2} of {year}.",
    "Spending on {things} moved {share}% in {month}, while {people} {did} {things2}.",
    "The group's {things} cost ${share} million, and {people} near {city} {did} them.",
    "{Things} remain a concern for {people}, who {did} {things2} in {year}.",
    "{other} {did} {count} {things} last {month}, according to {people}.",
    "It is the first time since {year} that {people} {did} such {things}.",
    "Several {people} {did} the {things}, but {other} {did2} its {things2}.",
    "“We {did} the {things},” {person} told {people} in {city}.",
)


class Topic(NamedTuple):
    predicate: str
    value: str
    claim: str
    reports: tuple[str, ...]
    """Ways in which a reporter might put it."""


# fmt: off
TOPICS = (
    Topic("2025 revenue", "${share} billion", "{subject} had revenue of {value} in 2025.", (
        "Revenue at {subject} came to {value} in 2025, helped by {things} in {city}.",
        "For 2025, {subject} reported {value} in revenue, which {people} put down to {things}.",
        "{Things} lifted the 2025 revenue of {subject} to {value}, up {share}% on the year.")),
    Topic("employees", "{count}", "{subject} employs {value} people.", (
        "With {things} expanding in {city}, {subject} now employs {value} people.",
        "Some {value} people are employed by {subject}, most of them on {things}.",
        "{subject}, which employs {value} people, {did} {things} in {month}.")),
    Topic("headquarters", "{city}", "{subject} has its headquarters in {value}.", (
        "At the {value} headquarters of {subject}, {people} {did} {things} for {day} days.",
        "{subject} moved its headquarters to {value} in {year} to be near {people}.",
        "From its headquarters in {value}, {subject} runs {count} {things}.")),
    Topic("chief executive", "{person}", "The chief executive of {subject} is {value}.", (
        "{value}, chief executive of {subject} since {year}, {did} the {things}.",
        "{subject} chief executive {value} met {people} in {city} on {month} {day}.",
        "Under its chief executive, {value}, {subject} {did} {count} {things}.")),
    Topic("founded", "{year}", "{subject} was founded in {value}.", (
        "Founded in {value} by {people} from {city}, {subject} began with {things}.",
        "{person} founded {subject} in {value} and soon {did} {things}.",
        "When {subject} was founded in {value}, only {day} {people} {did} its {things}.")),
    Topic("plan price", "${day} per month", "The standard plan of {subject} costs {value}.", (
        "At {value}, the standard plan from {subject} costs less than most {things}.",
        "{subject} said its standard plan costs {value} and covers {things}.",
        "For {people}, the cost of the {subject} standard plan is {value}, {things} included.")),
)
# fmt: on


def coined(number: int) -> str:
    """Another word for each number below 64,000."""
    return (_SYLLABLES[number % 40] + _SYLLABLES[number // 40 % 40] + _SYLLABLES[number // 1600 % 40]).capitalize()


def company(number: int) -> str:
    return f"{coined(number * 7919)} {_TRADES[(number + number // 64_000) % len(_TRADES)]}"


class Writer:
    """Fills the blanks of a sentence anew each time."""

    def __init__(self, random: Random) -> None:
        def one_of(choices):
            return lambda: choices[int(random.random() * len(choices))]

        def between(low, high):
            return low + int(random.random() * (high - low))

        kind, thing, first_name = one_of(_KINDS), one_of(_THINGS), one_of(_FIRST_NAMES)
        self._sentence = one_of(_SENTENCES)
        self._blanks = {
            "people": one_of(_PEOPLE),
            "did": one_of(_DID),
            "link": one_of(_LINKS),
            "city": one_of(_CITIES),
            "month": one_of(_MONTHS),
            "things": lambda: f"{kind()} {thing()}",
            "person": lambda: f"{first_name()} {coined(between(0, 64_000))}",
            "other": lambda: company(between(0, 100_000)),
            "day": lambda: between(2, 29),
            "year": lambda: between(1950, 2025),
            "count": lambda: f"{between(20, 40_000):,}",
            "share": lambda: between(11, 990) / 10,
        }

    def __getitem__(self, blank: str) -> object:
        filled = self._blanks[blank.lower().removesuffix("2")]()
        return filled.capitalize() if blank[0].isupper() else filled

    def fill(self, sentence: str, subject: str = "", value: str = "") -> str:
        return sentence.replace("{subject}", subject).replace("{value}", value).format_map(self)

    def sentences(self, count: int) -> list[str]:
        return [self._sentence().format_map(self) for _ in range(count)]
