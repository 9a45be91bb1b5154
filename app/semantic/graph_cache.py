"""Keeps each model's ONNX graph on disk, so that it is built once and not at every start.

A file is named after all that its graph depends on, and begins with a checksum of the rest. It appears by a rename,
under a lock, so workers that start together build it once and none reads half of it. The folder may be deleted.
"""

import inspect
import json
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import xxhash
from filelock import FileLock

from evidence_ledger.app.folder import cache_dir

from . import encoders, graph
from .model_files import ModelFiles

log = logging.getLogger(__name__)

_CHECKSUM_BYTES = 16
_LOCK_SECONDS = 300


def cached_graph(files: ModelFiles, build: Callable[[], bytes]) -> bytes:
    """The serialized graph. Where the cache cannot be written, it is built all the same."""
    path = _path_of(files)
    kept = _read(path)
    if kept:
        return kept
    with ExitStack() as held:
        with suppress(OSError):  # then the write fails too, or the holder hangs and we go on without it
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS))
        kept = _read(path)
        if kept:
            return kept
        built = build()
        try:
            _write(path, built)
        except OSError as error:
            log.warning("the model's graph cannot be kept, and will be built at each start: %s", error)
        return built


def _path_of(files: ModelFiles) -> Path:
    """The code that writes graphs is part of the name, so no release runs the graph of another."""
    recipe = json.dumps([files.config, inspect.getsource(graph), inspect.getsource(encoders)], sort_keys=True)
    return cache_dir() / "graphs" / f"{files.digest}-{xxhash.xxh3_64_hexdigest(recipe.encode())}.graph"


def _read(path: Path) -> bytes | None:
    """None if it is absent or damaged. The runtime would load a graph with a wrong weight, and score wrongly."""
    try:
        with path.open("rb") as file:
            checksum = file.read(_CHECKSUM_BYTES)
            content = file.read()
    except OSError:
        return None
    return content if checksum == xxhash.xxh3_128_digest(content) else None


def _write(path: Path, content: bytes) -> None:
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            file.write(xxhash.xxh3_128_digest(content))
            file.write(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
