"""Every module of screens. Each lists its own routes, and none depends on its place in this list."""

from django.urls import include, path

from triage.api.root import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("", include("triage.views.admission")),
    path("", include("triage.views.agent_states")),
    path("", include("triage.views.agents")),
    path("", include("triage.views.audit")),
    path("", include("triage.views.case_imports")),
    path("", include("triage.views.case_list")),
    path("", include("triage.views.cases")),
    path("", include("triage.views.comments")),
    path("", include("triage.views.comparisons")),
    path("", include("triage.views.disputes")),
    path("", include("triage.views.editor")),
    path("", include("triage.views.erasure")),
    path("", include("triage.views.evidence")),
    path("", include("triage.views.failure_modes")),
    path("", include("triage.views.first_set")),
    path("", include("triage.views.flag_rules")),
    path("", include("triage.views.gaps")),
    path("", include("triage.views.heartbeats")),
    path("", include("triage.views.house_rules")),
    path("", include("triage.views.inbox")),
    path("", include("triage.views.invitations")),
    path("", include("triage.views.judge")),
    path("", include("triage.views.otlp")),
    path("", include("triage.views.overview")),
    path("", include("triage.views.people")),
    path("", include("triage.views.profile")),
    path("", include("triage.views.projects")),
    path("", include("triage.views.promotion")),
    path("", include("triage.views.proposals")),
    path("", include("triage.views.publishing")),
    path("", include("triage.views.redaction")),
    path("", include("triage.views.releases")),
    path("", include("triage.views.reminders")),
    path("", include("triage.views.repairs")),
    path("", include("triage.views.reviews")),
    path("", include("triage.views.round_queue")),
    path("", include("triage.views.rounds")),
    path("", include("triage.views.rule_suggestions")),
    path("", include("triage.views.runs")),
    path("", include("triage.views.session_imports")),
    path("", include("triage.views.sessions")),
    path("", include("triage.views.set_health")),
    path("", include("triage.views.set_review")),
    path("", include("triage.views.sign_in")),
    path("", include("triage.views.span_intake")),
    path("", include("triage.views.sso")),
    path("", include("triage.views.step_suggestions")),
    path("", include("triage.views.suites")),
    path("", include("triage.views.tokens")),
    path("", include("triage.views.tools")),
    path("", include("triage.views.variants")),
]

handler400 = "triage.views.errors.bad_request"
handler404 = "triage.views.errors.not_found"
handler500 = "triage.views.errors.server_error"
