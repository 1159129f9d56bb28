import gzip
from email.message import EmailMessage

import pytest

from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing import unpacking
from afterlog.services.ingest.importing.entries import parse_roles

DESK, ANN, MEI, BO = "support@shop.example", "ann@shop.example", "mei@gmail.com", "bo@firm.example"
DATE = "Thu, 02 Apr 2026 09:30:00 +0800"


def mail(sender, to, body="Hi", n=None, after=(), **headers):
    fields = {"From": sender, "To": to, "Date": DATE, "Message-ID": n and f"<{n}@x>"}
    fields["References"] = " ".join(f"<{each}@x>" for each in after)
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value) + f"\n{body}\n"


def mbox(*mails):
    return "".join(f"From - Thu Apr  2 09:30:00 2026\n{each}\n" for each in mails)


@pytest.fixture
def sides(read):
    def sides(*mails, roles=(), **options):
        messages, bad = read(mbox(*mails), None, roles=parse_roles(roles), **options)
        assert bad == {}
        return [(message["user"], message["role"]) for message in messages]

    return sides


def test_a_mail_keeps_its_text_part_as_it_is(read):
    body = "请改寄到苏州。\n\n-- \nMei\n\n> Where to?\nFrom now on"
    message = EmailMessage()
    for name, value in {
        "From": f"陆梅 <{MEI}>",
        "To": DESK,
        "Date": DATE,
        "Subject": "改地址",
    }.items():
        message[name] = value
    message.set_content(body, charset="gb2312", cte="base64")
    message.add_alternative("<p>Other words</p>", subtype="html")
    message.add_attachment("Not said", filename="log.txt")
    (found,), _ = read(message.as_bytes(), None)
    del found["id"]
    assert found == {
        "user": MEI,
        "role": "user",
        "name": "陆梅",
        "at": "2026-04-02T09:30:00+08:00",
        "content": body,
        "metadata": {"subject": "改地址"},
    }


def test_a_header_that_is_not_encoded_is_in_the_mails_own_charset(read):
    data = mail(MEI, DESK, "Café", Subject="Égaré", Content_Type="text/plain; charset=iso-8859-1")
    assert read(data.encode("cp1252"), "metadata") == ([{"subject": "Égaré"}], {})


def test_html_is_read_where_there_is_no_text(read):
    data = mail(MEI, DESK, "<p>Yes</p><blockquote>Is it?</blockquote>", Content_Type="text/html")
    assert read(data) == (["Yes\n\n> Is it?"], {})


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda t: gzip.compress(t.encode()),
    ],
)
def test_a_mailbox_is_split_only_between_mails(read, monkeypatch, save):
    monkeypatch.setattr(unpacking, "CHUNK_BYTES", 7)
    bodies = ["Café\n\nFrom Monday I am away\nNote: call", ">From here"]
    data = save(mbox(*(mail(MEI, DESK, body) for body in bodies)))
    assert read(data) == ([bodies[0], "From here"], {})


def test_a_table_under_a_title_like_a_header_is_no_mail(read):
    assert read("From: April\nTo: May\n\nuser,role,text\nmei@x.example,user,Hi")[0] == ["Hi"]


def test_the_desk_is_known_by_its_name_or_by_being_in_most_threads(sides):
    assert sides(mail(DESK, MEI)) == [(MEI, "assistant")]
    assert sides(mail("info@firm.example", DESK)) == [("info@firm.example", "user")]
    assert sides(mail("mei@shop.example", DESK)) == [("mei@shop.example", "user")]
    mails = mail(MEI, ANN), mail("help@firm.example", ANN), mail("cy@shop.example", MEI)
    assert sides(*mails) == [(MEI, "user"), ("help@firm.example", "user"), (MEI, "assistant")]
    shared = "shop@gmail.com"
    assert sides(mail(MEI, shared), mail(BO, shared)) == [(MEI, "user"), (BO, "user")]


@pytest.mark.parametrize(
    "mails", [[mail(MEI, ANN)], [mail(MEI, ANN, n=1), mail(MEI, "cy@shop.example", n=2)]]
)
def test_where_nothing_tells_the_desk_it_must_be_named(sides, mails):
    with pytest.raises(InvalidInputError, match=r"which is the desk.*--role ADDRESS=assistant"):
        sides(*mails)
    expected = [(MEI, "user")] * len(mails)
    assert sides(*mails, roles=["@shop.example=assistant"]) == sides(*mails, user=MEI) == expected


def test_those_who_answer_one_mailing_are_kept_apart(sides):
    assert sides(
        mail(DESK, f"{MEI}, {BO}", n=1),
        mail(BO, DESK, n=2, after=[1]),
        mail(MEI, DESK, n=3, after=[1]),
        mail(DESK, BO, n=4, after=[1, 2]),
    ) == [(MEI, "assistant"), (BO, "user"), (MEI, "user"), (BO, "assistant")]


def test_what_the_customer_was_not_sent_is_a_staff_note(sides):
    assert sides(
        mail(MEI, DESK, n=1),
        mail(DESK, "claims@courier.example", n=2, after=[1]),
        mail("claims@courier.example", DESK, n=3, after=[1, 2]),
        mail(ANN, DESK, n=4, after=[1]),
        mail(ANN, MEI, n=5, after=[1, 4]),
    ) == [(MEI, role) for role in ("user", "note", "note", "note", "assistant")]


def test_a_contact_form_writes_for_the_customer(sides):
    mails = mail("noreply@shop.example", DESK, Reply_To=MEI), mail(DESK, BO, Reply_To=ANN)
    assert sides(*mails) == [(MEI, "user"), (BO, "assistant")]


def test_what_nobody_said_to_the_other_side_is_left_out(sides):
    assert sides(
        mail(MEI, DESK, n=1),
        mail(MEI, DESK, "Hi, again by a list", n=1),
        mail(MEI, DESK, Auto_Submitted="auto-replied"),
        mail("MAILER-DAEMON@gmail.com", DESK),
        mail(DESK, MEI, X_Gmail_Labels="Drafts,Opened"),
    ) == [(MEI, "user")]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (mail(MEI, DESK, Date=""), "no Date"),
        (mail(MEI, DESK, Date="2 Apr 2026 09:30"), "--timezone"),
        (mail(MEI, DESK, "Caf\udce9"), "--encoding"),
        (mail("Mei", DESK), "no address"),
        (mail(MEI, DESK, Content_Type="multipart/mixed; boundary=b"), "parts are not where"),
        (mail(ANN, DESK, Subject="Fwd: rota"), "between staff"),
    ],
    ids=range(6),
)
def test_a_bad_mail_is_named_by_its_line(read, bad, words):
    contents, reasons = read(mbox(mail(MEI, DESK), bad).encode(errors="surrogateescape"))
    assert (contents, list(reasons)) == (["Hi"], [8])
    assert words in reasons[8]
