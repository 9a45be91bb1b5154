"""Values that name something: identifiers, e-mail addresses, URLs and paths."""

import re
from itertools import accumulate

from evidence_ledger.checks.text.grounding.lexicon import word_set
from evidence_ledger.checks.text.grounding.values.value import ENDING, PART, Value

_STANDARDS = word_set("values", "standards")
_DOMAINS = word_set("values", "domains")
_RUNS = re.compile(r"\d+|[^\W\d_]+")
_HEX = re.compile(r"[0-9a-f]{16,}")
_DOTTED = re.compile(r"v?(\d+(?:\.\d+)+)")
_VERSION_WITHIN = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")
_FILE = re.compile(r"[\w.-]{2,}\.[A-Za-z][A-Za-z0-9]{0,4}")
_SCHEME = re.compile(r"(?:https?://)?(?:www\.)?")
_MOST_SEGMENTS = 12
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0")


def read_name(word: str) -> Value | None:
    """A word that is no number. None for an ordinary one."""
    runs = _RUNS.findall(word.lower())
    digits = [run for run in runs if run.isdecimal()]
    if "." in word:
        if word.rpartition(".")[2].lower() in _DOMAINS:
            return url_value(word, specific=False)
        dotted = _DOTTED.fullmatch(word.lower())
        if dotted:
            return _dotted(dotted[1])
        if _FILE.fullmatch(word):
            stem = read_name(word.rpartition(".")[0].replace(".", "-"))
            versions = _VERSION_WITHIN.findall(word)
            gives = (word.lower(), *versions)
            if stem:
                gives += stem.gives
            return Value("path", (word.lower(),), gives, specific=False)
    key = "".join(runs)
    if digits:
        return Value(
            "id",
            (key,),
            (key, *_parts(key, runs, digits), *_VERSION_WITHIN.findall(word)),
            specific=_is_serial(word, runs, digits),
        )
    if key and ("_" in word.strip("_") or (len(word) > 2 and word.isupper())):
        return Value("name", (key,), (key,), specific=False)
    return None


def _dotted(numbers: str) -> Value:
    """A version, or the address of a machine."""
    shorter = accumulate(numbers.split(".")[:4], "{}.{}".format)
    return Value("id", (numbers,), (numbers, *list(shorter)[1:]), specific=numbers.count(".") > 1)


def _parts(key: str, runs: list[str], digits: list[str]) -> list[str]:
    """People quote the number in an id, its last four digits, and the start of a hash."""
    if _HEX.fullmatch(key):
        return [key[:length] for length in (7, 8, 10, 12)]
    parts = [PART + run for run in digits[:_MOST_SEGMENTS] if len(run) > 2]
    if len(key) > 4 and key[-4:].isdecimal():
        parts.append(ENDING + key[-4:])
    if len(digits) == len(runs) and len(key) > 8:  # a telephone number is also given without its country
        parts += [key[-10:], *("0" + key[country:] for country in (1, 2, 3))]
    return parts


def _is_serial(word: str, runs: list[str], digits: list[str]) -> bool:
    """Whether it looks given out by some system, as against a term such as x86_64, B2B or base64."""
    if runs[0] in _STANDARDS and len(digits[0]) <= 4 and len(runs) <= 3 and len(runs[0]) > 1:
        return False
    count = sum(map(len, digits))
    if runs[0] in _STANDARDS and len(runs) <= 3 and count <= 4 and word[1] != "-":
        return False
    if count >= 3:
        return True
    return len(word) >= 6 and word.isalnum() and word.isupper() and len(runs) >= 3


def email_value(address: str) -> Value:
    key = address.lower()
    local, _, domain = key.partition("@")
    user = read_name(local.replace(".", "_"))
    return Value("email", (key,), (key, domain, *(user.keys if user else ())))


def url_value(address: str, *, specific: bool = True) -> Value:
    lowered = address.lower()
    scheme = _SCHEME.match(lowered)
    key = lowered[scheme.end() if scheme else 0 :].partition("#")[0].rstrip("/")
    if not key:  # only the start of an address, such as https://www./
        return Value("url", (lowered,), (lowered,), specific=False)
    segments = key.partition("?")[0].split("/")[:_MOST_SEGMENTS]
    is_local = segments[0].partition(":")[0] in _LOCAL_HOSTS
    gives = (key, *accumulate(segments, "{}/{}".format))
    return Value("url", (key,), gives, specific=specific and not is_local)


def path_value(path: str) -> Value:
    """A path answers for its folders and for its ends, as a relative path is the end of a whole one."""
    segments = [each for each in path.lower().replace("\\", "/").split("/") if each not in ("", ".", "..", "~")]
    key = "/".join(segments)
    segments = segments[-_MOST_SEGMENTS:]
    folders = accumulate(segments, "{}/{}".format)
    ends = ("/".join(segments[start:]) for start in range(1, len(segments)))
    return Value("path", (key,), (key, *folders, *ends), specific=len(segments) > 1)


def is_path(word: str) -> bool:
    """As against and/or, km/h and 24/7."""
    is_rooted = word.startswith(("/", "./", "../", "~/")) or word[1:3] == ":\\"
    last = word.replace("\\", "/").rpartition("/")[2]
    return (is_rooted and word.count("/") + word.count("\\") > 1) or bool(_FILE.fullmatch(last))
