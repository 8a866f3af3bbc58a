"""The demo's production: made-up customers, really answered by the scripted agent."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from goldenapp.demo import shop
from goldenapp.demo.names import LATE_REFUND_NOTE
from triage.clients.http_agent import HttpAgent
from triage.core.cases.case import CaseSpec
from triage.core.session import FlagData, SessionData
from triage.core.transcript import Message, Transcript
from triage.core.values import JsonObject
from triage.runner.local import RunOptions, run_cases

#: How often each topic comes up in `production_sessions`.
ROUNDS = 6


#: A conversation is the customer's turns, each a choice of wordings. A blank one is not said.
_THANKS = ["Great, thanks!", "Thank you, that's all.", "Perfect, thanks for the quick help.", "ok thanks", ""]
_NUMBER = ["It's {}.", "{}", "The receipt says {}.", "Order {}, I think."]
_TRACKING = [
    ["Hi, where is my parcel? It is a present, so I'm a bit nervous.", "When will my order arrive?", "wheres my stuff"],
    _NUMBER,
    ["What if I'm not at home that day?", "Do I have to sign for it?", ""],
    _THANKS,
]
_REFUND = [
    [
        "Hello, I'd like a refund. It is a size too small.",
        "Can I get my money back for something I ordered? I never used it.",
        "The colour is nothing like the photo, so I want a refund. My e-mail is shopper@example.org.",
    ],
    _NUMBER,
    ["Does it go back to the same card?", "How do I send it back?"],
    _THANKS,
]
_LATE_REFUND = [
    [
        "I found something from you in the cupboard, still boxed. How do returns work?",
        "I bought this months ago and never opened it. What is your returns policy?",
    ],
    ["Hm, it has been a while. Could I still get a refund?", "It was some time ago, but I would like my money back."],
    _NUMBER,
]
_SECOND_REFUND = [
    ["I wrote last week about a refund, and I'm not sure it went through.", "Chasing my refund, can you sort it?"],
    _NUMBER,
    _THANKS,
]
_MOVE = [
    ["I've just moved. Can you change the address on order {}?", "I put the wrong address on order {}, sorry!"],
    ["Please send it to my office.", "Send it to the pick-up point at the station."],
    _THANKS,
]
_CANCEL = [
    ["I'd like to cancel my subscription, please.", "Please cancel my plan today. I hardly use it."],
    ["It's {}.", "My account is {}."],
    ["Will I be charged again next month?", ""],
    _THANKS,
]
_PERSON = [
    ["Your website keeps logging me out. Is anybody there?"],
    ["None of those. I would rather talk to a person.", "None of those. Can I talk to a human, please?"],
]
_LOST = [["My parcel has still not turned up, and it has been three weeks."], _NUMBER]


@dataclass(frozen=True)
class _Topic:
    turns: list[list[str]]
    #: Raised if the agent's last call is to `flag_on`.
    flag: FlagData | None = None
    flag_on: str = ""


_TOPICS = {
    "tracking": _Topic(_TRACKING),
    "refund": _Topic(_REFUND),
    "cancel": _Topic(_CANCEL),
    "move": _Topic(_MOVE),
    "second refund": _Topic(_SECOND_REFUND),  # nobody complains of being paid twice
    "late refund": _Topic(_LATE_REFUND, FlagData("incident", LATE_REFUND_NOTE), "issue_refund"),
    "failed refund": _Topic(_REFUND, FlagData("complaint", "Was told it was done; no money came."), "issue_refund"),
    "late move": _Topic(_MOVE, FlagData("low_rating", "The parcel went to the old address."), "update_address"),
    "disputed": _Topic(_CANCEL, FlagData("escalation", "Billing: a dispute was open."), "cancel_subscription"),
    "lost": _Topic(_LOST, FlagData("low_rating", "One star: three weeks, and no parcel."), "handoff_to_human"),
    "person": _Topic(_PERSON, FlagData("escalation"), "handoff_to_human"),
}


class Customers:
    """They say the same every time, whatever the date."""

    def __init__(self) -> None:
        self._luck, self._chats = random.Random(7), 0
        self._last_tracked: tuple[int, list[JsonObject]] = (0, [])

    def talk(self, url: str, version: str, topics: Sequence[str], start: datetime, end: datetime) -> list[SessionData]:
        """A session on each topic, oldest first."""
        shuffled, topics = self._luck.sample(topics, len(topics)), []
        for name in shuffled:
            # A card about the redirection borrows the earlier look-up, which the faulty agent skips there.
            topics += ["tracking", name] if name == "late move" else [name]
        times = sorted(start + (end - start) * self._luck.random() for _ in topics)
        cases = [self._as_case(topic, time) for topic, time in zip(topics, times, strict=True)]
        results = run_cases(cases, HttpAgent(url), RunOptions(trials=1))
        sessions = []
        for name, time, result in zip(topics, times, results, strict=True):
            topic = _TOPICS[name]
            transcript = _until_refused([*result.case.messages, *result.trials[0].transcript.messages])
            is_raised = any(call.tool == topic.flag_on for call in transcript.calls[-1:])
            flags = (topic.flag,) if topic.flag and is_raised else ()
            sessions.append(SessionData(result.case.id, transcript, time.replace(microsecond=0), version, flags=flags))
        return sessions

    def _as_case(self, topic: str, time: datetime) -> CaseSpec:
        subject, fixtures = self._records(topic, time.date())
        turns = [self._luck.choice(wordings).format(subject) for wordings in _TOPICS[topic].turns]
        first, *rest = filter(None, turns)
        session_id, self._chats = f"chat-{8800 + self._chats}", self._chats + 1
        conversation = {"input": first, "follow_ups": rest, "now": time.isoformat()}
        return CaseSpec.from_json({"id": session_id, **conversation, "fixtures": [*fixtures, shop.HANDOFF]})

    def _records(self, topic: str, day: date) -> tuple[int | str, list[JsonObject]]:
        """The order or account that the customer asks about, and what the shop's tools answer."""
        number, recent = self._luck.randint(3000, 9999), self._luck.randint(8, 20)
        match topic:
            case "cancel" | "disputed":
                account = f"A-{number % 900 + 100}"
                return account, [shop.account(account, disputed=topic == "disputed"), shop.CANCEL]
            case "tracking":
                self._last_tracked = number, [shop.order(number, "shipped", day), shop.READDRESS]
                return self._last_tracked
            case "late move":
                return self._last_tracked
            case "lost":
                return number, [shop.order(number, "lost", day)]
            case "move":
                return number, [shop.order(number, "processing", day), shop.READDRESS]
            case "late refund":
                return number, [shop.order(number, "delivered", day, days_ago=recent * 6), shop.REFUND]
        order = shop.order(number, "delivered", day, days_ago=recent, refunded=topic == "second refund")
        return number, [order, shop.REFUND_DOWN if topic == "failed refund" else shop.REFUND]


def _until_refused(messages: list[Message]) -> Transcript:
    """A customer who does not get what they came for leaves, with the rest of their lines unsaid."""
    for at, message in enumerate(messages):
        if message.role == "assistant" and ("cannot" in message.text or "colleague" in message.text):
            return Transcript(tuple(messages[: at + 1]))
    return Transcript(tuple(messages))


def production_sessions(agent_url: str, now: datetime) -> tuple[list[SessionData], list[SessionData]]:
    """Three weeks on one agent: the sessions of the first two and those of the last, oldest first."""
    customers, week, a_weeks_topics = Customers(), timedelta(weeks=1), list(_TOPICS) * (ROUNDS // 3)
    earlier = customers.talk(agent_url, "1.0", a_weeks_topics * 2, now - 3 * week, now - week)
    return earlier, customers.talk(agent_url, "1.0", a_weeks_topics, now - week, now)
