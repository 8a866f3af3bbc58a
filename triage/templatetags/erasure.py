"""Sentences that say what purging a case would take with it."""

from django import template
from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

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
