from django import forms


class JudgeCapForm(forms.Form):
    questions = forms.IntegerField(min_value=0, label="Questions a day", help_text="With 0, no session is judged.")
