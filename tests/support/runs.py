"""Connecting agents and running them through the API."""

from tests.support.processes import do_jobs


def connect(team, name, url, **more):
    return team.admin.post("/agents", {"name": name, "kind": "http", "url": url, **more})


def finished(team, started):
    do_jobs()
    return team.viewer.get(f"/runs/{started['id']}")


def run(team, **body):
    return finished(team, team.author.post("/runs", body))


def screen(person, route, *args, **query):
    response = person.web.get(person.member.project.url(route, *args), query)
    assert response.status_code == 200, response.content
    return " ".join(response.text.split())


class Switchable:
    """An agent whose behaviour a test changes, and which remembers what it was sent."""

    def __init__(self, answer):
        self.answer, self.turns = answer, []

    def __call__(self, turn):
        self.turns.append(turn)
        return self.answer(turn)
