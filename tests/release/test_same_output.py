"""One version of the rules writes the same bytes for the same log, always.

If you meant to change what the stages write: raise RULES_VERSION unless the present one is still unreleased, then run
`python -m tests.release.test_same_output --unreleased`. With `--print` it only shows this checkout's digests.
"""

import json
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import get_args

import click
import pytest
from click.testing import CliRunner

from benchmarks.speed.workloads import WORKLOADS
from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.answers import ClaimStatus, Outcome
from evidence_ledger.schemas.requests import RequestKind
from tests.release import corpus
from tests.release.fleet import Fleet

LAST_RELEASED = 2
"""A release sets this to its RULES_VERSION."""
DIGESTS = Path(__file__).with_name("digests")


def workload(name, count, fleet):
    for attempt in islice(WORKLOADS[name](), count):
        fleet.send(codec.encode(attempt))


SIZES = {"typical": 300, "tool calls": 100, "pages": 3, "hot claim": 200}
SCENES = {scene.__name__: scene for scene in corpus.SCENES}
SCENES |= {name: partial(workload, name, count) for name, count in SIZES.items()}


def played(name, save_every=None):
    fleet = Fleet(save_every)
    SCENES[name](fleet)
    return fleet


@pytest.mark.parametrize("save_every", [None, 7])
@pytest.mark.parametrize("name", SCENES)
def test_output_changes_only_with_the_version_of_the_rules(name, save_every):
    expected = json.loads((DIGESTS / f"rules-{RULES_VERSION}.json").read_bytes())
    assert played(name, save_every).hash.hexdigest() == expected[name], __doc__


def test_the_corpus_holds_every_kind_of_request_and_every_status_of_a_claim():
    records = [record for scene in corpus.SCENES for record, _ in played(scene.__name__).records]
    assert {record.kind for record in records if isinstance(record, Outcome)} == set(get_args(RequestKind))
    assert {getattr(record, "status", None) for record in records} >= set(get_args(ClaimStatus))


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [(["--rules", LAST_RELEASED, "--unreleased"], "is released"), (["--rules", LAST_RELEASED + 1], "--unreleased")],
)
def test_digests_are_not_replaced_by_accident(arguments, refusal):
    result = CliRunner().invoke(refresh, arguments)
    assert result.exit_code == 2
    assert refusal in result.output


@click.command(help=__doc__)
@click.option("--print", "only_print", is_flag=True)
@click.option("--unreleased", is_flag=True)
@click.option("--rules", default=RULES_VERSION, hidden=True)
def refresh(only_print, unreleased, rules):
    if not only_print and rules <= LAST_RELEASED:
        raise click.UsageError(f"version {rules} of the rules is released, so its output stays; raise RULES_VERSION")
    if not (only_print or unreleased):
        raise click.UsageError(f"give --unreleased to say that version {rules} is meant to write other bytes now")
    text = json.dumps({name: played(name).hash.hexdigest() for name in SCENES}, indent=2) + "\n"
    if only_print:
        click.echo(text, nl=False)
    else:
        (DIGESTS / f"rules-{rules}.json").write_text(text)
    click.echo(f"all scenes: {sha256(text.encode()).hexdigest()[:16]}", err=True)


if __name__ == "__main__":
    refresh()
