"""What a screen asks to be run, as plain values, so that its request or a worker can start it."""

from dataclasses import dataclass, field

from triage.actions.plans import plan_named
from triage.actions.progress import UNWATCHED, Progress
from triage.actions.runs import rerun_failed, start_run
from triage.actions.suites import start_suite
from triage.core.values import JsonObject
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.runs import Run
from triage.queries.agents import get_agent
from triage.queries.cases import cases_in_force
from triage.queries.releases import get_release
from triage.queries.runs import get_run
from triage.queries.suites import get_suite


@dataclass(frozen=True)
class RunRequest:
    """A suite, or what failed in a run, or else `what` on an agent."""

    suite: int | None = None
    rerun_of: int | None = None
    #: As `plan_named` takes it.
    what: str = ""
    agent: int = 0
    #: The other arguments of `start_run`.
    settings: JsonObject = field(default_factory=dict)

    def cases_to_read(self, project: Project) -> int:
        if self.rerun_of:
            return get_run(project, self.rerun_of).results.count()
        if self.suite:
            name = get_suite(project, self.suite).release
            kind = "release" if name else "in_force"
        else:
            kind, _, name = self.what.partition(":")
        if kind == "case":
            return 1
        if kind == "release" and project.releases.exists():
            return get_release(project, name).case_count
        return cases_in_force(project).count()


def start_runs(*, by: Member, asked: RunRequest, progress: Progress = UNWATCHED) -> list[Run]:
    if started := progress.checkpoint.get("runs"):
        return [get_run(by.project, pk) for pk in started]
    progress.report("Reading the cases")
    if asked.suite:
        return start_suite(by=by, suite=get_suite(by.project, asked.suite), progress=progress)
    if asked.rerun_of:
        return [rerun_failed(by=by, run=get_run(by.project, asked.rerun_of), progress=progress)]
    agent, plan = get_agent(by.project, asked.agent), plan_named(by.project, asked.what)
    return [start_run(by=by, agent=agent, plan=plan, progress=progress, **asked.settings)]


def where_to_watch(runs: list[Run]) -> str:
    suite = runs[0].suite
    return suite.get_absolute_url() if suite and len(runs) > 1 else runs[0].get_absolute_url()
