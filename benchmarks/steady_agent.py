"""An agent that takes 100 ms: `python steady_agent.py PORT`.

On /tools it first makes three fixture calls, on /mcp it makes them over MCP, and on /listing it lists the tools
before that. On /order it looks up the order that it is asked about. On /slow it takes a second.
"""

import asyncio
import sys
from functools import partial
from typing import Any

from aiohttp import ClientSession, TCPConnector, web

TOOLS = ("lookup", "check", "note")
MCP_META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


async def over_mcp(client: ClientSession, url: str, method: str, **params: object) -> dict[str, Any]:
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
    headers["Accept"] = "application/json, text/event-stream"
    if "name" in params:
        headers["Mcp-Name"] = str(params["name"])
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": MCP_META}}
    async with client.post(url, json=message, headers=headers) as response:
        return dict((await response.json())["result"])


async def answer(request: web.Request) -> web.Response:
    turn, steps = await request.json(), []
    for tool in TOOLS if request.path == "/tools" else ():
        async with request.app["client"].post(f"{turn['tools_url']}/{tool}", json={"order_id": "7"}) as response:
            steps.append({"tool": tool, "args": {"order_id": "7"}, **await response.json()})
    if request.path in ("/mcp", "/listing"):
        ask = partial(over_mcp, request.app["client"], turn["mcp_url"])
        if request.path == "/listing":
            assert {tool["name"] for tool in (await ask("tools/list"))["tools"]}.issuperset(TOOLS)
        for tool in TOOLS:
            result = await ask("tools/call", name=tool, arguments={"order_id": "7"})
            steps.append({"tool": tool, "args": {"order_id": "7"}, "result": result["structuredContent"]})
    await asyncio.sleep(1 if request.path == "/slow" else 0.1)
    if request.path == "/order":
        order = turn["input"].split()[-1].rstrip("?")
        step = {"tool": "lookup_order", "args": {"order_id": order}, "result": {"eta": "Friday"}}
        return web.json_response({"steps": [step], "final": f"Order {order} arrives on Friday."})
    return web.json_response({"steps": steps, "final": "That order is too old to refund."})


async def agent() -> web.Application:
    app = web.Application()
    app["client"] = ClientSession(connector=TCPConnector(limit=0))
    app.router.add_post("/{kind:.*}", answer)
    return app


if __name__ == "__main__":
    web.run_app(agent(), host="127.0.0.1", port=int(sys.argv[1]), print=partial(print, flush=True), access_log=None)
