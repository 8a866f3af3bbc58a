from django.test import Client

from triage.actions.heartbeats import show_alive


def test_a_form_needs_its_csrf_token(team):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(team.admin.member.user)
    assert browser.post("/p/shop/settings/save/", {"name": "X", "team_size": "solo"}).status_code == 403


def test_a_session_cookie_does_not_open_the_api(team):
    assert team.admin.web.get("/api/v1/projects/shop/cases").status_code == 401


def test_pages_allow_no_inline_or_foreign_script(db, client):
    policy = client.get("/sign-in/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_body_past_the_limit_is_refused(team, client, settings):
    assert client.post("/sign-in/", {"username": "x" * 100_000}).status_code == 413
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    for method, path in (("POST", "/cases"), ("POST", "/runs")):
        assert team.author.call(method, path, {"title": "x" * 2000}).status_code == 413


def test_each_token_has_a_rate_of_its_own(team, settings):
    settings.RATE_LIMIT = "2/hour"
    assert [team.author.call("GET", "/cases").status_code for _ in range(3)] == [200, 200, 429]
    assert team.viewer.call("GET", "/cases").status_code == 200


def test_behind_an_https_proxy_forms_work_and_links_use_the_public_address(team, settings):
    settings.PUBLIC_URL, settings.ALLOWED_HOSTS = "https://golden.example.com", ["golden.example.com"]
    settings.SECURE_SSL_REDIRECT = True
    browser = Client(enforce_csrf_checks=True, headers={"Host": "web:8000", "Origin": "https://golden.example.com"})
    browser.force_login(team.admin.member.user)
    token = browser.get("/p/shop/settings/members/").context["csrf_token"]
    page = browser.post(
        "/p/shop/settings/invitations/", {"meant_for": "QA", "role": "viewer", "csrfmiddlewaretoken": token}
    )
    assert "https://golden.example.com/join/" in page.text


def test_health_and_the_screens_say_when_no_worker_is_alive(team, client):
    assert client.get("/healthz").json() == {"database": "ok", "broker": "ok", "workers": "down", "beat": "down"}
    assert client.get("/healthz/all").status_code == 503
    assert "No worker is running" in team.viewer.web.get("/p/shop/").text
    for kind in ("worker", "beat"):
        show_alive(kind)
    assert client.get("/healthz/all").status_code == 200
    assert "is not running" not in team.viewer.web.get("/p/shop/").text
