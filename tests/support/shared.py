"""Where the tests' data is, and what to do when something from outside the project is missing."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
#: Our own examples of the grading rules, with model-labelled verdicts.
GRADING = ROOT / "tests/data/grading"
#: Other people's data, which is never copied into the project. See docs/test-data.md.
PUBLIC_DATA = ROOT / (os.environ.get("GOLDEN_TEST_DATA") or "../shared/data")


def unavailable(reason):
    """Skip, except under `.ci/run`, where a skipped test would be a green that proves nothing."""
    if os.environ.get("GOLDEN_TEST_STRICT") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        unavailable(f"the public data is not in {PUBLIC_DATA}: set GOLDEN_TEST_DATA, as docs/test-data.md says")
    return PUBLIC_DATA
