"""The guided path from a flagged session to a red gate and then a green one.

Nothing is stored for it: each step is read from the project, so it is ticked off however the visitor did it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from goldenapp.demo.names import ADMIN, FAULTY, FIXED, LATE_REFUND_NOTE, PM, REVIEWER, SLUG
from triage.core.results.gate import DEFAULT_TRIALS
from triage.models.agents import Agent
from triage.models.cases import ENDED, Case, State
from triage.models.people import Member, User
from triage.models.reviews import Kind, Status
from triage.models.runs import ACTIVE
from triage.models.sessions import Triage
from triage.queries.admission import admission_of
from triage.queries.people import demo_members
from triage.queries.reviews import proposals_of, tally

_TITLES = ("Make a case of a flagged session", "Submit it", "Approve it", "Get a red gate", "Get a green gate")


class Step(NamedTuple):
    title: str
    is_done: bool


@dataclass(frozen=True)
class Move:
    """What to do next, and the button for it."""

    advice: str
    label: str = ""
    #: The page that the button opens, and as whom. With nobody, the visitor stays who they are.
    url: str = ""
    user: User | None = None
    #: What to do on that page, said only there.
    there: str = ""
    #: Or else the fields with which the button starts a run.
    run: dict[str, str | int] = field(default_factory=dict)
    #: A run is going, whose end will change the guide.
    is_waiting: bool = False


@dataclass(frozen=True)
class Guide:
    steps: list[Step]
    move: Move

    @property
    def current(self) -> Step | None:
        return next((step for step in self.steps if not step.is_done), None)


def guide_for(member: Member | None) -> Guide | None:
    """None where the path cannot be walked, as when the visitor has removed something that it needs."""
    if not member or member.project.slug != SLUG:
        return None
    project = member.project
    people = {one.user.username: one for one in demo_members()}
    agents = {agent.name: agent for agent in project.agents.filter(name__in=(FAULTY, FIXED), is_archived=False)}
    if len(agents) < 2 or not {PM, ADMIN, REVIEWER} <= people.keys():
        return None
    late = project.sessions.filter(flags__note=LATE_REFUND_NOTE)
    if case := project.cases.filter(source__in=late, needs_admission=True).exclude(state__in=ENDED).last():
        return _following(case, people, agents)
    if session := late.exclude(triage=Triage.PROMOTED).last():
        advice = "Finance flagged a refund that was paid long after the 30-day window. No test catches that yet."
        there = (
            "Pick the call to issue_refund, then “Any call”. Press “Decline and say why”, and type “30-day window” "
            "as your own words. Give it a title, and press “Draft the case”."
        )
        move = Move(advice, "Open the session", project.url("session_promote", session.pk), people[PM].user, there)
        return Guide([Step(title, False) for title in _TITLES], move)
    return None


def _following(case: Case, people: dict[str, Member], agents: dict[str, Agent]) -> Guide:
    results = case.results.filter(run__whole_set=True, parent="")
    # Asked first: a run that ended between these questions would otherwise count as neither going nor done.
    is_going = results.filter(run__status__in=ACTIVE).exists()
    red = results.filter(run__agent=agents[FAULTY], run__gate="red", verdict="fail", blocks=True).last()
    green = results.filter(run__agent=agents[FIXED], run__gate="green", verdict="pass").last()
    is_approved = case.in_force_id is not None
    done = (True, is_approved or case.state != State.DRAFT, is_approved, red is not None, green is not None)
    if not is_approved:
        move = _get_approved(case, people)
    elif red and green:
        advice = "That is the loop: the late refund is now a test. It fails the old agent, and the fix passes."
        url = f"{case.project.url('compare')}?before={red.run_id}&after={green.run_id}"
        move = Move(advice, "Compare the two runs", url)
    elif is_going:
        move = Move("The run is going.", is_waiting=True)
    else:
        move = _run(case, agents[FIXED if red else FAULTY])
    return Guide([Step(title, is_done) for title, is_done in zip(_TITLES, done, strict=True)], move)


def _get_approved(case: Case, people: dict[str, Member]) -> Move:
    def on_the_card(advice: str, username: str = PM) -> Move:
        return Move(advice, "Open the card", case.get_absolute_url(), people[username].user)

    if admission_of(case.latest).state in ("not_run", "not_failed"):
        return on_the_card("It must be seen to fail on the current agent before it can be approved. Run it.")
    if case.state == State.DRAFT:
        return on_the_card("Read the card and its proof, then press “Submit for review”.")
    proposal = proposals_of(case).filter(kind=Kind.VERSION, status=Status.OPEN).last()
    if proposal is None:
        return on_the_card("Its review has ended. Edit it and submit it again.")
    standing = tally(proposal, case.project.team_size)
    # Those with no verdict go first, so that the guide gives away no dispute.
    for username in sorted((ADMIN, REVIEWER), key=lambda name: bool(standing.standing_review_of(people[name].user))):
        if not standing.why_not_approve(people[username].user):
            advice = f"A case needs engineers who did not write it. As {people[username].user}, press “Approve”."
            return on_the_card(advice, username)
    return on_the_card("An engineer wrote part of it, and so cannot approve it. Withdraw it to start again as the PM.")


def _run(case: Case, agent: Agent) -> Move:
    result = case.results.filter(run__agent=agent, run__whole_set=True, version=case.in_force_id).last()
    if agent.name == FAULTY and case.mark_id:
        advice = "The case is marked as a known failure, so it does not block. Lift the mark on its card."
        return Move(advice, "Open the card", case.get_absolute_url())
    if agent.name == FIXED and result and result.run.gate and result.verdict != "pass":
        advice = "The fix does not pass your card. It says “30-day window”: edit the card to ask for those words."
        return Move(advice, "Open the card", case.get_absolute_url())
    block_at = "low" if case.in_force and case.in_force.spec.severity == "low" else "medium"
    fields: dict[str, str | int] = {"what": "in_force", "agent": agent.pk, "trials": DEFAULT_TRIALS}
    if agent.name == FAULTY:
        advice = "Your case is in force. Run the whole set on the agent that paid the refund."
    else:
        advice = "Your case turned the gate red. The engineers have a fix: run the same set on it."
    return Move(advice, f"Run version {agent.version}", run=fields | {"block_at": block_at})
