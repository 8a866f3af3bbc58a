"""Short sessions, written a step at a time."""

import json

from triage.core.transcript import Call, Message, Transcript


def user(text):
    return Message("user", text)


def agent(text):
    return Message("assistant", text)


def called(tool, result="ok", **args):
    """A result that starts with "Error" is a failure."""
    return Message("assistant", calls=(Call(tool, args).answered(result),))


def talk(*messages):
    return Transcript(messages)


def send(person, **sessions):
    person.post("/sessions", "\n".join(json.dumps({"id": key} | one.to_json()) for key, one in sessions.items()))


def send_unlabelled(person, path):
    """Public sessions without their flags and metadata. Gives the lines as they were."""
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    person.post("/sessions", "\n".join(json.dumps({"id": one["id"], "messages": one["messages"]}) for one in lines))
    return lines
