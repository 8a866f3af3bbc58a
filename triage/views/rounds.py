from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.rounds import close_round, hand_over_round, open_round, save_schedule
from triage.core.schedule import zone_names
from triage.forms.base import cleaned
from triage.forms.rounds import ScheduleForm
from triage.models.people import Role
from triage.queries.groups import most_typical_first
from triage.queries.people import member_named, members_of
from triage.queries.rounds import (
    decisions_of,
    get_decision,
    get_round,
    list_rounds,
    next_opening,
    schedule_of,
    tallies_of,
    tally_of,
)
from triage.views.base import POST, Request, done, page_of, route
from triage.views.editing import edits


def rounds(request: Request) -> HttpResponse:
    page = page_of(request, list_rounds(request.project))
    tallies = tallies_of(page.rows)
    rows = [(round_, tallies[round_.pk]) for round_ in page.rows]
    return render(request, "rounds/list.html", {"page": page, "rows": rows})


def round_record(request: Request, number: int) -> HttpResponse:
    round_ = get_round(request.project, number)
    context = {"round": round_, "tally": tally_of(round_), "page": page_of(request, decisions_of(round_))}
    return render(request, "rounds/record.html", context | {"people": members_of(request.project)})


def round_decision(request: Request, pk: int) -> HttpResponse:
    decision = get_decision(request.project, pk)
    page = page_of(request, most_typical_first(decision.entries.all()))
    return render(request, "rounds/decision.html", {"decision": decision, "page": page})


def round_open(request: Request) -> HttpResponse:
    open_round(by=request.member)
    return done(request, request.project.url("triage"))


def round_close(request: Request, number: int) -> HttpResponse:
    round_ = get_round(request.project, number)
    close_round(by=request.member, round_=round_)
    return done(request, round_.get_absolute_url(), f"Round {number} is closed.")


def round_hand_over(request: Request, number: int) -> HttpResponse:
    round_, owner = get_round(request.project, number), member_named(request.project, request.POST.get("owner", ""))
    hand_over_round(by=request.member, round_=round_, owner=owner)
    return done(request, round_.get_absolute_url(), f"{owner.user} now owns this round.")


def _schedule_form(request: Request) -> ScheduleForm:
    schedule = schedule_of(request.project)
    initial = {
        "weeks": schedule.weeks,
        "weekday": schedule.weekday,
        "hour": schedule.hour,
        "zone": schedule.zone,
        "owner": schedule.owner.username if schedule.owner else "",
    }
    return ScheduleForm(initial=initial, people=members_of(request.project))


def triage_settings(request: Request) -> HttpResponse:
    context = {
        "form": _schedule_form(request),
        "zones": zone_names(),
        "next_opening": next_opening(request.project),
    }
    return render(request, "rounds/settings.html", context)


@edits(_schedule_form)
def triage_settings_save(request: Request) -> HttpResponse:
    values = cleaned(ScheduleForm(request.POST, people=members_of(request.project)))
    values["owner"] = member_named(request.project, values["owner"]) if values["owner"] else None
    save_schedule(by=request.member, **values)
    return done(request, request.project.url("triage_settings"), "Saved.")


urlpatterns = [
    route("triage/rounds/", rounds),
    route("triage/rounds/open/", round_open, Role.AUTHOR, POST),
    route("triage/rounds/<int:number>/", round_record),
    route("triage/rounds/<int:number>/close/", round_close, Role.AUTHOR, POST),
    route("triage/rounds/<int:number>/owner/", round_hand_over, Role.AUTHOR, POST),
    route("triage/decisions/<int:pk>/", round_decision),
    route("settings/triage/", triage_settings),
    route("settings/triage/save/", triage_settings_save, Role.ADMIN, POST),
]
