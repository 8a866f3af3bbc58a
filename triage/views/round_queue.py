"""The screen on which a round is worked through, and the changes made from it."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.decisions import Ruling, decide_group, undo_decision
from triage.actions.groups import merge_groups, move_out
from triage.core.text import counted
from triage.forms.base import cleaned
from triage.forms.rounds import DecisionForm, TargetForm
from triage.models.people import Role
from triage.models.rounds import Group, Lack, Outcome, Round
from triage.models.sessions import Triage
from triage.queries import groups, rounds
from triage.queries.failure_modes import get_mode, modes_by_name
from triage.queries.groups import Place, QueueRow
from triage.queries.likely_steps import likely_steps_of
from triage.queries.sessions import get_session
from triage.views.base import PAGE_SIZE, POST, Request, done, number_in, page_of, route

_OUTLIERS = 2
#: Less like its group than this share of the most typical session's likeness.
_UNLIKE = 0.9


def _url_of(request: Request, group_id: int | None) -> str:
    return request.project.url("triage") + (f"?group={group_id}" if group_id else "")


def triage(request: Request) -> HttpResponse:
    if (round_ := rounds.current_round(request.project)) is None:
        waiting = request.project.sessions.filter(triage=Triage.OPEN).count()
        idle = {"open_count": waiting, "next_opening": rounds.next_opening(request.project)}
        return render(request, "rounds/none_open.html", idle | {"has_cases": request.project.cases.exists()})
    context = _queue(request, round_)
    if row := context["row"]:
        context |= _group(request, row) | {"targets": _merge_targets(context)}
    return render(request, "rounds/queue.html", context)


def _merge_targets(context: dict[str, Any]) -> list[QueueRow]:
    """The undecided groups in view, and those at the top of the queue."""
    top = groups.rows_of(context["queue"][:PAGE_SIZE]) if "earlier" in context["links"] else []
    return [row for row in (*top, *context["rows"]) if row.undecided and row is not context["row"]]


def triage_changes(request: Request) -> HttpResponse:
    """Asked for every few seconds. It redraws the list and the buttons, and leaves what is being read or typed."""
    round_ = rounds.current_round(request.project)
    if round_ and [round_.pk, round_.revision] == [number_in(request, "round"), number_in(request, "revision")]:
        return HttpResponse(status=204)
    context = _queue(request, round_) if round_ else {}
    if not context.get("row") or context["row"].group.pk != number_in(request, "group"):
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "rounds/_changes.html", context)


def _queue(request: Request, round_: Round) -> dict[str, Any]:
    queue = groups.queue_of(round_)
    ids, asked = [place.group_id for place in queue], number_in(request, "group")
    chosen = asked if asked in ids else groups.next_undecided(queue)
    at = ids.index(chosen) if chosen else 0
    start = at - at % PAGE_SIZE
    rows, tally = groups.rows_of(queue[start : start + PAGE_SIZE]), rounds.tally_of(round_)
    return {
        "round": round_,
        "queue": queue,
        "rows": rows,
        "row": next((row for row in rows if row.group.pk == chosen), None),
        "decided_count": sum(1 for place in queue if not place.undecided),
        "links": _links(queue, at if chosen else -1, start),
        "tally": tally,
        "arrivals": rounds.unplaced_sessions(round_).count() if round_.status == Round.READY else 0,
        "undoable": rounds.last_to_undo(request.member, round_) if tally.undecided < tally.total else None,
    }


def _links(queue: list[Place], at: int, start: int) -> dict[str, int]:
    wanted = {"previous": at - 1, "next": at + 1, "earlier": start - PAGE_SIZE, "later": start + PAGE_SIZE}
    return {name: queue[to].group_id for name, to in wanted.items() if 0 <= to < len(queue)}


def _group(request: Request, row: QueueRow) -> dict[str, Any]:
    members, asked = groups.members_of(row.group), number_in(request, "session")
    page = page_of(request, members)
    # Most groups fit on their first page, which then holds all that is wanted of them.
    whole = page.rows if page.number == 1 and not page.has_next else None
    undecided = members.filter(decision=None)[:1] if whole is None else (one for one in whole if not one.decision)
    if (typical := next(iter(undecided), None) or members.first()) is None:
        return {"row": None}
    shown = (members.filter(session=asked).first() if asked else None) or typical
    least_alike = members.reverse()[:_OUTLIERS] if whole is None else whole[::-1][:_OUTLIERS]
    session = get_session(request.project, shown.session_id)
    return {
        "session": session,
        "steps": likely_steps_of(session),
        "typical": typical,
        "shown": shown,
        "outliers": [one for one in least_alike if one.typicality < typical.typicality * _UNLIKE],
        "page": page,
        "evidence": groups.evidence_for(row.mark, session),
        "modes": list(modes_by_name(request.project)),
        "lacks": Lack.choices,
    }


def group_decide(request: Request, pk: int) -> HttpResponse:
    group, values = rounds.get_group(request.project, pk), cleaned(DecisionForm(request.POST))
    mode = get_mode(request.project, values["mode"]) if values["mode"] else None
    ruling = Ruling(Outcome(values["outcome"]), mode, values["name"], values["lack"])
    decision = decide_group(by=request.member, group=group, ruling=ruling, revision=values["revision"])
    if values["then_promote"] and (typical := decision.entries.order_by("-typicality", "id").first()):
        return done(request, request.project.url("session_promote", typical.session_id))
    return done(request, _after(request, group))


def _after(request: Request, group: Group) -> str:
    return _url_of(request, groups.next_undecided(groups.queue_of(group.round), group.pk))


def decision_undo(request: Request, pk: int) -> HttpResponse:
    reopened = undo_decision(by=request.member, decision=rounds.get_decision(request.project, pk))
    return done(request, _url_of(request, reopened))


def group_move_out(request: Request, pk: int) -> HttpResponse:
    group, session_id = rounds.get_group(request.project, pk), cleaned(TargetForm(request.POST))["target"]
    move_out(by=request.member, group=group, session=get_session(request.project, session_id))
    return done(request, _url_of(request, pk), "That session is now a group of its own.")


def group_merge(request: Request, pk: int) -> HttpResponse:
    into = rounds.get_group(request.project, cleaned(TargetForm(request.POST))["target"])
    merge_groups(by=request.member, group=rounds.get_group(request.project, pk), into=into)
    return done(request, _url_of(request, into.pk), f"Merged, into {counted(into.entries.count(), 'session')}.")


urlpatterns = [
    route("triage/", triage),
    route("triage/changes/", triage_changes),
    route("triage/groups/<int:pk>/decide/", group_decide, Role.AUTHOR, POST),
    route("triage/groups/<int:pk>/move-out/", group_move_out, Role.AUTHOR, POST),
    route("triage/groups/<int:pk>/merge/", group_merge, Role.AUTHOR, POST),
    route("triage/decisions/<int:pk>/undo/", decision_undo, Role.AUTHOR, POST),
]
