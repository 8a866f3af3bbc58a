"""Sessions to check a case against."""


def a_session(key, *tools, final="That order is too old to refund.", request="Refund order 7."):
    calls = [
        {"role": "assistant", "calls": [{"tool": t, "args": {"order_id": "7"}, "result": {"age": 90}}]} for t in tools
    ]
    return {
        "id": key,
        "messages": [{"role": "user", "content": request}, *calls, {"role": "assistant", "content": final}],
    }
