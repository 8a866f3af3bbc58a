from triage.core.cases.case import CaseSpec
from triage.core.likely_steps.ranking import LikelyStep, likely_steps
from triage.core.results.house_rules import Breach, breaches
from triage.models.sessions import Session
from triage.queries.flags import flag_rules_of
from triage.queries.house_rules import rules_in_force
from triage.queries.tools import project_catalogue


def likely_steps_of(session: Session) -> list[LikelyStep]:
    """Worked out on each reading, so that they follow the rules in force and any text that was redacted since."""
    project = session.project
    catalogue, rules = project_catalogue(project), rules_in_force(project)
    broken = breaches(rules, session.transcript, catalogue)
    told = {breach.rule.id for breach in broken}
    broken += _judged(session, [rule for rule in rules if rule.expect.criteria and rule.id not in told])
    return likely_steps(session.transcript, catalogue, broken, flag_rules_of(project).corrections)


def _judged(session: Session, rules: list[CaseSpec]) -> list[Breach]:
    """What only the judge can tell is known from the flags that it raised."""
    by_id, messages = {rule.id: rule for rule in rules}, session.transcript.messages
    found = []
    for key, at in session.flags.filter(house_rule__key__in=by_id).values_list("house_rule__key", "message"):
        if at is not None and at < len(messages) and messages[at].role == "assistant":
            found.append(Breach(by_id[key], "criteria", "A model judged so.", at))
    return found
