"""Keeps every released name importable where it was.

Whoever moves a released module, or renames or removes a released name, adds a line to a table here. Golden's own
code uses today's names only, and mypy holds it to that.
"""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

#: A module's released path, and its path today. Both give the very same module.
MODULES = {
    "triage.actions.findings": "triage.actions.reviewer_findings",
    "triage.actions.health": "triage.actions.heartbeats",
    "triage.actions.imports": "triage.actions.session_imports",
    "triage.api.imports": "triage.api.session_imports",
    "triage.core.addresses": "triage.core.connections.allowed_urls",
    "triage.core.alignment": "triage.core.results.alignment",
    "triage.core.arguments": "triage.core.quality.impossible_args",
    "triage.core.canary": "triage.core.replies.canary",
    "triage.core.case": "triage.core.cases.case",
    "triage.core.case_search": "triage.core.cases.search",
    "triage.core.case_warnings": "triage.core.quality.case_warnings",
    "triage.core.catalogue": "triage.core.cases.catalogue",
    "triage.core.change": "triage.core.edits.change",
    "triage.core.changes": "triage.core.edits.describe",
    "triage.core.check_changes": "triage.core.edits.checks",
    "triage.core.comparison": "triage.core.results.comparison",
    "triage.core.connection": "triage.core.connections.settings",
    "triage.core.continuation": "triage.core.traffic.continuation",
    "triage.core.echo": "triage.core.replies.echo",
    "triage.core.expect": "triage.core.cases.expect",
    "triage.core.findings": "triage.core.checks.criteria",
    "triage.core.fixtures": "triage.core.cases.fixtures",
    "triage.core.flag_rules": "triage.core.traffic.flag_rules",
    "triage.core.gate": "triage.core.results.gate",
    "triage.core.golden_set": "triage.core.results.golden_set",
    "triage.core.grading": "triage.core.results.grading",
    "triage.core.grouping": "triage.core.traffic.grouping",
    "triage.core.intents": "triage.core.traffic.intents",
    "triage.core.judging": "triage.core.checks.judge_prompt",
    "triage.core.live_check": "triage.core.quality.live_check",
    "triage.core.masking": "triage.core.connections.secret_mask",
    "triage.core.matching": "triage.core.checks.pairing",
    "triage.core.merging": "triage.core.edits.merging",
    "triage.core.mistakes": "triage.core.drafting.mistakes",
    "triage.core.noise": "triage.core.cases.variants.rewording",
    "triage.core.patterns": "triage.core.cases.patterns",
    "triage.core.promotion": "triage.core.drafting.from_session",
    "triage.core.ranking": "triage.core.traffic.ranking",
    "triage.core.recording": "triage.core.drafting.recorded_fixtures",
    "triage.core.remotes": "triage.core.connections.git_remotes",
    "triage.core.report": "triage.core.results.report",
    "triage.core.request_templates": "triage.core.connections.request_templates",
    "triage.core.search_words": "triage.core.traffic.search_words",
    "triage.core.selection": "triage.core.cases.selection",
    "triage.core.sentences": "triage.core.cases.sentences",
    "triage.core.set_health.findings": "triage.core.set_health.assessments",
    "triage.core.sheets": "triage.core.results.columns",
    "triage.core.strength": "triage.core.quality.strength",
    "triage.core.strictness": "triage.core.edits.strictness",
    "triage.core.summary": "triage.core.results.summary",
    "triage.core.swap_faults": "triage.core.cases.variants.swap_faults",
    "triage.core.swapping": "triage.core.cases.variants.swapping",
    "triage.core.terms": "triage.core.traffic.keywords",
    "triage.core.tightening": "triage.core.quality.tightening",
    "triage.core.totals": "triage.core.results.totals",
    "triage.core.trajectories": "triage.core.results.trial_diff",
    "triage.core.variant_changes": "triage.core.edits.variants",
    "triage.core.variant_previews": "triage.core.cases.variants.previews",
    "triage.core.variant_rules": "triage.core.cases.variants.rules",
    "triage.core.variants": "triage.core.cases.variants.making",
    "triage.core.witness": "triage.core.replies.seen_calls",
    "triage.core.word_diff": "triage.core.edits.word_diff",
    "triage.discovery": "triage._retired.discovery",
    "triage.formats.archives": "triage.formats.files.archives",
    "triage.formats.blocks": "triage.formats.chat.blocks",
    "triage.formats.case_cells": "triage.formats.case_files.cells",
    "triage.formats.case_csv": "triage.formats.case_files.csv_export",
    "triage.formats.case_yaml": "triage.formats.case_files.yaml_text",
    "triage.formats.cases": "triage.formats.case_files.jsonl",
    "triage.formats.conventions": "triage.formats.tracing.conventions",
    "triage.formats.conversations": "triage.formats.session_files.whole_records",
    "triage.formats.decoding": "triage.formats.files.decoding",
    "triage.formats.differences": "triage.formats.reports.baseline_lines",
    "triage.formats.disk": "triage.formats.files.disk",
    "triage.formats.explanations": "triage.formats.reports.explanations",
    "triage.formats.feedback": "triage.formats.chat.feedback",
    "triage.formats.fields": "triage.formats.files.fields",
    "triage.formats.folders": "triage.formats.release_files.golden_folder",
    "triage.formats.junit": "triage.formats.reports.junit",
    "triage.formats.langfuse": "triage.formats.tracing.langfuse",
    "triage.formats.langsmith": "triage.formats.tracing.langsmith",
    "triage.formats.mappings": "triage.formats.session_files.mappings",
    "triage.formats.markdown": "triage.formats.reports.markdown",
    "triage.formats.messages": "triage.formats.chat.messages",
    "triage.formats.openai_chat": "triage.formats.chat.openai_chat",
    "triage.formats.otlp": "triage.formats.tracing.otlp",
    "triage.formats.payloads": "triage.formats.chat.payloads",
    "triage.formats.recorded": "triage.formats.chat.recorded",
    "triage.formats.release_changes": "triage.formats.release_files.changes",
    "triage.formats.release_commits": "triage.formats.release_files.commits",
    "triage.formats.release_readme": "triage.formats.release_files.readme",
    "triage.formats.releases": "triage.formats.release_files.contents",
    "triage.formats.run_reports": "triage.formats.reports.upload",
    "triage.formats.scratch": "triage.formats.files.encrypted_temp",
    "triage.formats.scripts": "triage.formats.chat.replay_scripts",
    "triage.formats.sessions": "triage.formats.session_files.reader",
    "triage.formats.span_messages": "triage.formats.tracing.span_messages",
    "triage.formats.spans": "triage.formats.tracing.spans",
    "triage.formats.streams": "triage.formats.session_files.streams",
    "triage.formats.tables": "triage.formats.files.tables",
    "triage.formats.times": "triage.formats.files.times",
    "triage.formats.tools": "triage.formats.chat.tools",
    "triage.formats.traces": "triage.formats.tracing.assembly",
    "triage.formats.transcripts": "triage.formats.chat.transcripts",
    "triage.formats.weaving": "triage.formats.tracing.deduplication",
    "triage.formats.xlsx": "triage.formats.files.xlsx",
    "triage.forms.editor.draft": "triage.views.editor_draft",
    "triage.forms.imports": "triage.forms.session_imports",
    "triage.jobs.health": "triage.jobs.heartbeats",
    "triage.jobs.imports": "triage.jobs.session_imports",
    "triage.models.findings": "triage.models.reviewer_findings",
    "triage.models.health": "triage.models.heartbeats",
    "triage.models.imports": "triage.models.session_imports",
    "triage.queries.findings": "triage.queries.reviewer_findings",
    "triage.queries.health": "triage.queries.heartbeats",
    "triage.queries.imports": "triage.queries.session_imports",
    "triage.queries.set_evidence": "triage.queries.set_upkeep.slow_reads",
    "triage.queries.set_health": "triage.queries.set_upkeep.last_measured",
    "triage.queries.set_measurement": "triage.queries.set_upkeep.measurement",
    "triage.queries.set_review": "triage.queries.set_upkeep.monthly_review",
    "triage.runner.lanes": "triage.runner.slots",
    "triage.templatetags.findings": "triage.templatetags.reviewer_findings",
    "triage.views.account": "triage.views.profile",
    "triage.views.accounts": "triage.views.sign_in",
    "triage.views.health": "triage.views.heartbeats",
    "triage.views.imports": "triage.views.session_imports",
    "triage.views.queue": "triage.views.round_queue",
    "triage.views.tags": "triage.templatetags.common",
}

#: For a module, by its path today: each name that it has lost, and the name today. One that went to another module
#: is written "module:name".
NAMES = {
    "triage.actions.bulk": {"Outcome": "BulkResult"},
    "triage.actions.plans": {"Plan": "RunPlan"},
    "triage.actions.runs": {"Plan": "RunPlan"},
    "triage.actions.trials": {"store_digest": "store_columns"},
    "triage.clients.agents": {"Agent": "AgentClient", "Tools": "ToolCaller", "Turn": "UserTurn"},
    "triage.clients.judge": {"Judge": "JudgeClient"},
    "triage.clients.server": {"Server": "ServerClient"},
    "triage.core.cases.case": {"Case": "CaseSpec"},
    "triage.core.cases.catalogue": {
        "Tool": "ToolSpec",
        "UnusableSchema": "triage.core.cases.json_schemas:UnusableSchema",
    },
    "triage.core.cases.variants.previews": {"Preview": "VariantPreview"},
    "triage.core.cases.variants.rewording": {"NOISES": "REWORDINGS", "add_noise": "reword"},
    "triage.core.cases.variants.rules": {"Rule": "VariantRule"},
    "triage.core.checks.evidence": {"Outcome": "CheckOutcome"},
    "triage.core.drafting.from_session": {"Draft": "PromotedCase"},
    "triage.core.drafting.recorded_fixtures": {
        "UNSEEN_RESULT": "triage.core.cases.fixtures:PLAIN_SUCCESS",
        "names_a_thing": "triage.core.cases.tool_kinds:names_a_thing",
    },
    "triage.core.quality.live_check": {"Finding": "LiveResult"},
    "triage.core.quality.strength": {"Miss": "Loophole"},
    "triage.core.redaction.reading": {"Reading": "RedactionPass"},
    "triage.queries.overview": {"latest_gate": "triage.queries.gate:latest_gate"},
    "triage.core.results.columns": {"SheetComparison": "ColumnComparison", "Sheet": "RunColumns"},
    "triage.core.results.comparison": {"Change": "ResultChange"},
    "triage.core.results.gate": {"Decision": "GateDecision"},
    "triage.core.results.trial_diff": {"Pair": "StepPair", "Step": "TrialStep"},
    "triage.core.schedule": {"Schedule": "CronSchedule"},
    "triage.core.session": {"Session": "SessionData", "Flag": "FlagData"},
    "triage.core.set_health.assessments": {"Finding": "Assessment"},
    "triage.core.set_health.duplicates": {"Pair": "DuplicatePair"},
    "triage.core.set_health.review": {"Step": "ReviewStep"},
    "triage.core.traffic.flag_rules": {"Rule": "FlagRule"},
    "triage.core.traffic.grouping": {"Group": "Cluster"},
    "triage.core.traffic.intents": {"Intent": "IntentCluster", "Pick": "SessionPick"},
    "triage.core.traffic.ranking": {"Standing": "RankingFacts"},
    "triage.formats.case_imports.reading": {"Draft": "ImportedCase", "Reading": "ImportReading"},
    "triage.formats.files.decoding": {
        "encoding_of": "triage.formats.files.charsets:encoding_of",
        "records": "triage.formats.files.json_records:records",
    },
    "triage.formats.release_files.changes": {"Comparison": "ReleaseDiff", "Snapshot": "ReleaseFiles"},
    "triage.formats.release_files.contents": {"Entry": "ReleasedCase"},
    "triage.formats.session_files.mappings": {"Part": "SessionPart"},
    "triage.formats.tracing.assembly": {"Woven": "AssembledSession", "woven": "assemble_session"},
    "triage.formats.tracing.deduplication": {"Weaver": "Deduplicator"},
    "triage.forms.editor.controls": {"Mark": "SpellingMark"},
    "triage.forms.editor.groups": {"Group": "ControlGroup", "Row": "RowKind"},
    "triage.forms.editor.situation": {"Attachment": "AttachmentControl", "Conversation": "ConversationControl"},
    "triage.models.agents": {"Kind": "AgentKind"},
    "triage.queries.case_imports": {"Step": "PlannedImport"},
    "triage.queries.cases": {"retired_cases": "triage._retired.cases:retired_cases"},
    "triage.queries.comparisons": {"compare_sheets": "compare_columns"},
    "triage.queries.evidence": {"Evidence": "CaseQuality"},
    "triage.queries.groups": {"Evidence": "Likeness", "Mark": "CoverageMark", "Row": "QueueRow"},
    "triage.queries.inbox": {"Item": "InboxItem"},
    "triage.queries.release_changes": {"Preview": "ReleasePreview"},
    "triage.queries.reviews": {"Tally": "ReviewTally"},
    "triage.queries.rounds": {"Tally": "RoundTally"},
    "triage.queries.session_imports": {"Preview": "ImportPreview"},
    "triage.queries.sessions": {"Filters": "SessionFilter", "example_results": "triage.queries.gaps:example_results"},
    "triage.queries.set_upkeep.monthly_review": {"Item": "ReviewItem"},
    "triage.runner.slots": {"in_lanes": "triage._retired.lanes:in_lanes"},
    "triage.templatetags.common": {"post": "triage.templatetags.posting:post"},
    "triage.views.case_list": {"Row": "CaseRow"},
    "triage.views.editor_draft": {"Draft": "EditorDraft"},
    "triage.views.suites": {
        "suite_edit": "triage.views.suite_form:suite_edit",
        "suite_new": "triage.views.suite_form:suite_new",
    },
}


class _MovedModuleLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        # An import hands back whatever stands in sys.modules once the loader is done.
        sys.modules[module.__name__] = import_module(MODULES[module.__name__])


class _OldNamesLoader(SourceFileLoader):
    """Loads a module as usual, then has it answer to the names that it has lost."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)

        def find_old_name(name: str) -> object:
            today = NAMES[self.name].get(name)
            if today is None:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            if ":" in today:
                return pkgutil.resolve_name(today)
            return getattr(module, today)

        module.__getattr__ = find_old_name  # type: ignore[method-assign]


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _MovedModuleLoader())
        if name not in NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = _OldNamesLoader(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
