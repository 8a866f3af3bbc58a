"""Starting a second project."""

import pytest

from triage.actions.projects import start_project
from triage.core.errors import Forbidden
from triage.models.projects import Project

FORM = {"name": "Billing", "team_size": "solo"}


def test_the_action_refuses_someone_who_is_an_admin_nowhere(team):
    with pytest.raises(Forbidden, match="Only an admin"):
        start_project(user=team.reviewer.member.user, **FORM)
    assert not Project.objects.filter(name="Billing").exists()


def test_an_admin_starts_a_project_and_is_its_admin(team):
    team.admin.web.post("/projects/new/", FORM)
    member = Project.objects.get(name="Billing").members.get()
    assert member.user == team.admin.member.user
    assert member.is_admin


def test_others_can_neither_see_nor_send_the_form(team):
    assert team.reviewer.web.get("/projects/new/").status_code == 403
    assert team.reviewer.web.post("/projects/new/", FORM).status_code == 403
