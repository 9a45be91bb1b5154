"""Fixtures. Only a test that asks for a server can reach one."""

import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from evidence_ledger.app import embedded
from tests.support import servers
from tests.support.deployment import Deployment
from tests.support.events import unique
from tests.support.quick import QuickRun
from tests.support.served import Served
from tests.support.sites import InProcess

# A test's broker lives too briefly to repay the optimizing compiler.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out servers, child processes and slow tests.")


def pytest_configure(config):
    if config.getoption("quick"):
        config.pluginmanager.register(QuickRun())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.config.getoption("quick"):
        report.outcome, report.longrepr = "failed", f"in CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    if reason := servers.why_no_kafka():
        pytest.skip(reason)
    with servers.kafka(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def clickhouse(tmp_path_factory):
    with servers.clickhouse(tmp_path_factory.mktemp("clickhouse")) as found:
        yield found


@pytest.fixture
def java():
    """For a test that needs a broker of its own, to stop or to configure."""
    if tool := servers.missing_tool():
        pytest.skip(f"NO LOCAL KAFKA, so this is untested: install {tool}")


@pytest.fixture(scope="session")
def deployment(kafka, clickhouse, tmp_path_factory):
    """One that tests share, with a running worker. Keep to a tenant of your own."""
    with Deployment(tmp_path_factory.mktemp("deployment"), kafka, clickhouse) as shared:
        shared.start_worker()
        yield shared


@pytest.fixture
def deploy(kafka, clickhouse, tmp_path):
    """Makes a deployment for this test alone, without workers. Takes stream settings."""
    with ExitStack() as made:
        yield lambda **given: made.enter_context(Deployment(tmp_path / unique(), kafka, clickhouse, **given))


@pytest.fixture(scope="session")
def in_process(tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("embedded")) as shared:
        yield shared


@pytest.fixture(scope="session")
def served(deployment):
    with Served(deployment) as shared:
        yield shared


@pytest.fixture(params=["in_process", "deployment", "served"])
def site(request):
    """Each engine in turn. It has `connect(tenant)` and `rows(sql, **parameters)`."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def tenant():
    return unique()


@pytest.fixture
def ledger(site, tenant):
    """On each engine in turn, in a tenant of its own."""
    with site.connect(tenant) as connected:
        yield connected


@pytest.fixture
def scratch():
    """A ledger that keeps nothing, for rules that have nothing to do with delivery."""
    with embedded() as connected:
        yield connected
