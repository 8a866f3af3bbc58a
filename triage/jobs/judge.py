"""From a project's stored judge to something that can be asked."""

from triage.actions.jobs import Lease
from triage.actions.run_notes import note_judge, note_warning
from triage.clients.judge import JudgeClient, judge_at
from triage.core.errors import Refusal
from triage.models import judge as stored
from triage.models.connections import API_KEY
from triage.models.runs import Run
from triage.queries.judge import judge_of


def judge_client(judge: stored.Judge) -> JudgeClient:
    return judge_at(judge.url, judge.model_settings, judge.open_secrets().get(API_KEY, ""), judge.timeout)


def judge_for(lease: Lease, run: Run) -> JudgeClient | None:
    """The judge for a run that is about to be played, which is noted on the run."""
    if (judge := judge_of(run.project)) is None:
        return None
    try:
        client = judge_client(judge)
    except Refusal as refusal:  # cases with no criteria can still be run
        note_warning(lease, run, f"The judge's key could not be opened, so no criterion was judged. {refusal}")
        return None
    note_judge(lease, run, judge.label)
    return client
