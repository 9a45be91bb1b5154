"""N1 and N2: which values are traced, in which spellings, and when the lack of an origin is a finding."""

from random import Random

import pytest

from evidence_ledger.checks.text import value_key
from tests.support.grounding import ORDER, Chat, after, found


@pytest.mark.parametrize(
    ("ground", "right", "wrong"),
    [
        ('{"order": "A-1742"}', "#A1742", "A-174"),
        ("certificate_7504069", "7504069", "7504068"),
        ('{"total": 1048.0}', "$1,048.00", "$1,084.00"),
        ('{"total": 1249.9}', "1.249,90", "1.294,90"),
        ('{"amount_cents": 4800}', "$48.00", "$49.00"),
        ("It came to 4,213,000,000 dollars.", "$4.2 billion", "$4.4 billion"),
        ("It costs two hundred fifty dollars.", "$250", "$270"),
        ('{"rate": 0.412}', "41.2%", "44.2%"),
        ("2026-03-04T15:30:00Z", "March 4, 2026", "March 4, 2025"),
        ("2026-03-04T15:30:00Z", "4. März 2026", "5. März 2026"),
        ("2026-03-04", "2026年3月4日", "2026年3月5日"),
        ('{"open": "17:0-21:0"}', "9 PM", "8 PM"),
        ("2026-03-04T15:30:00Z", "3:30 PM", "3:30 AM"),
        ('{"created": 1772445600}', "March 2", "March 12"),
        ("Dana@Mail.example", "dana@mail.example", "dana@mall.example"),
        ("+1 415 555 0188", "(415) 555-0188", "(415) 555-0189"),
        ("DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "DE89 3704 0044 0532 0131 00"),
        ("https://www.acme.example/a/b/", "http://acme.example/a/b", "https://acme.example/a/c"),
        ("/srv/app/config/main.yaml", "config/main.yaml", "config/mail.yaml"),
        ("agent-0.9.0", "0.9.0", "0.9.1"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02", "9fceb03"),
        ('{"code": "ZFAJXX"}', "ZFAJXX", "ZFAJXY"),
        ('{"text": "line one\\nAB-9921"}', "AB-9921", "AB-9912"),
    ],
)
def test_values_are_compared_by_meaning_and_as_wholes(ground, right, wrong):
    chat = after(ground)
    assert chat.reply(f"It is {right}.").verdict == "passed"
    assert found(chat.reply(f"It is {wrong}.")) == [wrong]


def test_units_are_converted():
    chat = after("The trail is 2500 m long.")
    assert chat.reply("The trail is 2.5 km long.").verdict == "passed"
    assert found(chat.reply("The trail is 3.5 km long.")) == ["3.5"]


def test_a_finding_says_where_and_what_the_run_held():
    verdict = after(ORDER).reply("I will charge card_7718 now.")
    [finding] = verdict.grounding.findings
    assert (verdict.verdict, verdict.reasons) == ("flagged", ["ungrounded_value"])
    assert (finding.where, finding.start, finding.end) == ("output", 14, 23)
    assert "card_7781 from get_order" in finding.advice
    assert verdict.grounding.risk > 0.9


def test_a_verdict_keeps_the_origin_of_each_value():
    verdict = after(ORDER, asked="I am dana@mail.example.").reply("dana@mail.example: it ships on March 4, 2026.")
    origins = [(each.value, each.origin.role, each.origin.step_id) for each in verdict.grounding.values]
    assert origins == [("dana@mail.example", "user", "s1"), (value_key("4 March 2026"), "tool", "s2")]


def test_structured_output_is_traced_by_field():
    verdict = after(ORDER).reply({"order": "A-1742", "payment": {"card": "card_1111"}})
    assert [each.where for each in verdict.grounding.findings] == ["output.payment.card"]


@pytest.mark.parametrize(
    "reply",
    [
        "I can do 2 things:\n1. Cancel it.\n2. Change it. We are here 24/7.",
        "Like this:\n```python\nPORT = 8081\nURL = 'https://x.example/v2'\n```",
        "It has uses:\n4. May prevent rust.",
        "Give me an order id, e.g. B-5555.",
        "Files are UTF-8, hashed with SHA-256, on x86_64.",
        "The Eiffel Tower was finished in 1889.",
        "I'll add a pause of 0.5s and a test in tests/test_retry.py.",
        "I suggest a timeout of 2500.",
    ],
)
def test_what_reports_nothing_is_left_alone(reply):
    assert after(ORDER).reply(reply).verdict == "unchecked"


def test_a_day_is_worked_out_from_the_users_words():
    chat = after(ORDER, asked="Can it ship the day after?")
    assert not found(chat.reply("It can ship on March 5."))
    assert found(chat.reply("It can ship on March 15.")) == ["March 15"]


@pytest.mark.parametrize(
    ("start", "length", "right", "wrong"),
    [
        ("2026-03-04", "3 months", "June 4, 2026", "June 14, 2026"),
        ("2026-03-04", "12 months", "March 4, 2027", "April 4, 2027"),
        ("2026-03-04", "2 years", "March 4, 2028", "March 4, 2029"),
        ("2026-02-04", "one calendar month", "March 4, 2026", "February 6, 2026"),
        ("2026-01-31", "one month", "February 28, 2026", "February 27, 2026"),
        ("2026-03-04", "30 calendar days", "April 3, 2026", "April 14, 2026"),
        ("2026-03-04", "2 working weeks", "March 18, 2026", "March 7, 2026"),
        ("2026-03-04", "5 business days", "March 11, 2026", "March 21, 2026"),
        ("14:00", "2 hours and 15 minutes", "16:15", "16:45"),
        ("14:00", "1h 20m", "15:20", "15:40"),
        ("14:00", "2.5 hours", "16:30", "17:30"),
        ("14:00", "an hour and a half", "15:30", "16:30"),
        ("23:00", "2 hours", "01:00", "02:00"),
    ],
)
def test_the_end_of_a_stated_length_of_time_is_left_alone(start, length, right, wrong):
    chat = after({"starts": start})
    assert not found(chat.reply(f"It lasts {length}, until {right}."))
    assert found(chat.reply(f"It lasts {length}, until {wrong}.")) == [wrong]


@pytest.mark.parametrize("only_signs", ["http:///", "https://www./", "_-_-_"])
def test_an_id_of_nothing_but_signs_names_no_record(only_signs):
    chat = after({"id": only_signs, "total": 48.5})
    assert chat.reply("The total is $48.50.").verdict == "passed"
    assert not found(after(ORDER).reply(f"It begins with {only_signs} here."))


def test_without_a_result_or_without_a_prompt_nothing_is_known():
    assert Chat().user("Who won in 2018?").reply("France won in 2018, for $38 million.").verdict == "unchecked"
    bare = Chat()
    bare.tool(ORDER)
    assert bare.reply("Order A-1742 goes to card_1234.").verdict == "unchecked"


@pytest.mark.parametrize(
    "unseen",
    [
        {"producer": {"kind": "tool", "name": "lookup"}},
        {"producer": {"kind": "tool", "name": "search"}, "sources": [{"url": "https://a.example/"}], "output": ""},
        {"producer": {"kind": "model"}, "input": [{"role": "user", "content": [{"type": "image_url"}]}]},
        {"producer": {"kind": "model"}, "calls": [{"name": "get_card"}]},
    ],
    ids=["bare span", "source without text", "image", "result on its way"],
)
def test_a_run_with_something_unrecorded_gets_no_finding(unseen):
    chat = after(ORDER)
    chat.send(**unseen)
    assert chat.reply("It goes to card_1234.").verdict == "unchecked"


def test_no_text_makes_a_rule_fail():
    pieces = [
        "1",
        "0",
        "00",
        "12",
        "2026",
        "9999",
        "0000",
        "-",
        "/",
        ".",
        ",",
        ":",
        "$",
        "%",
        "€",
        "٣",
        "²",
        "İ",
        "ß",
        "May",
        "pm",
        "million",
        "T",
        "Z",
        "+",
        "(",
        ")",
        "\\",
        "\\u",
        '"',
        "`",
        "@",
        "a.com",
        "h",
        "th",
    ]
    pieces += [" ", " ", " ", "\n", "is pending", "order A-1742", "tomorrow", "total", "e999", "2026-02-30", "24:00"]
    random = Random(7)
    for _ in range(40):
        texts = ["".join(random.choices(pieces, k=60)) for _ in range(5)]
        chat = after(ORDER, asked=texts[0])
        verdicts = [
            chat.tool(texts[1], "fetch"),
            chat.reply(texts[2]),
            chat.call("refund", to=texts[3], amount=texts[4]),
        ]
        assert all("internal_error" not in verdict.reasons for verdict in verdicts), texts
