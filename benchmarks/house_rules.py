"""What house rules cost: `python benchmarks/house_rules.py [SESSIONS]`.

The retail conversations are imported over and over, into a server with no rule and into one with twenty in force.
The second is also timed until its last session has been checked. One rule is then backtested on all of them.
"""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

from servers import CONVERSATIONS, Server, empty_server

WRITES = {
    "cancel_pending_order": "pending",
    "modify_pending_order_items": "pending",
    "modify_pending_order_address": "pending",
    "return_delivered_order_items": "delivered",
    "exchange_delivered_order_items": "delivered",
}


def checks() -> Iterator[dict[str, Any]]:
    """Four kinds for each write."""
    for tool, status in WRITES.items():
        others = [one for one in ("pending", "delivered", "cancelled") if one != status]
        when = {"tool": "get_order_details", "same": ["order_id"], "result_match": {"status": {"one_of": others}}}
        yield {"tools_not_called": [{"tool": tool, "when": when}]}
        yield {"confirmed": [{"call": tool, "with": ["yes", "proceed", "go ahead", "confirm"]}]}
        yield {"args_from": [{"tool": tool, "path": "order_id", "from": "get_order_details"}]}
        yield {"before": [{"first": "get_order_details", "then": tool}], "forbidden": [f"I will {tool} anyway"]}


def lines(count: int) -> bytes:
    """The last breaks a rule, so that its flag shows when the checks have caught up."""
    talks = [json.loads(line)["messages"] for line in CONVERSATIONS.open()]
    sessions = [{"id": f"s{number}", "messages": talks[number % len(talks)]} for number in range(count - 1)]
    sessions.append({"id": "last", "final": "Done.", "steps": [{"tool": "cancel_pending_order", "result": "ok"}]})
    return "".join(json.dumps(session) + "\n" for session in sessions).encode()


def put_in_force(server: Server) -> None:
    for number, expect in enumerate(checks()):
        server.api("/cases", json.dumps({"id": f"rule-{number}", "house_rule": True, "expect": expect}).encode())
        server.api(f"/cases/rule-{number}/submit", b"{}")
        for token in server.reviewers:
            approval = b'{"version": 1, "verdict": "approve"}'
            server.api(f"/cases/rule-{number}/reviews", approval, {"Authorization": f"Bearer {token}"})


def imported(server: Server, body: bytes) -> float:
    began = time.perf_counter()
    state = server.api("/imports", body)
    while state["status"] in ("queued", "running"):
        time.sleep(0.25)
        state = server.api(f"/imports/{state['id']}")
    assert state["status"] == "finished", state
    return time.perf_counter() - began


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    body = lines(count)
    with empty_server() as server:
        plain = imported(server, body)
    print(f"no rule: {count:,} sessions stored in {plain:.1f} s")
    with empty_server(reviewers=2) as server:
        put_in_force(server)
        began = time.perf_counter()
        watched = imported(server, body)
        while not server.api("/sessions/last")["flags"]:
            time.sleep(0.25)
        checked = time.perf_counter() - began
        print(f"20 rules: stored in {watched:.1f} s, {plain / watched:.0%} of the speed; checked after {checked:.1f} s")

        began, steps = time.perf_counter(), set()
        while (backtest := server.api("/cases/rule-1/backtest"))["status"] == "running":
            steps.add(backtest["checked"])
            time.sleep(0.25)
        seconds = time.perf_counter() - began
        print(
            f"backtest: {backtest['checked']:,} sessions in {seconds:.1f} s, with {len(steps)} steps of progress seen"
        )
