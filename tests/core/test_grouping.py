import csv
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.graded import stored_sessions
from tests.support.shared import unavailable
from triage.clients.embeddings import EmbeddingsUnavailable, embed
from triage.core.session import FlagData
from triage.core.traffic.grouping import best_matches, group_sessions
from triage.core.traffic.intents import (
    IntentCluster,
    choose_reading,
    find_intents,
    intents_for,
    request_of,
    spelling_vectors,
)
from triage.core.traffic.keywords import Terms, words_of
from triage.core.traffic.ranking import RankingFacts
from triage.core.transcript import Call, Message

pytestmark = pytest.mark.standalone


def pairs(labels):
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def grouped(sessions):
    groups = group_sessions([Terms.of(session.transcript.messages, session.flags) for session, *_ in sessions])
    return [(number, sessions[at][1]) for number, group in enumerate(groups) for at in group.members]


def chat(says, tool="", failed=False, flag="other"):
    calls = (Call(tool, {}, "", failed),) if tool else ()
    return Terms.of([Message("user", says), Message("assistant", "Done.", calls)], [FlagData(flag)])


@pytest.mark.parametrize(
    ("names", "flagged_only"),
    [
        (["tau-airline/sessions.jsonl"], True),
        (["tau2-airline/claude-sonnet-4-5.jsonl", "tau2-airline/qwen2.5-7b.jsonl"], False),
    ],
)
def test_sessions_of_one_task_come_together(public_data, names, flagged_only):
    placed = grouped(stored_sessions(public_data, *names, flagged_only=flagged_only))
    precision = pairs(placed) / pairs(group for group, _ in placed)
    recall = pairs(placed) / pairs(task for _, task in placed)
    print(f"{len(placed)} sessions: precision {precision:.2f}, recall {recall:.2f}")
    assert precision >= 0.45
    assert recall >= 0.70


def test_sessions_of_different_tasks_in_one_shop_stay_apart(public_data):
    sizes = Counter(group for group, _ in grouped(stored_sessions(public_data, "tau2-retail/sessions.jsonl")))
    assert len(sizes) >= 25


def test_who_is_asking_does_not_count():
    asked = "Hi, I am Mia Li (mia_li_3668, mia@example.com). Cancel booking MDCLVA, please."
    assert words_of(asked) == ["cancel", "booking"]


def test_the_same_request_is_split_by_a_tool_error():
    sessions = [chat("Refund my broken kettle", "refund", failed=at < 3) for at in range(7)]
    assert [sorted(group.members) for group in group_sessions(sessions)] == [[3, 4, 5, 6], [0, 1, 2]]


def test_text_without_spaces_is_grouped():
    texts = ["我想取消我的订单", "请帮我取消我的订单", "包裹什么时候到达", "我的包裹什么时候到达"]
    assert [sorted(group.members) for group in group_sessions([*map(chat, texts)])] == [[0, 1], [2, 3]]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_sessions_in_which_nothing_happened_are_one_group(count):
    assert [len(group.members) for group in group_sessions([Terms.of([])] * count)] == [count][:count]


def test_a_group_is_matched_only_to_what_it_is_like():
    known = {"refunds": [chat("Refund my kettle", "refund")], "none yet": []}
    matches = best_matches([[chat("Please refund the kettle", "refund")], [chat("Reset my password")]], known)
    assert matches == ["refunds", None]


def test_rank_rises_with_size_severity_and_recency_and_says_why():
    now = datetime(2026, 3, 9, tzinfo=UTC)
    plain = RankingFacts({"low_rating": 3}, now - timedelta(days=9))
    higher = [
        RankingFacts({"low_rating": 3, "long_chain": 1}, plain.latest),
        RankingFacts({"incident": 1}, plain.latest),
    ]
    assert all(one.score(now) > plain.score(now) for one in (*higher, RankingFacts(plain.reasons, now)))
    mixed = RankingFacts({"low_rating": 3, "complaint": 2}, now - timedelta(days=2), carried=1)
    assert mixed.why(now) == "5 sessions, 2 with a complaint, the latest 2 days ago, 1 left from the last round"


def intents_covered(public_data, vectors_of):
    with (public_data / "intents/banking77.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = [request_of([Message("user", row["text"])]) for row in rows]
    picks = choose_reading(find_intents(texts, vectors_of(texts), intents_for(77, len(texts))), 77)
    assert len({pick.position for pick in picks}) == 77
    covered = len({rows[pick.position]["category"] for pick in picks})
    print(f"77 picks cover {covered} intents")
    return covered


def test_77_picks_cover_63_of_banking77s_intents(public_data):
    try:
        assert intents_covered(public_data, lambda texts: embed(texts, max_tokens=64)) >= 63
    except EmbeddingsUnavailable as error:
        unavailable(str(error))


def test_without_the_model_intents_are_found_by_spelling_and_named_by_their_words():
    texts = [f"{start} {what}" for what in ("lost card", "exchange rate") for start in ("a", "my", "the", "about the")]
    intents = find_intents(texts, spelling_vectors(texts), 2)
    assert {intent.name: sorted(intent.members) for intent in intents} == {
        "lost card": [0, 1, 2, 3],
        "exchange rate": [4, 5, 6, 7],
    }


def test_reading_follows_traffic_and_leaves_no_intent_out():
    intents = [
        IntentCluster("a", list(range(60)), True),
        IntentCluster("b", list(range(60, 90))),
        IntentCluster("c", [90]),
    ]
    picks = choose_reading(intents, 10)
    assert Counter(pick.intent for pick in picks) == {0: 6, 1: 3, 2: 1}
    assert [pick.position for pick in picks if pick.is_outlier] == [59]
    assert len(choose_reading(intents, 500)) == 91


def test_a_doubtful_session_is_offered_only_for_want_of_a_better():
    intents = [IntentCluster("mixed", [0, 1, 2, 3]), IntentCluster("bad", [4, 5, 6, 7, 8])]
    doubts = {0: 2, 1: 1} | dict.fromkeys(range(4, 9), 2)
    picked = {count: [pick.position for pick in choose_reading(intents, count, doubts)] for count in (2, 3, 4, 5)}
    assert picked == {2: [2, 4], 3: [2, 3, 4], 4: [2, 3, 1, 4], 5: [2, 3, 1, 4, 8]}
