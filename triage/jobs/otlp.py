import logging
import traceback

from django.utils import timezone

from triage.actions.jobs import Lease
from triage.actions.otlp import Assembled, delete_expired, drop_erased, store_assembled, wake_for_spans
from triage.actions.span_intake import drop_rest_of_trials, forget_kept_out
from triage.core.redaction import Redactor
from triage.formats.tracing.assembly import assemble_session
from triage.jobs.leases import check_stopping
from triage.jobs.registry import every, job
from triage.models.otlp import SpanBundle
from triage.models.projects import Project
from triage.queries.otlp import due_conversations, spans_in
from triage.queries.sessions import redactor_for

logger = logging.getLogger(__name__)

every(60)(wake_for_spans)
every(60)(forget_kept_out)


@job()
def store_spans(lease: Lease) -> None:
    if (project := Project.objects.filter(pk=lease.subject).first()) is None:
        return
    drop_rest_of_trials(project)
    delete_expired(project)
    while conversations := due_conversations(project, timezone.now()):
        check_stopping()
        redactor = redactor_for(project)
        assembled = [_assembled(bundles, redactor) for bundles in drop_erased(project, conversations)]
        store_assembled(lease, project, assembled)
        drop_rest_of_trials(project)
        delete_expired(project)


def _assembled(bundles: list[SpanBundle], redactor: Redactor) -> Assembled:
    """One that cannot be read must not hold up the rest. The error's text may quote it, so is not logged."""
    try:
        if found := assemble_session(spans_in(bundles)):
            return Assembled(bundles, redactor.session(found.session), found.sources)
    except Exception as error:
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A trace could not be read: %s\n%s", type(error).__name__, place)
    return Assembled(bundles, None, [])
