"""Single sign-on, against an OpenID Connect provider on loopback."""

import base64
import hashlib
import json
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client
from joserfc import jwt
from joserfc.jwk import RSAKey

from triage.actions.invitations import invite
from triage.models.people import User

KEY, STRANGER = (RSAKey.generate_key(2048, {"kid": "1"}) for _ in range(2))


class Provider:
    def __init__(self, serve_handler):
        self.claims, self.key, self.asked = {}, KEY, {}
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.answer({"keys": [KEY.as_dict(private=False)]} if self.path == "/keys" else provider.metadata())

            def do_POST(self):
                self.answer(
                    provider.token(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))
                )

            def answer(self, data):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(data).encode())

        self.url = serve_handler(Handler)

    def metadata(self):
        paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
        return {"issuer": self.url} | {name: self.url + path for name, path in paths.items()}

    def token(self, form):
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        if proof != self.asked["code_challenge"]:
            return {"error": "invalid_grant"}
        now = int(time.time())
        claims = {
            "iss": self.url,
            "aud": "golden",
            "sub": "42",
            "iat": now,
            "exp": now + 300,
            "nonce": self.asked["nonce"],
        }
        claims |= {"preferred_username": "admin", "email": "someone@example.com"} | self.claims
        return {
            "access_token": "x",
            "token_type": "Bearer",
            "id_token": jwt.encode({"alg": "RS256", "kid": "1"}, claims, self.key),
        }

    def sign_in(self, browser, state=None, **form):
        self.asked = dict(parse_qsl(urlsplit(browser.post("/sso/", form).url).query))
        return browser.get(self.asked["redirect_uri"], {"code": "c", "state": state or self.asked["state"]})


@pytest.fixture
def provider(serve_handler, settings):
    provider = Provider(serve_handler)
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, "golden", "secret"
    return provider


def test_an_invited_person_gets_an_account_of_their_own_and_signs_in_again(team, provider, client):
    assert provider.sign_in(client).status_code == 403
    provider.sign_in(client, invitation=invite(by=team.admin.member, meant_for="QA", role="viewer"))
    member = client.get("/p/shop/").context["member"]
    assert (member.user.username, member.role) == ("admin-2", "viewer")
    assert provider.sign_in(Client(), next="/p/shop/cases/").url == "/p/shop/cases/"


def test_an_account_is_linked_only_while_signed_in_and_never_by_e_mail(team, provider, client):
    User.objects.filter(username="author").update(email="someone@example.com")
    assert provider.sign_in(client).status_code == 403
    provider.sign_in(team.author.web)
    provider.sign_in(client)
    assert client.get("/p/shop/").context["member"] == team.author.member
    assert provider.sign_in(team.viewer.web).status_code == 409


@pytest.mark.parametrize(
    "fault", [{"aud": "other"}, {"iss": "urn:other"}, {"nonce": "old"}, {"exp": 1}, "key", "state"]
)
def test_a_token_that_is_not_for_this_sign_in_is_refused(team, provider, client, fault):
    provider.sign_in(team.author.web)
    provider.claims, provider.key = fault if isinstance(fault, dict) else {}, STRANGER if fault == "key" else KEY
    assert provider.sign_in(client, state="guess" if fault == "state" else None).status_code == 403
    assert client.get("/p/shop/").status_code == 302
