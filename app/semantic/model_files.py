"""Finds a model's files, in a folder or on Hugging Face. They hold data only: no code or pickle is ever loaded."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from evidence_ledger.schemas.errors import LedgerError

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"
_FILES = (CONFIG, TOKENIZER, WEIGHTS)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@.+)?")
_CLASSES = ("entail", "neutral", "contradict")


class ModelFiles:
    """A folder that holds an inference model, with its configuration and the digest of its weights."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = _folder(name)
        missing = [file for file in _FILES if not (self.folder / file).is_file()]
        if missing:
            raise LedgerError(f"the model folder {name} lacks {', '.join(missing)}")
        try:
            self.config: dict[str, Any] = dict(json.loads((self.folder / CONFIG).read_bytes()))
            with (self.folder / WEIGHTS).open("rb") as weights:
                self.digest = hashlib.file_digest(weights, "sha256").hexdigest()[:16]
        except (OSError, TypeError, ValueError) as error:
            raise LedgerError(f"cannot read the model {name}: {error}") from None
        self.classes = self._classes()

    def _classes(self) -> list[int]:
        """Which of the model's outputs are entailment, neutral and contradiction."""
        labels = self.config.get("id2label", {})
        found = [int(at) for stem in _CLASSES for at, label in labels.items() if label.lower().startswith(stem)]
        if len(found) != len(_CLASSES):
            raise LedgerError(
                f"{self.name} is not an inference model: its labels must be entailment, neutral and contradiction, "
                f"but are {', '.join(labels.values()) or 'not named'}"
            )
        return found


def _folder(name: str) -> Path:
    folder = Path(os.path.expanduser(name))
    if os.path.isdir(folder):
        return folder
    if not _HUB_NAME.fullmatch(name):
        raise LedgerError(f"the model {name} is neither a folder nor a Hugging Face name such as owner/name")
    repository, _, revision = name.partition("@")
    try:
        folder = Path(hf_hub_download(repository, CONFIG, revision=revision or None)).parent
        # The folder is named after the commit, so a branch that moves meanwhile cannot mix two models.
        for file in (TOKENIZER, WEIGHTS):
            hf_hub_download(repository, file, revision=folder.name)
    except Exception as error:  # the hub's client lets through the errors of whichever HTTP library it uses
        cause = " ".join(str(error).split())
        raise LedgerError(f"the model {name} is not a folder, and cannot be had from Hugging Face: {cause}") from None
    return folder
