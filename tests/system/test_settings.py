import subprocess
import sys

import pytest

from tests.support.processes import environment, goldenapp
from tests.support.shared import ROOT

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("DATABASE_URL", "mysql://127.0.0.1/golden", "DATABASE_URL"),
        ("GOLDEN_DATABASE_TIMEOUT", "soon", "GOLDEN_DATABASE_TIMEOUT"),
        ("GOLDEN_DEBUG", "maybe", "GOLDEN_DEBUG"),
        ("GOLDEN_SECRET_KEY", "changeme", "GOLDEN_SECRET_KEY"),
        ("GOLDEN_TOOLS_PORTS", "9-1", "GOLDEN_TOOLS_PORTS"),
        ("GOLDEN_CA_FILE", "/nowhere.pem", "GOLDEN_CA_FILE"),
        ("GOLDEN_OIDC_ISSUER", "http://127.0.0.1:1", "GOLDEN_OIDC_CLIENT_ID"),
    ],
)
def test_a_bad_setting_stops_start_up_by_name(tmp_path, name, value, named):
    ran = goldenapp("serve", "--port", 0, env=environment(GOLDEN_DATA_DIR=str(tmp_path), **{name: value}))
    assert ran.returncode == 2
    assert ran.stderr.startswith(f"error: {named}: ")


def test_the_deploy_check_is_clean_and_the_generated_secret_is_kept_private(tmp_path):
    env = environment(GOLDEN_DATA_DIR=str(tmp_path), GOLDEN_URL="https://golden.example.com")
    checked = subprocess.run(
        [sys.executable, "manage.py", "check", "--deploy", "--fail-level=WARNING"], cwd=ROOT, env=env
    )
    assert checked.returncode == 0
    secret = (tmp_path / "secret_key").read_text()
    subprocess.run([sys.executable, "-c", "import goldenapp.settings"], env=env, check=True)
    assert (tmp_path / "secret_key").read_text() == secret
    assert (tmp_path / "secret_key").stat().st_mode & 0o077 == 0
