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
    except OSError:  # another demo has the port, or Golden itself was given it
        return agent.Server(("127.0.0.1", 0), agent.Handler)


@contextmanager
def running_demo() -> Iterator[str]:
    """Gives the address of the agent."""
    project = Project.objects.filter(slug=story.SLUG).first()
    if project and not project.members.filter(user__is_demo=True).exists():
        raise Refusal(f'a project "{story.SLUG}" of your own is here; give the demo another GOLDEN_DATA_DIR')
    with _agent_server() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        if project is None:
            story.tell(url)
        else:
            scripted = project.agents.filter(name__in=(story.FAULTY, story.ASKS, story.FIXED))
            for path in agent.PATHS:
                scripted.filter(url__startswith="http://127.0.0.1:", url__endswith=path).update(url=url + path)
        try:
            yield url
        finally:
            server.shutdown()
