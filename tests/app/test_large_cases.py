"""Deep, large and long cases open in the editor, and come back from it unchanged."""

import pytest

from tests.support import costly
from triage.actions.cases import create_case
from triage.core.cases.case import CaseSpec
from triage.models.people import Member, Role

EDITOR = "/p/shop/case/a/edit/"


def test_a_session_of_millions_of_empty_objects_is_rejected(team):
    answer = team.author.call("POST", "/sessions", costly.empty_objects(megabytes=10))
    assert "more than 2,000,000 values" in answer.content.decode()


def test_a_case_of_too_many_steps_is_refused_and_one_stored_earlier_opens(team):
    assert team.author.call("POST", "/cases", costly.many_steps(201)).status_code == 422
    author = Member.objects.get(project=team.project, role=Role.AUTHOR)
    create_case(by=author, spec=CaseSpec.from_json(costly.many_steps(201)))
    assert [team.author.web.get(page).status_code for page in ("/p/shop/case/a/", EDITOR)] == [200, 200]
    assert len(team.viewer.get("/cases/a")["case"]["expect"]["tool_calls"][0]["any_order"]) == 201


def test_a_card_says_when_it_shows_only_the_start_of_a_result(team):
    team.author.post("/cases", costly.large_records(8000))
    assert b"These are the first 500,000 of" in team.viewer.web.get("/p/shop/case/a/").content


@pytest.mark.parametrize("depth", [6, 7, 30, 90])
def test_a_deep_case_opens_in_the_editor(team, depth):
    team.author.post("/cases", costly.deep_case(depth))
    assert [team.author.web.get(EDITOR + tab).status_code for tab in ("", "?tab=yaml")] == [200, 200]
