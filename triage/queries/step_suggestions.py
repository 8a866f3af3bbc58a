from triage.models.sessions import Session
from triage.models.step_suggestions import StepSuggestion


def suggestion_for(session: Session) -> StepSuggestion | None:
    """None if no model was asked about the session as it now stands."""
    return StepSuggestion.objects.filter(session=session, content_hash=session.content_hash).first()
