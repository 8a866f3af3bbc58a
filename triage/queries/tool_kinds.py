"""What each of a project's tools does, as a person confirmed it or as Golden proposes it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.cache import cache
from django.db.models import QuerySet

from triage.core.cases.catalogue import MAX_NAME_LENGTH, Catalogue, ToolSpec, catalogue_of
from triage.core.cases.tool_kinds import KindProposal, known_tools
from triage.core.transcript import Transcript
from triage.core.values import digest
from triage.models.projects import Project
from triage.models.sessions import Session
from triage.models.tools import Tool
from triage.queries.tools import list_tools

_RECENT = 200


@dataclass(frozen=True)
class KnownTool:
    spec: ToolSpec
    proposal: KindProposal
    #: None for a tool that only sessions show.
    row: Tool | None

    @property
    def is_confirmed(self) -> bool:
        """A mark that says only "does not write" leaves open whether the tool takes free text."""
        if self.row is None or not self.row.marked:
            return False
        return self.row.free_text is not None or self.proposal.kind != "free_text"


def _recent(project: Project) -> QuerySet[Session]:
    return project.sessions.filter(call_count__gt=0).order_by("-id")[:_RECENT]


def recent_transcripts(project: Project) -> list[Transcript]:
    """Those of the newest sessions that called a tool."""
    return [session.transcript for session in _recent(project).only("project", "body")]


def list_known_tools(project: Project, also: Sequence[Transcript] = ()) -> list[KnownTool]:
    """The catalogue's tools and those of recent sessions, by name.

    Reading the sessions is most of the time of several pages, so the answer is kept until anything in it changes.
    """
    rows = {row.name: row for row in list_tools(project)}
    catalogue = catalogue_of(row.to_core() for row in rows.values())
    sessions = list(_recent(project).values_list("content_hash", "selections"))
    key = "known-tools:" + digest([project.pk, sessions, repr(catalogue), [one.to_json() for one in also]])
    known: dict[str, tuple[ToolSpec, KindProposal]] | None = cache.get(key)
    if known is None:
        known = known_tools(catalogue, [*also, *recent_transcripts(project)])
        cache.set(key, known)
    return [KnownTool(*known[name], rows.get(name)) for name in sorted(known)]


def count_unconfirmed(project: Project) -> int:
    return sum(not tool.is_confirmed for tool in list_known_tools(project))


def tools_to_pick_from(session: Session) -> Catalogue:
    """Every known tool, and any that this session tried in vain."""
    known = list_known_tools(session.project, [session.transcript])
    tried = [ToolSpec(call.tool) for call in session.transcript.calls if 0 < len(call.tool) <= MAX_NAME_LENGTH]
    return catalogue_of([*tried, *(tool.spec for tool in known)])
