import csv
import io
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from afterlog.errors import InvalidInputError
from afterlog.files import to_csv, unguarded
from afterlog.services.ingest.importing.entries import parse_roles

SHANGHAI = ZoneInfo("Asia/Shanghai")
HEADER = ["user", "session", "role", "content", "at"]
ROWS = [
    ["007", "0042", "customer", '我的订单, "KX-2291";\n还没到', "2026-04-13 09:30"],
    ["007", "0042", "agent", "Sorry! 正在查询", "2026-04-13 09:31"],
]


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def workbook(*sheets, change=lambda sheet: None):
    book, out = Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet{number}")
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(out)
    return out.getvalue()


def as_typed_in_excel(sheet):
    sheet["A2"], sheet["E2"] = 7, datetime.fromisoformat(ROWS[0][4])
    sheet["A2"].number_format = "000"
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("B2:B3")


CLEAN = table([HEADER, *ROWS])
CHINESE = [["客户ID", "会话编号", "角色", "消息内容", "发送时间（北京）"]] + [
    [*row[:2], role, *row[3:]] for row, role in zip(ROWS, ("客户", "客服"), strict=True)
]
FORMS = {
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": table([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "semicolons": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "a title and gaps": table([["Chats, April"], [], HEADER, ROWS[0], [""] * 5, [], ROWS[1]]),
    "other names": table([["Customer ID", "TICKET_ID", "Author Type", " Body ", "Created"], *ROWS]),
    "Chinese, in GBK": table(CHINESE).encode("gbk"),
    "two files joined": table([HEADER, ROWS[0]]) + "\ufeff" + table([HEADER, ROWS[1]]),
    "more columns": table([["Subject", *HEADER, ""]] + [["Late", *row, ""] for row in ROWS]),
    "protected zeros": table([HEADER] + [['="007"', "'0042", *row[2:]] for row in ROWS]),
    "date and time apart": table(
        [[*HEADER[:4], "Date", "Time"]] + [[*row[:4], *row[4].split()] for row in ROWS]
    ),
    "a workbook": workbook([["About"]], [["Chats"], [], *CHINESE]),
    "a workbook as typed": workbook([HEADER, *ROWS], change=as_typed_in_excel),
}


def test_a_clean_table_is_read(read):
    (first, second), bad = read(CLEAN, None, timezone=SHANGHAI)
    del first["id"]
    assert (second["role"], bad) == ("assistant", {})
    assert first == {
        "user": "007",
        "session": "0042",
        "role": "user",
        "content": ROWS[0][3],
        "at": "2026-04-13T09:30:00+08:00",
    }


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_messages_and_ids(read, form):
    assert read(FORMS[form], None, timezone=SHANGHAI) == read(CLEAN, None, timezone=SHANGHAI)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2,mei,user,Yes, please", "5 cells where the header has 4"),
        ("2,mei,user", "3 cells"),
        ('2,mei,user,"Yes" I said', "quote"),
        ("2,1.38001E+10,user,Yes", "rounded"),
        ("2,NULL,user,Yes", "has no user"),
        ("2,mei,user,#NAME?", "spreadsheet error"),
        ("2,mei,user,", "has no text"),
        ("2,mei,Ann,Yes", '--role "Ann=assistant"'),
        ("1,mei,user,Yes", "--column id="),
    ],
)
def test_a_row_that_would_be_misread_is_named(read, row, reason):
    contents, bad = read(f'id,user,role,text\n1,mei,user,"a\nb"\n{row}\n3,mei,user,c\n')
    assert (contents, list(bad)) == (["a\nb", "c"], [4])
    assert reason in bad[4]


def test_an_unclosed_quote_says_what_it_swallowed(read):
    contents, bad = read('user,role,text\nmei,user,a\nmei,user,"b\nmei,user,c\n')
    assert contents == ["a"]
    assert "not closed" in bad[3]


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ("user,role,Wording\nmei,user,Hi", {}, '"Wording".*--column content=NAME'),
        ("user_id,customer_id,role,text\n1,2,user,Hi", {}, '--column "user=user_id"'),
        ("Customer name,role,text\nWang Wei,user,Hi", {}, "line 2: has no user.*--column user="),
        ("user,text\nmei,Hi", {}, "line 2: has no role"),
        (CLEAN, {"columns": {"user": "Email"}}, 'no column is called "Email"'),
        (workbook(CHINESE, CHINESE), {}, '"Sheet0", "Sheet1".*--sheet'),
        (workbook([["user", "text"], [1234567890123456789, "Hi"]]), {"sheet": "X"}, "--sheet"),
    ],
    ids=range(7),
)
def test_a_table_that_needs_an_option_is_refused_with_its_name(read, data, options, words):
    with pytest.raises(InvalidInputError, match=words):
        read(data, **options)


def test_options_settle_columns_and_roles(read, remarks):
    messages, _ = read(
        "id,Mail,Who,Wording,Queue,Mood\n7,a@example.com,Mei,Hi,vip,ok\n7,a@example.com,Ann,Yes,,ok",
        None,
        columns={"user": "mail", "role": "Who", "content": "Wording", "id": ""},
        roles=parse_roles(["ann=assistant", "user"]),
        keep=["Queue"],
    )
    assert [(m["user"], m["role"], m["content"], m.get("metadata")) for m in messages] == [
        ("a@example.com", "user", "Hi", {"Queue": "vip"}),
        ("a@example.com", "assistant", "Yes", None),
    ]
    assert any("left out: id, Mood" in note for note in remarks.notes)


def test_a_question_and_its_answer_on_one_row_are_two_messages(read):
    messages, _ = read("id,用户,问题,回答\n1,mei,到了吗,到了\n", None)
    assert [(m["id"], m["role"], m["content"]) for m in messages] == [
        ("1:question", "user", "到了吗"),
        ("1:answer", "assistant", "到了"),
    ]


def test_a_number_that_excel_has_cut_is_no_id(read):
    rows = [["user", "role", "text"], [13800138000, "user", 12.5], [10**17 + 100, "user", "Hi"]]
    users, bad = read(workbook(rows), "user")
    assert users == ["13800138000"]
    assert "rounded" in bad[3]


@given(st.text("=+-@'\t\r\n \",;a梅＝", max_size=6))
def test_a_written_cell_is_no_formula_and_reads_back(text):
    _, (cell,) = csv.reader(io.StringIO(to_csv(["text"], [[text]])[1:], newline=""))
    assert not cell.lstrip().startswith(("=", "+", "-", "@", "＝"))
    assert unguarded(cell) == text
