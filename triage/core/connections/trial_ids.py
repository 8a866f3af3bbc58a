"""A trial's id, which says by itself that it is a trial's.

A run in CI shares no state with the server that receives the agent's traces, so the mark is in the id: twelve fixed
digits in the middle of a version 4 UUID. Both ends stay random, since agents shorten ids and samplers read the last
digits. The same 32 digits are the trial's trace id.
"""

import re
import secrets

_MARK = "601d-4e57-9e57"
_MARKED = re.compile(rf"[0-9a-f]{{8}}[-_]?{_MARK.replace('-', '[-_]?')}[-_]?[0-9a-f]{{12}}", re.IGNORECASE)


def new_conversation_id() -> str:
    return f"{secrets.token_hex(4)}-{_MARK}-{secrets.token_hex(6)}"


def holds_a_trial_id(text: str) -> bool:
    """With or without its dashes, and with whatever an agent has put around it."""
    return _MARKED.search(text) is not None


def trace_headers(conversation_id: str) -> dict[str, str]:
    """W3C trace context and baggage for one turn. It is marked as sampled, so a team sees trials in its own tracing."""
    return {
        "traceparent": f"00-{conversation_id.replace('-', '')}-{secrets.token_hex(8)}-01",
        "baggage": f"golden.conversation_id={conversation_id}",
    }
