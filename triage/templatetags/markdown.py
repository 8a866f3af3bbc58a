"""A message's Markdown as HTML that loads nothing, links nowhere and hides none of what was said."""

import html
import re
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

from django.utils.html import format_html
from django.utils.safestring import SafeString

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

#: In characters. A longer message is shown as written, so that it cannot slow the page.
_LONGEST = 20_000
#: Markdown fills a table's short rows, so a small message can ask for very many cells.
_MOST_CELLS = 5_000
_MAY_HOLD_MARKS = re.compile(r"[*`|]|~~|\]\(|^[ \t]*([-+#>]|\d+[.)])", re.MULTILINE)
_LOOKS_LIKE_JSON = re.compile(r'\s*(\[\s*)*(\{\s*"|\[\s*")')
#: Marks that belong to an id, a mask or a sum: `__init__`, `****1234`, `***-**-1234`, `2*3`.
_NOT_EMPHASIS = re.compile(r"_+|\*{4,}|(?<=[0-9A-Za-z])\*+(?=[0-9A-Za-z])|(?<![^\s-])\*+(?=-)")
_MARKS = frozenset("*_`~#>|:-+.()[]<\\\"'")
_TAG = re.compile("<[^>]*>")
_UNMARKED = {"paragraph_open", "paragraph_close", "inline", "text", "softbreak", "hardbreak"}


def as_html(text: str) -> SafeString:
    """Rendered if it has Markdown and that loses none of it, and otherwise exactly as written."""
    if _is_small(text) and _MAY_HOLD_MARKS.search(text) and not _LOOKS_LIKE_JSON.match(text):
        tokens = _flat(_parser().parse(text))
        if any(token.type not in _UNMARKED for token in tokens):
            rendered = _render(tokens)
            if _shows_all_of(text, rendered, tokens):
                return SafeString(f'<div class="text markdown">{rendered}</div>')
    return format_html('<p class="text">{}</p>', text)


def _is_small(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    lines = text.splitlines()
    return len(lines) * max((line.count("|") for line in lines), default=0) <= _MOST_CELLS


def without_marks(text: str) -> str:
    """The words alone, for quoting the start of a message on one line."""
    spaced = re.sub("<(br|p|li|td|th|pre)\\b", r" \g<0>", as_html(text))
    return html.unescape(_TAG.sub("", spaced)).strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Left off: HTML, entities, images, references, and the blocks that an indent or an underline makes by accident.
    blocks = ["list", "table", "fence", "blockquote", "heading", "hr"]
    inline = ["newline", "escape", "backticks", "emphasis", "strikethrough", "link"]
    parser = MarkdownIt("zero").enable(blocks + inline)
    parser.inline.ruler.before("emphasis", "not_emphasis", _keep_as_text)
    parser.normalizeLink = str  # type: ignore[method-assign, assignment]
    return parser


def _keep_as_text(state: "StateInline", silent: bool) -> bool:
    marks = _NOT_EMPHASIS.match(state.src, state.pos, state.posMax)
    if not marks:
        return False
    if not silent:
        state.pending += marks[0]
    state.pos = marks.end()
    return True


def _flat(blocks: list["Token"]) -> list["Token"]:
    return [token for block in blocks for token in (block, *(block.children or ()))]


def _render(tokens: list["Token"]) -> str:
    """No attribute comes from the text but a list item's number, so there is nothing to inject into."""
    parts, target = [], ""
    for token in tokens:
        content = html.escape(token.content)
        match token.type:
            case "text":
                parts.append(content)
            case "softbreak" | "hardbreak":
                parts.append("<br>")
            case "code_inline":
                parts.append(f"<code>{content}</code>")
            case "fence":
                language = f'<span class="label">{html.escape(token.info)}</span>' if token.info else ""
                parts.append(f"<pre>{language}{content}</pre>")
            case "link_open":
                target = " ".join(map(str, token.attrs.values()))
            case "link_close":
                parts.append(f' <span class="muted">({html.escape(target)})</span>')
            case "heading_open":  # It is no heading of the page.
                parts.append('<p class="heading">')
            case "heading_close":
                parts.append("</p>")
            case "list_item_open" if token.info:
                parts.append(f'<li value="{int(token.info)}">')
            case "table_open":
                parts.append('<div class="records" tabindex="0"><table>')
            case "table_close":
                parts.append("</table></div>")
            case _ if token.tag and not token.hidden:
                parts.append(f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>")
    return "".join(parts)


def _shows_all_of(text: str, rendered: str, tokens: list["Token"]) -> bool:
    """Markdown drops a row's surplus cells, and whatever is nested too deeply."""
    numbers = "".join(str(int(token.info)) for token in tokens if token.type == "list_item_open" and token.info)
    lost = Counter(text) - Counter(html.unescape(_TAG.sub("", rendered)) + numbers)
    return all(char in _MARKS or char.isspace() for char in lost)
