"""Whether a tool's result says that the tool failed.

Text or a record that is only about a failure does not.
"""

import re
from typing import Any

from evidence_ledger.client.messages.envelopes import layers
from evidence_ledger.client.messages.values import Object, fields_of, first, first_text

_DOING = "executing|calling|running|invoking|fetching|reading|parsing|processing|connecting"
_OPENS_WITH_ERROR = re.compile(
    rf"""\s*(?: \[error\] | <(?:tool_use_)?error> | traceback\ \(most\ recent | an\ error\ occurred | mcp\ error\b
      | (?:(?:tool\ )?(?:error|exception)|[\w.]{{1,80}}(?-i:Error|Exception))\s*(?:[:!(\n]|-\ |$)
      | error\ (?:-?\d{{3,5}}|code|in|while|during|when|from|occurred|{_DOING})\b
      | (?:script|command|tool(?:\ call|\ execution)?|execution|request)\ (?:failed|timed\ out)
        (?:\s*(?:[:.(\n]|$)|\ (?:with|after)\b)
      | failed\ to\ (?:fetch|execute|run|connect|read|open|parse|load|call|retrieve)\b )""",
    re.IGNORECASE | re.VERBOSE,
)
_EXIT_CODE = re.compile(
    r"""[\[(<]?(?:(?:the\ )?(?:process|command|script)\ )?
        (?:(?:exited|finished|failed)\ with\ (?:(?:exit|return)\ )?(?:code|status)|(?:exit|return)[ _]?(?:code|status))
        [:=> ]{1,3}(?P<code>-?\d{1,10})\b(?!\ [a-z])""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADER = re.compile(r"[\w ]{1,30}: \S.*|Wall time .*")
_NOT_ZERO = re.compile(r"-?[1-9][0-9]{0,9}(?:\.0)?")
_LONGEST_HEAD = 400
_EXIT_CODES = ("exit_code", "return_code", "returncode", "exitcode", "exit_status")
_OUTCOME_FIELDS = {
    *("status", "status_code", "state", "code", "type", "message", "reason", "detail", "details", "errors"),
    *("output", "result", "data", "body", "headers", "stdout", "stderr", "error_message", "error_code"),
}
_FAILED = ("failed", "failure", "fail", "timeout", "timed_out")


def says_it_failed(result: Any) -> bool:
    for layer, _ in layers(result):
        if isinstance(layer, str) and _text_says_so(layer):
            return True
        if isinstance(layer, dict) and _fields_say_so(fields_of(layer)):
            return True
    return False


def _text_says_so(text: str) -> bool:
    """An exit code counts in a shell tool's header or on its last line, and not within what the command printed."""
    if _OPENS_WITH_ERROR.match(text):
        return True
    for line in text[:_LONGEST_HEAD].strip().splitlines():
        found = _EXIT_CODE.match(line)
        if found:
            return int(found["code"]) != 0
        if not _HEADER.fullmatch(line):
            break
    found = _EXIT_CODE.match(text[-_LONGEST_HEAD:].rstrip().rpartition("\n")[2])
    return found is not None and int(found["code"]) != 0


def _fields_say_so(fields: Object) -> bool:
    if fields.get("is_error") or fields.get("error") or fields.get("timed_out") is True:
        return True
    if any(fields.get(name) is False for name in ("success", "successful", "ok")):
        return True
    status = (first_text(fields, "status", "status_code", "state") or "").lower()
    if status == "error" or str(fields.get("type")).endswith("_error"):
        return True
    for holder in (fields, fields_of(fields.get("metadata")), fields_of(fields.get("outcome"))):
        if _NOT_ZERO.fullmatch(str(first(holder, *_EXIT_CODES))):
            return True
    if fields_of(fields.get("outcome")).get("type") == "timeout":
        return True
    # A payment's `"status": "failed"` is the answer of a tool that worked, so here the outcome must be all there is.
    if not fields.keys() <= _OUTCOME_FIELDS:
        return False
    is_http_error = len(status) == 3 and status.isdecimal() and status[0] in "45"
    has_only_errors = bool(fields.get("errors") or fields.get("error_message")) and not fields.get("data")
    return status in _FAILED or is_http_error or (has_only_errors and not status)
