"""Connecting agents. Only admins set an address that workers will call."""

from dataclasses import asdict, dataclass
from urllib.parse import urlsplit

from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.errors import Conflict, InvalidInput
from triage.models.agents import Agent
from triage.models.people import Member, Role

MAX_CONCURRENCY = 256


@dataclass(frozen=True)
class AgentSettings:
    name: str
    url: str
    version: str = ""
    concurrency: int = 4
    timeout: float = 120


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InvalidInput("The agent's address should be an http:// or https:// URL.")
    if parts.username or parts.password:
        raise InvalidInput("Leave the user name and password out of the address: members can read it.")


@transaction.atomic
def save_agent(*, by: Member, settings: AgentSettings, agent: Agent | None = None) -> Agent:
    """Add an agent, or change one. A project's first agent is its current one."""
    by.require(Role.ADMIN)
    _check_url(settings.url)
    others = lock(by.project).agents.exclude(pk=agent.pk if agent else 0)
    if others.filter(name=settings.name).exists():
        raise Conflict(f'There is an agent named "{settings.name}" already.')
    action = "agent.changed" if agent else "agent.added"
    agent = lock(agent) if agent else Agent(project=by.project, is_current=not others.exists())
    if agent.url != settings.url:
        agent.takes_fixtures = None
    for name, value in asdict(settings).items():
        setattr(agent, name, value)
    agent.save()
    record(by, action, agent.name, version=agent.version)
    return agent


@transaction.atomic
def make_current(*, by: Member, agent: Agent) -> None:
    by.require(Role.ADMIN)
    lock(by.project).agents.filter(is_current=True).update(is_current=False)
    agent.is_current = True
    agent.save(update_fields=["is_current"])
    record(by, "agent.made_current", agent.name)
