"""What a browser would post from a page's form, for tests that need no browser."""

import re
from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._open, self._in_template = {}, None, False

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._in_template |= tag == "template"
        name, value = attrs.get("name"), attrs.get("value", "")
        if self._in_template:
            return
        if tag == "input" and name and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.values.setdefault(name, []).append(value if attrs.get("type") == "hidden" else value.replace("\n", ""))
        elif tag in ("textarea", "select"):
            self._open, self.values[name] = (tag, name), [""] if tag == "textarea" else []
        elif tag == "option" and self._open and ("selected" in attrs or not self.values[self._open[1]]):
            self.values[self._open[1]] = [value]

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]][0] += data

    def handle_endtag(self, tag):
        self._in_template &= tag != "template"
        if self._open and tag == self._open[0]:
            if tag == "textarea":
                self.values[self._open[1]] = [self.values[self._open[1]][0].removeprefix("\n").replace("\n", "\r\n")]
            self._open = None


def form_values(html):
    """Each control's values by name, with line ends rewritten as browsers rewrite them."""
    controls = _Controls()
    controls.feed(re.sub(r"\r\n?", "\n", html))
    return controls.values
