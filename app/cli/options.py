"""Options that many commands share."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from evidence_ledger.schemas.events import DEFAULT_TENANT
from evidence_ledger.schemas.times import parse_time

data_dir = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="EVIDENCE_DATA_DIR",
    help="The ledger's folder. If `evidence up` runs on it, that is used.",
)
tenant = click.option(
    "--tenant", envvar="EVIDENCE_TENANT", default=DEFAULT_TENANT, show_default=True, help="The tenant."
)
any_tenant = click.option("--tenant", envvar="EVIDENCE_TENANT", help="Only this tenant.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object to a line.")
policy = click.option("--policy", metavar="FILE", help="Put this policy in force first: for --tenant, else for all.")
metrics_host = click.option(
    "--metrics-host",
    default="127.0.0.1",
    show_default=True,
    envvar="EVIDENCE_METRICS_HOST",
    help="The address on which --metrics-port listens.",
)


def split_names(given: Iterable[str]) -> list[str]:
    """The names in an option that may be repeated, and may list several with commas or spaces between."""
    return " ".join(given).replace(",", " ").split()


class _Time(click.ParamType):
    """A time, written in any way that an event may write one."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        try:
            return parse_time(value)
        except ValueError as error:
            self.fail(f"{value!r} {error}", param, ctx)


TIME = _Time()
