"""Text that Golden worked out from sessions follows them when they are erased, redacted or sent anew.

Most features keep only a session's row id, and read its words when a page is shown. These few keep words.
The caller holds the project's lock.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Count, F, Q, Sum

from triage.core.batches import batched
from triage.core.traffic.keywords import words_of
from triage.models.audit import MAX_SUBJECT
from triage.models.first_set import Intent, Placement, Survey
from triage.models.projects import Project
from triage.models.rule_suggestions import RuleSearch
from triage.models.sessions import Session
from triage.models.step_suggestions import StepSuggestion
from triage.queries.first_set import best_first

_WORDS_IN_A_NAME = 3


def intents_of(session_ids: Collection[int]) -> Counter[int]:
    """By intent, how many of these sessions it has."""
    return Counter(Placement.objects.filter(session__in=session_ids).values_list("intent", flat=True))


def follow_changes(session_ids: Collection[int]) -> None:
    """For sessions whose text has just been saved anew."""
    if session_ids:
        StepSuggestion.objects.filter(session__in=session_ids).delete()
        rename_intents(Intent.objects.filter(pk__in=intents_of(session_ids)))


def shrink_intents(project: Project, lost: Counter[int]) -> None:
    """`lost` is `intents_of` the sessions that have just gone. An intent goes only with its last session."""
    if not lost:
        return
    intents = Intent.objects.filter(survey__project=project)
    for intent in intents.filter(pk__in=lost).annotate(left=Count("placements")):
        if not intent.left:
            intent.delete()
            continue
        if intent.centre_id is None:
            nearest = best_first(intent.placements.all())[0]
            nearest.offered_as = "centre"
            nearest.save(update_fields=["offered_as"])
            intent.centre_id = nearest.session_id
        intent.size = intent.left
        intent.save(update_fields=["centre", "size"])
    total = intents.aggregate(total=Sum("size"))["total"] or 0
    intents.update(share=F("size") / float(total or 1))
    Survey.objects.filter(project=project).update(session_count=total)
    rename_intents(intents.filter(pk__in=lost))


def drop_from_intents(project: Project, text: str) -> None:
    """What a person called personal names no intent, even if other sessions still say it."""
    hidden = set(words_of(text.lower()))
    intents = Intent.objects.filter(survey__project=project)
    rename_intents([intent for intent in intents if not hidden.isdisjoint(intent.name.split())], without=hidden)


def rename_intents(intents: Iterable[Intent], without: Collection[str] = ()) -> None:
    """A name keeps the words that its sessions still say. If none is left, the most typical session names it."""
    for intent in intents:
        words = [word for word in intent.name.split() if word not in without]
        unsaid = set(words)
        typical: list[str] = []
        for said in _requests(intent):
            typical = typical or [word for word in dict.fromkeys(said) if word not in without]
            unsaid.difference_update(said)
            if typical and not unsaid:
                break
        kept = [word for word in words if word not in unsaid]
        name = " ".join(kept or typical[:_WORDS_IN_A_NAME]) or "no words"
        if name != intent.name:
            Intent.objects.filter(pk=intent.pk).update(name=name)


def _requests(intent: Intent) -> Iterator[list[str]]:
    """The words of what each of its sessions asks for, from the centre outwards."""
    from triage.core.traffic.intents import request_of  # it loads NumPy

    ids = intent.placements.order_by("id").values_list("session", flat=True)
    for some in batched(ids, 50):
        sessions = Session.objects.only("project", "body").in_bulk(some)
        for pk in some:
            yield words_of(request_of(sessions[pk].transcript.messages))


def forget_rule_search(project: Project, session_ids: Collection[int]) -> None:
    """A search that may have read these sessions may have learnt their words. The next reader starts another."""
    if session_ids:
        has_read = Q(is_running=True) | Q(read_from__lte=max(session_ids), read_to__gte=min(session_ids))
        RuleSearch.objects.filter(has_read, project=project).delete()


def rename_in_audit(project: Project, names: dict[str, str]) -> None:
    """`names` gives, by a session's id until now, what the audit log is to call it."""
    names = {old[:MAX_SUBJECT]: new[:MAX_SUBJECT] for old, new in names.items()}
    entries = project.audit.filter(action__startswith="session.", subject__in=names)
    for pk, subject in list(entries.values_list("pk", "subject")):
        project.audit.filter(pk=pk).update(subject=names[subject])
