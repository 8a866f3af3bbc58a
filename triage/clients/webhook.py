"""Posting to a Slack-compatible incoming webhook. Its address is a secret, so no error quotes it, or the reply."""

import asyncio
import html

from triage.clients.agents import AgentError
from triage.clients.endpoint import Endpoint
from triage.core.values import dumps

TIMEOUT = 20


class Undelivered(Exception):
    def __init__(self, cause: str, *, may_pass: bool = True) -> None:
        super().__init__(cause)
        #: Whether another try could go better.
        self.may_pass = may_pass


class _Webhook(Endpoint):
    async def status_of(self, text: str) -> int:
        """One try. Slack answers "ok", which is not JSON, and retrying is left to the job."""
        try:
            async with asyncio.timeout(TIMEOUT):
                return (await self._send(dumps({"text": text}).encode())).status
        finally:
            await self.aclose()


def post_message(url: str, text: str) -> None:
    """Escaped as Slack asks, so that a name such as <!channel> stays text."""
    try:
        status = asyncio.run(_Webhook("The webhook", url).status_of(html.escape(text, quote=False)))
    except (AgentError, TimeoutError):
        raise Undelivered("The webhook could not be reached, or gave no answer in time.") from None
    if 300 <= status < 400:
        raise Undelivered("The webhook answered with a redirect, which is not followed.", may_pass=False)
    if status >= 400:
        raise Undelivered(f"The webhook answered with HTTP {status}.", may_pass=status >= 500 or status in (408, 429))
