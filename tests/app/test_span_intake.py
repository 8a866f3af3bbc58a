"""Trials and other environments are not production."""

import asyncio
import threading
import uuid

import pytest
from django.utils import timezone
from opentelemetry import baggage, propagate
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from goldenapp.adapters import from_function
from goldenapp.adapters.server import AgentServer
from tests.support.models import recording_server
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.trials import one_trial
from triage.actions.span_intake import forget_kept_out
from triage.clients.http_agent import HttpAgent
from triage.clients.python_agent import PythonAgent
from triage.core.connections.trial_ids import holds_a_trial_id, new_conversation_id
from triage.models.jobs import Job
from triage.models.otlp import SpanBundle
from triage.models.span_intake import KeptOutTrace


class Instrumented:
    """An agent on the real OpenTelemetry SDK, whose spans wait until the test sends them."""

    def __init__(self, resource=None):
        self.exporter, provider = InMemorySpanExporter(), TracerProvider(resource=Resource(resource or {}))
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = provider.get_tracer("shop")

    def answer(self, text, context=None, **attributes):
        attributes |= {"openinference.span.kind": "AGENT", "input.value": text, "output.value": "No."}
        with self.tracer.start_as_current_span("agent", context, attributes=attributes):
            tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"}
            self.tracer.start_span("lookup", attributes=tool).end()
        return {"final": "No.", "steps": []}

    @property
    def spans(self):
        return self.exporter.get_finished_spans()


def send(team, spans):
    assert spans
    headers = {"Authorization": f"Bearer {team.author.token}"}
    body = encode_spans(spans).SerializeToString()
    assert team.author.web.post("/v1/traces", body, "application/x-protobuf", headers=headers).status_code == 200
    SpanBundle.objects.exclude(due_at=None).update(due_at=timezone.now())
    Job.objects.update(not_before=timezone.now())
    do_jobs()


def state(team):
    """Sessions, trials kept out, and traces of other environments."""
    return team.viewer.get("/sessions")["count"], *team.viewer.get("/span-intake")["kept_out"].values()


def test_an_agent_run_by_the_server_or_from_ci_adds_no_session_and_a_real_user_does(team, serve_handler, run_cases):
    agent, carried = Instrumented(), []

    def answer(request):
        context = propagate.extract(request.headers)
        carried.append(baggage.get_baggage("golden.conversation_id", context) == request.body["conversation_id"])
        return agent.answer(request.body["input"], context)

    url, _ = recording_server(serve_handler, answer)
    added = team.admin.post("/agents", {"name": "bot", "url": url})
    team.admin.post(f"/agents/{added['id']}/test", {"message": "Hi"})
    team.author.post("/cases", a_case())
    team.author.post("/runs", {"agent": "bot", "cases": ["refund-late"], "trials": 2})
    do_jobs()
    run_cases([a_case(follow_ups=["Please."])], "--agent", url, "--trials", 1)
    agent.answer(f"What does {new_conversation_id()} mean?")
    send(team, agent.spans)
    send(team, agent.spans)
    assert state(team) == (1, 4, 0)
    assert carried == [True] * 5
    assert "4 traces" in team.author.web.get("/p/shop/sessions/upload/").text


@pytest.mark.parametrize("served", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
def test_nor_does_a_python_agent_in_process_or_behind_the_adapters_server(team, is_async, served):
    agent = Instrumented()

    async def later(text):
        return await asyncio.to_thread(agent.answer, text)

    adapted = from_function(later if is_async else lambda text: agent.answer(text))
    if served:
        with AgentServer(adapted) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            one_trial(HttpAgent(f"http://127.0.0.1:{server.server_port}"))
    else:
        one_trial(PythonAgent(adapted))
    send(team, agent.spans)
    assert state(team) == (0, 1, 0)


@pytest.mark.parametrize("key", ["session.id", "ai.settings.context.sessionId"])
@pytest.mark.parametrize("order", ["together", "root first", "root last"])
def test_nor_one_that_only_reports_the_conversation_id_however_its_spans_come(team, serve_agent, order, key):
    agent = Instrumented()
    one_trial(HttpAgent(serve_agent(lambda turn: agent.answer("Hi", **{key: f"web:{turn['conversation_id']}"}))))
    child, root = agent.spans
    for batch in {"together": [[child, root]], "root first": [[root], [child]], "root last": [[child], [root]]}[order]:
        send(team, batch)
        assert state(team)[0] == (order == "root last" and batch == [child])
    assert state(team) == (0, 1, 0)
    assert not SpanBundle.objects.exists()


@pytest.mark.parametrize("key", ["deployment.environment.name", "deployment.environment", "langfuse.environment"])
def test_a_project_names_the_environments_that_it_takes(team, key):
    def send_from(environment):
        agent = Instrumented({key: environment} if environment else {})
        agent.answer("Hi")
        send(team, agent.spans)

    send_from("staging")
    assert state(team) == (1, 0, 0)
    team.admin.web.post("/p/shop/sessions/environments/", {"environments": " Production, prod-eu,"})
    assert team.viewer.get("/span-intake")["environments"] == ["Production", "prod-eu"]
    for environment in ("staging", "production", None):
        send_from(environment)
    assert state(team) == (3, 0, 1)
    team.admin.put("/span-intake", {"environments": []})
    send_from("staging")
    KeptOutTrace.objects.update(expires_at=timezone.now())
    forget_kept_out()
    assert (state(team), KeptOutTrace.objects.count()) == ((4, 0, 1), 0)


def test_a_trials_id_is_still_a_version_4_uuid():
    marked = new_conversation_id()
    assert (str(uuid.UUID(marked)), uuid.UUID(marked).version) == (marked, 4)
    assert holds_a_trial_id(uuid.UUID(marked).hex.upper())
    assert not holds_a_trial_id("0f8fad5b-d9cb-469f-a165-70867728950e")
