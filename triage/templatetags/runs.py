"""The sentences on the pages of runs, their results and a case's history."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.core.text import counted
from triage.core.transcript import Transcript
from triage.models.runs import Result, Run
from triage.queries.history import Break
from triage.queries.recent_results import LastResult
from triage.templatetags.common import ago, badge, percent
from triage.templatetags.figures import dollars, duration

register = template.Library()

#: The counts of a comparison with the baseline that are only mentioned when they are not zero.
_OTHER_MOVES = {
    "unproven_pass": "now passing as an outage would",
    "became_undecided": "became undecided",
    "changed": "changed",
    "removed": "no longer run",
    "jumps": "jumped in turns, tokens or cost",
}
_FIRST_TRIES_SHOWN = 5


@register.filter
def live_mark(run: Run) -> str:
    """A badge to follow the agent's name if it was live. It brings its own space, so that a comma can come next."""
    if not run.agent_is_live:
        return ""
    return SafeString(
        ' <span class="badge is-warning" title="It does not take all its tools from fixtures">Live</span>'
    )


@register.filter
def starter(run: Run) -> str:
    if run.scheduled:
        return "the schedule"
    return str(run.started_by or "Golden")


@register.filter
def number_and_notes(run: Run) -> str:
    """Such as "#7 · scheduled · 12 cached"."""
    parts = [f"#{run.pk}"]
    if run.scheduled:
        parts.append("scheduled")
    if run.trials_cached:
        parts.append(f"{run.trials_cached:,} cached")
    return " · ".join(parts)


@register.filter
def compare_query(run: Run) -> str:
    """The query that compares a run with the one it reran, or else with its baseline."""
    before = run.rerun_of_id or run.baseline_id
    if before:
        return f"before={before}&after={run.pk}"
    return f"after={run.pk}"


@register.filter
def since_baseline(run: Run) -> str:
    counts = run.totals["since_baseline"]
    parts = [f"{counts['regressed']} regressed", f"{counts['fixed']} fixed"]
    for name, words in _OTHER_MOVES.items():
        if counts.get(name):
            parts.append(f"{counts[name]} {words}")
    return f"Since run #{run.baseline_id}: {', '.join(parts)}."


@register.filter
def these_cases(count: int) -> str:
    if count == 1:
        return "this 1 case"
    return f"these {count:,} cases"


@register.filter
def outage_passes(count: int) -> str:
    return f"An agent that is down, or refuses everything, would also pass {counted(count, 'case')} that passed here."


@register.filter
def other_terms(run: Run) -> str:
    """How a run of the whole set differs from what the project's gate asks. Blank if it does not."""
    notes = []
    if run.behind_the_set:
        notes.append("This release was not the set in force.")
    if run.whole_set and run.block_at != run.project.block_at:
        notes.append(f"This run blocks at {run.block_at} severity, and the project at {run.project.block_at}.")
    return " ".join(notes)


@register.filter
def score_caption(run: Run) -> str:
    rules = sum(run.totals.get("house_rules", {}).values())
    caption = f"Score, weighted by severity, of {these_cases(run.case_count - rules)}"
    if rules:
        caption += f", without {counted(rules, 'house rule')}"
    variants = run.totals.get("variants", {})
    if troubled := sum(variants.values()) - variants.get("pass", 0):
        caption += f". It leaves out {counted(troubled, 'variant')} that did not pass"
    return caption


@register.filter
def reliability(pass_hat_k: dict[str, float]) -> str:
    """The chance for the first few numbers of tries, and for the greatest."""
    parts = []
    for place, (tries, chance) in enumerate(pass_hat_k.items(), start=1):
        if place <= _FIRST_TRIES_SHOWN or place == len(pass_hat_k):
            parts.append(f"{percent(chance)} for {tries}")
    return ", ".join(parts)


@register.filter
def cases_heading(wanted: dict[str, str]) -> str:
    """The heading of a run's results, with each filter that narrows them."""
    heading = "Cases"
    for name, value in wanted.items():
        if name == "flaky":
            part = "flaky"
        elif name == "outage":
            part = "passes that an outage would also get"
        elif name == "verdict":
            part = badge(value)
        else:
            part = f"{name} {value or 'not given'}"
        heading = format_html("{} · {}", heading, part)
    return heading


@register.filter
def trial_notes(result: Result) -> str:
    notes = []
    if result.flaky:
        notes.append("flaky")
    if result.trials_cached:
        notes.append("cached")
    return " · ".join(notes)


@register.filter
def turns_and_usage(transcript: Transcript) -> str:
    usage = transcript.usage
    parts = [counted(transcript.turns, "turn")]
    if usage.tokens is not None:
        parts.append(f"{usage.tokens:,} tokens")
    if usage.cost_usd is not None:
        parts.append(dollars(usage.cost_usd))
    if usage.seconds is not None:
        parts.append(duration(usage.seconds))
    return " · ".join(parts)


@register.filter
def where_it_ran(last: LastResult) -> SafeString:
    sentence = format_html("In {}, on {}.", _link(last.result), last.result.run.agent_label)
    if last.passed_since:
        since = " It has passed since, in {}, but only a run of the whole set changes the gate."
        sentence += format_html(since, _link(last.passed_since))
    return sentence


@register.filter
def stretch_tone(stretch: Break) -> str:
    if stretch.unproven_pass:
        return "is-warning"
    return "" if stretch.fixed_in else "is-fail"


@register.filter
def when_it_broke(stretch: Break) -> SafeString:
    failure = stretch.first_failure
    if stretch.earliest_failure:
        return format_html(
            "On {} it broke again in {}, {}. It had first failed there in {}.",
            failure.run.agent_label,
            _link(failure),
            ago(failure.run.created_at),
            _link(stretch.earliest_failure),
        )
    verb = "first broke in" if stretch.last_pass else "failed from its first result, in"
    return format_html(
        "On {} it {} {}, {}.", failure.run.agent_label, verb, _link(failure), ago(failure.run.created_at)
    )


@register.filter
def when_it_had_passed(stretch: Break) -> str:
    passed = stretch.last_pass
    if not passed:
        return ""
    sentence = f"It had passed in run #{passed.run_id}"
    if passed.run.agent_label != stretch.first_failure.run.agent_label:
        sentence += f", on {passed.run.agent_label}"
    if moved := stretch.moved:
        sentence += f", but the {' and the '.join(moved)} changed in between, so it may not be a regression"
    return f"{sentence}."


@register.filter
def when_it_was_fixed(stretch: Break) -> str:
    if stretch.unproven_pass:
        return format_html("It passed in {}, but an outage would have too.", _link(stretch.unproven_pass))
    if not stretch.fixed_in:
        return ""
    verb = "passed again" if stretch.last_pass else "passed"
    return format_html("It {} in {}.", verb, _link(stretch.fixed_in))


def _link(result: Result) -> SafeString:
    return format_html('<a href="{}">run #{}</a>', result.get_absolute_url(), result.run_id)
