"""Saving suites, and starting them by hand."""

from collections.abc import Sequence
from typing import Annotated

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.actions.plans import RunPlan, plan_suite
from triage.actions.progress import UNWATCHED, Progress
from triage.actions.runs import PreparedRun, prepare_run, store_run
from triage.core.cases.case import MAX_TRIALS, Bucket, Severity
from triage.core.errors import Conflict, InvalidInput
from triage.core.results.gate import DEFAULT_TRIALS
from triage.core.schedule import zone_named
from triage.models.agents import Agent, AgentKind
from triage.models.people import Member, Role
from triage.models.runs import Run
from triage.models.suites import Suite
from triage.queries.releases import get_release
from triage.queries.suites import agents_of

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00]*$")]
_DEFINITION = (
    "release", "tags", "buckets", "severities", "trials", "block_at", "min_score", "max_jump_percent", "live",
)  # fmt: skip


class SuiteSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: _Name
    release: Annotated[str, Field(description='A release\'s name, or "latest". Blank for the cases in force.')] = ""
    tags: Annotated[list[_Name], Field(max_length=50)] = []
    buckets: list[Bucket] = []
    severities: list[Severity] = []
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = DEFAULT_TRIALS
    block_at: Severity = "medium"
    min_score: Annotated[float | None, Field(ge=0, le=1)] = None
    max_jump_percent: Annotated[float | None, Field(ge=0)] = None
    live: bool = False
    cache: bool = False
    cron: Annotated[str, Field(max_length=100)] = ""
    time_zone: Annotated[str, Field(max_length=64)] = "UTC"


@transaction.atomic
def save_suite(*, by: Member, settings: SuiteSettings, agents: Sequence[Agent], suite: Suite | None = None) -> Suite:
    """Add a suite, or change one."""
    by.require(Role.AUTHOR)
    if lock(by.project).suites.exclude(pk=suite.pk if suite else 0).filter(name=settings.name).exists():
        raise Conflict(f'There is a suite named "{settings.name}" already.')
    _check(by, settings, agents)
    action = "suite.changed" if suite else "suite.added"
    suite = lock(suite) if suite else Suite(project=by.project, defined_at=timezone.now())
    if "block_at" not in settings.model_fields_set:
        settings = settings.model_copy(update={"block_at": by.project.block_at})
    changed = _apply(suite, settings)
    suite.save()
    suite.agents.set(agents)
    facts = {name: getattr(suite, name) for name in changed if name not in ("name", "tags")}
    record(by, action, suite.name, changed=changed, agents=[agent.name for agent in agents], **facts)
    return suite


def _check(by: Member, settings: SuiteSettings, agents: Sequence[Agent]) -> None:
    if settings.name.isdecimal():
        raise InvalidInput("A suite's name cannot be a number, which would be taken for its id.")
    if not agents:
        raise InvalidInput("Choose at least one agent.")
    for agent in agents:
        agent.require_in_use()
    if settings.live and settings.cache:
        raise InvalidInput("A live suite cannot use the cache: real tools may answer differently each time.")
    if settings.live and (other := next((agent for agent in agents if agent.kind != AgentKind.HTTP), None)):
        raise InvalidInput(f"{other.name} has no tools of its own, so it cannot be run live.")
    if settings.release not in ("", "latest"):
        get_release(by.project, settings.release)


def _apply(suite: Suite, settings: SuiteSettings) -> list[str]:
    """Gives the names of the settings that changed."""
    values = settings.model_dump(include=set(SuiteSettings.model_fields))
    values |= {"cron": " ".join(settings.cron.split()), "time_zone": zone_named(settings.time_zone or "UTC")}
    changed = [name for name, value in values.items() if getattr(suite, name) != value]
    for name in changed:
        setattr(suite, name, values[name])
    if {"cron", "time_zone"} & set(changed):
        suite.next_run_at = suite.schedule.next_after(timezone.now()) if suite.schedule else None
        suite.is_due, suite.skipped, suite.skips = False, [], 0
    if set(_DEFINITION) & set(changed):
        suite.defined_at = timezone.now()
    return changed


@transaction.atomic
def delete_suite(*, by: Member, suite: Suite) -> None:
    """Its runs stay."""
    by.require(Role.AUTHOR)
    record(by, "suite.deleted", suite.name)
    lock(suite).delete()


def start_suite(
    *, by: Member, suite: Suite, agent: Agent | None = None, trials: int | None = None, progress: Progress = UNWATCHED
) -> list[Run]:
    """A run on each of its agents, or on the one given. All start, or none."""
    by.require(Role.AUTHOR)
    suite.refresh_from_db()
    plan, agents = plan_suite(suite), [agent] if agent else agents_of(suite)
    if not agents:
        raise Conflict("This suite has no agent left. Edit it and choose one.")
    prepared = [prepare_run(one, plan, trials or suite.trials, progress=progress) for one in agents]
    with progress.step(), transaction.atomic():
        unchanged = Suite.objects.select_for_update(no_key=True).filter(pk=suite.pk, defined_at=suite.defined_at)
        if not unchanged.exists():
            raise Conflict("The suite was changed while its run was being prepared. Start it again.")
        runs = [store_suite_run(by, suite, one) for one in prepared]
        progress.keep(runs=[run.pk for run in runs])
    return runs


def queue_suite_run(by: Member | None, suite: Suite, agent: Agent, plan: RunPlan, trials: int | None = None) -> Run:
    return store_suite_run(by, suite, prepare_run(agent, plan, trials or suite.trials))


def store_suite_run(by: Member | None, suite: Suite, prepared: PreparedRun) -> Run:
    return store_run(by, prepared, block_at=suite.block_at, min_score=suite.min_score, cache=suite.cache)
