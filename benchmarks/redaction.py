"""How many typed names and birth dates redaction finds, how often it is wrong, and how much CPU it takes.

    python -m benchmarks.redaction DATA

DATA is the folder of public data. The truth is what the fields of each conversation's calls hold. The redactor is
shown the conversation with every call taken out, so it has only what was typed to go by.
"""

import csv
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from triage.core.redaction import Redactor
from triage.core.redaction.birth_dates import BirthDates
from triage.core.redaction.stand_ins import StandIns, in_case
from triage.core.session import SessionData
from triage.core.transcript import Message, Transcript
from triage.core.values import dumps
from triage.formats.session_files.reader import read_sessions

CONVERSATIONS = {
    "tau-airline": ["tau-airline/sessions.jsonl"],
    "tau2": ["tau2-retail/sessions.jsonl", "tau2-airline/claude-sonnet-4-5.jsonl", "tau2-airline/qwen2.5-7b.jsonl"],
}
_NAME_FIELD = re.compile(r'"(?:first|last)_name": "([A-Za-z]+)"')
_USER_ID = re.compile(r'"user_id": "([a-z]+)_([a-z]+)_\d+"')
_BIRTH_DATE = re.compile(r'"dob": "([\d-]+)"')
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}|[A-Z][a-z]+ \d\d?(?:st|nd|rd|th)?, \d{4}")
_WORD = re.compile(r"[A-Za-z]+")

redactor = Redactor(b"benchmark")


def sessions_in(*paths: Path) -> list[SessionData]:
    return [one for path in paths for one in read_sessions(path.read_bytes()) if isinstance(one, SessionData)]


def said_in(session: SessionData) -> list[Message]:
    return [Message(message.role, message.text) for message in session.transcript.messages if message.text]


def text_of(messages: list[Message]) -> str:
    return "\n".join(message.text for message in messages)


def calls_of(session: SessionData) -> str:
    return dumps([[call.args, call.result] for call in session.transcript.calls if not call.failed])


def names_of(session: SessionData) -> set[str]:
    calls = calls_of(session)
    names = {name.lower() for name in _NAME_FIELD.findall(calls)}
    return names | {word for pair in _USER_ID.findall(calls) for word in pair}


def redacted(messages: list[Message]) -> str:
    return text_of(said_in(redactor.session(SessionData("s", Transcript(tuple(messages)))).session))


def words_of(text: str, names: set[str]) -> Counter[str]:
    """Not in e-mail addresses, which are found by their shape; nor in capitals, as the airport MIA is."""
    words = _WORD.findall(re.sub(r"\S+@\S+", " ", text))
    return Counter(word.lower() for word in words if word.lower() in names and not word.isupper())


def with_unlisted_names(messages: list[Message], names: set[str]) -> tuple[list[Message], set[str]]:
    """Each name gets two more letters, so that no list of names can have it."""

    def disguised(word: re.Match[str]) -> str:
        is_name = word[0].lower() in names and not word[0].isupper()
        return in_case(word[0], f"{word[0]}uk") if is_name else word[0]

    changed = [replace(message, content=_WORD.sub(disguised, message.text)) for message in messages]
    return changed, {f"{name}uk" for name in names}


def count_names(counts: Counter[str], label: str, messages: list[Message], names: set[str]) -> None:
    before, after = words_of(text_of(messages), names), words_of(redacted(messages), names)
    counts[f"{label}: mentions"] += before.total()
    counts[f"{label}: mentions replaced"] += before.total() - after.total()
    counts[f"{label}: conversations"] += bool(before)
    counts[f"{label}: conversations left with none"] += bool(before) and not after


def count_birth_dates(counts: Counter[str], session: SessionData) -> None:
    dates = BirthDates(StandIns(b""))
    for date in _BIRTH_DATE.findall(calls_of(session)):
        dates.learn(date)
    before = len(list(dates.find(text_of(said_in(session)))))
    counts["birth dates: mentions"] += before
    counts["birth dates: mentions replaced"] += before - len(list(dates.find(redacted(said_in(session)))))


def other_dates_changed(session: SessionData, birth_dates: set[str]) -> set[str]:
    """The dates that the messages lost, and that are nobody's birth date in any field."""
    known = BirthDates(StandIns(b""))
    for date in birth_dates:
        known.learn(date)
    before, after = text_of(said_in(session)), redacted(said_in(session))
    return {date for date in _DATE.findall(before) if date not in after and not list(known.find(date))}


def taken_for_names(session: SessionData) -> set[str]:
    """The words that a session lost, and whose stand-ins are among those reported as names."""
    result = redactor.session(session)
    made = {one.stand_in.lower() for one in result.replaced if one.kind == "name"}
    lost = all_words(session) - all_words(result.session)
    return {word for word in lost if redactor.stand_ins.name(word) in made}


def all_words(session: SessionData) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d_]+", dumps(session.to_json()).replace("\\n", " ").lower()))


def other_texts(data: Path) -> Iterator[tuple[str, list[SessionData]]]:
    with (data / "intents/banking77.csv").open(newline="", encoding="utf-8") as file:
        requests = [row[0] for row in csv.reader(file)][1:]
    yield "banking77", [SessionData("s", Transcript((Message("user", text),))) for text in requests]
    traces = sessions_in(*sorted((data / "traces").iterdir()))
    yield "traces", traces


def main(data: Path) -> None:
    for label, files in CONVERSATIONS.items():
        sessions = sessions_in(*(data / name for name in files))
        anyones = {name for session in sessions for name in names_of(session)}
        birth_dates = {date for session in sessions for date in _BIRTH_DATE.findall(calls_of(session))}
        other_dates = {date for session in sessions for date in other_dates_changed(session, birth_dates)}
        counts: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for session in sessions:
            messages, names = said_in(session), names_of(session)
            count_names(counts, "names", messages, names)
            count_names(counts, "unlisted names", *with_unlisted_names(messages, names))
            count_birth_dates(counts, session)
            others.update(taken_for_names(SessionData("s", Transcript(tuple(messages)))) - anyones)
        started = time.process_time()
        for session in sessions:
            redactor.session(session)
        each = (time.process_time() - started) / len(sessions)
        print(f"{label}: {len(sessions)} conversations, {each * 1000:.2f} ms of CPU each")
        for name, count in counts.items():
            print(f"  {name}: {count}")
        print(f"  other words taken for names: {dict(others)}")
        print(f"  other dates changed: {sorted(other_dates)}")
    for label, sessions in other_texts(data):
        taken = Counter(word for session in sessions for word in taken_for_names(session))
        dated = sum(any(one.kind == "birth_date" for one in redactor.session(s).replaced) for s in sessions)
        print(f"{label}: {len(sessions)} texts, {dated} with a birth date; words taken for names: {dict(taken)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
