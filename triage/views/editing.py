"""Saving a form that edits a stored thing, without undoing what someone else saved while it was open."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.locks import lock
from triage.core.values import JsonObject
from triage.forms.editing import MARKER, Edits, edits_of, in_words
from triage.views.base import Request, View
from triage.views.errors import is_htmx, refusal_page


def edits(stored_form: Callable[..., forms.BaseForm]) -> Callable[[View], View]:
    """For the view that saves a `{% post ... edits=form %}`. A post with no marker is saved as it is.

    `stored_form` takes the view's arguments, and gives the form as the page would show it now. The view runs in the
    transaction that checked it, so it must make no outward call.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
            if MARKER not in request.POST:
                return view(request, *args, **kwargs)
            with transaction.atomic():
                lock(request.project)
                form = stored_form(request, *args, **kwargs)
                both = edits_of(form, request.POST)
                taken = chosen_changes(request, both)
                if taken is None:
                    words = {name: (form[name].label, in_words(form[name], both.theirs[name])) for name in both.changed}
                    return saved_meanwhile(request, both, words)
                posted = request.POST.copy()
                for name, values in taken.items():
                    posted.setlist(name, values)
                request.POST = posted  # type: ignore[assignment]
                return view(request, *args, **kwargs)

        return checked

    return decorate


def chosen_changes(request: Request, both: Edits) -> JsonObject | None:
    """Those of the other person's changes that are to be kept. None if the poster has yet to see them and choose."""
    choice = request.POST.get("on_conflict")
    if not both.changed or choice == f"mine:{both.stamp}":
        return {}
    return both.taken() if choice == f"combine:{both.stamp}" else None


def saved_meanwhile(request: Request, both: Edits, words: dict[str, tuple[Any, Any]]) -> HttpResponse:
    """The refusal, which shows inside the form. `words` has the label and the stored value of each changed field."""
    if not is_htmx(request):
        labels = ", ".join(str(words[name][0]) for name in both.changed)
        said = f"This was changed after you opened it: {labels}. Nothing was overwritten. Go back, and save it again."
        return refusal_page(request, 409, said)
    changes = [(*words[name], name in both.clashes) for name in both.changed]
    return question(render(request, "shared/saved_meanwhile.html", {"changes": changes, "edits": both}, status=409))


def question(refusal: HttpResponse) -> HttpResponse:
    """Marks a refusal as markup to show inside the form, with controls that the next post will carry."""
    refusal["Golden-Question"] = "yes"
    return refusal
