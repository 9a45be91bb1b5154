"""What the rules rest on besides our own code. Another version of any of it may give other bytes for the same log."""

import sys
import unicodedata
from functools import cache
from importlib.metadata import version

LIBRARIES = (
    "ada-url",
    "cachetools",
    "fastavro",
    "google-re2",
    "markdown-it-py",
    "msgspec",
    "publicsuffixlist",
    "python-dateutil",
    "pyyaml",
    "selectolax",
    "xxhash",
)
"""The distributions that `checks/` and `schemas/` import. A test fails when one is missing here."""


@cache
def installed_versions() -> dict[str, str]:
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",  # for `re`, `html` and `tomllib`
        "Unicode": unicodedata.unidata_version,
        **{library: version(library) for library in LIBRARIES},
    }
