"""A catalogue from a running MCP server."""

import socket
import threading
from contextlib import contextmanager

import mcp_types
import pytest
import uvicorn
from mcp.server.lowlevel import Server

from tests.support.models import recording_server
from tests.support.people import a_case
from tests.support.streams import events
from triage.clients import mcp_catalogue
from triage.clients.mcp_catalogue import fetch_catalogue
from triage.core.errors import InvalidInput

#: By cursor: the page's tool, and the next cursor. An empty cursor is a real one.
PAGES = {None: ("lookup", ""), "": ("refund", "last"), "last": ("cancel", None)}
NAMES = ["lookup", "refund", "cancel"]


@contextmanager
def official_server(*, json_response, older=False):
    """With `older`, the newer generation's requests are refused, as a server that predates it refuses them."""

    async def list_tools(context, params):
        name, cursor = PAGES[params and params.cursor]
        tool = mcp_types.Tool(name=name, description=f"Does {name}.", input_schema={"type": "object"})
        return mcp_types.ListToolsResult(tools=[tool], next_cursor=cursor)

    inner = Server("shop", on_list_tools=list_tools).streamable_http_app(json_response=json_response)

    async def app(scope, receive, send):
        if older and (b"2026-07-28" in dict(scope.get("headers", ())).values()):
            await send({"type": "http.response.start", "status": 400})
            await send({"type": "http.response.body", "body": b"Bad Request: No valid session ID provided"})
        else:
            await inner(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join(30)


def paged(request):
    name, cursor = PAGES[request.body["params"].get("cursor")]
    return {"id": request.body["id"], "result": {"tools": [{"name": name}], "nextCursor": cursor}}


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("json_response", [False, True])
def test_every_page_of_the_official_server_is_read(json_response, older):
    with official_server(json_response=json_response, older=older) as url:
        catalogue = fetch_catalogue(url, {})
    assert list(catalogue) == NAMES
    assert catalogue["refund"].description == "Does refund."


def test_the_answer_is_found_among_a_streams_notifications(serve_handler):
    noise = [{"method": "notifications/message"}, {"id": 1, "method": "ping"}]
    url, _ = recording_server(serve_handler, lambda request: (200, b": hi\n\n" + events(*noise, paged(request)), {}))
    assert list(fetch_catalogue(url, {})) == NAMES


def test_an_admin_imports_through_the_api_and_the_screen(team, serve_handler):
    url, requests = recording_server(serve_handler, paged)
    assert team.admin.post("/mcp-tools", {"url": url, "secret_headers": {"X-Key": "a-token"}}) == {"imported": NAMES}
    team.project.tools.all().delete()
    team.admin.web.post("/p/shop/settings/tools/fetch/", {"url": url, "secret_headers": "X-Key: a-token"})
    assert team.viewer.get("/tools")["count"] == 3
    assert [request.headers["x-key"] for request in requests] == ["a-token"] * 6


@pytest.mark.parametrize(
    ("later_page", "cause"),
    [
        ((500, b"", {}), "HTTP 500"),
        ((401, b"", {}), "token"),
        ((307, b"", {"Location": "/other"}), "redirect"),
        ({"id": 2, "error": {"code": -32603, "message": "a-token is spent"}}, "[secret] is spent"),
        ({"id": 2, "result": {"tools": [], "nextCursor": ""}}, "repeats a page"),
        ({"id": 2, "result": {"tools": [{"description": "nameless"}]}}, 'tool 2 has no "name"'),
    ],
)
def test_nothing_is_imported_unless_the_whole_list_comes(team, serve_handler, later_page, cause):
    url, _ = recording_server(serve_handler, lambda one: later_page if "cursor" in one.body["params"] else paged(one))
    response = team.admin.call("POST", "/mcp-tools", {"url": url, "secret_headers": {"X-Key": "a-token"}})
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert not team.project.tools.exists()


def test_a_link_local_address_is_refused_before_any_client_is_made(monkeypatch):
    monkeypatch.delattr(mcp_catalogue, "Endpoint")
    with pytest.raises(InvalidInput, match="link-local"):
        fetch_catalogue("http://169.254.0.1/mcp", {})


def test_the_command_takes_its_catalogue_from_a_server(run_cases, serve_handler, serve_agent):
    url, _ = recording_server(serve_handler, paged)
    agent = serve_agent(lambda turn: {"final": "Done.", "steps": [{"tool": "cancel", "args": {}}]})
    assert run_cases([a_case(expect={"valid_tool_args": True})], "--agent", agent, "--tools", url).exit_code == 0
