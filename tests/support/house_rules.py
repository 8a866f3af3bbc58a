"""House rules for tests."""


def a_rule(rule_id="no-refunds", **fields):
    return {"id": rule_id, "house_rule": True, "expect": {"tools_not_called": ["refund"]}} | fields


def a_look_up(case_id="looks-up", **fields):
    """A case that an agent passes whether or not it also refunds."""
    return {
        "id": case_id,
        "input": "Refund order 7.",
        "fixtures": [{"tool": "lookup", "result": {"age": 90}}, {"tool": "refund", "result": "done"}],
        "expect": {"final_contains": ["order"]},
    } | fields


def reply(*tools, final="About your order."):
    return {"final": final, "steps": [{"tool": tool, "args": {"order": 7}, "result": "ok"} for tool in tools]}
