"""The deployment files, as far as they can be checked without a Docker engine."""

import json
import os
import re
import tomllib

import click
import pytest
import yaml

from evidence_ledger.app.cli import main
from evidence_ledger.connections.settings import from_environment
from evidence_ledger.sinks.database import ClickHouseSettings
from evidence_ledger.streams.settings import StreamSettings
from tests.operations.helpers import ALERTS, program
from tests.support.docs import ROOT
from tests.support.servers import CLICKHOUSE_IMAGE, KAFKA_IMAGE, kafka_container_variables


def compose(*options):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("EVIDENCE_")}
    rendered = program("docker-compose", *options, "config", "--format", "json", cwd=ROOT, env=variables)
    return json.loads(rendered)["services"]


@pytest.fixture(scope="module")
def services():
    return compose("--profile", "monitoring", "--profile", "webhooks")


def options_of(service):
    name, *arguments = service["command"]
    return main.get_command(click.Context(main), name).make_context(name, arguments).params


def test_monitoring_and_webhooks_run_only_in_their_profiles(services):
    assert set(compose()) == {"kafka", "clickhouse", "migrate", "worker", "serve"}
    assert set(services) - set(compose()) == {"lag", "prometheus", "grafana", "webhooks"}


def test_images_are_pinned_and_the_servers_are_those_of_the_tests(services):
    assert (services["kafka"]["image"], services["clickhouse"]["image"]) == (KAFKA_IMAGE, CLICKHOUSE_IMAGE)
    bases = re.findall(r"(?m)^FROM (\S+)", (ROOT / "Dockerfile").read_text())
    for image in [*bases, *(each["image"] for each in services.values() if "image" in each)]:
        assert re.search(r":v?\d+\.\d+", image)


def test_services_listen_on_loopback_restart_have_a_health_check_and_mount_what_exists(services):
    for name, service in services.items():
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        assert name == "migrate" or (service["restart"], bool(service["healthcheck"]["test"])) == (
            "unless-stopped",
            True,
        )
        assert all(os.path.exists(each["source"]) for each in service.get("volumes", ()) if each["type"] == "bind")


def test_our_commands_take_their_options_and_variables(services, monkeypatch):
    for service in (each for each in services.values() if "build" in each):
        options = options_of(service)
        if "healthcheck" in service:
            assert f":{options.get('port') or options['metrics_port']}/" in service["healthcheck"]["test"][-1]
        for name, value in service["environment"].items():
            monkeypatch.setenv(name, value)
        kafka, clickhouse = from_environment(StreamSettings), from_environment(ClickHouseSettings)
        assert f"://{kafka.kafka}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
        assert clickhouse.clickhouse_password == services["clickhouse"]["environment"]["CLICKHOUSE_PASSWORD"]


def test_what_must_last_is_on_a_volume(services):
    kept = {name: [each["target"] for each in service.get("volumes", ())] for name, service in services.items()}
    assert services["kafka"]["environment"]["KAFKA_LOG_DIRS"] in kept["kafka"]
    assert os.path.dirname(services["serve"]["environment"]["EVIDENCE_TOKENS_FILE"]) in kept["serve"]
    assert os.path.dirname(services["serve"]["environment"]["EVIDENCE_CHECKPOINT_KEY"]) in kept["serve"]
    image = (ROOT / "Dockerfile").read_text()
    assert f"EVIDENCE_STATE_DIR={kept['worker'][0]}" in image
    made_for_our_user = image.partition("install -d")[2].partition("COPY")[0].split()
    assert {*kept["serve"], *kept["worker"]} <= set(made_for_our_user)


def test_servers_and_workers_may_open_enough_files_and_roles_can_be_made(services):
    for name in ("kafka", "clickhouse", "worker", "serve"):
        assert services[name]["ulimits"]["nofile"]["soft"] >= 65_536
    assert services["clickhouse"]["environment"]["CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT"] == "1"


def test_a_broker_in_a_container_reaches_itself_on_a_port_that_it_opens(services):
    for variables in (services["kafka"]["environment"], kafka_container_variables(host_port=45_678)):
        own = variables["KAFKA_INTER_BROKER_LISTENER_NAME"]
        opened = re.search(rf"{own}://[^,]*:(\d+)", variables["KAFKA_LISTENERS"])
        advertised = re.search(rf"{own}://[^,]*:(\d+)", variables["KAFKA_ADVERTISED_LISTENERS"])
        assert opened[1] == advertised[1]


def test_prometheus_scrapes_the_ports_that_the_services_open(services):
    lag, workers, webhooks = yaml.safe_load(ALERTS.with_name("prometheus.yml").read_text())["scrape_configs"]
    assert lag["static_configs"][0]["targets"] == [f"lag:{options_of(services['lag'])['metrics_port']}"]
    assert workers["dns_sd_configs"][0]["port"] == options_of(services["worker"])["metrics_port"]
    assert webhooks["dns_sd_configs"][0]["port"] == options_of(services["webhooks"])["metrics_port"]


def test_the_image_is_given_every_package_and_does_not_run_as_root():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
    let_in = re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text())
    assert set(let_in) == {*packages, "pyproject.toml", "requirements.lock", "README.md", "LICENSE"}
    assert re.search(r"(?m)^USER [1-9]", (ROOT / "Dockerfile").read_text())
