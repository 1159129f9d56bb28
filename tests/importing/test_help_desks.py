"""The samples in exports/ tell one story, each in its maker's format."""

import json
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

import pytest

from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing.entries import parse_roles
from afterlog.services.ingest.importing.html_text import html_text
from afterlog.services.ingest.importing.importer import BATCH_LINES, Batch, in_order

EXPORTS = Path(__file__).parent / "exports"
STORY = [
    ("user", "My order ORD-789012 is late & I need it.", "09:30"),
    ("note", "Likely fraud. I will refund $90 by Friday.", "09:31"),
    ("assistant", "Sorry about that. What is your email?", "09:32"),
    ("user", "It is mei@example.com", "09:33"),
]
ROLES = [role for role, _, _ in STORY]
WITHOUT_NOTES = ("connect-chat.json", "contact-lens.json", "rasa.json")
PLACES = {
    "connect-chat.json": ("c-88", "c-88"),
    "contact-lens.json": ("c-88", "c-88"),
    "rasa.json": ("417", "417@1775122199"),
    "support.mbox": ("mei@example.com", "m0@mail.example"),
}
AT = "2026-04-02T09:30:00Z"


def sample(name):
    return json.loads((EXPORTS / name).read_text())


def lines(records):
    return "\n".join(map(json.dumps, records))


def said(read, data, *fields, **options):
    messages, bad = read(data if isinstance(data, str) else json.dumps(data), None, **options)
    assert bad == {}
    return [tuple(message.get(field) for field in fields) for message in messages]


def sides(read, data, **options):
    found = said(read, data, "role", "content", **options)
    return [role if isinstance(content, str) else "other" for role, content in found]


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.iterdir()))
def test_an_export_needs_no_options(read, name):
    found = said(read, (EXPORTS / name).read_text(), "user", "session", "role", "content", "at")
    assert [(*rest, datetime.fromisoformat(at).isoformat()) for *rest, at in found] == [
        (*PLACES.get(name, ("417", "88")), role, text, f"2026-04-02T{clock}:00+00:00")
        for role, text, clock in STORY
        if role != "note" or name not in WITHOUT_NOTES
    ]


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.glob("*.json*")))
def test_a_ticket_is_the_same_in_any_wrapping(read, name):
    ticket = sample(name)[0] if name.startswith("freshdesk") else sample(name)
    expected = read(json.dumps(ticket), None)
    for wrapped in (
        [ticket],
        {"type": "conversation.list", "conversations": [ticket]},
        {"data": {"meta": {"all_count": 1}, "payload": [ticket]}},
    ):
        for indent in (None, 2):
            assert read(json.dumps(wrapped, indent=indent), None) == expected


def test_messages_outside_their_ticket_go_to_its_customer(read):
    (ticket,) = sample("freshdesk.json")
    replies = ticket.pop("conversations")
    expected = [("417", "88", role) for role in ROLES]
    fields = "user", "session", "role"
    assert said(read, replies, *fields) == expected[1:]
    assert said(read, lines([ticket, *replies[:2]]), *fields) == expected[:3]
    assert said(read, lines(sample("chatwoot.json")["payload"]), *fields) == expected
    with pytest.raises(InvalidInputError, match="has no user"):
        read(json.dumps(replies[:2]))


def test_zendesks_comments_follow_their_tickets_and_no_other_desks(read):
    export = sample("zendesk-api.json")
    comments = [comment | {"ticket_id": 88} for comment in export["comments"]]
    chat = sample("chatwoot.json")["payload"][0] | {"sender": {"id": 5}}
    found = said(read, lines([export["ticket"], *comments, chat]), "user", "role")
    assert found == [*(("417", role) for role in ROLES), ("5", "user")]


@pytest.mark.parametrize(
    ("name", "word"),
    [("rasa.json", "user"), ("connect-chat.json", "MESSAGE"), ("intercom.json", "user")],
)
def test_a_kind_in_another_case_loses_no_turn(read, name, word):
    data = (EXPORTS / name).read_text()
    assert read(data.replace(f'"{word}"', f'" {word.title()}"'), None) == read(data, None)


def test_an_offset_that_is_no_number_is_not_dated_now(read):
    call = sample("contact-lens.json")
    call["Transcript"][1]["BeginOffsetMillis"] = "n/a"
    roles, bad = read(json.dumps(call), "role")
    assert (roles, "is not a time" in bad[1]) == (["user", "user"], True)


def test_a_direct_message_and_a_member_of_staff_are_no_notes(read):
    rows = [{"type": "staff"}, {"role": "agent", "message_type": "private"}]
    data = lines({"user": "mei", "content": "Hi"} | row for row in rows)
    assert read(data, "role") == (["assistant"] * 2, {})


def test_a_time_around_a_message_or_deep_in_it_is_remarked_on(read, remarks):
    turn = {"role": "user", "content": "Hi"}
    read(
        lines(
            [{"user": "a", "opened": AT, "messages": [turn]}, turn | {"user": "a", "x": {"t": AT}}]
        )
    )
    assert [note.split()[0] for note in remarks.notes if "--column at=" in note] == [
        "opened",
        "x.t",
    ]


def test_webhooks_and_streamed_events(read):
    conversation = {"id": 88, "meta": {"sender": {"id": 417}}, "messages": []}
    hook = {"event": "message_created", "message_type": "outgoing", "private": True, "id": 1}
    hook |= {"content": "Hm", "sender": {"id": 9}, "conversation": conversation}
    assert said(read, hook, "user", "session", "role") == [("417", "88", "note")]
    hook = {"type": "notification_event", "data": {"item": sample("intercom.json")}}
    assert said(read, hook, "role") == [(role,) for role in ROLES]
    events = [event | {"sender_id": "417"} for event in sample("rasa.json")["events"]]
    assert said(read, lines(events), "user") == [("417",)] * 3


def test_zendesks_comments_alone_are_the_first_writers(read, remarks):
    comments = {"comments": sample("zendesk.jsonl")["comments"], "count": 4}
    for options in ({}, {"user": "417"}, {"roles": {"417": "user"}}):
        assert said(read, comments, "user", "role", **options) == [("417", r) for r in ROLES]
    assert any("whoever wrote first" in note for note in remarks.notes)
    assert said(read, comments, "user", "role", user="mei") == [("mei", role) for role in ROLES]
    comments["comments"].reverse()
    assert said(read, comments, "user", "role") == [("417", role) for role in ROLES[::-1]]


def test_a_page_of_zendesks_comments_keeps_its_session_as_it_grows(read):
    comments = sample("zendesk.jsonl")["comments"]
    pages = {"comments": comments[:2]}, {"comments": comments[::-1]}
    assert len({found for page in pages for found in said(read, page, "session")}) == 1


def test_zendesks_comments_are_not_filed_under_an_agent_who_opened_the_ticket(read):
    _, note, reply, answer = sample("zendesk-api.json")["comments"]
    outbound = reply | {"via": {"channel": "web", "source": {"to": {"address": "m@x.example"}}}}
    for page in (
        {"comments": [note, reply, answer]},
        {"comments": [outbound, answer]},
        {"comments": [reply, answer], "previous_page": "https://x.example/1"},
        {"comments": [reply, answer], "users": [{"id": 9, "role": "agent"}]},
    ):
        with pytest.raises(InvalidInputError, match=r"--role|--user"):
            read(json.dumps(page))
    page = {"comments": [outbound, answer], "users": [{"id": 417, "role": "end-user"}]}
    assert said(read, page, "user", "role") == [("417", "assistant"), ("417", "user")]


def test_zendesks_audits_and_ticket_events_hold_its_comments(read):
    export = sample("zendesk-api.json")
    mailed = {"id": 1, "type": "Notification", "body": "Your request was updated"}
    audits = [
        {"ticket_id": 88, "author_id": each.pop("author_id"), "created_at": each.pop("created_at")}
        | {"events": [each, mailed]}
        for each in export["comments"]
    ]
    events = [
        {"ticket_id": 88, "updater_id": each["author_id"], "created_at": each["created_at"]}
        | {"child_events": [*each["events"], {"event_type": "Create", "requester_id": 417}]}
        for each in audits
    ]
    expected = [("417", "88", role, text, f"2026-04-02T{at}:00Z") for role, text, at in STORY]
    fields = "user", "session", "role", "content", "at"
    assert said(read, {"ticket": export["ticket"], "audits": audits}, *fields) == expected
    assert said(read, lines([export["ticket"], *audits]), *fields) == expected
    assert said(read, {"ticket_events": events}, *fields) == expected
    shouted = json.dumps({"ticket_events": events}).replace('"Comment"', '" COMMENT"', 1)
    assert said(read, shouted, *fields) == expected
    for n, kind, requester in [(0, "Create", "9"), (1, "Change", "417")]:
        audits[n]["events"].append({"type": kind, "field_name": "requester_id", "value": requester})
    assert said(read, {"audits": audits[::-1]}, *fields) == expected[::-1]
    other = {"ticket_id": 1, "author_id": 2, "user": "mei", "sender": "customer", "events": []}
    assert said(read, other | {"text": "Hi"}, "content") == [("Hi",)]


def test_amazon_connects_items_may_come_without_their_transcript(read):
    items = [item | {"ContactId": "c-88"} for item in sample("connect-chat.json")["Transcript"]]
    found = said(read, lines(items), "user", "role")
    assert found == [("c-88", role) for role in ("user", "assistant", "user")]


def with_a_third_party(desk):
    """Person 5 writes the last message."""
    ticket = sample("zendesk-api.json" if desk in ("apart", "any") else desk)
    if desk == "freshdesk.json":
        ticket[0]["conversations"][-1]["user_id"] = 5
    elif desk == "intercom.json":
        ticket["contacts"]["contacts"].insert(0, {"id": "5"})
        parts = ticket["conversation_parts"]["conversation_parts"]
        next(part for part in parts[::-1] if part["body"])["author"] = {"type": "user", "id": "5"}
    elif desk == "chatwoot.json":
        next(m for m in ticket["payload"][::-1] if m["message_type"] == 0)["sender"] = {"id": 5}
    elif desk == "any":
        rows = [{"user_id": n, "sender": "customer", "text": STORY[-1][1]} for n in (417, 5)]
        ticket = {"id": 88, "requester_id": 417, "messages": rows}
    else:
        ticket["ticket"]["email_cc_ids"] = [5]
        ticket["comments"][-1]["author_id"] = 5
    if desk == "apart":
        return lines([ticket["ticket"], *(c | {"ticket_id": 88} for c in ticket["comments"])])
    return ticket


@pytest.mark.parametrize(
    "desk", ["zendesk-api.json", "freshdesk.json", "intercom.json", "chatwoot.json", "apart", "any"]
)
def test_what_a_third_party_writes_is_quoted_under_the_customer(read, desk):
    first, *_, last = said(read, with_a_third_party(desk), "user", "role", "content")
    assert first[:2] == last[:2] == ("417", "user") and isinstance(first[2], str)
    ((kind, text),) = [(part["type"], part["text"]) for part in last[2]]
    assert kind == "quote" and text.endswith(", not the customer] It is mei@example.com")
    chosen = said(read, with_a_third_party(desk), "content", roles={"5": "user"})
    assert chosen[-1] == ("It is mei@example.com",)


def test_an_intercom_lead_who_became_the_customer_is_no_third_party(read):
    conversation = sample("intercom.json")
    conversation["source"]["author"] = {"type": "lead", "id": "5"}
    assert said(read, conversation, "user", "content")[0] == ("417", STORY[0][1])


def test_zendesks_copied_people_are_not_agents(read):
    ticket = sample("zendesk-api.json")
    ticket["comments"] = [ticket["comments"][0] | {"id": n, "author_id": n} for n in (5, 6, 7, 8)]
    ticket["ticket"] |= {"collaborator_ids": [5, 6], "follower_ids": [6]}
    ticket["users"] = [{"id": 7, "role": "end-user"}]
    assert sides(read, ticket) == ["other", "assistant", "other", "other"]
    for role in ("user", "assistant"):
        assert sides(read, ticket, roles={"8": role})[3] == role


def by_mail(address):
    source = {"from": {"address": address}, "to": {"address": "help@shop.example"}}
    return {"via": {"channel": "email", "source": source}}


SENT_OUT = {"via": {"channel": "web", "source": {"to": {"address": "mei@x.example"}}}}


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(
    ("on_ticket", "earlier", "on_comment", "side"),
    [
        ({}, {}, {}, "other"),
        ({}, {}, by_mail("bo@courier.example"), "other"),
        ({}, {"public": False} | by_mail("bo@courier.example"), {}, "other"),
        ({"submitter_id": 8, "via": {"channel": "email"}}, {}, {}, "other"),
        ({}, {}, by_mail("MEI@x.example"), "user"),
        ({}, {}, by_mail("ann@shop.example"), "assistant"),
        ({}, {}, SENT_OUT, "assistant"),
        ({}, SENT_OUT, {}, "assistant"),
        ({}, {"public": False}, {}, "assistant"),
        ({"assignee_id": 8}, {}, {}, "assistant"),
        ({"submitter_id": 8}, {}, {}, "assistant"),
    ],
)
def test_a_zendesk_author_is_staff_only_by_some_sign(
    read, apart, on_ticket, earlier, on_comment, side
):
    export = sample("zendesk-api.json")
    ticket, first = export["ticket"] | on_ticket, export["comments"][0] | {"ticket_id": 88}
    theirs = first | {"author_id": 8, "body": "We will refund you"}
    comments = [first | by_mail("mei@x.example") | {"body": "Hi"}, theirs | earlier | {"id": 2}]
    comments.append(theirs | on_comment | {"id": 3})
    data = lines([ticket, *comments]) if apart else {"ticket": ticket, "comments": comments}
    assert sides(read, data)[-1] == side


def test_who_is_staff_is_known_from_zendesks_users_and_earlier_tickets(read):
    ticket = sample("zendesk.jsonl")
    later = ticket | {"id": 89, "assignee": None, "comments": ticket["comments"][2:3]}
    user = {"id": 9, "name": "Ann", "email": "ann@shop.example", "role": "agent", "verified": True}
    assert sides(read, later) == ["other"]
    for before in (ticket | {"comments": ticket["comments"][:1]}, {"users": [user]}, user):
        assert sides(read, lines([before, later]))[-1] == "assistant"


def test_other_desks_take_no_stranger_for_the_customer_or_for_staff(read):
    (ticket,) = sample("freshdesk.json")
    ticket["conversations"].append({"id": 7, "user_id": 5, "body_text": "We will refund you"})
    chat = sample("intercom.json")
    part = {"id": "7", "part_type": "comment", "body": "Hi", "author": {"type": "user", "id": "5"}}
    chat["conversation_parts"]["conversation_parts"].append(part)
    thread = sample("chatwoot.json")
    incoming = [message for message in thread["payload"] if message["message_type"] == 0]
    for message, sender in zip(incoming, ("form@shop.example", "bo@x.example"), strict=True):
        message["sender"] |= {"email": "mei@example.com"}
        message["content_attributes"] = {"email": {"from": [sender]}}
    for export in (ticket, chat, thread):
        first, *_, last = sides(read, export)
        assert (first, last) == ("user", "other")


@pytest.mark.parametrize(
    ("names", "rows", "expected"),
    [
        ("requester_id,author_id", ["417,5"], ["other"]),
        ("customer_id,sender_id", ["417,5", "417,417"], ["other", "user"]),
        ("customer_id,sender_id", ["C-417,5", "C-418,6"], ["user", "user"]),
        ("customer_email,from", ["m@x.example,Mei <M@x.example>", "m@x.example,b@x.example"], None),
        ("客户ID,客户姓名,发送人姓名", ["417,陆梅,陆梅", "417,陆梅,王波"], None),
        ("user,Requester name,Author name", ["417,Mei Lu,Mei", "417,Mei Lu,Bo Lu"], None),
    ],
)
def test_a_row_by_someone_else_than_its_customer_is_quoted(read, names, rows, expected):
    table = [f"{names},author_type,text", *(f"{row},end-user,I live in York" for row in rows)]
    records = [dict(zip(table[0].split(","), r.split(","), strict=True)) for r in table[1:]]
    for data in ("\n".join(table), lines(records) + "\n"):
        assert sides(read, data) == (expected or ["user", "other"])


def test_a_role_can_name_a_third_party(read):
    table = "user,role,text\nmei,CC,a\nmei,courier,b\nmei,customer,c"
    assert sides(read, table, roles=parse_roles(["courier=other"])) == ["other", "other", "user"]


def test_an_opening_that_the_customer_did_not_write_is_not_theirs(read, remarks):
    ticket = sample("zendesk-api.json")["ticket"]
    tickets = [
        ticket,
        ticket | {"id": 2, "submitter_id": 9},
        ticket | {"id": 3, "is_public": False},
    ]
    assert read(json.dumps({"tickets": tickets}), "role")[0] == ["user", "assistant", "note"]
    assert "Some tickets come without their comments." in remarks.notes
    (outbound,) = sample("freshdesk.json")
    assert read(json.dumps(outbound | {"source": 10}), "role")[0][0] == "assistant"


def test_spam_and_deleted_messages_are_counted_and_left_out(read, remarks):
    chat = sample("chatwoot.json")
    chat["payload"][0]["content_attributes"] = {"deleted": True}
    data = lines([sample("freshdesk.json")[0] | {"spam": True}, chat])
    assert (read(data, "role")[0], remarks.skipped) == (ROLES[1:], 5)


@pytest.mark.parametrize("kind", ["note_and_reopen", "note_and_assign", "conversation_summary"])
def test_an_intercom_part_that_is_not_known_as_a_reply_is_a_note(read, kind):
    data = (EXPORTS / "intercom.json").read_text().replace('"note"', f'"{kind}"')
    assert read(data, "role")[0] == ROLES


def test_options_apply_to_a_desks_export(read):
    data = (EXPORTS / "intercom.json").read_text()
    columns = {"user": "contacts.contacts.0.external_id"}
    columns |= {"messages": "conversation_parts.conversation_parts"}
    assert said(read, data, "user", "role", columns=columns) == [("mei", role) for role in ROLES]
    assert read(data, "role", roles={"note": "assistant"})[0][1] == "assistant"
    assert said(read, sample("connect-chat.json"), "user", user="mei") == [("mei",)] * 3


def test_a_bad_comment_costs_only_itself(read):
    ticket = sample("zendesk.jsonl")
    ticket["comments"][2]["created_at"] = "soon"
    roles, bad = read(json.dumps(ticket), "role")
    assert (roles, bad[1].partition(":")[0]) == (["user", "note", "user"], "comments[2]")


def test_what_is_not_plain_words_is_still_a_turn(read):
    chat = sample("connect-chat.json")
    picker = json.dumps({"templateType": "ListPicker", "data": {"content": {"title": "Which?"}}})
    kind = "application/vnd.amazonaws.connect.message.interactive"
    chat["Transcript"][2] |= {"ContentType": kind, "Content": picker, "ParticipantRole": "SYSTEM"}
    file = {"Type": "ATTACHMENT", "Content": None, "Attachments": [{"AttachmentName": "box.jpg"}]}
    chat["Transcript"][3] |= file
    assert said(read, chat, "role", "content")[1:] == [
        ("assistant", "Which?"),
        ("user", "[Attachment: box.jpg]"),
    ]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>a<br>b</div><div>c&nbsp;d</div>", "a\nb\nc d"),
        (
            "<style>p{}</style><p>Yes</p><blockquote>Is it?<br>Ann</blockquote>",
            "Yes\n\n> Is it?\n> Ann",
        ),
        ('<p><a href="https://x.example/1">Track</a> <![x]></p>', "Track (https://x.example/1)"),
        ("Mei <mei@example.com>, a < b", "Mei <mei@example.com>, a < b"),
        ("<p>Mail Ana <Ana@shop.example> now</p>", "Mail Ana <Ana@shop.example> now"),
    ],
)
def test_html_gives_its_words(html, text):
    assert html_text(html) == text


@pytest.mark.parametrize(
    "mark",
    [
        {"public": False},
        {"Is Public": "No"},
        {"private": True},
        {"is_internal": 1},
        {"part_type": "note"},
        {"visibility": "Internal"},
    ],
)
def test_a_note_is_known_in_any_file(read, mark):
    rows = [{"user": "mei", "role": role, "text": "Hm"} | mark for role in ("agent", "customer")]
    table = "\n".join(",".join(map(str, row)) for row in [rows[0], *map(dict.values, rows)])
    assert read(lines(rows), "role") == read(table, "role") == (["note", "user"], {})


def test_a_mark_that_says_neither_yes_nor_no_lets_no_note_out(read):
    roles, bad = read("user,role,text,public\nmei,agent,a,TRUE\nmei,agent,b,perhaps", "role")
    assert (roles, "--column private=" in bad[3]) == (["assistant"], True)
    table = "user,role,text,Hidden\nmei,agent,a,\nmei,agent,b,yes"
    assert read(table, "role", columns={"private": "Hidden"})[0] == ["assistant", "note"]


def test_any_ticket_belongs_to_its_requester_and_starts_with_its_description(read):
    reply = {"user_id": 9, "sender": "agent", "body": "<p>On it</p>", "plain_body": "On it"}
    ticket = {"id": 88, "requester_id": 417, "description": "<p>Late</p>", "messages": [reply]}
    assert said(read, ticket, "user", "content") == [("417", "Late"), ("417", "On it")]
    table = "ticket_id,user_id,role,text\n1,9,agent,a\n1,417,customer,b\n2,5,user,c\n2,9,agent,d"
    assert read(table, "user")[0] == ["417", "417", "5", "5"]
    assert read("user_id,requester_id,role,text\n9,417,agent,a", "user")[0] == ["417"]
    shared = "session_id,user_id,role,text\ns1,bo,user,a\ns1,cy,agent,b"
    assert read(shared, "user")[0] == ["bo", "cy"]


def test_a_list_of_messages_can_be_named_by_its_path(read):
    chat = {"id": 88, "thread": {"customer_id": 7, "log": [{"role": "user", "content": "Hi"}]}}
    for indent in (None, 1):
        data = json.dumps([chat], indent=indent)
        columns = {"messages": "thread.log", "session": "id"}
        assert said(read, data, "user", "session", columns=columns) == [("7", "88")]


@pytest.mark.parametrize("name", ["timestamp_ms", "createdAtUtc", "ts_millis", "posted_at"])
def test_times_are_read_whatever_their_unit(read, name):
    row = {"user": "mei", "role": "user", "content": "Hi", name: 1775122200000}
    table = f"user,role,content,{name}\nmei,user,Hi,1775122200000"
    assert read(json.dumps(row), "at") == read(table, "at") == (["2026-04-02T09:30:00+00:00"], {})


@pytest.mark.parametrize("value", [AT, "02/04/2026 09:30", 1775122200000])
def test_an_unread_time_is_never_passed_over_in_silence(read, remarks, value):
    row = {"customer_id": 7, "role": "user", "content": "Hi", "logged_when": value}
    for data in (json.dumps(row), f"{','.join(row)}\n7,user,Hi,{value}"):
        with pytest.raises(InvalidInputError, match='--column "at=logged_when"'):
            read(data)
        assert read(data, "at", columns={"at": ""}) == ([None], {})
    own = {"user": "7", "role": "user", "content": "Hi", "due_date": value, "phone": 1381234567}
    assert read(json.dumps(own), "at") == ([None], {})
    assert "due_date is not read as a message's time. See --column at=NAME." in remarks.notes


def test_a_newest_first_conversation_is_sent_oldest_first(batches):
    rows = ["user,question,answer,at", *(f"mei,q{n},a{n},177512220{n // 2}" for n in (2, 1, 0))]
    (batch,) = batches("\n".join(rows))
    batch.put_in_order()
    assert [e.message["content"] for e in batch.entries] == ["q0", "a0", "q1", "a1", "q2", "a2"]


@pytest.mark.parametrize("users", [1, 7, 1100])
@pytest.mark.parametrize("may_wait", [True, False], ids=["a file", "a pipe"])
def test_a_conversation_is_put_in_order_across_batches(batches, users, may_wait):
    rows = [f"u{n % users},user,{n},{1775122200 + n}" for n in range(2300)]
    given = batches("\n".join(["user,role,text,at", "u0,robot,a,1775122200", *rows[::-1]]))
    given[0].is_full = True  # However slow the machine.
    found = list(in_order(iter(given), may_wait))
    sent = [(e.message["user"], int(e.message["content"])) for b in found for e in b.entries]
    assert len(sent) == 2300 and sorted(sent, key=lambda each: each[0]) == sorted(sent)
    assert [bad.line for batch in found for bad in batch.bad_lines] == [2]
    assert max(len(batch.entries) for batch in found) <= BATCH_LINES


def test_a_pipe_that_stops_pouring_is_not_held_for_ever(batches):
    (batch,) = batches("user,role,text,at\nmei,user,b,1775122201\nmei,user,a,1775122200")
    batch.is_full = True
    coming = in_order(chain([batch], iter(Batch, None)), may_wait=False)
    sent = [entry.message["content"] for each in islice(coming, 50) for entry in each.entries]
    assert sent == ["a", "b"]


@pytest.mark.parametrize("names", ["instruction,response", "input,output", "message,reply"])
def test_both_sides_of_a_pair_are_kept(read, names):
    record = dict(zip(names.split(","), "qa", strict=True))
    for data in (f"{names}\nq,a", json.dumps(record)):
        found = said(read, data, "role", "content", user="mei")
        assert found == [("user", "q"), ("assistant", "a")]


@pytest.mark.parametrize(
    ("names", "side"), [("ask,response", "question"), ("prompt,ask", "answer")]
)
def test_one_side_of_a_pair_is_refused(read, names, side):
    texts = ["Where is it now", "It is on its way"]
    record = dict(zip(names.split(","), texts, strict=True))
    for data in (f"{names}\n{','.join(texts)}", json.dumps(record)):
        with pytest.raises(InvalidInputError, match=f'--column "{side}=ask"'):
            read(data, user="mei")
        assert len(said(read, data, "role", user="mei", columns={side: ""})) == 1


@pytest.mark.parametrize("more", [{}, {"channel": "web"}, {"type": "refund_request"}])
def test_a_type_that_is_no_role_names_the_option(read, more):
    line = {"user": "mei", "type": "chat", "content": "Hi"} | more
    with pytest.raises(InvalidInputError, match=f'--role "{line["type"]}=user"'):
        read(json.dumps(line))
    roles = {line["type"].replace("_", ""): "user"}
    assert read(json.dumps(line), "role", roles=roles) == (["user"], {})


def test_an_item_that_needs_no_role_is_left_as_it_is(read):
    item = {
        "user": "mei",
        "type": "function_call_output",
        "call_id": "c",
        "output": "ok",
        "id": "1",
    }
    assert read(json.dumps(item), None) == ([item], {})


def test_ids_in_json_are_read_as_in_a_table(read):
    rows = [
        {"user": u, "session": " s1\t", "role": "user", "content": "a"} for u in (" mei ", "NULL")
    ]
    messages, bad = read(lines(rows), None)
    assert [(m["user"], m["session"]) for m in messages] == [("mei", "s1")]
    assert "has no user" in bad[2]


def test_ids_that_are_nearly_the_same_are_not_kept_apart_in_silence(read, remarks):
    assert read("user,role,text\nmei,user,a\nMEI,user,b\n", "user")[0] == ["mei", "MEI"]
    assert any("differ only in case" in note for note in remarks.notes)
