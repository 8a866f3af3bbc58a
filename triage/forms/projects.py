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


class ProofPolicyForm(forms.Form):
    requires_proof = forms.BooleanField(required=False)
