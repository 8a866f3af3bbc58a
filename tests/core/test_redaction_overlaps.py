"""Where matches overlap, all of them are replaced, and in the same way in every process."""

import subprocess
import sys
from collections import Counter

import pytest

from tests.support.processes import environment
from triage.core.redaction.hits import Hit, substitute

pytestmark = pytest.mark.standalone

SCRIPT = """
from triage.core.redaction.redactor import Redactor
unit = "Apt 4, c/o Lee"
print(Redactor(b"key").value({"last_name": "Lee", "address1": "12 Elm Street Apt 4", "address2": unit, "note": unit}))
"""


def test_redaction_is_the_same_under_every_hash_seed():
    command = [sys.executable, "-c", SCRIPT]
    printed = {subprocess.check_output(command, env=environment(PYTHONHASHSEED=seed), text=True) for seed in "0123"}
    assert len(printed) == 1
    assert "Lee" not in printed.pop()


def test_a_hit_that_loses_an_overlap_still_replaces_its_own_end():
    hits = [Hit(0, 7, "secret", "aaa bbb"), Hit(4, 13, "secret", "xxx yyyyy")]
    assert substitute("one two three", hits, Counter()) == "aaa bbb yyyyy"
