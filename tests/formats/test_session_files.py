import gzip
import json

import pytest

from tests.support.processes import goldenapp
from tests.support.spans import outline
from triage.core.errors import InvalidInput, TooLarge
from triage.formats.files.encrypted_temp import ScratchFile
from triage.formats.session_files.reader import Rejected, SessionReader, read_sessions
from triage.formats.session_files.streams import MAX_RECORD, MB, stream_records, unpacked

pytestmark = pytest.mark.standalone

ASK = {"role": "user", "content": "Où est ma commande, s’il vous plaît ?"}
SESSIONS = [{"id": name, "messages": [ASK]} for name in "abc"]
JSONL = "\n".join(json.dumps(session, ensure_ascii=False) for session in SESSIONS)
WHOLE = ["Where?", "lookup()", "Friday."]


def read(text, **options):
    return list(SessionReader(**options).read([text.encode()]))


def said(session):
    return outline(session.to_json()["messages"])


@pytest.mark.parametrize(
    "data",
    [
        JSONL.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        JSONL.encode("utf-16"),
        JSONL.encode("cp1252"),
        gzip.compress(JSONL.encode()),
        json.dumps(SESSIONS).encode(),
        json.dumps({"data": SESSIONS}, indent=2).encode(),
        "".join(json.dumps(session, indent=1) for session in SESSIONS).encode(),
    ],
    ids=["bom", "utf-16", "cp1252", "gzip", "list", "envelope", "documents"],
)
def test_a_file_reads_alike_however_it_was_saved(data):
    sessions = SessionReader().read(data[at : at + 7] for at in range(0, len(data), 7))
    assert [session.to_json() for session in sessions] == SESSIONS


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_longer_than_the_window_is_read_whole(indent):
    items = [{"n": n, "text": "é" * 997, "ok": True} for n in range(500)]
    assert [record.value for record in stream_records([json.dumps(items, indent=indent).encode()])] == items


@pytest.mark.parametrize("bad", ['{"id": "x", "messages": [', "oops", "[" * 5000, '{"messages": 3}', "7", '{"a": 1}'])
@pytest.mark.parametrize("place", [0, 2])
def test_one_bad_line_costs_that_line(bad, place):
    lines = JSONL.split("\n")
    items = read("\n".join([*lines[:place], bad, *lines[place:]]))
    assert items.pop(place).line == place + 1
    assert [session.id for session in items] == ["a", "b", "c"]


def test_one_bad_item_of_an_indented_list_costs_that_item():
    first, bad, last = read(json.dumps(SESSIONS, indent=2).replace('"b"', "b"))
    assert (first.id, last.id, bad) == ("a", "c", Rejected(11, "not valid JSON (Expecting value at line 12)"))


def test_a_line_past_the_limit_is_skipped_without_being_kept():
    chunks = [b'{"messages": "', *[b"x" * MB] * (MAX_RECORD // MB), b'"}\n', JSONL.encode()]
    long, *rest = SessionReader().read(chunks)
    assert (long.line, "longer than 64 MB" in long.reason, len(rest)) == (1, True, 3)


def test_gzip_that_is_cut_short_or_unpacks_past_the_limit_is_refused():
    with pytest.raises(InvalidInput, match="cut short"):
        list(read_sessions(gzip.compress(JSONL.encode())[:-9]))
    with pytest.raises(TooLarge, match="larger than 2 MB"):
        list(unpacked([gzip.compress(bytes(3 * MB))], 2 * MB))


CALL = {"name": "lookup", "arguments": '{"order": 7}'}
USER, REPLY = {"role": "user", "content": "Where?"}, {"role": "assistant", "content": "Friday."}
CALLING = {"role": "assistant", "tool_calls": [{"id": "c", "function": CALL}]}
USING = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "lookup", "input": {"order": 7}}]}


@pytest.mark.parametrize(
    "record",
    [
        {"user_msg": "Where?", "tool_calls": [{"tool": "lookup", "args": {"order": 7}}], "final_answer": "Friday."},
        {"input": "Where?", "steps": [CALL], "final": "Friday."},
        {"request": {"messages": [USER, CALLING]}, "response": {"choices": [{"message": REPLY}]}},
        {"messages": [USER, USING], "response": {"type": "message", **REPLY}},
        {"model": "m", "input": "Where?", "output": [{"type": "function_call", "call_id": "c", **CALL}, REPLY]},
        [USER, CALLING, REPLY],
    ],
)
def test_logs_of_requests_give_the_question_the_call_and_the_answer(record):
    (session,) = read(json.dumps(record))
    assert (said(session), session.transcript.calls[0].args) == (WHOLE, {"order": 7})


def test_rows_that_share_an_id_make_one_session_in_order_of_time():
    table = (
        "Session ID;Time;Question;Answer\ns;2026-03-02;007;Bye\nt;2026-03-01;Hi;Hello\ns;2026-03-01;Where?;Friday.\n"
    )
    first, second = read(table)
    assert (first.id, said(first), said(second)) == ("s", ["Where?", "Friday.", "007", "Bye"], ["Hi", "Hello"])


@pytest.mark.parametrize("time", ["14/03/2026 9:30", "3/14/2026 9:30 AM", "14.03.2026 09:30:00", "46095.3958333"])
def test_a_spreadsheets_time_is_read_unless_it_could_be_two_days(time):
    session, rejected = read(f"time,question,answer\n{time},Where?,Friday.\n01/02/2026,Hi,Hello\n")
    assert session.started_at.isoformat() == "2026-03-14T09:30:00+00:00"
    assert "the day or the month first" in rejected.reason


def test_a_table_of_one_message_a_row_is_read():
    table = "chat_id,speaker,text,tool,args\n1,Customer,Where?,,\n1,tool,ok,lookup,{}\n1,Agent,Friday.,,\n1,elf,x,,\n"
    rejected, session = read(table)
    assert (rejected.line, said(session), session.transcript.calls[0].result) == (5, WHOLE, "ok")


def test_a_saved_mapping_is_used_where_its_fields_are():
    line = json.dumps({"in": {"q": "Where?"}, "did": "lookup", "out": "Friday.", "plan": "gold"})
    assert "field mapping" in read(line)[0].reason
    (session,) = read(line, saved=[{"user": "other"}, {"user": "in.q", "calls": "did", "reply": "out"}])
    assert (said(session), session.metadata["plan"]) == (WHOLE, "gold")


@pytest.mark.parametrize(
    ("fields", "reasons", "rating"),
    [
        ({"feedback": "thumbs_down"}, ["low_rating"], 0),
        ({"thumbs_up": False}, ["low_rating"], 0),
        ({"thumbs_down": True}, ["low_rating"], 0),
        ({"thumbs_down": False}, [], None),
        ({"user_feedback": {"score": 1}}, [], 1),
        ({"metadata": {"csat": "2/5"}}, [], 2),
        ({"rating": 4}, [], 4),
        ({"error": "Rate limit"}, ["incident"], None),
        ({"error": None, "status": "success"}, [], None),
        ({"status": "escalated"}, ["escalation"], None),
    ],
)
def test_a_logs_own_feedback_and_errors_become_flags_and_a_rating(fields, reasons, rating):
    for record in ({"messages": [USER]}, {"user_msg": "Where?", "final_answer": "Friday."}):
        (session,) = read(json.dumps(record | fields))
        assert ([flag.reason for flag in session.flags], session.metadata.get("rating")) == (reasons, rating)
        assert read(json.dumps(session.to_json())) == [session]


def test_a_scratch_file_holds_nothing_in_the_clear():
    with ScratchFile() as scratch:
        for _ in range(5):
            scratch.append(b"personal" * (MB // 8))
        scratch._file.seek(0)
        assert b"personal" not in scratch._file.read()
        assert scratch.reader().read() == b"personal" * (5 * MB // 8)


def test_convert_prints_what_it_can_and_names_the_rest(tmp_path):
    (path := tmp_path / "log.csv").write_text('q,a\n"I am ann@shop.test",Hello\n,\n"x","y","z"\n')
    result = goldenapp("convert", "sessions", path, "--map", "user=q", "--map", "reply=a", "--redact")
    assert (result.returncode, "line 4" in result.stderr, "ann@shop.test" in result.stdout) == (1, True, False)
    assert json.loads(result.stdout)["messages"][1]["content"] == "Hello"


def test_a_rating_past_all_measure_is_no_rating():
    [session] = read_sessions(b'{"final": "Hi", "csat": "1e9999999"}')
    assert session.metadata == {"csat": "1e9999999"}
