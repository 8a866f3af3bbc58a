from ninja import Router

from triage.actions.run_reports import take_report
from triage.api.base import ApiRequest, raw_body
from triage.core.values import JsonObject
from triage.formats.files.decoding import loads
from triage.formats.reports.upload import read_report

router = Router(tags=["runs"])


@router.post("/run-reports", openapi_extra=raw_body("The report of `goldenapp run`, with `commit` and `branch`."))
def run_report(request: ApiRequest) -> JsonObject:
    """Keep a run that was made elsewhere. `unknown` lists the cases left out; if that is all of them, `id` is null."""
    report = read_report(loads(request.body, strict=True))
    run, unknown = take_report(by=request.member, report=report)
    return {
        "id": run.pk if run else None,
        "path": run.get_absolute_url() if run else None,
        "kept": len(report.cases) - len(unknown),
        "unknown": [{"id": case_id, "reason": reason} for case_id, reason in unknown.items()],
    }
