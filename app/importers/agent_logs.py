"""The session logs of coding agents: Claude Code's transcripts and Codex's rollouts. Each line wraps one message."""

from typing import NamedTuple

from evidence_ledger.app.importers.conversations import conversation_in
from evidence_ledger.client.messages.reading import is_message
from evidence_ledger.client.messages.values import Object, as_object, first_text, without
from evidence_ledger.schemas.json_texts import json_text

_TOLD_TO_THE_MODEL = ("session_meta", "turn_context", "attachment", "system")
_CODEX_LINES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_TRANSCRIPT_KEYS = ("sessionId", "leafUuid", "snapshot")


class LogLine(NamedTuple):
    """A line as a message. One that is only bookkeeping has no role, so it is kept but grounds nothing."""

    session: str | None
    message: Object


class AgentLog:
    """Follows the lines of one file, as not every line names its session."""

    def __init__(self) -> None:
        self._session: str | None = None
        self._folder: str | None = None

    def read(self, value: object) -> list[LogLine]:
        """Empty for what is no line of such a log. Raises InvalidEvent for one that is nested too deeply."""
        line = as_object(value)
        kind = first_text(line, "type")
        if kind is None or "step_id" in line or conversation_in(line):
            return []
        if "payload" in line and "timestamp" in line and (kind in _CODEX_LINES or self._session):
            return [self._read_rollout(line)]
        if self._is_of_transcript(line, kind):
            return self._read_transcript(line)
        return []

    def _is_of_transcript(self, line: Object, kind: str) -> bool:
        if is_message(line.get("message")):
            return kind in ("user", "assistant") or "sessionId" in line
        if kind == "system" and "subtype" in line:
            return True
        if is_message(line):
            return False
        return any(name in line for name in _TRANSCRIPT_KEYS) or (self._session is not None and "session_id" in line)

    def _read_rollout(self, line: Object) -> LogLine:
        payload = as_object(line["payload"])
        if line.get("type") == "session_meta":
            self._session = first_text(payload, "id") or self._session
        if line.get("type") == "response_item":
            return LogLine(self._session, {"timestamp": line["timestamp"], **payload})
        return LogLine(self._session, _aside(line))

    def _read_transcript(self, line: Object) -> list[LogLine]:
        session = first_text(line, "sessionId", "session_id")
        if session:
            # A subagent has a file of its own, under its parent's session.
            subagent = first_text(line, "agentId") if line.get("isSidechain") else None
            self._session = f"{session}-{subagent}" if subagent else session
        messages = []
        folder = first_text(line, "cwd")
        if folder and folder != self._folder:  # the system prompt, which is not logged, names it
            self._folder = folder
            messages.append({"role": "system", "content": f"Working directory: {folder}"})
        if is_message(line.get("message")):
            messages.append(without(line, "type", "message") | line["message"])
        else:
            messages.append(_aside(line))
        return [LogLine(self._session, message) for message in messages]


def _aside(line: Object) -> Object:
    if line.get("type") in _TOLD_TO_THE_MODEL:
        return {"role": "system", "content": json_text(line, sort_keys=True)}
    return {"line": line}
