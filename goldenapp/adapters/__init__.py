"""Connect a Python agent to Golden. This package needs only the standard library.

The adapters for frameworks are in `goldenapp.adapters.langgraph` and `goldenapp.adapters.openai_agents`.
"""

from goldenapp.adapters.functions import from_function, tool
from goldenapp.adapters.turns import ToolError

__all__ = ["ToolError", "from_function", "tool"]
