"""The real settings, kept apart from any other run on this machine."""

import atexit
import os
import secrets
import shutil
import tempfile

_RUN = secrets.token_hex(4)
os.environ["GOLDEN_DATA_DIR"] = tempfile.mkdtemp(prefix="golden-test-")
os.environ["GOLDEN_REDIS_PREFIX"] = f"golden-test-{_RUN}:"
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"  # Playwright keeps an event loop open on the test's thread
atexit.register(shutil.rmtree, os.environ["GOLDEN_DATA_DIR"], ignore_errors=True)

from goldenapp.settings import *  # noqa: E402, F403
from goldenapp.settings import DATA_DIR, DATABASES  # noqa: E402

_database = DATABASES["default"]
_is_sqlite = _database["ENGINE"].endswith("sqlite3")
_database["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3") if _is_sqlite else f"golden_test_{_RUN}"}
_database["CONN_MAX_AGE"] = 0
DATABASE_TIMEOUT = 600  # a test is one transaction, which may wait for a process
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
