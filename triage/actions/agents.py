"""Connecting agents. Only admins set an address that workers will call."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import ProtectedError

from triage.actions.audit import record
from triage.actions.connections import connect
from triage.actions.last_results import copy_last_verdicts
from triage.actions.locks import lock
from triage.actions.probes import forget_probe
from triage.core.cases.case import MAX_TRIALS
from triage.core.connections.allowed_urls import check_address
from triage.core.connections.settings import HttpShape, ModelSettings
from triage.core.errors import Conflict, InvalidInput
from triage.core.values import Json
from triage.formats.chat.recorded import read_recording
from triage.formats.chat.replay_scripts import read_script
from triage.models.agents import Agent, AgentKind, CannedCase
from triage.models.people import Member, Role
from triage.models.runs import ACTIVE

MAX_CONCURRENCY = 256


@dataclass(frozen=True)
class AgentSettings:
    name: str
    url: str = ""
    version: str = ""
    concurrency: int = 4
    timeout: float = 120
    kind: str = AgentKind.HTTP
    #: An `HttpShape` for an HTTP agent, `ModelSettings` for a model.
    options: HttpShape | ModelSettings | None = None
    #: Secret headers, or a model's key. None keeps those stored.
    secrets: Mapping[str, str] | None = field(default=None, repr=False)
    #: A script or a recording. None keeps the one stored.
    file: bytes | None = field(default=None, repr=False)
    #: The URL of the tools that answer look-ups which find no fixture. None keeps the one stored.
    tools_backend: str | None = None
    #: That an HTTP agent has no tools at all. None keeps what was said.
    has_no_tools: bool | None = None


@transaction.atomic
def save_agent(*, by: Member, settings: AgentSettings, agent: Agent | None = None) -> Agent:
    """Add an agent, or change one. A project's first real agent is its current one."""
    by.require(Role.ADMIN)
    others = lock(by.project).agents.exclude(pk=agent.pk if agent else 0)
    if namesake := others.filter(name=settings.name).first():
        which = "an archived agent" if namesake.is_archived else "an agent"
        raise Conflict(f'There is {which} named "{settings.name}" already.')
    action = "agent.changed" if agent else "agent.added"
    agent = lock(agent) if agent else Agent(project=by.project, kind=settings.kind)
    if agent.kind != settings.kind:
        raise Conflict("An agent's kind cannot change, since its past runs are of that kind. Connect another agent.")
    _apply(agent, settings)
    agent.is_current = not (agent.is_canned or agent.is_archived or others.filter(is_current=True).exists())
    agent.save()
    if settings.has_no_tools is not None and settings.has_no_tools != agent.has_no_tools:
        set_has_no_tools(by=by, agent=agent, has_no_tools=settings.has_no_tools)
    if agent.is_canned:
        _keep_file(agent, settings.file)
    record(by, action, agent.name, version=agent.version, kind=agent.kind, secret_changed=settings.secrets is not None)
    return agent


def _apply(agent: Agent, settings: AgentSettings) -> None:
    before = (agent.url, agent.options)
    if agent.kind == AgentKind.MODEL and not isinstance(settings.options, ModelSettings):
        raise InvalidInput("Say which model answers.")
    if not agent.is_canned:
        connect(agent, settings.url, settings.options or HttpShape(), settings.secrets)
    _set_tools_backend(agent, settings.tools_backend)
    _check_mcp_port(agent)
    moved = before != (agent.url, agent.options)
    if agent.pk and (moved or settings.file is not None) and agent.runs.filter(status__in=ACTIVE).exists():
        raise Conflict(f"{agent.name} has a run going. Wait for it or cancel it, so that one run tests one agent.")
    if agent.kind != AgentKind.HTTP:
        agent.takes_fixtures = True
    elif moved or (agent.is_live and agent.version != settings.version):
        agent.takes_fixtures, agent.live_in_run, agent.said_to_have_no_tools = None, False, False
    if moved or agent.version != settings.version:
        agent.fixture_tools = []
    if agent.pk and (moved or settings.secrets is not None or agent.version != settings.version):
        forget_probe(agent.project, agent)
    agent.name = settings.name
    agent.version = settings.version
    agent.concurrency = settings.concurrency
    agent.timeout = settings.timeout


def _set_tools_backend(agent: Agent, url: str | None) -> None:
    if url is None or url.strip() == agent.tools_backend:
        return
    if agent.pk and agent.runs.filter(status__in=ACTIVE).exists():
        raise Conflict(f"{agent.name} has a run going. Wait for it or cancel it, so that one run has one backend.")
    agent.tools_backend = url.strip()
    if agent.tools_backend:
        try:
            check_address(agent.tools_backend)
        except InvalidInput as error:
            raise error.at("Tools backend") from None


def _check_mcp_port(agent: Agent) -> None:
    """Two agents with one fixed address would make their calls in each other's trials, whatever their projects."""
    if not (port := agent.options.get("mcp_port")):
        return
    for options in Agent.objects.filter(kind=AgentKind.HTTP).exclude(pk=agent.pk).values_list("options", flat=True):
        if options.get("mcp_port") == port:
            raise Conflict(f"Another agent has port {port} for its fixed MCP address. Choose another.")


def _keep_file(agent: Agent, file: bytes | None) -> None:
    if file is None and agent.canned.exists():
        return
    if not (by_case := _entries(agent.kind, file) if file else {}):
        raise InvalidInput("Choose a file with at least one line.")
    if long := next((key for key in by_case if len(key) > 100), None):
        raise InvalidInput(f'"{long[:120]}" is too long to be a case\'s id.')
    agent.canned.all().delete()
    rows = (CannedCase(agent=agent, key=key, count=len(entries), entries=entries) for key, entries in by_case.items())
    CannedCase.objects.bulk_create(rows, batch_size=200)


def _entries(kind: str, file: bytes) -> Mapping[str, list[Json]]:
    if kind == AgentKind.REPLAY:
        return {key: [reply.to_json() for reply in replies] for key, replies in read_script(file).items()}
    recorded = read_recording(file).replies
    if crowded := next((key for key, lines in recorded.items() if len(lines) > MAX_TRIALS), None):
        raise InvalidInput(f'"{crowded}" has more than {MAX_TRIALS} recorded trials.')
    return recorded


@transaction.atomic
def make_current(*, by: Member, agent: Agent) -> None:
    by.require(Role.ADMIN)
    if agent.is_canned:
        raise Conflict(f"{agent.name} answers from a file, so it cannot stand for production.")
    lock(by.project).agents.filter(is_current=True).update(is_current=False)
    lock(agent).require_in_use()
    agent.is_current = True
    agent.save(update_fields=["is_current"])
    copy_last_verdicts(by.project, by.project.cases.all())
    record(by, "agent.made_current", agent.name)


@transaction.atomic
def set_has_no_tools(*, by: Member, agent: Agent, has_no_tools: bool) -> None:
    """An agent with no tools is never seen to take one from fixtures, so only this lets a schedule start it."""
    by.require(Role.ADMIN)
    if lock(agent).kind != AgentKind.HTTP:
        raise Conflict(f"{agent.name} can reach no real tool, so there is nothing to say of its tools.")
    if has_no_tools and agent.takes_fixtures is not None:
        raise Conflict(f"{agent.name} has been seen to call a tool.")
    agent.said_to_have_no_tools = has_no_tools
    agent.save(update_fields=["said_to_have_no_tools"])
    record(by, "agent.has_no_tools" if has_no_tools else "agent.has_tools", agent.name)


@transaction.atomic
def archive_agent(*, by: Member, agent: Agent) -> None:
    """Its runs, its settings and its place in suites are kept."""
    by.require(Role.ADMIN)
    lock(by.project)
    if lock(agent).is_archived:
        raise Conflict(f"{agent.name} is archived already.")
    if agent.is_current:
        raise Conflict(f"{agent.name} stands for production. Make another agent current first.")
    if agent.runs.filter(status__in=ACTIVE).exists():
        raise Conflict(f"{agent.name} has a run going. Wait for it or cancel it.")
    agent.is_archived = True
    agent.save(update_fields=["is_archived"])
    record(by, "agent.archived", agent.name)


@transaction.atomic
def bring_back_agent(*, by: Member, agent: Agent) -> None:
    by.require(Role.ADMIN)
    if not lock(agent).is_archived:
        raise Conflict(f"{agent.name} is not archived.")
    agent.is_archived = False
    agent.save(update_fields=["is_archived"])
    record(by, "agent.brought_back", agent.name)


@transaction.atomic
def remove_agent(*, by: Member, agent: Agent) -> None:
    by.require(Role.ADMIN)
    try:
        lock(agent).delete()
    except ProtectedError:
        raise Conflict(f"{agent.name} has been run, so it stays with its results. Archive it instead.") from None
    record(by, "agent.removed", agent.name)
