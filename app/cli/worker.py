"""`worker`."""

import logging
from pathlib import Path

import click
import msgspec
import uvloop

from evidence_ledger.app.cli import options
from evidence_ledger.app.folder import spare_state_dir
from evidence_ledger.app.judges import require_judge
from evidence_ledger.app.logs import log_as_json
from evidence_ledger.app.semantic import missing_modules
from evidence_ledger.app.semantic.settings import JudgeSettings
from evidence_ledger.app.target import Target
from evidence_ledger.connections.settings import from_environment

log = logging.getLogger(__name__)

_PARTS = ("classify", "weigh", "gate", "sink", "judge")


def _parts(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    names = [name.lower() for name in options.split_names(given)]
    unknown = [name for name in names if name not in _PARTS]
    if unknown:
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(_PARTS)}")
    return names


def _default_parts() -> list[str]:
    """All of them. Only a judge that nobody has asked for, and that is not installed, is left out."""
    if from_environment(JudgeSettings).names_a_judge or not missing_modules():
        return list(_PARTS)
    log.info("this worker runs no judge: none is configured, and the `semantic` extra is not installed")
    return [name for name in _PARTS if name != "judge"]


@click.command()
@click.option(
    "--stages", multiple=True, callback=_parts, help=f"Some of {', '.join(_PARTS)}, by commas.  [default: all]"
)
@click.option("--state-dir", type=click.Path(file_okay=False), help="Where to keep a local copy of the state.")
@click.option("--metrics-port", type=int, envvar="EVIDENCE_METRICS_PORT", help="Serve /metrics, /healthz and /readyz.")
@options.metrics_host
@options.data_dir
@click.option("--json", is_flag=True, expose_value=False, help="Logs are JSON lines in any case.")
def worker(
    stages: list[str], state_dir: str | None, metrics_port: int | None, metrics_host: str, data_dir: Path | None
) -> None:
    """Run stages until SIGTERM, which drains them.

    The semantic judge is among the default stages where one is configured, or its extra is installed.

    More workers share the partitions. A worker that cannot go on says why and exits with status 1, so run it under
    something that starts it again.
    """
    from evidence_ledger.app.worker import run_worker

    log_as_json()
    stages = stages or _default_parts()
    if "judge" in stages:
        require_judge()
    target = Target(data_dir)
    settings = target.streams()
    root = Path(state_dir or (target.folder.state if target.folder else settings.state_dir))
    clickhouse = target.clickhouse() if "sink" in stages else None
    settings = msgspec.structs.replace(settings, state_dir=str(spare_state_dir(root)))
    listen = None if metrics_port is None else (metrics_host, metrics_port)
    uvloop.run(run_worker(settings, clickhouse, stages, listen))
