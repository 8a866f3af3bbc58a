"""The sentences on the pages of releases."""

from collections.abc import Iterable

from django import template
from django.template import RequestContext
from django.template.defaultfilters import pluralize
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from triage.core.values import JsonObject
from triage.models.releases import Release
from triage.queries.cases import names_of
from triage.templatetags.common import to

register = template.Library()


@register.filter
def cases_and_variants(release: Release, manifest: JsonObject) -> str:
    sentence = f"{release.case_count} case{pluralize(release.case_count)}"
    if variants := manifest.get("variants"):
        sentence += f", {variants} variant{pluralize(variants)}"
    return sentence


@register.filter
def reason_and_approvers(record: JsonObject) -> str:
    parts = []
    if reason := record.get("reason"):
        parts.append(reason)
    if approvers := record.get("approvers"):
        parts.append(f"Approved by {', '.join(approvers)}")
    return " · ".join(parts)


@register.simple_tag(takes_context=True)
def case_links(context: RequestContext, keys: Iterable[str]) -> SafeString:
    links = [(to(context, "case", key), name) for key, name in names_of(context["project"], list(keys)).items()]
    return format_html_join(", ", '<a href="{}">{}</a>', links)


@register.simple_tag(takes_context=True)
def export_command(context: RequestContext, server: str) -> str:
    return f"goldenapp export tests/golden --project {context['project'].slug} --server {server}"
