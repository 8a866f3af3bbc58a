"""What an agent may be built with, and the lines that connect each. The docs show the same lines."""

from dataclasses import dataclass

SERVE = "python -m goldenapp.adapters golden_agent:agent --port 8100"


@dataclass(frozen=True)
class Framework:
    label: str
    #: What to do with the lines, and what to do next.
    before: str
    lines: str
    after: str
    command: str = ""
    #: What the form starts with.
    url: str = ""
    protocol: str = "golden"


def _adapter(label: str, lines: str) -> Framework:
    before = "Put these lines in golden_agent.py, with your own module in place of shop."
    return Framework(label, before, lines, "Start it, then save and test.", SERVE, "http://127.0.0.1:8100")


FRAMEWORKS = {
    "langgraph": _adapter(
        "LangGraph",
        """\
from goldenapp.adapters.langgraph import from_graph
from shop import graph

agent = from_graph(graph)""",
    ),
    "openai-agents": _adapter(
        "OpenAI Agents SDK",
        """\
from goldenapp.adapters.openai_agents import from_agent
from shop import support_agent

agent = from_agent(support_agent)""",
    ),
    "pydantic-ai": _adapter(
        "Pydantic AI",
        """\
from goldenapp.adapters import from_pydantic_ai
from shop import support_agent

agent = from_pydantic_ai(support_agent)""",
    ),
    "autogen": _adapter(
        "AutoGen",
        """\
from goldenapp.adapters import from_autogen
from shop import make_team

agent = from_autogen(make_team)""",
    ),
    "ai-sdk": Framework(
        "Vercel AI SDK",
        "Copy examples/golden-ai-sdk.ts from Golden's source, and wrap the tools in your chat route.",
        """\
import { withFixtures } from "./golden-ai-sdk";
// in streamText({ ... }), in place of `tools,`:
tools: withFixtures(tools, request),""",
        "Start a copy of your service with this set, never production, and give the route's address.",
        "GOLDEN_TRIALS=1",
        protocol="ai-sdk",
    ),
    "mcp": Framework(
        "Anything with MCP tools",
        "Each turn comes with an mcp_url. Connect to it in place of your MCP server.",
        """\
async with Client(turn["mcp_url"] or YOUR_SERVER) as tools:
    return await your_agent(turn["messages"], tools)""",
        "First import your server's tools under Settings, Tools. "
        "If the agent has no others, tick “Golden answers every tool that it has”. "
        "If it reads the address only once, give it a fixed MCP address in the form.",
    ),
    "openai-chat": Framework(
        "An OpenAI-compatible endpoint",
        "Give the address that ends in /chat/completions. Calls that it returns are answered from the fixtures. "
        "If it runs tools itself, send them to the address in either of these headers.",
        """\
Golden-Mcp-Url: an MCP server with the fixtures
Golden-Tools-Url: post the arguments to THIS/NAME""",
        "If it reads its MCP address only once, give it a fixed one in the form.",
        protocol="openai-chat",
    ),
}
