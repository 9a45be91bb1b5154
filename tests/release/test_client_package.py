"""The small client asks for nothing that the whole package does not. CI installs and runs it."""

import tomllib

from tests.support.docs import ROOT

WHOLE, SMALL = (tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (ROOT, ROOT / "client"))


def requirements(project):
    return {*project["dependencies"], *(each for extra in project["optional-dependencies"].values() for each in extra)}


def test_both_have_one_version_and_the_same_requirements():
    assert SMALL["version"] == WHOLE["version"]
    assert requirements(SMALL) <= requirements(WHOLE)
    assert not any(SMALL["name"] in each for each in requirements(WHOLE))
