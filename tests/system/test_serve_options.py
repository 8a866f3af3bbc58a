"""What `goldenapp serve` and the environment tell the settings."""

import json
import subprocess
import sys
import urllib.request

import pytest

from tests.support.processes import environment, wait_for

pytestmark = pytest.mark.standalone


def test_the_flag_turns_the_demo_on(site):
    site.start("--demo")
    with urllib.request.urlopen(f"{site.url}/sign-in/", timeout=30) as response:
        assert b"/sign-in/demo/" in response.read()


def test_only_the_flag_turns_the_demo_on(site):
    site.env["GOLDEN_DEMO"] = "true"
    site.start()
    wait_for(lambda: "one-time link" in site.log.read_text())
    assert "Demo mode" not in site.log.read_text()


@pytest.mark.parametrize("name", ["127.1", "golden.example.com"])
def test_the_host_that_is_listened_on_is_allowed_beside_the_operators(site, name):
    site.env["GOLDEN_ALLOWED_HOSTS"] = "golden.example.com"
    site.start("--host", "127.1")  # 127.0.0.1, in a spelling that is not allowed by default
    request = urllib.request.Request(f"{site.url}/sign-in/", headers={"Host": name})
    with urllib.request.urlopen(request, timeout=30) as response:
        assert response.status == 200


def test_the_mail_url_gives_each_mail_setting(tmp_path):
    expected = {
        "EMAIL_BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "EMAIL_HOST": "127.0.0.1",
        "EMAIL_PORT": 587,
        "EMAIL_HOST_USER": "ann",
        "EMAIL_HOST_PASSWORD": "p@ss",
        "EMAIL_USE_TLS": True,
        "EMAIL_USE_SSL": False,
        "EMAIL_TIMEOUT": 20,
    }
    env = environment(
        GOLDEN_DATA_DIR=str(tmp_path),
        GOLDEN_URL="http://127.0.0.1",
        GOLDEN_EMAIL_URL="smtp+tls://ann:p%40ss@127.0.0.1:587",
    )
    script = "import json, sys, goldenapp.settings as s; print(json.dumps({n: getattr(s, n) for n in sys.argv[1:]}))"
    printed = subprocess.check_output([sys.executable, "-c", script, *expected], env=env)
    assert json.loads(printed) == expected
