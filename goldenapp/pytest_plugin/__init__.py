"""The pytest plugin: `pytest --golden tests/golden --golden-agent URL` makes a test of each case.

pytest loads this module in every session, so it only declares options. The rest is imported when `--golden` is given.
"""

import pytest

#: Options of `goldenapp run`, each taken here as `--golden-NAME`.
_VALUES = (
    *("agent", "recorded", "model", "replay", "header", "agent-options", "model-url", "system-prompt"),
    *("judge", "judge-url", "judge-options", "tools", "tools-url", "tools-port", "cache", "agent-version"),
    *("trials", "concurrency", "timeout", "block-at", "min-score", "id", "tag", "bucket", "severity"),
    *("tools-backend", "mcp-port"),
)
_FLAGS = ("only-drafts", "no-variants", "mcp-by-header")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("golden", "a golden set's cases, as tests")
    group.addoption("--golden", metavar="PATH", action="append", help="A golden folder, or a file of cases.")
    for name in _VALUES:
        group.addoption(f"--golden-{name}", metavar="VALUE", action="append", help=f"As `goldenapp run --{name}`.")
    for name in _FLAGS:
        group.addoption(f"--golden-{name}", action="store_true", help=f"As `goldenapp run --{name}`.")


def pytest_configure(config: pytest.Config) -> None:
    arguments = [f"--{name}={value}" for name in _VALUES for value in config.getoption(f"--golden-{name}") or ()]
    arguments += [f"--{name}" for name in _FLAGS if config.getoption(f"--golden-{name}")]
    paths = list(dict.fromkeys(config.getoption("--golden") or ()))
    if len(paths) > 1 or (arguments and not paths):
        raise pytest.UsageError("Name one golden folder or file of cases, as in --golden tests/golden")
    if paths:
        from goldenapp.pytest_plugin.session import GoldenSession

        config.pluginmanager.register(GoldenSession(config, paths[0], arguments), "golden-session")
