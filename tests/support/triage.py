"""Flagged sessions of a small shop, and rounds on them."""

import json
import pkgutil
from importlib import import_module

from tests.support.processes import do_jobs
from triage import migrations

KINDS = {
    "refund": ("Refund my broken kettle, order {}.", "refund", "incident"),
    "address": ("Change the delivery address of parcel {}.", "readdress", "low_rating"),
    "password": ("I forgot the password for login {}.", "reset", "long_chain"),
}


def a_session(kind, number, flagged=True, **fields):
    says, tool, reason = KINDS[kind]
    return {
        "id": f"{kind}-{number}",
        "messages": [{"role": "user", "content": says.format(number)}],
        "steps": [{"tool": tool, "args": {"order_id": str(number)}, "result": "ok"}],
        "final": "Done.",
        "flags": [{"reason": reason}] if flagged else [],
    } | fields


def send(team, *sessions):
    team.author.post("/sessions", "\n".join(map(json.dumps, sessions)))


def open_round(team, *sessions):
    """Its groups, by the id of each of their sessions."""
    if sessions:
        send(team, *sessions)
    team.author.post("/rounds")
    do_jobs()
    return groups(team)


def groups(team):
    return {key: group for group in team.viewer.get("/rounds/current")["groups"] for key in group["sessions"]}


def a_week():
    return [
        a_session(kind, n) for kind, count in (("password", 4), ("refund", 3), ("address", 2)) for n in range(count)
    ]


def decide(person, group, outcome, **more):
    return person.call("POST", f"/groups/{group['id']}/decision", {"outcome": outcome, **more})


def migration(step):
    """A step of the migration that brought stored sessions up to date."""
    names = [module.name for module in pkgutil.iter_modules(migrations.__path__)]
    (name,) = [name for name in names if name.endswith("searchable_notes_and_freed_sessions")]
    return getattr(import_module(f"triage.migrations.{name}"), step)
