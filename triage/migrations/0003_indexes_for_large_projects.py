from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('triage', '0002_session_search'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='result',
            name='triage_resu_case_id_0d4194_idx',
        ),
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['project', 'state', 'id'], name='case_by_state'),
        ),
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['project', 'in_force', 'retirement', 'mark', 'id', 'key'], name='case_in_force'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(fields=['case', 'key', '-id'], name='result_history'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('parent', ''), _negated=True), fields=['run', 'parent'], name='result_of_variant'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(condition=models.Q(('parent', ''), models.Q(('verdict', 'pass'), _negated=True)), fields=['run', 'key'], name='result_troubled'),
        ),
        migrations.AddIndex(
            model_name='version',
            index=models.Index(fields=['id', 'number', 'state'], name='version_in_brief'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(condition=models.Q(('ending', ''), ('verdict', 'dispute')), fields=['proposal'], name='review_open'),
        ),
    ]
