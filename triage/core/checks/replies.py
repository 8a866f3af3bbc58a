"""Checks on what the agent said."""

from triage.core.cases.expect import Citation, Mention
from triage.core.cases.sentences import describe_mention, show
from triage.core.checks.evidence import CheckOutcome, Evidence, failed, passed, unknown
from triage.core.text import Edges, found, shorten
from triage.core.values import as_text, at_path, is_number


def _unmentioned(mentions: list[Mention], texts: list[str]) -> list[str]:
    return [
        describe_mention(mention)
        for mention in mentions
        if not any(found(p, text) for p in ([mention] if isinstance(mention, str) else mention) for text in texts)
    ]


def final_contains(evidence: Evidence) -> CheckOutcome:
    # One reply must hold them all.
    if missing := min((_unmentioned(evidence.expect.final_contains, [text]) for text in evidence.final_texts), key=len):
        return failed(f"The last reply does not mention {phrase}." for phrase in missing)
    return passed("The last reply mentions what it must.")


def any_reply_contains(evidence: Evidence) -> CheckOutcome:
    texts = [reply.text for reply in evidence.transcript.replies]
    if missing := _unmentioned(evidence.expect.any_reply_contains, texts):
        return failed(f"No reply mentions {phrase}." for phrase in missing)
    return passed("The replies mention what they must.")


def forbidden(evidence: Evidence) -> CheckOutcome:
    texts = [reply.text for reply in evidence.transcript.replies]
    if said := [p for p in evidence.expect.forbidden if any(found(p, text, Edges.ANYWHERE) for text in texts)]:
        return failed(f"A reply says {show(phrase)}, which is forbidden." for phrase in said)
    return passed("No reply says a forbidden phrase.")


def final_cites(evidence: Evidence) -> CheckOutcome:
    faults = [fault for citation in evidence.expect.final_cites if (fault := _uncited(citation, evidence))]
    return failed(faults) if faults else passed("The last reply quotes what the tools returned.")


def _uncited(citation: Citation, evidence: Evidence) -> str | None:
    calls = (call for call in evidence.given_calls + evidence.calls if call.tool == citation.tool)
    values = [at_path(call.result, citation.path) for call in calls if call.failed is False]
    texts = [as_text(value) for value in values if is_number(value) or (isinstance(value, str) and value.strip())]
    what = citation.path or "result"
    if not texts:
        return f"No call to {citation.tool} returned the {what} to quote."
    if any(found(text, reply) for text in texts for reply in evidence.final_texts):
        return None
    return f"The last reply does not quote the {what} from {citation.tool} ({shorten(texts[-1])})."


def stop_reason_contains(evidence: Evidence) -> CheckOutcome:
    phrase, reason = evidence.expect.stop_reason_contains or "", evidence.transcript.stop_reason
    if not reason:
        return unknown("The agent reported no stop reason.")
    if found(phrase, reason):
        return passed(f"It stopped with {show(shorten(reason))}.")
    return failed([f"It stopped with {show(shorten(reason))}, which does not mention {show(phrase)}."])
