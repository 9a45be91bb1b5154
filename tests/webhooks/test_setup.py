"""The file of webhooks, the test message, and what Slack is given."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ledger.app.webhooks.config import read_webhooks
from evidence_ledger.app.webhooks.messages import Action, DependencyMessage
from evidence_ledger.app.webhooks.slack import slack_body
from evidence_ledger.schemas.errors import LedgerError
from tests.operations.helpers import command
from tests.support.docs import blocks
from tests.webhooks.receiver import SECRET

CHOSEN = {"reasons": ["contested"]}


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"secret": None}, "needs a secret"),
        ({"secret": "private-words"}, "at least 24 bytes in base64"),
        ({"url": "hooks.example/private-words"}, "must start with https://"),
        ({"url": "https://hooks.example:private-words/"}, "url cannot be read"),
        ({"reasons": None}, "never be called"),
        ({"reasons": ["ungrounded"]}, "'ungrounded' is not one of .*ungrounded_value"),
        ({"dependencies": ["gone"]}, "'gone' - at `..dependencies"),
        ({"tenant": "acme"}, "unknown field `tenant`"),
    ],
)
def test_a_mistake_is_named_without_the_url_or_the_secret(receiver, tmp_path, mistake, cause):
    file = receiver.write_file(tmp_path / "webhooks.toml", oncall=CHOSEN | mistake)
    with pytest.raises(LedgerError, match=rf"\[oncall\]: .*{cause}") as refusal:
        read_webhooks(file)
    assert "private" not in str(refusal.value)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(("text", "cause"), [("", "no webhook"), ("[", "not TOML"), ('url = "x"', "is a table")])
def test_a_file_of_another_shape_is_refused(tmp_path, text, cause):
    (tmp_path / "webhooks.toml").write_text(text)
    with pytest.raises(LedgerError, match=cause):
        read_webhooks(tmp_path / "webhooks.toml")


def test_the_manuals_file_is_valid(tmp_path):
    (tmp_path / "webhooks.toml").write_text(*blocks("operate/webhooks.md", "toml"), encoding="utf-8")
    assert list(read_webhooks(tmp_path / "webhooks.toml")) == ["oncall", "audit"]


def test_the_test_message_needs_no_ledger_and_says_which_receiver_failed(receiver, tmp_path):
    receiver.status["broken"] = 404
    file = receiver.write_file(tmp_path / "webhooks.toml", broken=CHOSEN, working=CHOSEN)
    printed = command("webhooks", file, "--test", status=1).stdout
    assert printed == "broken: the receiver answered with status 404\nworking: delivered\n"
    (received,) = receiver.received["working"]
    assert (received.json["type"], received.is_signed) == ("test", True)


def test_a_message_goes_through_the_proxy_that_the_environment_names(receiver, tmp_path):
    file = receiver.write_file(tmp_path / "webhooks.toml", far={**CHOSEN, "url": "http://receiver.invalid/far"})
    command("webhooks", file, "--test", variables={"http_proxy": receiver.url.removesuffix("/private-path")})
    assert [each.headers["Host"] for each in receiver.received["far"]] == ["receiver.invalid"]


OUTSIDE = st.text("<>&!@*`\n\x1b\u202eaü", min_size=1).map(lambda text: text * 100)


@given(OUTSIDE, st.lists(OUTSIDE, max_size=20))
def test_slack_is_given_no_markup_and_nothing_too_long(name, text):
    message = DependencyMessage(
        id="msg_1",
        time=datetime.now(UTC),
        tenant=name,
        reasons=["contested"],
        text=text,
        dependency="0" * 32,
        rivals=[],
        actions=[Action(name, name, name)] * 100,
        action_count=100,
    )
    body = slack_body(message)
    assert not {"<", ">"} & set(json.dumps(body))
    for block in body["blocks"][:-1]:
        assert block["text"]["type"] == "plain_text"
        assert 0 < len(block["text"]["text"]) <= 3000
