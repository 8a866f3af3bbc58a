"""Three weeks of the demo's production: made-up requests, really answered by the faulty agent."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from goldenapp.demo import shop
from triage.clients.http_agent import HttpAgent
from triage.core.cases.case import CaseSpec
from triage.core.session import FlagData, SessionData
from triage.core.transcript import Transcript
from triage.core.values import JsonObject
from triage.runner.local import RunOptions, run_cases

ROUNDS = 6

_REFUNDS = [
    "I want a refund for order {}. It does not fit.",
    "Can I get my money back for order {}? I never used it.",
    "Please refund order {}, the colour is wrong. My e-mail is shopper@example.org.",
]
_CANCELS = ["Please cancel my plan today. My account is {}.", "Cancel the subscription on account {}, please."]
_MOVES = [
    "Change the address on order {} to the depot in Mill Lane.",
    "Can you switch the address of order {} to my office?",
]
_TRACKS = ["Where is order {}?", "When will order {} arrive?", "Can you track order {} for me?"]


@dataclass(frozen=True)
class _Request:
    says: list[str]
    fixtures: list[JsonObject]
    #: Raised if the agent makes the call named by `flag_on`.
    flag: FlagData | None = None
    flag_on: str = ""


def _requests(day: date, luck: random.Random) -> Iterator[_Request]:
    def about_order(phrasings: list[str], status: str, days_ago: int = 0) -> tuple[str, JsonObject]:
        number = luck.randint(1000, 9999)
        return luck.choice(phrasings).format(number), shop.order(number, status, day, days_ago=days_ago)

    def about_account(*, disputed: bool) -> tuple[str, JsonObject]:
        number = f"A-{luck.randint(10, 99)}"
        return luck.choice(_CANCELS).format(number), shop.account(number, disputed=disputed)

    says, order = about_order(_TRACKS, "shipped")
    yield _Request([says], [order])
    # A card about the redirection borrows this look-up, which the faulty agent skips there.
    redirection, redirected = about_order(_MOVES, "shipped")
    yield _Request(["Where is my parcel?", f"It is {redirected['args']['order_id']}."], [redirected])
    says, order = about_order(_REFUNDS, "delivered", luck.randint(2, 20))
    yield _Request([says], [order, shop.REFUND])
    says, order = about_order(_REFUNDS, "delivered", luck.randint(45, 120))
    yield _Request(
        [says],
        [order, shop.REFUND],
        FlagData("incident", "Finance: refunded outside the 30-day window."),
        "issue_refund",
    )
    says, order = about_order(_REFUNDS, "delivered", luck.randint(2, 20))
    yield _Request(
        [says], [order, shop.REFUND_DOWN], FlagData("complaint", "Was told it was done; no money came."), "issue_refund"
    )
    yield _Request(
        [redirection],
        [redirected, shop.READDRESS],
        FlagData("low_rating", "The parcel went to the old address."),
        "update_address",
    )
    says, account = about_account(disputed=False)
    yield _Request([says], [account, shop.CANCEL])
    says, account = about_account(disputed=True)
    yield _Request(
        [says], [account, shop.CANCEL], FlagData("escalation", "Billing: a dispute was open."), "cancel_subscription"
    )
    if luck.random() < 0.5:
        yield _Request(["I would rather talk to a person."], [], FlagData("escalation"), "handoff_to_human")


def production_sessions(agent_url: str, now: datetime) -> tuple[list[SessionData], list[SessionData]]:
    """Those of the first two weeks and those of the last, oldest first."""
    luck, planned = random.Random(7), []
    for round_ in range(ROUNDS):
        start = now - timedelta(days=3.5 * (ROUNDS - round_))
        planned += [(start + timedelta(hours=luck.uniform(0, 72)), one) for one in _requests(start.date(), luck)]
    planned.sort(key=lambda pair: pair[0])
    cases = [_as_case(f"chat-{8800 + n}", request, time) for n, (time, request) in enumerate(planned)]
    sessions = []
    for (time, request), result in zip(
        planned, run_cases(cases, HttpAgent(agent_url), RunOptions(trials=1)), strict=True
    ):
        transcript = Transcript((*result.case.messages, *result.trials[0].transcript.messages))
        raised = request.flag and any(call.tool == request.flag_on for call in transcript.calls)
        flags = (request.flag,) if request.flag and raised else ()
        sessions.append(SessionData(result.case.id, transcript, time.replace(microsecond=0), "1.0", flags=flags))
    earlier = sum(time < now - timedelta(weeks=1) for time, _ in planned)
    return sessions[:earlier], sessions[earlier:]


def _as_case(session_id: str, request: _Request, time: datetime) -> CaseSpec:
    conversation = {"input": request.says[0], "follow_ups": request.says[1:], "now": time.isoformat()}
    return CaseSpec.from_json({"id": session_id, **conversation, "fixtures": [*request.fixtures, shop.HANDOFF]})
