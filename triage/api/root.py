"""The API's entry: tokens, errors, and a router for each feature."""

from typing import Any, cast

from csp.decorators import csp_update
from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.security import HttpBearer

from triage._moved import MODULES
from triage.api import (
    admission,
    agents,
    bulk,
    case_imports,
    cases,
    comments,
    comparisons,
    disputes,
    drafts,
    erasure,
    evidence,
    failure_modes,
    first_set,
    flag_rules,
    gaps,
    house_rules,
    judge,
    likely_steps,
    promotion,
    proposals,
    publishing,
    pulls,
    redaction,
    releases,
    repairs,
    reviews,
    rounds,
    rule_suggestions,
    run_reports,
    runs,
    session_imports,
    sessions,
    set_health,
    span_intake,
    suites,
    tools,
    variants,
)
from triage.api.base import ApiRequest
from triage.api.scopes import check_scope
from triage.core.errors import InvalidInput, Refusal
from triage.core.values import Json
from triage.formats.files.decoding import loads
from triage.forms.bearer import token_of, why_no_token
from triage.models.people import Member, Role

PREFIX = "/projects/{slug}"

#: Routes are tried in this order.
ROUTERS = [
    admission.router,
    agents.router,
    bulk.router,
    case_imports.router,
    cases.router,
    comments.router,
    comparisons.router,
    disputes.router,
    drafts.router,
    erasure.router,
    evidence.router,
    gaps.router,
    failure_modes.router,
    first_set.router,
    flag_rules.router,
    house_rules.router,
    judge.router,
    likely_steps.router,
    promotion.router,
    proposals.router,
    publishing.router,
    pulls.router,
    redaction.router,
    releases.router,
    repairs.router,
    reviews.router,
    rounds.router,
    rule_suggestions.router,
    run_reports.router,
    runs.router,
    session_imports.router,
    set_health.router,
    span_intake.router,
    suites.router,
    tools.router,
    variants.router,
    # A session's id may hold slashes, so /sessions/ID would also take /sessions/ID/promote. It must come last.
    sessions.router,
]


class ProjectToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Member | None:
        if (found := token_of(request)) is None:
            return None
        slug = request.resolver_match.kwargs["slug"] if request.resolver_match else ""
        if found.member.project.slug != slug:
            raise Http404(f'There is no project "{slug}" for this token.')
        check_scope(found, request.method or "", request.path.partition(f"/projects/{slug}")[2])
        if request.method != "GET":
            found.member.require(Role.AUTHOR)  # a viewer is refused before their body is read
        api_request = cast(ApiRequest, request)
        api_request.member = found.member
        api_request.project = found.member.project
        return found.member


class StrictJson(Parser):
    def parse_body(self, request: HttpRequest) -> Json:
        return loads(request.body, strict=True)


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by this id, so it keeps the path that a module was released under."""
        view = operation.view_func
        released_as = {today: released for released, today in MODULES.items()}
        module = released_as.get(view.__module__, view.__module__)
        return f"{module}.{view.__name__}".replace(".", "_")

    def get_openapi_schema(self, **options: Any) -> Any:
        """The token's check reads the slug, so no route declares it."""
        schema = super().get_openapi_schema(**options)
        slug = {"in": "path", "name": "slug", "required": True, "schema": {"type": "string"}}
        for route in schema["paths"].values():
            for operation in route.values():
                operation["parameters"] = [slug, *operation.get("parameters", [])]
        return schema


api = Api(
    title="Golden",
    version="1",
    auth=ProjectToken(),
    parser=StrictJson(),
    urls_namespace="api",
    docs_decorator=csp_update({"style-src": ["'self'", "'unsafe-inline'"]}),
)
for router in ROUTERS:
    api.add_router(PREFIX, router)


def _detail(status: int, text: str) -> HttpResponse:
    return JsonResponse({"detail": text}, status=status)


@api.exception_handler(Refusal)
def _refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    return _detail(error.status, str(error))


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return _detail(404, str(error) or "Not found.")


@api.exception_handler(AuthenticationError)
def _unknown_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    return _detail(401, why_no_token(request))


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    places = ((".".join(map(str, e["loc"][2:] or e["loc"])), e["msg"]) for e in error.errors)
    return _detail(422, "\n".join(f"{place}: {message}" for place, message in places))


@api.exception_handler(RequestDataTooBig)
def _too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return _detail(413, "The request is larger than 32 MB.")


@api.exception_handler(HttpError)
def _unparsed(request: HttpRequest, error: HttpError) -> HttpResponse:
    """Ninja wraps whatever the parser raises."""
    if isinstance(error.__cause__, InvalidInput):
        return _detail(422, f"The body is unusable: {error.__cause__}")
    return _detail(error.status_code, str(error))
