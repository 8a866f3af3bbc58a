from tests.support.people import a_case
from triage.core.cases.case import CaseSpec
from triage.runner.local import RunOptions, run_cases


def one_trial(agent, options=None, **fields):
    """Play `a_case(**fields)` once."""
    case = CaseSpec.from_json(a_case(**fields))
    return run_cases([case], agent, RunOptions(trials=1, **options or {}))[0].trials[0]
