"""A run that is told things step by step, for the tests of grounding."""

import json

from tests.support.stages import Stages, request

ORDER = {
    "order_id": "A-1742",
    "status": "pending",
    "items": [{"name": "lamp", "price": 48.0, "count": 2}, {"name": "bulb", "price": 7.5, "count": 1}],
    "ships_on": "2026-03-04",
    "card": "card_7781",
}
TOOLS = '[tools]\nacts = ["refund", "send_*"]\noutside = ["fetch"]\n'


class Chat:
    """Each method sends one attempt and returns its verdict. The user's words go with the model's next step."""

    def __init__(self, policy=TOOLS, run_id="chat", stages=None):
        self.stages = stages or Stages()
        self.run_id = run_id
        self._steps = 0
        self._said = []
        assert not self.stages.send(request("policy", text=policy)).refused

    def send(self, **fields):
        self._steps += 1
        self.last = {"run_id": self.run_id, "step_id": f"s{self._steps}", **fields}
        return self.stages.send(self.last)

    def user(self, text, role="user"):
        self._said.append({"role": role, "content": text})
        return self

    def tool(self, output, name="get_order", arguments=None, **fields):
        return self.send(producer={"kind": "tool", "name": name}, input=arguments or {}, output=output, **fields)

    def reply(self, text, **fields):
        said = self._said
        self._said = []
        return self.send(**{"producer": {"kind": "model"}, "input": said or None, "output": text, **fields})

    def call(self, name, /, **arguments):
        return self.reply(None, calls=[{"name": name, "arguments": arguments}])

    def state(self):
        """Every byte that the stages hold."""
        self.stages.checkpoint()
        return b"".join(key + value for disk in self.stages.disks.values() for key, value in disk.items.items())


def after(result, asked="Where is my order?", policy=TOOLS):
    """A run with a prompt and one tool result."""
    chat = Chat(policy)
    chat.user(asked).call("get_order")
    chat.tool(result if isinstance(result, str) else json.dumps(result))
    return chat


def found(verdict):
    assert verdict.__class__.__name__ == "Verdict", verdict
    return [finding.text for finding in verdict.grounding.findings] if verdict.grounding else []
