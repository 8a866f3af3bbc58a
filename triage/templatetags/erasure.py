"""Sentences that say what erasing, redacting or purging would take with it."""

from django import template
from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from triage.core.text import counted
from triage.queries.copies import CaseCopy, Copies
from triage.queries.erasure import Purge

register = template.Library()


@register.filter
def case_deleted(purge: Purge) -> str:
    versions = f"{purge.versions} version{pluralize(purge.versions)}"
    results = f"{purge.results} result{pluralize(purge.results)}"
    return f"The case is deleted, with {versions}, {results}, and their reviews, comments and trials."


@register.filter
def variants_deleted(purge: Purge) -> SafeString:
    keys = [(variant.key,) for variant in purge.cases[1:]]
    return format_html("So are its variants: {}.", format_html_join(" ", "<code>{}</code>", keys))


@register.filter
def releases_withdrawn(purge: Purge) -> SafeString:
    releases = [(release.get_absolute_url(), release.name) for release in reversed(purge.releases)]
    links = format_html_join(", ", '<a href="{}">{}</a>', releases)
    verb = "is" if len(releases) == 1 else "are"
    return format_html("{} {} withdrawn.", links, verb)


@register.filter
def copies_found(copies: Copies) -> str:
    counts = {"session": len(copies.sessions), "case": len(copies.cases), "release": len(copies.releases)}
    counts["other record"] = sum(place.count for place in copies.places)
    found = [counted(count, noun) for noun, count in counts.items() if count]
    if copies.has_more_sessions:
        found[0] = f"more than {found[0]}"
    subjects = ["parts of this session"] if copies.erasing else []
    if copies.text:
        subjects.append(f"“{copies.text}”")
    subject = " or ".join(subjects)
    if not found:
        return f"Golden found {subject} nowhere{' else' if copies.erasing else ''}."
    return f"Golden found {subject} in {', '.join(found)}. Nothing is changed yet."


@register.filter
def what_it_holds(copy: CaseCopy) -> str:
    sentences = []
    if copy.is_made_from_it:
        sentences.append("It was made from this session.")
    else:
        if copy.borrowed:
            sentences.append(f"It has the answers that this session got from {', '.join(sorted(copy.borrowed))}.")
        if copy.in_intent:
            sentences.append("Its intent has a word that only this session says.")
    if copy.parts:
        sentences.append(f"The text is in {', '.join(sorted(copy.parts))}.")
    return " ".join(sentences)


@register.filter
def what_a_purge_takes(purge: Purge) -> str:
    sentences = []
    if variants := purge.cases[1:]:
        sentences.append(f"Its variants go with it: {', '.join(variant.key for variant in variants)}.")
    if purge.releases:
        sentences.append(f"A purge withdraws {', '.join(release.name for release in reversed(purge.releases))}.")
    return " ".join(sentences)


@register.filter
def notes_offer(copies: Copies) -> str:
    return f"Replace it in {', '.join(place.name.lower() for place in copies.places if place.are_notes)}"
