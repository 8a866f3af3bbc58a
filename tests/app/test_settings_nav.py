"""Settings come in groups, and none is left out."""

import re

import pytest

from tests.support.runs import screen

pytestmark = pytest.mark.standalone


def test_each_page_of_settings_is_in_one_group_and_marks_its_own_place(team):
    nav = re.search(r'<nav class="settings-nav".*?</nav>', screen(team.admin, "settings"))[0]
    groups = {}
    for name, links in re.findall(r'<span class="label"[^>]*>(.*?)</span>(.*?)</ul>', nav):
        groups[name] = re.findall(r">([^<>]+)</a>", links)
    assert groups == {
        "Team": ["Project", "Members", "Reminders", "Audit log"],
        "Testing": ["Agents", "Tools", "Judge"],
        "Production": ["Pull sessions", "Redaction", "Flag rules", "Triage"],
        "Code and CI": ["Repo", "API tokens"],
    }
    for address, label in re.findall(r'<a href="([^"]+)"[^>]*>(.*?)</a>', nav):
        page = team.admin.web.get(address).text
        assert f'aria-current="page">{label}</a>' in page
        assert "settings.css" in page
