"""Whether one check is surely as strict as another. Where that cannot be shown, the answer is no."""

from collections.abc import Mapping, Sequence

from triage.core.bipartite import all_placed
from triage.core.cases.expect import ArgsFrom, Before, Confirmation, Mention
from triage.core.cases.patterns import Matcher, Pattern, When
from triage.core.cases.reply_fields import fields_of
from triage.core.checks.pairing import Group
from triage.core.text import Edges, found, normalise
from triage.core.values import MISSING, JsonObject, same


def is_within(narrow: Pattern, wide: Pattern) -> bool:
    """Every call that fits `narrow` fits `wide`, and every call that it bans, `wide` bans."""
    return (
        narrow.tool == wide.tool
        and wide.succeeds in (None, narrow.succeeds)
        and (wide.args is None or same(wide.args, narrow.args))
        and all(same(value, narrow.args_contain.get(key, MISSING)) for key, value in wide.args_contain.items())
        and _all_implied(narrow.args_match, wide.args_match)
        and _when_is_within(narrow.when, wide.when)
    )


def _when_is_within(narrow: When | None, wide: When | None) -> bool:
    if wide is None:
        return True
    # With other arguments to agree in, another look-up is the latest, so neither covers the other.
    if narrow is None or narrow.tool != wide.tool or set(narrow.same) != set(wide.same):
        return False
    return _all_implied(narrow.result_match, wide.result_match)


def _all_implied(narrow: Mapping[str, Matcher], wide: Mapping[str, Matcher]) -> bool:
    return all(path in narrow and _implies(narrow[path], matcher) for path, matcher in wide.items())


def _implies(narrow: Matcher, wide: Matcher) -> bool:
    allowed = narrow.one_of if narrow.equals is MISSING else [narrow.equals]
    choices = wide.one_of
    return (
        (wide.equals is MISSING or same(wide.equals, narrow.equals))
        and (wide.contains is MISSING or same(wide.contains, narrow.contains))
        and (choices is None or (allowed is not None and all(any(same(a, c) for c in choices) for a in allowed)))
        and wide.regex in (None, narrow.regex)
        and wide.present in (None, narrow.present)
        and (wide.min is None or (narrow.min is not None and narrow.min >= wide.min))
        and (wide.max is None or (narrow.max is not None and narrow.max <= wide.max))
    )


def steps_keep(old: Sequence[Group], new: Sequence[Group]) -> bool:
    """Whoever takes the new steps has taken the old: each old group is met by its own stretch of new groups."""
    rest = iter(new)
    for group in old:
        stretch: list[Pattern] = []
        while not all_placed([at for at, p in enumerate(stretch) if is_within(p, wanted)] for wanted in group):
            if (more := next(rest, None)) is None:
                return False
            stretch += more
    return True


def ban_keeps(old: Pattern, new: Pattern) -> bool:
    return is_within(old, new)


def order_keeps(old: Before, new: Before) -> bool:
    return is_within(new.first, old.first) and is_within(old.then, new.then)


def source_keeps(old: ArgsFrom, new: ArgsFrom) -> bool:
    """A value that stands at one place in a result is also somewhere in it."""
    return new.replace(at=None) == old


def schema_keeps(old: JsonObject, new: JsonObject) -> bool:
    """Only lists of fields can be compared: each old field is still there, no less needed and of no wider a kind."""
    if not old:
        return True
    was, now = fields_of(old), fields_of(new)
    if was is None or now is None:
        return False
    by_name = {field.name: field for field in now}
    for field in was:
        kept = by_name.get(field.name)
        if kept is None or field.kind not in ("any", kept.kind) or (field.required and not kept.required):
            return False
    return True


def state_keeps(old: Mapping[str, Matcher], new: Mapping[str, Matcher]) -> bool:
    return _all_implied(new, old)


def confirmation_keeps(old: Confirmation, new: Confirmation) -> bool:
    """It covers every call that it did, and each phrase that will now do holds one that did before."""
    no_new_phrase = all(any(_is_part(was, now, Edges.WHOLE_WORDS) for was in old.phrases) for now in new.phrases)
    return no_new_phrase and is_within(old.call, new.call)


def mention_keeps(old: Mention, new: Mention) -> bool:
    """Each phrase that will now do holds one that did before."""
    olds, news = ([one] if isinstance(one, str) else one for one in (old, new))
    return all(any(_is_part(was, now, Edges.WORD_START) for was in olds) for now in news)


def forbidden_keeps(old: str, new: str) -> bool:
    return _is_part(new, old, Edges.ANYWHERE)


def _is_part(part: str, whole: str, edges: Edges) -> bool:
    return normalise(part) in normalise(whole) and found(part, whole, edges)
