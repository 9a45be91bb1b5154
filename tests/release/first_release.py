"""What the first release left in `release-1/`, made once with its own code. `code.tar.xz` holds the programs too."""

import json
import lzma
import tarfile
from functools import cache
from pathlib import Path

FIXTURES = Path(__file__).with_name("release-1")


@cache
def golden_ids():
    return json.loads(lzma.decompress((FIXTURES / "ids.json.xz").read_bytes()))


def unpack(name, folder):
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")


def unpack_data_folder(engine, folder):
    """Returns the story of what was done in it."""
    unpack(engine, folder)
    return json.loads((folder / "story.json").read_bytes())
