"""Posting to a Slack-compatible incoming webhook. Its address is a secret, so no error quotes it, or the reply."""

import asyncio
import html
from contextlib import aclosing

from triage.clients.agents import AgentError
from triage.clients.endpoint import Endpoint
from triage.core.values import dumps

TIMEOUT = 20


class Undelivered(Exception):
    def __init__(self, cause: str, *, may_pass: bool = True) -> None:
        super().__init__(cause)
        #: Whether another try could go better.
        self.may_pass = may_pass


async def _status_of(url: str, text: str) -> int:
    """One try. Slack answers "ok", which is not JSON, and retrying is left to the job."""
    async with aclosing(Endpoint("The webhook", url)) as endpoint, asyncio.timeout(TIMEOUT):
        return (await endpoint.send(dumps({"text": text}).encode())).status


def post_message(url: str, text: str) -> None:
    """Escaped as Slack asks, so that a name such as <!channel> stays text."""
    try:
        status = asyncio.run(_status_of(url, html.escape(text, quote=False)))
    except (AgentError, TimeoutError):
        raise Undelivered("The webhook could not be reached, or gave no answer in time.") from None
    if 300 <= status < 400:
        raise Undelivered("The webhook answered with a redirect, which is not followed.", may_pass=False)
    if status >= 400:
        raise Undelivered(f"The webhook answered with HTTP {status}.", may_pass=status >= 500 or status in (408, 429))
