from django import forms

from triage.core.traffic.flag_rules import RULES, FlagRules
from triage.forms.base import cleaned
from triage.forms.redaction import Lines


class FlagRulesForm(forms.Form):
    on = forms.MultipleChoiceField(required=False, choices=[(name, rule.title) for name, rule in RULES.items()])
    escalation_tools = Lines(label="Tools that hand over", help_text="One a line. A * stands for anything.")
    tool_errors = forms.IntegerField(min_value=1, max_value=1000, label="At least this many failed calls")
    most_calls = forms.IntegerField(min_value=1, max_value=1000, label="More than this many calls")
    repeats = forms.IntegerField(min_value=2, max_value=1000, label="At least this many times, with the same arguments")
    low_percent = forms.IntegerField(
        min_value=0, max_value=99, label="At most this percentage of the top rating", help_text="40 is 2 of 5."
    )
    rating_top = forms.IntegerField(
        min_value=1, max_value=1000, label="The top rating", help_text="For a session that does not give its scale."
    )
    corrections = Lines(6, label="Phrases of correction", help_text="One a line, in your users' language.")
    complaints = Lines(6, label="Phrases of complaint", help_text="One a line, in your users' language.")

    def rules(self) -> FlagRules:
        return FlagRules.from_json(cleaned(self))
