from django import forms

from triage.models.projects import TeamSize


class ProjectForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=100, help_text="One project for each agent product.")
    team_size = forms.ChoiceField(
        label="How many of you write and review cases?",
        choices=TeamSize.choices,
        initial=TeamSize.TEAM,
        widget=forms.RadioSelect,
        help_text="Trying Golden alone? Choose Just me. An admin can change this later, and every release states it.",
    )


class SettingsForm(ProjectForm):
    # Not a checkbox: a post that leaves it out must not turn it off.
    blind_review = forms.ChoiceField(
        label="When do reviewers see each other's verdicts?",
        choices=[("on", "Blind review: only after giving their own"), ("off", "At once")],
        required=False,
        widget=forms.RadioSelect,
        help_text="It keeps the first opinion from steering the second. A change's writers always see each verdict.",
    )


class ProofPolicyForm(forms.Form):
    requires_proof = forms.BooleanField(required=False)
