"""What a conversation is about, as terms that can be counted: the user's words and the agent's deeds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from triage.core.cases.case import CaseSpec
from triage.core.session import FlagData
from triage.core.transcript import Call, Message, calls_in
from triage.core.unspaced import UNSPACED_LETTERS

MAX_CHARACTERS = 6000
_STEM = 5

_UNSPACED_RUN = re.compile(f"[{UNSPACED_LETTERS}]+")
_PIECE = re.compile(f"[{UNSPACED_LETTERS}]+|[^\\s{UNSPACED_LETTERS}]+")
_IDENTIFYING = re.compile(r"[\d_@]|://")
_CODE = re.compile(r"\b[A-Z]{5,}\b")
_FULL_NAME = re.compile(r"(?<=[a-z,:] )[A-Z][a-z]+ [A-Z][a-z]+")
_WORD = re.compile(r"[^\W\d_][^\s!-@\[-`{-\xbf\u2000-\u206f\u3000-\u303f]+")
_FILLER = frozenset(
    """about after again all already also am an and another any anything are as at be because been before being both
    but by can cannot could did didn do does doesn doing don each else even few for from get go had has have having he
    hello her here hey hi him his how however if in into is isn it its just let like ll many may me might more most
    much must my myself no nor not now of off oh ok okay on once one only or other our out over own please re really
    same she should since so some still such sure than thank thanks that the their them then there these they this
    those though through to too until up us ve very want was wasn we well were what when where whether which while who
    why will with won would yes yet you your""".split()  # noqa: SIM905
)


def without_identities(text: str) -> str:
    """Ids, addresses and full names say who is asking and not what for, so they must not draw sessions together."""
    text = _FULL_NAME.sub(" ", unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]))
    text = text if text.isupper() else _CODE.sub(" ", text)
    return " ".join(piece for piece in _PIECE.findall(text) if not _IDENTIFYING.search(piece))


def words_of(text: str) -> list[str]:
    """The words that carry meaning. Scripts without spaces give pairs of characters."""
    paired = _UNSPACED_RUN.sub(_pairs, without_identities(text).casefold())
    return [word for word in _WORD.findall(paired) if word not in _FILLER and len(word) < 30]


def _pairs(run: re.Match[str]) -> str:
    return " ".join(run[0][at : at + 2] for at in range(len(run[0]) - 1))


def stem(word: str) -> str:
    """Crude, but the same in every language: "cancel" and "cancellation" meet."""
    return word[:_STEM]


def _stems(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(stem, words_of(" \n".join(texts))))


@dataclass(frozen=True, slots=True)
class Terms:
    #: From all that the user said.
    said: tuple[str, ...]
    #: From the first message in which the user asks for something.
    opening: tuple[str, ...]
    tools: frozenset[str] = frozenset()
    failed: frozenset[str] = frozenset()
    #: Flags' reasons, and the words of their notes.
    flagged: frozenset[str] = frozenset()

    @classmethod
    def of(cls, messages: Sequence[Message], flags: Iterable[FlagData] = ()) -> Self:
        texts = [message.text for message in messages if message.role == "user"]
        calls = calls_in(messages)
        return cls(
            said=_stems(texts),
            opening=next(filter(None, (_stems([text]) for text in texts)), ()),
            tools=frozenset(call.tool for call in calls),
            failed=frozenset(call.tool for call in calls if call.failed),
            flagged=frozenset(term for flag in flags for term in (f"<{flag.reason}>", *_stems([flag.note]))),
        )

    @classmethod
    def of_case(cls, case: CaseSpec) -> Self:
        """As if the agent had called every tool that the case is about."""
        tools = case.expect.tools
        broken = {fixture.tool for fixture in case.fixtures if "error" in fixture.model_fields_set}
        deeds = Message("assistant", calls=tuple(Call(tool, failed=tool in broken) for tool in tools | broken))
        later = list(case.follow_ups)
        if case.simulated_user:
            later += [answer.says for answer in case.simulated_user.answers]
        return cls.of([*case.messages, *(Message("user", text) for text in later), deeds])

    @property
    def deeds(self) -> list[str]:
        kinds = (("tool", self.tools), ("error", self.failed), ("flag", self.flagged))
        return [f"{kind}:{name}" for kind, names in kinds for name in sorted(names)]


def shared_words(text: str, other: str, limit: int = 6) -> list[str]:
    """The words of one text that another has too, in their order."""
    stems = set(map(stem, words_of(other)))
    return list({stem(word): word for word in words_of(text) if stem(word) in stems}.values())[:limit]
