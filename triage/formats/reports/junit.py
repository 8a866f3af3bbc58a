"""A run as JUnit XML: one test for each case, failing where the gate does."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from triage.core.results.gate import GateDecision
from triage.core.results.golden_set import GoldenSet
from triage.core.results.report import CaseResult
from triage.formats.reports.explanations import OUTAGE_PASS, WORDS, excuse, explain, headline, printable

_SUITE = "golden"
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(results: Sequence[CaseResult], decision: GateDecision, golden: GoldenSet) -> str:
    tests = [_test(result, decision, golden) for result in results]
    shown_as = ("failure",) if decision.gate == "red" else ("failure", "error")
    if decision.gate != "green" and not any(child.tag in shown_as for test in tests for child in test):
        tests.append(_gate(decision))
    counts = {name: str(sum(test.find(tag) is not None for test in tests)) for name, tag in _COUNTS.items()}
    seconds = sum(float(test.attrib["time"]) for test in tests)
    totals = {"name": _SUITE, "tests": str(len(tests)), **counts, "time": f"{seconds:.3f}"}
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals).extend(tests)
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _test(result: CaseResult, decision: GateDecision, golden: GoldenSet) -> Element:
    case, verdict = result.case, result.standing.verdict
    seconds = sum(trial.transcript.usage.seconds or 0 for trial in result.trials if not trial.seen_in)
    group = f"{_SUITE}.{case.parent}" if case.parent else _SUITE
    test = Element("testcase", classname=group, name=case.id, time=f"{seconds:.3f}")
    if result.passes_an_outage:
        SubElement(SubElement(test, "properties"), "property", name="passes_an_outage", value="true")
        SubElement(test, "system-out").text = OUTAGE_PASS
    if verdict == "pass":
        return test
    if case.id in decision.blocking:
        child = SubElement(test, "failure" if verdict == "fail" else "error", message=headline(result), type=verdict)
    else:
        child = SubElement(test, "skipped", message=f"{WORDS[verdict]}; {excuse(golden.as_gated(case))}")
    child.text = explain(result)
    return test


def _gate(decision: GateDecision) -> Element:
    """For a gate that no one case explains, such as a low score. No case's id has a space."""
    test = Element("testcase", classname=_SUITE, name="the gate", time="0")
    reasons = printable(" ".join(decision.reasons))
    SubElement(test, "failure" if decision.gate == "red" else "error", message=reasons).text = reasons
    return test
