"""X1 and X2: which sentences cannot both be true."""

import random

import pytest

from evidence_ledger.checks.text import conflict, meeting_key


def are_rivals(pair):
    one, other = (meeting_key(text, None, None, None) for text in pair.split(" / "))
    assert conflict(one.value, other.value) == conflict(other.value, one.value)
    return (one.subject_prefix, one.slot) == (other.subject_prefix, other.slot) and conflict(one.value, other.value)


RIVALS = """\
Mira still lives in Turku. / Mira doesn't live in Turku any more.
Mira still smokes. / Mira no longer smokes.
The plan costs $20 at the moment. / The plan costs $25.
At present, the depot holds 40 pallets. / The depot holds 55 pallets.
The depot holds a total of 40 pallets. / The depot holds only 30 pallets.
The patch has already shipped. / The patch has not shipped yet.
Guests are able to export data. / Guests cannot export data.
Mira can swim. / Mira is no longer able to swim.
The probe reached orbit. / The probe failed to reach orbit.
The hotel has a pool. / The hotel lacks a pool.
The app collects location data. / The app does not collect location data in any way.
Mira knits. / Mira has stopped knitting.
The club has 9 boats. / Today, the club has 11 boats.
The upload succeeded. / The upload failed.
The part is available in 2 days. / The part is available in 5 days.
Judges are named for a 5-year term. / Judges are named for a 7-year term.
Mira loves jazz. / Mira hates jazz.
Mira agrees with the ruling. / Mira disagrees with the ruling.
The price includes breakfast. / The price excludes breakfast.
The board approved the merger. / The board rejected the merger.
The build passed. / The build failed.
Norway won the final. / Norway lost the final.
The museum is open on Mondays. / The museum is closed on Mondays.
The service is available in Canada. / The service is currently unavailable in Canada.
The ticket is refundable. / The ticket is non-refundable.
Logging is enabled by default. / Logging is disabled by default.
The field is required. / The field is optional.
The server is up. / The server is down.
The alarm is on. / The alarm is off.
Dogs are allowed in the park. / Dogs are prohibited in the park.
Exports rose 4% in 2024. / Exports fell 2% in 2024.
Exports fell 4% in 2024. / Exports fell 2% in 2024.
Exports increased in 2024. / Exports declined in 2024.
Mira dislikes jazz. / Mira does not dislike jazz.
The side lost 3 games. / The side lost no games.
The van has a 90 kWh battery. / The van has a 75 kWh battery.
The firm reported a $5 million loss. / The firm reported a $8 million loss.
The bank charges a 2% fee. / The bank charges a 3% fee.
The Slate is a 13-inch laptop. / The Slate is a 15-inch laptop.
The shop sells a 2 kg bag. / The shop does not sell a 2 kg bag.
The shop sold 500 bags. / The shop sold 700 bags.
Die Firma hat 1.400 Mitarbeiter in der Stadt. / Die Firma hat 1.900 Mitarbeiter in der Stadt."""

NO_RIVALS = """\
The shop sells a 2 kg bag. / The shop sells a 5 kg bag.
The gym offers a 30-day pass. / The gym offers a 90-day pass.
Mira bought a $40 lamp. / Mira bought a $90 lamp.
Mira booked a 2-hour tour. / Mira booked a 5-hour tour.
Mira ran a 10 km race. / Mira ran a 21 km race.
Mira has a 4-year-old son. / Mira has a 9-year-old son.
The firm launched a new 27-inch monitor. / The firm launched a new 32-inch monitor.
The firm makes 27-inch monitors. / The firm makes 32-inch monitors.
The drive comes in a 2 TB version. / The drive comes in a 4 TB version.
The drive is available in 2 TB. / The drive is available in 4 TB.
The agent issued a $15 refund. / The agent issued a $60 refund.
Some guests like jazz. / Some guests dislike jazz.
The job sometimes fails. / The job sometimes does not fail.
Guests who like jazz stay late. / Guests who dislike jazz stay late.
The side won 5 games. / The side lost 3 games.
12 tests passed. / 2 tests failed.
The shop opens at 9:00. / The shop closes at 17:00.
Prices can rise. / Prices can fall.
Exports did not rise. / Exports did not fall.
The museum is not open. / The museum is closed.
Mira cannot swim. / Mira is unable to swim.
Exports rose 4% in 2023. / Exports fell 2% in 2024.
Exports fell 4%. / Exports dropped 4%.
The card works at all stations. / The card does not work at stations.
The museum was open. / The museum is closed.
Die Firma hat 1.400 Mitarbeiter in der Stadt. / Die Firma hat 1400 Mitarbeiter in der Stadt."""


@pytest.mark.parametrize("pair", RIVALS.splitlines())
def test_sentences_that_cannot_both_be_true_are_rivals(pair):
    assert are_rivals(pair)


@pytest.mark.parametrize("pair", NO_RIVALS.splitlines())
def test_sentences_that_can_both_be_true_are_not(pair):
    assert not are_rivals(pair)


def test_any_run_of_these_words_gets_a_key_and_is_no_rival_of_itself():
    words = sorted(set(f"{RIVALS} {NO_RIVALS} even either non only today stopped".split()))
    chance = random.Random(0)
    for _ in range(1500):
        text = " ".join(chance.choices(words, k=chance.randint(1, 7))).replace("/", "a")
        assert not are_rivals(f"{text} / {text}")
