"""A table of cases tests a rule, not its delivery: it runs whole in process, and its first case on each transport."""

from pathlib import Path


def pytest_collection_modifyitems(config, items):
    covered = set()
    repeats = []
    for item in items:
        if _is_remote_case(item) and not item.get_closest_marker("every_transport"):
            rule = (item.function, item.callspec.params["site"])
            if rule in covered:
                repeats.append(item)
            covered.add(rule)
    config.hook.pytest_deselected(items=repeats)
    dropped = set(repeats)
    items[:] = [item for item in items if item not in dropped]


def _is_remote_case(item):
    if item.path.parent != Path(__file__).parent or not hasattr(item, "callspec"):
        return False
    return item.callspec.params.get("site") in ("deployment", "served")
