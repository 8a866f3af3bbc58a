"""A result that was logged as Python prints it."""

import pytest

from triage.core.failures import reads_as_failure

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        (str({"error": "No such order"}), True),
        (str({"order": 7, "success": False}), True),
        (str({"status": "error", "detail": "It's locked"}), True),
        ("{'error': 'Too late', 'at': datetime.date(2026, 1, 1)}", True),
        (str({"error": None, "order": 7}), False),
        (str({"status": "shipped"}), False),
        (str({"order": {"id": 7, "error": "an old one"}}), False),
    ],
)
def test_a_printed_dictionary_fails_as_the_dictionary_would(result, failed):
    assert reads_as_failure(result) is failed
