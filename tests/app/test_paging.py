import pytest

from tests.support.sessions import a_session, send

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(("screen", "last"), [("sessions", 2), ("audit", 1), ("rounds", 1)])
def test_a_page_past_the_end_says_so_and_shows_the_last(team, screen, last):
    send(team.author, *(a_session(f"s{n}") for n in range(26)))
    team.author.post("/rounds")
    page = team.admin.web.get(team.project.url(screen), {"page": 9})
    assert f"There is no page 9. This is page {last}, the last." in page.text
    assert page.context["page"].rows
