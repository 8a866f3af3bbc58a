from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.judge import remove_judge, save_judge
from triage.actions.probes import probe_judge
from triage.actions.reviewer_findings import record_finding
from triage.forms.base import cleaned
from triage.forms.judge import JudgeForm
from triage.models.people import Role
from triage.queries.agents import latest_probe
from triage.queries.judge import agreement, disagreements, judge_of, unreviewed_trials
from triage.queries.reviewer_findings import get_trial
from triage.queries.runs import get_run
from triage.views.base import POST, Request, done, page_of, route
from triage.views.editing import edits


def judge(request: Request) -> HttpResponse:
    project, stored = request.project, judge_of(request.project)
    probe = latest_probe(project, None) if request.member.is_admin else None
    if request.htmx:
        return render(request, "agents/_probe.html", {"probe": probe})
    context = {
        "judge": stored,
        "form": JudgeForm(stored),
        "probe": probe,
        "agreement": agreement(project),
        "page": page_of(request, disagreements(project)),
        "unanswered": unreviewed_trials(project)[:10],
    }
    return render(request, "judge/settings.html", context)


@edits(lambda request: JudgeForm(judge_of(request.project)))
def judge_save(request: Request) -> HttpResponse:
    form = JudgeForm(judge_of(request.project), request.POST)
    place = {name: cleaned(form)[name] for name in ("url", "timeout")}
    save_judge(by=request.member, model=form.model_settings(), api_key=form.secret(), **place)
    return done(request, request.project.url("judge"), "The judge was saved. It answers from the next run on.")


def judge_test(request: Request) -> HttpResponse:
    probe_judge(by=request.member)
    return done(request, request.project.url("judge"))


def judge_remove(request: Request) -> HttpResponse:
    remove_judge(by=request.member)
    return done(request, request.project.url("judge"), "The judge and its key were removed.")


def finding_add(request: Request, pk: int, key: str, number: int) -> HttpResponse:
    trial = get_trial(get_run(request.project, pk), key, number)
    given = {name: request.POST.get(name, "") for name in ("criterion", "finding", "reason")}
    record_finding(by=request.member, trial=trial, **given)
    return done(request, f"{trial.result.get_absolute_url()}?trial={number}", "Your finding was recorded.")


urlpatterns = [
    route("settings/judge/", judge),
    route("settings/judge/save/", judge_save, Role.ADMIN, POST),
    route("settings/judge/test/", judge_test, Role.ADMIN, POST),
    route("settings/judge/remove/", judge_remove, Role.ADMIN, POST),
    route("runs/<int:pk>/case/<key>/trial/<int:number>/findings/", finding_add, Role.REVIEWER, POST),
]
