"""The `evidence` command. A subcommand's module is loaded only when it runs, so that `--help` is quick."""

import importlib
import os
import sys

import click

_SECTIONS = {
    "Verify": {
        "demo": ("demo", "Run a small fleet and show what the ledger makes of it."),
        "verify": ("verify", "Give verdicts on files of events, in process."),
        "send": ("verify", "Send files of events through Kafka."),
        "import": ("verify", "Take in OpenTelemetry traces, Jaeger traces or chat logs."),
        "check": ("check", "Judge one claim, given by flags."),
        "policy": ("policy", "Check a policy file, or put it in force."),
    },
    "Memory": {
        "claims": ("claims", "Show what is held about a subject, on either clock."),
        "context": ("memory", "Say which claims and skills may be used."),
        "watch": ("memory", "Require that a claim be confirmed from time to time."),
        "due": ("memory", "List the watched claims that need a check."),
        "record": ("memory", "Record a source check, a result from use or a skill's trial."),
        "retract": ("memory", "Withdraw a claim or skill."),
        "reinstate": ("memory", "Take back a claim's retraction."),
        "resolve": ("memory", "Settle a contradiction for one claim."),
        "review": ("review", "List the findings and contradictions that wait, worst first."),
        "mark": ("memory", "Mark a finding right or wrong."),
    },
    "Audit": {
        "sql": ("sql", "Query the ledger, read-only."),
        "replay": ("replay", "Show a run step by step, recompute it, or try another policy."),
        "dossier": ("dossier", "Write up a run's claims and sources."),
        "impact": ("impact", "List all that rested on a claim, a URL or a domain."),
        "integrity": ("integrity", "Sign a checkpoint, or check the hash chains."),
        "erase": ("erase", "Remove the text of a source, claim or run for good."),
    },
    "Operate": {
        "up": ("up", "Run Kafka, ClickHouse, workers and the console on this machine."),
        "worker": ("worker", "Run pipeline stages against a deployment."),
        "serve": ("serve", "Run the HTTP API and the web console."),
        "webhooks": ("webhooks", "Tell Slack or your own services of chosen verdicts and changes."),
        "migrate": ("migrate", "Create or upgrade the topics and tables."),
        "repartition": ("repartition", "Move a drained deployment to more partitions."),
        "lag": ("lag", "Show how far behind each stage is."),
        "rejections": ("rejections", "List, show and resend rejected records."),
        "set-aside": ("set_aside", "Get a stage past a record on which workers keep dying."),
        "doctor": ("doctor", "Check a deployment, and say how to mend it."),
        "token": ("token", "Make, list and revoke access tokens."),
        "schema": ("schema", "Print an Avro schema, or register it."),
    },
}
_MODULES = {name: module for section in _SECTIONS.values() for name, (module, _) in section.items()}


class _Commands(click.Group):
    """Lists the subcommands in sections, and turns their errors into one line and exit status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"{__name__}.{_MODULES[cmd_name]}")
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, summary) for name, (_, summary) in section.items()])

    def invoke(self, ctx: click.Context) -> object:
        from evidence_ledger.app.cli.output import complain
        from evidence_ledger.app.logs import silence_libraries
        from evidence_ledger.checks.stages.state import DiskFailure
        from evidence_ledger.schemas.errors import LedgerError
        from evidence_ledger.schemas.limits import InvalidEvent

        silence_libraries()
        try:
            return super().invoke(ctx)
        except (LedgerError, InvalidEvent, DiskFailure) as error:
            complain(str(error))
            sys.exit(2)
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)


@click.group(
    "evidence", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="evidence-ledger")
def main() -> None:
    """Check the evidence behind every step of an AI agent fleet, and keep it for audit.

    Commands find their ledger by --data-dir, else by EVIDENCE_KAFKA and EVIDENCE_CLICKHOUSE, else in
    ./evidence-data. Exit status 2 means that nothing could be done.
    """
