"""The screen on which a round is worked through, and the changes made from it."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HTMX_STOP_POLLING, HttpResponseClientRefresh, reswap

from triage.actions.decisions import Ruling, decide_group, undo_decision
from triage.actions.groups import merge_groups, move_out
from triage.core.text import counted
from triage.core.values import storable_text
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
    context = _queue(request, round_, number_in(request, "group"))
    if row := context["row"]:
        context |= _group(request, row)
    if row := context["row"]:
        context |= _decide_panel(request, row)
        context["watched"] = f"group={row.group.pk}&seen={row.group.revision}&session={context['session'].pk}"
        if request.member.can_write:
            words = storable_text(request.GET.get("q", ""))
            context["targets"] = groups.merge_targets(row.group, context["queue"], words)
    return render(request, "rounds/queue.html", context)


def triage_changes(request: Request) -> HttpResponse:
    """Asked for every few seconds. It redraws the list and the buttons, and leaves what is being read or typed.

    The page names the `group` that it shows, the revision of it that it has `seen`, and one `session` of it.
    """
    round_ = rounds.current_round(request.project)
    if round_ and [round_.pk, round_.revision] == [number_in(request, "round"), number_in(request, "revision")]:
        return HttpResponse(status=204)
    watched = {name: number_in(request, name) for name in ("group", "seen", "session")}
    if watched["group"] is None:
        return HttpResponseClientRefresh()
    if round_ is None or round_.pk != number_in(request, "round"):
        closed = render(request, "rounds/_changes.html", {"news": "closed"}, status=HTMX_STOP_POLLING)
        return reswap(closed, "none")
    is_gone = not round_.entries.filter(group=watched["group"]).exists()
    now_in: int | None = watched["group"]
    if is_gone:
        now_in = round_.entries.filter(session=watched["session"] or 0).values_list("group", flat=True).first()
    context = _queue(request, round_, now_in)
    context["watched"] = urlencode({name: value for name, value in watched.items() if value is not None})
    row = context["row"]
    if row is None or row.group.pk != now_in:
        context["news"] = "gone"
    elif is_gone:
        context["news"] = "merged"
    elif row.undecided and watched["seen"] not in (None, row.group.revision):
        context["news"] = "grown"
    if row:
        context |= _decide_panel(request, row)
    return render(request, "rounds/_changes.html", context)


def _decide_panel(request: Request, row: QueueRow) -> dict[str, Any]:
    decisions = list(groups.decisions_in(row.group)) if row.undecided < row.size else []
    undoable = rounds.undoable_by(request.member).filter(pk__in=[decision.pk for decision in decisions])
    return {"decisions": decisions, "can_undo": set(undoable), "modes": list(modes_by_name(request.project))}


def _queue(request: Request, round_: Round, asked: int | None) -> dict[str, Any]:
    queue = groups.queue_of(round_)
    ids = [place.group_id for place in queue]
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
        "flagged_again": rounds.flagged_again(round_).count() if tally.decided else 0,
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
