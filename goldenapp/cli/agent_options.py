"""The options of `goldenapp run` that say which agent answers and which model judges.

The clients for models are imported only when one is asked for.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from triage.clients.agents import AgentClient
from triage.clients.http_agent import HttpAgent
from triage.core.cases.catalogue import Catalogue
from triage.core.connections.allowed_urls import check_address, read_headers
from triage.core.connections.settings import PROVIDER_URLS, HttpShape, ModelSettings
from triage.core.errors import InvalidInput
from triage.core.results.report import CaseResult
from triage.core.values import JsonObject
from triage.formats.files.charsets import decode
from triage.formats.files.decoding import loads
from triage.formats.files.disk import read_from
from triage.runner.local import agent_from

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient

F = TypeVar("F", bound=Callable[..., Any])
Given = Mapping[str, Any]

_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = (
    click.option("--agent", metavar="URL_OR_FUNCTION", help="An HTTP endpoint, or module:function."),
    click.option("--recorded", type=_FILE, help="Grade these transcripts, one a line, in place of an agent."),
    click.option(
        "--model", metavar="PROVIDER:NAME", help="A model as the agent: openai, openai-responses or anthropic."
    ),
    click.option("--replay", type=_FILE, help="A script of model replies as the agent, to test the wiring."),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="A secret header for --agent."),
    click.option("--agent-options", type=_FILE, help="JSON: an endpoint's protocol and template, or model settings."),
    click.option("--model-url", metavar="URL", help="The model's API, if not the provider's own."),
    click.option("--system-prompt", type=_FILE, help="The model's system prompt."),
)
_JUDGE_OPTIONS = (
    click.option("--judge", metavar="PROVIDER:NAME", help="The model that answers criteria."),
    click.option("--judge-url", metavar="URL", help="The judge's API, if not the provider's own."),
    click.option("--judge-options", type=_FILE, help="JSON: the judge's model settings."),
)
_GOES_WITH = {"model_url": "model", "system_prompt": "model", "judge_url": "judge", "judge_options": "judge"}


def agent_options(command: F) -> F:
    for option in reversed(_OPTIONS + _JUDGE_OPTIONS):
        command = option(command)
    return command


def judge_options(command: F) -> F:
    for option in reversed(_JUDGE_OPTIONS):
        command = option(command)
    return command


def check_agent_options(given: Given) -> None:
    if sum(bool(given[name]) for name in ("agent", "recorded", "model", "replay")) != 1:
        raise click.UsageError("Give either --agent or --recorded, or else one of --model and --replay.")
    for name, needed in _GOES_WITH.items():
        if given[name] and not given[needed]:
            raise click.UsageError(f"--{name.replace('_', '-')} goes with --{needed}.")
    if not _is_http(given) and (given["headers"] or (given["agent_options"] and not given["model"])):
        raise click.UsageError("--header goes with an agent's URL, and --agent-options with that or --model.")


def _is_http(given: Given) -> bool:
    return bool((given["agent"] or "").lower().startswith(("http://", "https://")))


def http_shape(given: Given) -> HttpShape | None:
    if not _is_http(given) or not given["agent_options"]:
        return None
    return read_from(given["agent_options"], lambda data: HttpShape.from_json(_object(data)))


def chosen_agent(given: Given, catalogue: Catalogue) -> AgentClient:
    if _is_http(given):
        return HttpAgent(given["agent"], shape=http_shape(given), secret_headers=read_headers(given["headers"]))
    if given["agent"]:
        return agent_from(given["agent"])
    from triage.clients.model_agent import ModelAgent, replay_agent
    from triage.clients.models import model_at
    from triage.formats.chat.replay_scripts import read_script

    if given["replay"]:
        return replay_agent(read_from(given["replay"], read_script))
    prompt = {"system_prompt": read_from(given["system_prompt"], decode)} if given["system_prompt"] else {}
    url, settings, key = _model("model", given, given["agent_options"], prompt)
    return ModelAgent(model_at(url, settings, key), settings, catalogue)


def chosen_judge(given: Given) -> "JudgeClient | None":
    if not given["judge"]:
        return None
    from triage.clients.judge import judge_at

    return judge_at(*_model("judge", given, given["judge_options"], {}), given["timeout"])


def _object(data: bytes) -> JsonObject:
    if not isinstance(options := loads(data, strict=True), dict):
        raise InvalidInput("expected a JSON object")
    return options


def _model(role: str, given: Given, file: Path | None, more: JsonObject) -> tuple[str, ModelSettings, str]:
    provider, _, name = given[role].partition(":")
    if provider not in PROVIDER_URLS or not name:
        raise InvalidInput(
            f"--{role} should be openai:NAME, for any compatible server, openai-responses:NAME or anthropic:NAME"
        )
    options = (read_from(file, _object) if file else {}) | more | {"provider": provider, "model": name}
    url = given[f"{role}_url"] or PROVIDER_URLS[provider]
    try:
        check_address(url)
        return url, ModelSettings.from_json(options), api_key(role, provider, url, os.environ)
    except InvalidInput as error:
        raise error.at(f"--{role}") from None


def api_key(role: str, provider: str, url: str, environment: Mapping[str, str]) -> str:
    """A provider's usual variable is read only for the provider's own address."""
    ours, theirs = f"GOLDEN_{role.upper()}_KEY", f"{provider.removesuffix('-responses').upper()}_API_KEY"
    at_provider = url.rstrip("/") == PROVIDER_URLS[provider]
    key = (environment.get(ours) or (environment.get(theirs, "") if at_provider else "")).strip()
    if at_provider and not key:
        raise InvalidInput(f"set {theirs} or {ours}")
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("the API key holds a character that no key has")
    return key


def agent_warnings(given: Given, results: Sequence[CaseResult]) -> list[str]:
    trials = [trial for result in results for trial in result.trials]
    calls = [call for trial in trials for call in trial.transcript.calls]
    warnings = list(dict.fromkeys(warning for trial in trials for warning in trial.grade.warnings))
    warnings += dict.fromkeys(f"{call.tool}: {call.gap_cause}" for call in calls if call.gap_cause)
    if any(trial.used_fixtures is False for trial in trials):
        warnings.append("The agent is live: it reported calls that did not go to tools_url, so they may be real.")
    if not given["judge"] and any(trial.grade.has("criteria") for trial in trials):
        warnings.append("Some cases have criteria, which cannot pass without a judge. Name one with --judge.")
    return warnings
