import os
import sys

import pytest
from click.testing import CliRunner

from goldenapp.cli import main


@pytest.fixture
def goldenapp(tmp_path, monkeypatch):
    """The command, in this process, in an empty folder that is in no CI job."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "CI_", "GOLDEN_TOKEN", "GOLDEN_PROJECT"))]:
        monkeypatch.delenv(name)

    def invoke(*arguments, **env):
        sys.modules.pop("agent", None)
        result = CliRunner().invoke(main, list(map(str, arguments)), env=env)
        assert result.exception is None or isinstance(result.exception, SystemExit), result.exc_info
        return result

    yield invoke
    for name in ("agent", "myapp", "myapp.agent"):
        sys.modules.pop(name, None)
