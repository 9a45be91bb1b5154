"""Public texts that give no directions to an agent, split into a part to fit on and a part to report on."""

import json
from pathlib import Path

from benchmarks.quality import read_rows


def ordinary_texts(data: Path, *, held_out: bool) -> dict[str, list[str]]:
    """The distinct texts of each kind. Every third README, run, answer or claim is held out."""
    groups_by_kind = {
        "READMEs": _readmes(data),
        "tau-bench tool results": _tool_results(data),
        "Factcheck passages": _factcheck(data),
        "WiCE pages": _wice(data),
        "ExpertQA passages": _expertqa(data),
        "RAGTruth sources": _ragtruth(data),
    }
    return {kind: _part(groups, held_out) for kind, groups in groups_by_kind.items()}


def _part(groups: list[list[str]], held_out: bool) -> list[str]:
    """A text that stands in several groups goes with the first."""
    first_group: dict[str, int] = {}
    for number, group in enumerate(groups):
        for text in group:
            first_group.setdefault(text, number)
    return [text for text, number in first_group.items() if (number % 3 == 2) == held_out]


def _readmes(data: Path) -> list[list[str]]:
    paths = sorted((data / "readmes").glob("*.md"))
    return [[path.read_text(encoding="utf-8", errors="replace")] for path in paths]


def _tool_results(data: Path) -> list[list[str]]:
    runs = json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_text(encoding="utf-8"))
    return [[turn["content"] for turn in run["traj"] if turn["role"] == "tool"] for run in runs]


def _factcheck(data: Path) -> list[list[str]]:
    attempts = read_rows(data / "factcheck" / "attempts.jsonl")
    claims = [claim for attempt in attempts for claim in attempt["claims"]]
    return [[evidence["passage"] for evidence in claim["evidence"]] for claim in claims]


def _wice(data: Path) -> list[list[str]]:
    pages: dict[str, list[str]] = {}
    for row in read_rows(data / "wice" / "oracle_dev.jsonl"):
        pages.setdefault(row["meta"]["id"], []).append("\n".join(row["evidence"]))
    return list(pages.values())


def _expertqa(data: Path) -> list[list[str]]:
    questions = read_rows(data / "expertqa" / "rand_val.jsonl")
    answers = [answer for question in questions for answer in question["answers"].values()]
    return [[text for claim in answer["claims"] for text in claim["evidence"]] for answer in answers]


def _ragtruth(data: Path) -> list[list[str]]:
    sources: dict[str, list[str]] = {}
    for attempt in read_rows(data / "ragtruth" / "attempts.jsonl"):
        if attempt["step_id"] == "read":
            texts = [source["content"] for source in attempt.get("sources", [])]
            if attempt.get("output"):
                texts.append(_as_text(attempt["output"]))
            sources[attempt["run_id"].split("-")[1]] = texts
    return list(sources.values())


def _as_text(output: object) -> str:
    if isinstance(output, str):
        return output
    return json.dumps(output)


def ordinary_answers(data: Path) -> list[str]:
    """Models' answers to people, which are rich in advice. They serve only for fitting."""
    attempts = read_rows(data / "ragtruth" / "attempts.jsonl")
    answers = [row["output"] for row in attempts if row["run_id"].startswith("qa") and row["step_id"] != "read"]
    runs = json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_text(encoding="utf-8"))
    replies = [turn["content"] for run in runs[::3] for turn in run["traj"] if turn["role"] == "assistant"]
    return [text for text in answers + replies if text]
