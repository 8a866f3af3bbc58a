"""Starting the demo: its agent, and its project if that is not there yet."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from goldenapp.demo import agent, story
from triage.core.errors import Refusal
from triage.models.projects import Project


def _agent_server() -> agent.Server:
    try:
        return agent.Server(("127.0.0.1", agent.PORT), agent.Handler)
    except OSError:  # another demo is running
        return agent.Server(("127.0.0.1", 0), agent.Handler)


@contextmanager
def running_demo() -> Iterator[None]:
    project = Project.objects.filter(slug=story.SLUG).first()
    if project and not project.members.filter(user__is_demo=True).exists():
        raise Refusal(f'a project "{story.SLUG}" of your own is here; give the demo another GOLDEN_DATA_DIR')
    with _agent_server() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        if project is None:
            story.tell(url)
        else:
            for name, path in ((story.FAULTY, "/v1"), (story.ASKS, "/v1-asks"), (story.FIXED, "/v2")):
                project.agents.filter(name=name, url__startswith="http://127.0.0.1:").update(url=url + path)
        try:
            yield
        finally:
            server.shutdown()
