"""N3: a figure that follows from grounded ones is grounded, and a wrong one rarely passes."""

from random import Random

import pytest

from tests.support.grounding import ORDER, after, found


@pytest.mark.parametrize(
    ("reply", "working"),
    [
        ("One at $48 and one at $7.50 make $55.50.", "48 + 7.5"),
        ("The difference is $40.50 ($48 less $7.50).", "48 − 7.5"),
        ("Three at $7.50 are $22.50.", "3 × 7.5"),
        ("The total is $103.50.", "2 × 48 + 1 × 7.5"),
        ("With 25% off $48 you pay $36.", "48 − 25%"),
    ],
)
def test_the_verdict_shows_the_working(reply, working):
    verdict = after(ORDER | {"discount": "25%"}).reply(reply)
    assert verdict.verdict == "passed"
    assert [each.working for each in verdict.grounding.values if each.working] == [working]


def test_the_net_of_several_changes_is_worked_out():
    chat = after("Old: 159.78 and 135.24. New: 144.46 and 171.03.")
    verdict = chat.reply("From $159.78 to $144.46, and from $135.24 to $171.03. You pay $20.47.")
    assert verdict.grounding.values[-1].working == "(144.46 + 171.03) − (159.78 + 135.24)"


@pytest.mark.parametrize(
    ("result", "reply", "working"),
    [
        ("1 failed, 213 passed", "213 of 214 tests passed.", "213 + 1"),
        (
            "In 2025 revenue was $4.2 billion. Its costs rose to $3.1 billion.",
            "Revenue exceeded its costs by $1.1 billion [1].",
            "4200000000 − 3100000000",
        ),
    ],
)
def test_operands_come_from_prose_too(result, reply, working):
    assert after(result).reply(reply).grounding.values[-1].working == working


def test_a_figure_that_was_worked_out_may_be_acted_on_later():
    chat = after(ORDER)
    chat.reply("Three at $7.50 are $22.50.")
    for _ in range(30):
        chat.tool("nothing new")
    assert chat.call("refund", amount=22.5).may_proceed


def test_right_totals_pass_and_wrong_ones_rarely_do():
    random = Random(3)
    passed_wrongly = 0
    for _ in range(60):
        prices = [random.randrange(20, 400) for _ in range(8)]
        chat = after([{"sku": f"S-10{row}", "price": price} for row, price in enumerate(prices)])
        total = prices[2] + prices[5]
        wrong = total + random.choice([-30, -10, -3, 1, 4, 20])
        passed_wrongly += not found(chat.reply(f"S-102 and S-105 total ${wrong}."))
        assert not found(chat.reply(f"S-102 and S-105 total ${total}."))
    assert passed_wrongly <= 6
