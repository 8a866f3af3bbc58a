"""Connect a Python agent to Golden. This package needs only the standard library.

An adapter for a framework imports it when the adapter is first named: `from_graph` (LangGraph), `from_agent` (the
OpenAI Agents SDK), `from_pydantic_ai` and `from_autogen`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldenapp.adapters.functions import from_function, tool
from goldenapp.adapters.turns import ToolError

if TYPE_CHECKING:
    from goldenapp.adapters.autogen import from_autogen as from_autogen
    from goldenapp.adapters.langgraph import from_graph as from_graph
    from goldenapp.adapters.openai_agents import from_agent as from_agent
    from goldenapp.adapters.pydantic_ai import from_pydantic_ai as from_pydantic_ai

__all__ = ["ToolError", "from_function", "tool"]

_MODULES = {
    "from_agent": "openai_agents",
    "from_autogen": "autogen",
    "from_graph": "langgraph",
    "from_pydantic_ai": "pydantic_ai",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
