"""Every released name can still be imported by its released path.

released_names.txt has a line for each module of release 0.1.0: its path, then its top-level classes, functions and
constants that have no leading underscore, and whatever its `__all__` holds. Never take a name out of it to make a test
pass: add a line to triage/_moved.py.
"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.processes import environment
from triage._moved import MODULES, NAMES

pytestmark = pytest.mark.standalone


def released_names():
    found = {}
    for line in Path(__file__).with_name("released_names.txt").read_text().splitlines():
        module, *names = line.split()
        found[module] = names
    return found


def test_every_released_name_is_importable_by_its_released_path():
    missing = []
    for path, names in released_names().items():
        try:
            module = import_module(path)
        except ModuleNotFoundError:
            missing.append(path)
            continue
        missing += [f"{path}:{name}" for name in names if not hasattr(module, name)]
    assert missing == []


def test_a_moved_module_is_the_very_same_module_under_both_paths():
    assert [old for old, new in MODULES.items() if import_module(old) is not import_module(new)] == []


def test_a_moved_module_keeps_todays_name():
    assert {old: import_module(old).__spec__.name for old in MODULES} == MODULES


def test_a_renamed_name_is_the_very_same_object_under_both_names():
    different = []
    for path, renames in NAMES.items():
        for old, new in renames.items():
            home, _, name = new.rpartition(":")
            if getattr(import_module(path), old) is not getattr(import_module(home or path), name):
                different.append(f"{path}:{old}")
    assert different == []


def test_an_old_path_works_as_the_first_import_of_a_process():
    script = """
from triage.core.case import Case
from triage.core import grading
import triage.core.gate
from triage.core.cases.case import CaseSpec
from triage.core import results
print(Case is CaseSpec, grading is results.grading, triage.core.gate is results.gate)
"""
    assert subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True) == "True True True\n"
