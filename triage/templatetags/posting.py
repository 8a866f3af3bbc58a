"""The form that every screen posts with. Available in every template."""

from typing import Any

from django import template
from django.template import RequestContext
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from triage.forms.editing import MARKER, marker_of
from triage.templatetags.common import to

register = template.Library()


@register.simple_block_tag(takes_context=True)
def post(
    context: RequestContext, content: str, name: str, *args: str | int, edits: Any = None, **attrs: str
) -> SafeString:
    """A form that posts to a route in the current project. A refusal shows inside it, and what was typed stays.

    Keywords become attributes: `hx_confirm="Sure?"` is `hx-confirm`. It does not use `hx-boost`, which would put the
    route in the address bar, where it cannot be reloaded, and load the form's links without their scripts.

    What is typed and not sent is kept by static/keeping.js, unless the form or the field has `autocomplete="off"`.
    `edits` is the Django form, with its stored values, of a view that has `@edits`. `name` may be a path.
    """
    keeps = {} if attrs.get("autocomplete") == "off" else {"data_keep": "yes"}
    attrs = {"hx_target": "body", "hx_swap": "innerHTML show:window:top", "autocomplete": "off"} | keeps | attrs
    if edits:
        content = format_html('<input type="hidden" name="{}" value="{}">{}', MARKER, marker_of(edits), content)
    return format_html(
        '<form method="post" action="{0}" hx-post="{0}" hx-disinherit="*"{1}>'
        '<input type="hidden" name="csrfmiddlewaretoken" value="{2}">{3}</form>',
        name if name.startswith("/") else to(context, name, *args),
        format_html_join("", ' {}="{}"', ((key.replace("_", "-"), value) for key, value in attrs.items() if value)),
        context["csrf_token"],
        content,
    )
