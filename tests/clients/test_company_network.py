"""Every kind of outward call, through a proxy that wants a password, to a server with a private CA's certificate."""

import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import huggingface_hub.constants
import pytest
from django.core.mail import get_connection

from goldenapp.adapters.turns import Turn
from goldenapp.demo.agent import Tools
from tests.app.test_sso import Provider
from tests.support.company_network import HOST, PASSWORD
from tests.support.docs import commands
from tests.support.json_apis import json_handler
from tests.support.models import recording_server
from tests.support.repos import Remote
from tests.support.trials import one_trial
from triage.clients import embedding_model, network
from triage.clients.git import Access, GitFailed
from triage.clients.git_folder import git_folder
from triage.clients.http_agent import HttpAgent
from triage.clients.server import ServerClient
from triage.clients.web_api import ApiFailed, WebApi
from triage.clients.webhook import post_message
from triage.core.connections.proxies import NoRoute, choose_proxy

pytestmark = pytest.mark.standalone

FINE = {"steps": [], "final": "No."}
PROXY = "http://proxy.test:3128"


def push(url):
    access = Access(url, "bot", "git-token-1")
    with git_folder(access, "golden", "main", "golden@localhost") as folder:
        folder.fetch("", "")
        folder.commit({"a.txt": "a"}, "Add")
        folder.push()


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_proxied"),
    [
        ("https://a.test", "", True),
        ("https://a.test", "*", False),
        ("https://api.a.test./x", "b.test, A.test", False),
        ("https://a.test", ".a.test", False),
        ("https://api.a.test", "*.a.test", False),
        ("https://data.test", "a.test", True),
        ("https://a.test", "a.test:443", False),
        ("https://a.test:8443", "a.test:443", True),
        ("https://10.1.2.3", "a.test,10.0.0.0/8", False),
        ("https://110.1.2.3", "10.1.2.3,1.2.3", True),
        ("https://[fd12::5]:8443", "[fd12::5]:8443", False),
        ("https://[fd12::5]", "fd12::/16", False),
        *((f"https://{host}:8", "", False) for host in ("LOCALHOST", "a.localhost", "127.9.0.1", "[::1]", "0.0.0.0")),
        ("https://localhost.a.test", "", True),
        ("http://a.test", "", False),
    ],
)
def test_which_addresses_go_through_the_proxy(url, no_proxy, is_proxied):
    assert choose_proxy(url, {"HTTPS_PROXY": PROXY, "NO_PROXY": no_proxy}) == (PROXY if is_proxied else None)


def test_a_proxy_may_lack_its_scheme_and_a_malformed_one_is_named_but_not_quoted():
    assert choose_proxy("https://a.test", {"https_proxy": "proxy.test:3128", "HTTPS_PROXY": "other.test"}) == PROXY
    with pytest.raises(NoRoute, match="HTTPS_PROXY") as refusal:
        choose_proxy("https://a.test", {"HTTPS_PROXY": "http://ops:hun/ter2@proxy.test"})
    assert "hun" not in str(refusal.value)


def test_the_docs_variables_send_outside_calls_to_the_proxy_and_inside_ones_past_it():
    variables = dict(word.split("=") for [word] in commands("docs/self-hosting.md", "network"))
    hosts = ("api.openai.com", "git.corp.example.com", "10.2.3.4")
    assert [bool(choose_proxy(f"https://{host}", variables)) for host in hosts] == [True, False, False]
    assert network.CA_VARIABLE in variables


@pytest.mark.parametrize(
    "host", ["169.254.169.254", "Metadata.Google.Internal.", "app.169-254-169-254.dns.test", "alias.test"]
)
def test_the_guard_refuses_what_a_proxy_would_find_to_be_link_local(host, monkeypatch):
    """Only the rule is asked: nothing here can connect, or look a name up."""
    known = {"alias.test": ["10.0.0.7", "169.254.169.254"]}
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, *_, **__: [(0, (one, 0)) for one in known.get(name, [])])
    network.check_destination("10.0.0.7.dns.test")
    with pytest.raises(NoRoute, match="link-local"):
        network.check_destination(host)


def test_the_guard_is_asked_before_the_proxy_or_git_is(company, monkeypatch):
    """The test's own host stands in for a refused one."""
    monkeypatch.setattr(network, "names_a_metadata_service", lambda host: host == HOST)
    url, _ = recording_server(company.serve, lambda _: FINE)
    assert "link-local" in one_trial(HttpAgent(url)).grade.note
    with pytest.raises(GitFailed, match="link-local"):
        push(f"{url}/remote.git")
    assert not company.seen


def test_an_agent_is_reached_and_the_proxy_sees_none_of_its_headers(company):
    url, requests = recording_server(company.serve, lambda _: FINE)
    agent = HttpAgent(url, secret_headers={"Authorization": "Bearer s3cret-1", "X-Api-Key": "s3cret-2"})
    assert one_trial(agent).grade.verdict == "pass"
    assert requests[0].headers["x-api-key"] == "s3cret-2" and "proxy-authorization" not in requests[0].headers
    assert company.seen and "s3cret" not in str(company.seen)


def test_plain_http_goes_by_its_own_proxy_and_loopback_by_none(company, serve_handler):
    url, _ = recording_server(serve_handler, lambda _: FINE | {"result": 1})
    assert one_trial(HttpAgent(url)).grade.verdict == "pass"
    assert (Turn(url).ask("lookup", {}), Tools(url).call("lookup")["result"], company.seen) == (1, 1, [])
    inside = url.replace("127.0.0.1", HOST)
    assert one_trial(HttpAgent(inside)).grade.verdict == "pass"
    assert (Turn(inside).ask("lookup", {}), len(company.seen)) == (1, 2)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("GOLDEN_CA_FILE", "", "set GOLDEN_CA_FILE"),
        ("GOLDEN_CA_FILE", "/nowhere.pem", "/nowhere.pem cannot be read"),
        ("GOLDEN_CA_FILE", __file__, "holds no certificate"),
        ("HTTPS_PROXY", "{proxy}", "407"),
    ],
)
def test_what_is_wrong_with_the_network_is_said(company, monkeypatch, name, value, cause):
    url, requests = recording_server(company.serve, lambda _: FINE)
    monkeypatch.setenv(name, value.format(proxy=company.proxy.replace(PASSWORD, f"{PASSWORD}x")))
    with pytest.raises(GitFailed, match=cause) as by_git:
        push(f"{url}/remote.git")
    with WebApi("It", url, {}) as api, pytest.raises(ApiFailed, match=cause) as by_api:
        api.call("POST", "/", body={})
    grade = one_trial(HttpAgent(url)).grade
    assert (grade.verdict, cause in grade.note, requests) == ("error", True, [])
    assert PASSWORD not in f"{grade.note}{by_git.value}{by_api.value}"


def test_a_webhook_the_server_and_a_tools_url_are_reached(company):
    url, requests = recording_server(company.serve, lambda _: {"result": "ok"})
    post_message(url, "Hello")
    assert ServerClient(url, project="shop", token="t").request("POST", "/drafts", {}) == {"result": "ok"}
    assert Turn(f"{url}/trial").ask("look up", {}) == "ok"
    assert [one.path for one in requests] == ["/", "/api/v1/projects/shop/drafts", "/trial/look%20up"]
    assert len(company.seen) == 3


def test_git_pushes(company, tmp_path):
    remote = Remote(tmp_path)
    push(company.serve(remote.handler("Basic " + Access("", "bot", "git-token-1").basic)) + "/remote.git")
    assert remote.git("show", "main:golden/a.txt") == "a" and company.seen


def test_an_address_that_redirects_gets_advice(serve_handler):
    url = serve_handler(json_handler(lambda _: (301, b"", {"Location": "/api/remote.git/info/refs"})))
    with pytest.raises(GitFailed, match=r"GitLab's must end in \.git"):
        push(f"{url}/api/remote")


def test_single_sign_on_works(company, team, settings):
    provider = Provider(company.serve)
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, "golden", "secret"
    assert provider.sign_in(team.author.web).status_code == 302
    assert team.author.member.user.identities.exists() and company.seen


def test_the_embedding_model_is_downloaded(company, monkeypatch, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.wfile.write(f"HTTP/1.0 200 -\r\nETag: 1a\r\nX-Repo-Commit: {'0' * 40}\r\n".encode())
            self.wfile.write(b"Content-Length: 2\r\n\r\n" + (b"{}" if self.command == "GET" else b""))

        do_GET = do_HEAD

    url = company.serve(Hub)
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    assert Path(embedding_model._from_hub("team/model", "tokenizer.json")).read_text() == "{}"
    assert company.seen and all(HOST in request for request in company.seen)


def test_mail_trusts_the_private_ca(company):
    class Greeter(socketserver.BaseRequestHandler):
        def handle(self):
            with company.server_context.wrap_socket(self.request, server_side=True) as secured:
                secured.sendall(b"220 ready\r\n221 bye\r\n")
                secured.recv(100)

    with socketserver.TCPServer(("127.0.0.1", 0), Greeter) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        port = server.server_address[1]
        with get_connection("goldenapp.mail.EmailBackend", host="localhost", port=port, use_ssl=True) as mail:
            assert mail.connection.sock.getpeercert()
