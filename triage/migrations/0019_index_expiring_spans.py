from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0018_operations"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="spanbundle",
            index=models.Index(fields=["project", "expires_at"], name="triage_span_project_e4074f_idx"),
        ),
    ]
