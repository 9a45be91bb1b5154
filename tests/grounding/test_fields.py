"""N4: a record's field is what its latest reading says, in its own row."""

import pytest

from tests.support.grounding import ORDER, after, found


@pytest.mark.parametrize(
    ("reply", "wrong"),
    [
        ("Order A-1742 has been delivered.", ["delivered"]),
        ("Your order is currently cancelled.", ["cancelled"]),
        ("**Order A-1742**\n- **Status:** Shipped", ["Shipped"]),
        ("I found your delivered order A-1742.", ["delivered"]),
        ("Order A-1742 is still waiting.", []),
        ("Order A-1742 is not delivered yet.", []),
        ("Once order A-1742 is delivered, you can return it.", []),
        ("The refund for order A-1742 was rejected.", []),
        ("Is order A-1742 delivered?", []),
    ],
)
def test_a_state_is_the_records(reply, wrong):
    assert found(after(ORDER).reply(reply)) == wrong


def test_the_latest_reading_counts():
    chat = after({"account_id": "K-2210", "status": "active", "balance": 310.25, "tier": "gold"})
    chat.tool({"account_id": "K-2210", "status": "suspended", "balance": 120.75, "tier": "gold"})
    assert not found(chat.reply("Account K-2210 is suspended. K-2210 holds $120.75. The tier of K-2210 is gold."))
    stale = chat.reply("Account K-2210 is active. K-2210 holds $310.25. The tier of K-2210 is silver.")
    assert found(stale) == ["active", "$310.25", "silver"]


def test_a_later_result_in_words_changes_the_state():
    chat = after(ORDER)
    chat.tool("Done.", "cancel_order")
    assert not found(chat.reply("Order A-1742 is cancelled."))


@pytest.mark.parametrize(
    "table",
    [
        ORDER,
        "name,price\nlamp,48.00\nbulb,7.50\n",
        "| name | price |\n|---|---|\n| lamp | $48.00 |\n| bulb | $7.50 |",
        "items:\n  - name: lamp\n    price: 48.0\n  - name: bulb\n    price: 7.5\n",
    ],
    ids=["json", "csv", "markdown", "yaml"],
)
def test_a_value_of_another_row_is_found(table):
    chat = after(table)
    assert chat.reply("The bulb costs $7.50. The lamp costs $48.00.").verdict == "passed"
    [finding] = chat.reply("The bulb costs $48.00.").grounding.findings
    assert "belongs to lamp" in finding.advice


def test_the_past_tense_excuses_an_earlier_reading_but_not_another_row():
    assert found(after(ORDER).reply("The bulb was $48.00.")) == ["$48.00"]
    chat = after({"account_id": "K-2210", "balance": 310.25})
    chat.tool({"account_id": "K-2210", "balance": 120.75})
    assert not found(chat.reply("K-2210 was at $310.25."))


def test_another_row_may_be_named_in_part():
    chat = after([{"name": "Water Bottle", "price": 54.04}, {"name": "Tablet", "price": 941.03}])
    assert not found(chat.reply("The bottle is $54.04 and the tablet is $941.03."))


def test_a_field_with_more_than_its_value_still_holds_it():
    rows = [{"id": "T-101", "leaves": "22:00", "arrives": "01:00:00+1"}, {"id": "T-102", "leaves": "01:00"}]
    assert not found(after(rows).reply("T-101 arrives at 01:00."))
