from triage.core.likely_steps.ranking import LikelyStep, likely_steps
from triage.models.sessions import Session
from triage.queries.flags import flag_rules_of
from triage.queries.house_rules import rules_in_force
from triage.queries.tools import project_catalogue


def likely_steps_of(session: Session) -> list[LikelyStep]:
    """Worked out on each reading, so that they follow the rules in force and any text that was redacted since."""
    project = session.project
    corrections = flag_rules_of(project).corrections
    return likely_steps(session.transcript, project_catalogue(project), rules_in_force(project), corrections)
