"""Small sessions, as JSON."""

import json


def a_session(session_id="s1", says="Where is order 7?", calls=(), reply="It is on its way.", **fields):
    """Each call is a tool, its arguments and its result."""
    steps = [
        {"role": "assistant", "content": None, "calls": [{"tool": t, "args": a, "result": r}]} for t, a, r in calls
    ]
    messages = [{"role": "user", "content": says}, *steps, {"role": "assistant", "content": reply}]
    return {"id": session_id, "messages": messages} | fields


def send(person, *sessions):
    return person.post("/sessions", "\n".join(map(json.dumps, sessions)))
