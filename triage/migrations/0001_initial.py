from typing import Any

import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import triage.models.fields
import triage.models.reminders
from django.conf import settings
from django.db import migrations, models
from django.db.migrations.operations.base import Operation


class AtOnce(Operation):
    """Applies the operations to the state, and then creates each table in its final shape.

    One at a time, they would rebuild SQLite's tables over and over, and a first start would take twice as long.
    """

    def __init__(self, operations: list[Operation]) -> None:
        self.operations = operations

    def state_forwards(self, app_label: str, state: Any) -> None:
        vars(state).pop("apps", None)
        for operation in self.operations:
            operation.state_forwards(app_label, state)

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        for model in to_state.apps.get_app_config(app_label).get_models():
            schema_editor.create_model(model)

    def database_backwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        for model in from_state.apps.get_app_config(app_label).get_models():
            schema_editor.delete_model(model)


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    steps: list[Operation] = [
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField(blank=True)),
                ('options', triage.models.fields.JsonText(default=dict)),
                ('timeout', models.FloatField(default=120)),
                ('sealed_secrets', models.TextField(blank=True)),
                ('secret_names', triage.models.fields.JsonText(default=list)),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('http', 'HTTP endpoint'), ('model', 'Model with a prompt'), ('replay', 'Scripted replay'), ('recorded', 'Recorded transcripts')], default='http', max_length=10)),
                ('version', models.CharField(blank=True, max_length=100)),
                ('concurrency', models.PositiveIntegerField(default=4)),
                ('stands_for_ci', models.BooleanField(default=False)),
                ('is_current', models.BooleanField(default=False)),
                ('takes_fixtures', models.BooleanField(null=True)),
                ('live_in_run', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Intent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('size', models.PositiveIntegerField()),
                ('share', models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(unique=True)),
                ('name', models.CharField(max_length=100)),
                ('team_size', models.CharField(choices=[('team', 'Three or more: two approvals from people who did not edit the change'), ('pair', 'Two: the last editor submits, and the other person approves'), ('solo', "Just me: one approval, which may be the author's own")], default='team', max_length=4)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('agent_label', models.TextField()),
                ('on_current_agent', models.BooleanField()),
                ('agent_is_live', models.BooleanField(default=False)),
                ('judge_label', models.TextField(blank=True)),
                ('judge_versions', triage.models.fields.JsonText(default=list)),
                ('model_versions', triage.models.fields.JsonText(default=list)),
                ('warnings', triage.models.fields.JsonText(default=list)),
                ('title', models.TextField()),
                ('purpose', models.CharField(choices=[('regular', 'Regular'), ('admission', 'Admission'), ('confirmation', 'Confirmation')], default='regular', max_length=15)),
                ('whole_set', models.BooleanField(default=False)),
                ('scheduled', models.BooleanField(default=False)),
                ('live', models.BooleanField(default=False)),
                ('use_cache', models.BooleanField(default=False)),
                ('block_at', models.CharField(default='medium', max_length=10)),
                ('min_score', models.FloatField(null=True)),
                ('max_jump_percent', models.FloatField(null=True)),
                ('jumped', models.BooleanField(default=False)),
                ('jumps_accepted', models.BooleanField(default=False)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('finished', 'Finished'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('trials_asked', models.PositiveIntegerField(default=3)),
                ('trials_planned', models.PositiveIntegerField()),
                ('trials_done', models.PositiveIntegerField(default=0)),
                ('trials_cached', models.PositiveIntegerField(default=0)),
                ('gate', models.CharField(blank=True, max_length=10)),
                ('decision', triage.models.fields.JsonText(default=dict)),
                ('counts', triage.models.fields.JsonText(default=dict)),
                ('totals', triage.models.fields.JsonText(default=dict)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('is_demo', models.BooleanField(default=False)),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='CannedCase',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=100)),
                ('count', models.PositiveIntegerField()),
                ('entries', triage.models.fields.JsonText()),
                ('agent', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='canned', to='triage.agent')),
            ],
        ),
        migrations.CreateModel(
            name='Case',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=100)),
                ('needs_admission', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('in_review', 'In review'), ('disputed', 'Disputed'), ('approved', 'Approved'), ('superseded', 'Superseded'), ('withdrawn', 'Withdrawn'), ('retired', 'Retired')], default='draft', max_length=10)),
                ('title', models.TextField(blank=True)),
                ('severity', models.CharField(max_length=10)),
                ('bucket', models.CharField(blank=True, max_length=20)),
                ('provenance', models.CharField(blank=True, max_length=20)),
                ('tags', triage.models.fields.JsonText(default=list)),
                ('search_text', models.TextField(blank=True)),
                ('last_verdict', models.CharField(blank=True, max_length=15)),
                ('owner', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='cases', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='CaseImport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('case', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='last_import', to='triage.case')),
            ],
        ),
        migrations.CreateModel(
            name='FailureMode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('fixed_on', models.DateField(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('cases', models.ManyToManyField(related_name='failure_modes', to='triage.case')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='failure_modes', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=10)),
                ('host', models.CharField(max_length=255)),
                ('seen_at', models.DateTimeField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('kind', 'host'), name='heartbeat_once')],
            },
        ),
        migrations.CreateModel(
            name='Identity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issuer', models.CharField(max_length=500)),
                ('subject', models.CharField(max_length=255)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='identities', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=50)),
                ('subject', models.BigIntegerField()),
                ('lane', models.CharField(blank=True, max_length=100)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('not_before', models.DateTimeField(default=django.utils.timezone.now)),
                ('sent_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lease_token', models.CharField(blank=True, max_length=32)),
                ('lease_until', models.DateTimeField(null=True)),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(models.Q(('lane', ''), _negated=True), models.Q(('lease_token', ''), _negated=True)), fields=('lane',), name='job_one_a_lane')],
            },
        ),
        migrations.CreateModel(
            name='LastReview',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('case', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='last_review', to='triage.case')),
            ],
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('author', 'Author'), ('reviewer', 'Reviewer'), ('admin', 'Admin')], max_length=10)),
                ('is_active', models.BooleanField(default=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('scope', models.CharField(choices=[('full', 'Everything that you can do'), ('sessions', 'Only sending and flagging sessions'), ('ci', 'Only fetching releases, runs, and sending drafts')], default='full', max_length=10)),
                ('hashed', models.CharField(max_length=64, unique=True)),
                ('ending', models.CharField(max_length=4)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('revoked_at', models.DateTimeField(null=True)),
                ('member', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='triage.member')),
            ],
        ),
        migrations.CreateModel(
            name='Probe',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message', models.TextField(blank=True)),
                ('entry_state', triage.models.fields.JsonText(default=dict)),
                ('tool_result', triage.models.fields.JsonText(default=dict)),
                ('outcome', triage.models.fields.JsonText(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('agent', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.agent')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField()),
                ('detail', models.TextField(blank=True)),
                ('path', models.TextField()),
                ('status', models.CharField(default='waiting', max_length=10)),
                ('trouble', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('to', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Judge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField(blank=True)),
                ('options', triage.models.fields.JsonText(default=dict)),
                ('timeout', models.FloatField(default=120)),
                ('sealed_secrets', models.TextField(blank=True)),
                ('secret_names', triage.models.fields.JsonText(default=list)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('meant_for', models.CharField(max_length=100)),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('author', 'Author'), ('reviewer', 'Reviewer'), ('admin', 'Admin')], max_length=10)),
                ('hashed', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('invited_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='FlagSettings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rules', triage.models.fields.JsonText(default=dict)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='FieldMapping',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('paths', triage.models.fields.JsonText()),
                ('saved_at', models.DateTimeField(auto_now=True)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='field_mappings', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='EarlyFlag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('origin', models.CharField(max_length=32)),
                ('reason', models.CharField(max_length=20)),
                ('sealed_note', models.TextField()),
                ('created_at', models.DateTimeField(auto_now_add=True, db_index=True)),
                ('flagged_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(max_length=50)),
                ('subject', models.CharField(max_length=250)),
                ('facts', triage.models.fields.JsonText(default=dict)),
                ('at', models.DateTimeField(auto_now_add=True)),
                ('actor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='audit', to='triage.project')),
            ],
        ),
        migrations.AddField(
            model_name='agent',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='agents', to='triage.project'),
        ),
        migrations.CreateModel(
            name='Proposal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('version', 'Version'), ('retirement', 'Retirement'), ('known_failure', 'Known failure')], max_length=15)),
                ('status', models.CharField(choices=[('open', 'Open'), ('accepted', 'Accepted'), ('closed', 'Closed')], db_index=True, default='open', max_length=10)),
                ('reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('accepted_at', models.DateTimeField(null=True)),
                ('accepted_under', models.CharField(blank=True, choices=[('team', 'Three or more: two approvals from people who did not edit the change'), ('pair', 'Two: the last editor submits, and the other person approves'), ('solo', "Just me: one approval, which may be the author's own")], max_length=4)),
                ('until', models.DateField(null=True)),
                ('with_version', models.BooleanField(default=False)),
                ('failing_on', models.TextField(blank=True)),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='proposals', to='triage.case')),
                ('owner', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('proposed_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('successor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='triage.case')),
            ],
        ),
        migrations.AddField(
            model_name='case',
            name='mark',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='triage.proposal'),
        ),
        migrations.AddField(
            model_name='case',
            name='retirement',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='triage.proposal'),
        ),
        migrations.CreateModel(
            name='RedactionSettings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('patterns', triage.models.fields.JsonText(default=list)),
                ('exceptions', triage.models.fields.JsonText(default=list)),
                ('retention_days', models.PositiveIntegerField(null=True)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('hash', models.CharField(max_length=12)),
                ('case_count', models.PositiveIntegerField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('withdrawn_at', models.DateTimeField(null=True)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='releases', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Publication',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('published', 'Published'), ('failed', 'Failed')], default='queued', max_length=10)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('branch', models.TextField(blank=True)),
                ('folder', models.TextField(blank=True)),
                ('commit', models.CharField(blank=True, max_length=64)),
                ('pull_request_url', models.TextField(blank=True)),
                ('note', models.TextField(blank=True)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='publications', to='triage.release')),
            ],
        ),
        migrations.CreateModel(
            name='ReleaseFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('text', models.TextField()),
                ('release', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='files', to='triage.release')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Reminders',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by_email', triage.models.fields.JsonText(default=triage.models.reminders._every_event)),
                ('by_webhook', triage.models.fields.JsonText(default=triage.models.reminders._every_event)),
                ('webhook', models.TextField(blank=True)),
                ('read_to', models.BigIntegerField(default=0)),
                ('read_since', triage.models.fields.JsonText(default=list)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='reminders', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Repo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField(blank=True)),
                ('options', triage.models.fields.JsonText(default=dict)),
                ('timeout', models.FloatField(default=120)),
                ('sealed_secrets', models.TextField(blank=True)),
                ('secret_names', triage.models.fields.JsonText(default=list)),
                ('host_keys', models.TextField(blank=True)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('verdict', models.CharField(choices=[('approve', 'Approve'), ('dispute', 'Dispute')], max_length=10)),
                ('comment', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('ending', models.CharField(blank=True, choices=[('', 'Stands'), ('changed', 'The reviewer changed their verdict'), ('signed', 'The reviewer disputed it later'), ('replaced', 'The change was replaced or withdrawn'), ('dismissed', 'An admin settled it for the author'), ('upheld', 'An admin settled it for the reviewer')], max_length=10)),
                ('ended_at', models.DateTimeField(null=True)),
                ('settlement', models.TextField(blank=True)),
                ('proposal', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='triage.proposal')),
                ('reviewer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('settled_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('due_on', models.DateField(null=True)),
                ('opened_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('status', models.CharField(default='grouping', max_length=10)),
                ('trouble', models.TextField(blank=True)),
                ('first_ready_at', models.DateTimeField(null=True)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('closed_at', models.DateTimeField(null=True)),
                ('closed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('owner', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Group',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('score', models.FloatField(default=0)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('like_case', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='triage.case')),
                ('like_mode', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='triage.failuremode')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='triage.round')),
            ],
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('outcome', models.CharField(choices=[('new_mode', 'New failure mode'), ('known_mode', 'Known failure mode'), ('not_a_failure', 'Not a failure'), ('not_worth', 'Not worth a case'), ('later', 'Later'), ('promoted', 'Became a case')], max_length=15)),
                ('lack', models.CharField(blank=True, choices=[('reproducible', 'Not reproducible'), ('representative', 'Not representative'), ('consequential', 'Not consequential'), ('novel', 'Not novel')], max_length=15)),
                ('size', models.PositiveIntegerField()),
                ('at', models.DateTimeField(auto_now_add=True)),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('case', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='triage.case')),
                ('mode', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='triage.failuremode')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='decisions', to='triage.round')),
            ],
        ),
        migrations.CreateModel(
            name='RunDigest',
            fields=[
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='triage.run')),
                ('results', triage.models.fields.JsonText()),
            ],
        ),
        migrations.AddField(
            model_name='run',
            name='agent',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='triage.agent'),
        ),
        migrations.AddField(
            model_name='run',
            name='baseline',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='triage.run'),
        ),
        migrations.AddField(
            model_name='run',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='triage.project'),
        ),
        migrations.AddField(
            model_name='run',
            name='release',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='triage.release'),
        ),
        migrations.AddField(
            model_name='run',
            name='rerun_of',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='triage.run'),
        ),
        migrations.AddField(
            model_name='run',
            name='started_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.CreateModel(
            name='Result',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=100)),
                ('body', models.TextField(blank=True)),
                ('fingerprint', models.CharField(max_length=64)),
                ('digests', triage.models.fields.JsonText(default=dict)),
                ('parent', models.CharField(blank=True, max_length=100)),
                ('severity', models.CharField(blank=True, max_length=10)),
                ('bucket', models.CharField(blank=True, max_length=20)),
                ('intent', models.TextField(blank=True)),
                ('known_failing', triage.models.fields.JsonText(null=True)),
                ('trials_planned', models.PositiveIntegerField()),
                ('trial_verdicts', triage.models.fields.JsonText(default=dict)),
                ('usages', triage.models.fields.JsonText(default=list)),
                ('judges', triage.models.fields.JsonText(default=list)),
                ('trials_cached', models.PositiveIntegerField(default=0)),
                ('verdict', models.CharField(blank=True, max_length=15)),
                ('summary', models.TextField(blank=True)),
                ('flaky', models.BooleanField(default=False)),
                ('blocks', models.BooleanField(default=True)),
                ('case', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='results', to='triage.case')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='results', to='triage.run')),
            ],
        ),
        migrations.CreateModel(
            name='Schedule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('weeks', models.PositiveSmallIntegerField(default=1)),
                ('weekday', models.PositiveSmallIntegerField(default=0)),
                ('hour', models.PositiveSmallIntegerField(default=9)),
                ('zone', models.CharField(default='UTC', max_length=64)),
                ('since', models.DateTimeField(default=django.utils.timezone.now)),
                ('owner', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='triage_schedule', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Session',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.TextField()),
                ('origin', models.CharField(blank=True, max_length=32)),
                ('content_hash', models.CharField(max_length=64)),
                ('summary', models.TextField()),
                ('call_count', models.PositiveIntegerField()),
                ('agent_version', models.TextField(blank=True)),
                ('status', models.TextField(blank=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('received_at', models.DateTimeField(auto_now_add=True)),
                ('flagged_at', models.DateTimeField(null=True)),
                ('triage', models.CharField(blank=True, choices=[('', 'Not flagged'), ('open', 'Waiting for triage'), ('promoted', 'Became a case'), ('dismissed', 'Dismissed')], max_length=10)),
                ('tools', triage.models.fields.JsonText(default=list)),
                ('selections', triage.models.fields.JsonText(default=list)),
                ('stand_ins', triage.models.fields.JsonText(default=list)),
                ('metadata', triage.models.fields.JsonText(default=dict)),
                ('body', triage.models.fields.JsonText()),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='sessions', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Placement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('offered_as', models.CharField(blank=True, max_length=10)),
                ('intent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='placements', to='triage.intent')),
                ('session', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='placement', to='triage.session')),
            ],
        ),
        migrations.AddField(
            model_name='intent',
            name='centre',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.session'),
        ),
        migrations.CreateModel(
            name='Flag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(choices=[('correction', 'The user corrected it'), ('escalation', 'Escalated'), ('complaint', 'Complaint'), ('low_rating', 'Low rating'), ('abandoned', 'Abandoned'), ('long_chain', 'Long chain of calls'), ('tool_error', 'Tool error'), ('incident', 'Incident'), ('other', 'Other')], max_length=20)),
                ('note', models.TextField(blank=True)),
                ('content_hash', models.CharField(max_length=64)),
                ('rule', models.CharField(blank=True, max_length=20)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('flagged_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('session', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='flags', to='triage.session')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('typicality', models.FloatField()),
                ('reason', models.CharField(max_length=20)),
                ('happened_at', models.DateTimeField()),
                ('carried', models.BooleanField(default=False)),
                ('decision', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='entries', to='triage.decision')),
                ('group', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='triage.group')),
                ('round', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='triage.round')),
                ('session', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='triage.session')),
            ],
        ),
        migrations.AddField(
            model_name='case',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='cases', to='triage.session'),
        ),
        migrations.CreateModel(
            name='SessionImport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.TextField(blank=True)),
                ('status', models.CharField(choices=[('receiving', 'Receiving'), ('preview', 'Waiting to be confirmed'), ('queued', 'Queued'), ('running', 'Running'), ('finished', 'Finished'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='receiving', max_length=10)),
                ('mapping', triage.models.fields.JsonText(null=True)),
                ('size', models.BigIntegerField(default=0)),
                ('bytes_read', models.BigIntegerField(default=0)),
                ('created', models.BigIntegerField(default=0)),
                ('updated', models.BigIntegerField(default=0)),
                ('duplicates', models.BigIntegerField(default=0)),
                ('rejected_count', models.BigIntegerField(default=0)),
                ('rejected', triage.models.fields.JsonText(default=list)),
                ('error', models.TextField(blank=True)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='session_imports', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='SessionImportPart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('upload', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='triage.sessionimport')),
            ],
        ),
        migrations.CreateModel(
            name='Sighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('happened_at', models.DateTimeField()),
                ('decision', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='sightings', to='triage.decision')),
                ('mode', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='sightings', to='triage.failuremode')),
                ('session', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sightings', to='triage.session')),
            ],
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('measured_at', models.DateTimeField(null=True)),
                ('seconds', models.FloatField(default=0)),
                ('last_change', models.BigIntegerField(default=0)),
                ('failed_at', models.DateTimeField(null=True)),
                ('figures_json', triage.models.fields.JsonText(default=dict)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='SpanBundle',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('trace', models.CharField(max_length=32)),
                ('conversation', models.CharField(blank=True, max_length=32)),
                ('sealed', models.BinaryField()),
                ('received_at', models.DateTimeField()),
                ('due_at', models.DateTimeField(null=True)),
                ('expires_at', models.DateTimeField(db_index=True, null=True)),
                ('stored_as', models.CharField(blank=True, max_length=32)),
                ('earlier', triage.models.fields.JsonText(null=True)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='span_bundles', to='triage.project')),
                ('sent_by', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Suite',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('release', models.CharField(blank=True, max_length=12)),
                ('tags', triage.models.fields.JsonText(default=list)),
                ('buckets', triage.models.fields.JsonText(default=list)),
                ('severities', triage.models.fields.JsonText(default=list)),
                ('trials', models.PositiveIntegerField(default=3)),
                ('block_at', models.CharField(default='medium', max_length=10)),
                ('min_score', models.FloatField(null=True)),
                ('max_jump_percent', models.FloatField(null=True)),
                ('live', models.BooleanField(default=False)),
                ('cache', models.BooleanField(default=False)),
                ('defined_at', models.DateTimeField()),
                ('cron', models.CharField(blank=True, max_length=100)),
                ('time_zone', models.CharField(default='UTC', max_length=64)),
                ('next_run_at', models.DateTimeField(db_index=True, null=True)),
                ('is_due', models.BooleanField(default=False)),
                ('skipped', triage.models.fields.JsonText(default=list)),
                ('ticked_at', models.DateTimeField(null=True)),
                ('agents', models.ManyToManyField(related_name='+', to='triage.agent')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='suites', to='triage.project')),
            ],
        ),
        migrations.AddField(
            model_name='run',
            name='suite',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='runs', to='triage.suite'),
        ),
        migrations.CreateModel(
            name='Survey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('picks', models.PositiveIntegerField()),
                ('is_running', models.BooleanField(default=True)),
                ('session_count', models.PositiveIntegerField(default=0)),
                ('fallback', models.TextField(blank=True)),
                ('trouble', models.TextField(blank=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='survey', to='triage.project')),
            ],
        ),
        migrations.AddField(
            model_name='intent',
            name='survey',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='intents', to='triage.survey'),
        ),
        migrations.CreateModel(
            name='Targets',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fewest', models.PositiveIntegerField(default=20)),
                ('most', models.PositiveIntegerField(default=50)),
                ('stale_days', models.PositiveIntegerField(default=30)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Tool',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('schema', triage.models.fields.JsonText(default=dict)),
                ('writes', models.BooleanField(null=True)),
                ('marked', models.BooleanField(default=False)),
                ('learnt', models.BooleanField(default=False)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='tools', to='triage.project')),
            ],
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('verdict', models.CharField(max_length=15)),
                ('grade_json', triage.models.fields.JsonText()),
                ('transcript_json', triage.models.fields.JsonText()),
                ('raw_replies', triage.models.fields.JsonText(default=list)),
                ('has_criteria', models.BooleanField(default=False)),
                ('cached', models.BooleanField(default=False)),
                ('cache_key', models.CharField(blank=True, max_length=64)),
                ('result', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='triage.result')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='Pin',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('should_pass', models.BooleanField()),
                ('case', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='pins', to='triage.case')),
                ('session', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='pins', to='triage.session')),
                ('trial', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='pins', to='triage.trial')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Finding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('criterion', models.TextField()),
                ('finding', models.CharField(max_length=15)),
                ('reason', models.TextField(blank=True)),
                ('superseded', models.BooleanField(default=False)),
                ('expected', models.CharField(max_length=15)),
                ('judge_finding', models.CharField(blank=True, max_length=15)),
                ('judge', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.project')),
                ('trial', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='findings', to='triage.trial')),
            ],
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('body', models.TextField()),
                ('fingerprint', models.CharField(max_length=64)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('in_review', 'In review'), ('disputed', 'Disputed'), ('approved', 'Approved'), ('superseded', 'Superseded'), ('withdrawn', 'Withdrawn'), ('retired', 'Retired')], default='draft', max_length=10)),
                ('reason', models.TextField(blank=True)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('waiver', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('approved_at', models.DateTimeField(null=True)),
                ('case', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='triage.case')),
                ('editors', models.ManyToManyField(related_name='+', to=settings.AUTH_USER_MODEL)),
                ('last_editor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('waived_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='result',
            name='version',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='results', to='triage.version'),
        ),
        migrations.AddField(
            model_name='release',
            name='versions',
            field=models.ManyToManyField(related_name='releases', to='triage.version'),
        ),
        migrations.AddField(
            model_name='proposal',
            name='version',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='proposals', to='triage.version'),
        ),
        migrations.CreateModel(
            name='Kept',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=15)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.version')),
            ],
        ),
        migrations.CreateModel(
            name='Concern',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=15)),
                ('facts', triage.models.fields.JsonText(default=dict)),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.case')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='concerns', to='triage.project')),
                ('original', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.version')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.version')),
            ],
        ),
        migrations.CreateModel(
            name='Comment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('check_ref', models.CharField(blank=True, max_length=40)),
                ('check_text', models.TextField(blank=True)),
                ('text', models.TextField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dispute', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='replies', to='triage.review')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='comments', to='triage.version')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.AddField(
            model_name='case',
            name='in_force',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='triage.version'),
        ),
        migrations.AddField(
            model_name='case',
            name='latest',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='triage.version'),
        ),
        migrations.AddConstraint(
            model_name='user',
            constraint=models.UniqueConstraint(django.db.models.functions.text.Lower('username'), name='user_name_in_any_case'),
        ),
        migrations.AddConstraint(
            model_name='cannedcase',
            constraint=models.UniqueConstraint(fields=('agent', 'key'), name='canned_case_once'),
        ),
        migrations.AddConstraint(
            model_name='identity',
            constraint=models.UniqueConstraint(fields=('issuer', 'subject'), name='identity_once'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.UniqueConstraint(fields=('project', 'user'), name='member_once'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.CheckConstraint(condition=models.Q(('role__in', ['viewer', 'author', 'reviewer', 'admin'])), name='member_role_is_known'),
        ),
        migrations.AddConstraint(
            model_name='fieldmapping',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='field_mapping_name_once'),
        ),
        migrations.AddConstraint(
            model_name='failuremode',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='failure_mode_name_once'),
        ),
        migrations.AddIndex(
            model_name='earlyflag',
            index=models.Index(fields=['project', 'origin'], name='triage_earl_project_d26cea_idx'),
        ),
        migrations.AddIndex(
            model_name='auditentry',
            index=models.Index(fields=['project', '-id'], name='triage_audi_project_a8dd61_idx'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='agent_name_once'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.UniqueConstraint(condition=models.Q(('is_current', True)), fields=('project',), name='agent_one_current'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.CheckConstraint(condition=models.Q(('concurrency__gte', 1)), name='agent_has_a_lane'),
        ),
        migrations.AddConstraint(
            model_name='agent',
            constraint=models.CheckConstraint(condition=models.Q(('is_current', True), ('kind__in', ('replay', 'recorded')), _negated=True), name='agent_current_is_real'),
        ),
        migrations.AddConstraint(
            model_name='publication',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'queued')), fields=('release',), name='publication_one_queued'),
        ),
        migrations.AddConstraint(
            model_name='releasefile',
            constraint=models.UniqueConstraint(fields=('release', 'name'), name='release_file_once'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.UniqueConstraint(condition=models.Q(('ending', '')), fields=('proposal', 'reviewer'), name='review_counts_once'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.CheckConstraint(condition=models.Q(('verdict', 'approve'), models.Q(('comment', ''), _negated=True), _connector='OR'), name='review_dispute_has_comment'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.CheckConstraint(condition=models.Q(('settled_by', None), models.Q(('settlement', ''), _negated=True), _connector='OR'), name='review_settled_with_reason'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='round_number_once'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(fields=('project', 'due_on'), name='round_due_once'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(condition=models.Q(('closed_at', None)), fields=('project',), name='round_one_open'),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(fields=['project', '-id'], name='triage_sess_project_a7f68b_idx'),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(fields=['project', 'triage', '-flagged_at'], name='triage_sess_project_e0ddde_idx'),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(fields=['project', 'origin'], name='triage_sess_project_b54d9d_idx'),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(fields=['project', 'received_at'], name='triage_sess_project_e3b56f_idx'),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(fields=['project', 'started_at'], name='triage_sess_project_abbdfc_idx'),
        ),
        migrations.AddIndex(
            model_name='session',
            index=models.Index(condition=models.Q(('flagged_at__isnull', False)), fields=['project', '-id'], name='session_flagged'),
        ),
        migrations.AddConstraint(
            model_name='session',
            constraint=models.UniqueConstraint(fields=('project', 'key'), name='session_key_once'),
        ),
        migrations.AddConstraint(
            model_name='flag',
            constraint=models.UniqueConstraint(fields=('session', 'content_hash'), name='flag_once'),
        ),
        migrations.AddConstraint(
            model_name='entry',
            constraint=models.UniqueConstraint(fields=('round', 'session'), name='entry_once'),
        ),
        migrations.AddIndex(
            model_name='sighting',
            index=models.Index(fields=['mode', '-happened_at'], name='triage_sigh_mode_id_9f02b3_idx'),
        ),
        migrations.AddConstraint(
            model_name='sighting',
            constraint=models.UniqueConstraint(fields=('mode', 'session'), name='sighting_once'),
        ),
        migrations.AddIndex(
            model_name='spanbundle',
            index=models.Index(fields=['project', 'trace'], name='triage_span_project_985a23_idx'),
        ),
        migrations.AddIndex(
            model_name='spanbundle',
            index=models.Index(fields=['project', 'conversation'], name='triage_span_project_189aca_idx'),
        ),
        migrations.AddIndex(
            model_name='spanbundle',
            index=models.Index(fields=['project', 'due_at'], name='triage_span_project_d9ce8e_idx'),
        ),
        migrations.AddConstraint(
            model_name='suite',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='suite_name_once'),
        ),
        migrations.AddConstraint(
            model_name='suite',
            constraint=models.CheckConstraint(condition=models.Q(('cache', True), ('live', True), _negated=True), name='suite_live_is_never_cached'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['project', '-id'], name='triage_run_project_5af648_idx'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['project', 'status'], name='triage_run_project_f4000c_idx'),
        ),
        migrations.AddConstraint(
            model_name='targets',
            constraint=models.CheckConstraint(condition=models.Q(('fewest__lte', models.F('most'))), name='targets_are_a_range'),
        ),
        migrations.AddConstraint(
            model_name='tool',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='tool_name_once'),
        ),
        migrations.AddIndex(
            model_name='trial',
            index=models.Index(condition=models.Q(('has_criteria', True)), fields=['-id'], name='trial_with_criteria'),
        ),
        migrations.AddIndex(
            model_name='trial',
            index=models.Index(condition=models.Q(('cache_key__gt', '')), fields=['cache_key'], name='trial_in_cache'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(fields=('result', 'number'), name='trial_once'),
        ),
        migrations.AddConstraint(
            model_name='pin',
            constraint=models.UniqueConstraint(fields=('case', 'session'), name='pin_session_once'),
        ),
        migrations.AddConstraint(
            model_name='pin',
            constraint=models.UniqueConstraint(fields=('case', 'trial'), name='pin_trial_once'),
        ),
        migrations.AddConstraint(
            model_name='pin',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('session', None), ('trial__isnull', False)), models.Q(('session__isnull', False), ('trial', None)), _connector='OR'), name='pin_has_one_subject'),
        ),
        migrations.AddIndex(
            model_name='finding',
            index=models.Index(fields=['project', '-id'], name='triage_find_project_e0ccf5_idx'),
        ),
        migrations.AddConstraint(
            model_name='finding',
            constraint=models.UniqueConstraint(condition=models.Q(('superseded', False)), fields=('trial', 'criterion', 'by'), name='finding_once_a_person'),
        ),
        migrations.AddConstraint(
            model_name='finding',
            constraint=models.CheckConstraint(condition=models.Q(('finding', models.F('judge_finding')), models.Q(('reason', ''), _negated=True), _connector='OR'), name='finding_has_reason'),
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.UniqueConstraint(fields=('case', 'number'), name='version_number_once'),
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'draft')), fields=('case',), name='version_one_draft'),
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.CheckConstraint(condition=models.Q(('number', 1), models.Q(('reason', ''), _negated=True), _connector='OR'), name='version_has_reason'),
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('state', 'approved'), _negated=True), ('approved_at__isnull', False), _connector='OR'), name='version_approval_is_dated'),
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(fields=['case', '-id'], name='triage_resu_case_id_0d4194_idx'),
        ),
        migrations.AddConstraint(
            model_name='result',
            constraint=models.UniqueConstraint(fields=('run', 'key'), name='result_once'),
        ),
        migrations.AddConstraint(
            model_name='release',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='release_number_once'),
        ),
        migrations.AddConstraint(
            model_name='proposal',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'open')), fields=('case', 'kind'), name='proposal_one_open'),
        ),
        migrations.AddConstraint(
            model_name='proposal',
            constraint=models.UniqueConstraint(condition=models.Q(('kind', 'version')), fields=('version',), name='proposal_version_once'),
        ),
        migrations.AddConstraint(
            model_name='proposal',
            constraint=models.CheckConstraint(condition=models.Q(('kind', 'version'), models.Q(('reason', ''), _negated=True), _connector='OR'), name='proposal_has_reason'),
        ),
        migrations.AddConstraint(
            model_name='proposal',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('kind', 'known_failure'), _negated=True), models.Q(('owner__isnull', False), ('until__isnull', False)), _connector='OR'), name='proposal_mark_has_owner_and_end'),
        ),
        migrations.AddConstraint(
            model_name='kept',
            constraint=models.UniqueConstraint(fields=('version', 'kind'), name='kept_once'),
        ),
        migrations.AddConstraint(
            model_name='concern',
            constraint=models.UniqueConstraint(fields=('project', 'kind', 'case'), name='concern_once'),
        ),
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['project', '-updated_at'], name='triage_case_project_da15ab_idx'),
        ),
        migrations.AddConstraint(
            model_name='case',
            constraint=models.UniqueConstraint(fields=('project', 'key'), name='case_key_once'),
        ),
        migrations.AddConstraint(
            model_name='case',
            constraint=models.CheckConstraint(condition=models.Q(('retirement', None), ('in_force__isnull', False), _connector='OR'), name='case_retired_only_if_approved'),
        ),
    ]

    operations = [AtOnce(steps)]
