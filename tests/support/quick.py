"""`pytest --quick`: only the tests that stay inside this process and are not marked `slow`."""

import subprocess

import pytest

SERVER_FIXTURES = {"kafka", "clickhouse", "java", "deployment", "served", "browser"}


def is_quick(item):
    """A fixture may also be named by a parameter, as in `site`."""
    names = set(item.fixturenames)
    if hasattr(item, "callspec"):
        names.update(value for value in item.callspec.params.values() if isinstance(value, str))
    return names.isdisjoint(SERVER_FIXTURES) and not item.get_closest_marker("slow")


class QuickRun:
    """Deselects by fixture and marker, and skips any other test at the moment that it starts a process."""

    def pytest_collection_modifyitems(self, config, items):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(subprocess.Popen, "_execute_child", _skip)
            return (yield)


def _skip(*_):
    pytest.skip("it starts a process, which a quick run does not")
