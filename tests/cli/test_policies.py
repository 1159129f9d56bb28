"""The commands for policies, lessons and sensitive data."""


def test_policies_lessons_and_classes_from_the_command_line(on_store):
    put = ("policies", "put", "refunds", "--step", "Find the order", "--step", "退款")
    assert on_store(*put, "--intent", "refund").err == ""
    assert "default includes" in on_store(*put, "--subject", "shared:eu").err
    assert "2. 退款" in on_store("policies", "list").out
    assert on_store("policies", "withdraw", "refunds", "--json").json["status"] == "withdrawn"

    on_store("remember", "lesson", "Ask first", "--user", "noor", "--kind", "lesson")
    (lesson,) = on_store("lessons", "list", "--json").json["items"]
    assert "shared:lessons" in on_store("lessons", "approve", lesson["id"], "--user", "noor").out
    assert "Rejected" in on_store("lessons", "reject", lesson["id"], "--user", "noor").out
    assert "Ask first" in on_store("lessons", "list", "--status", "rejected").out

    assert "sensitive:pay" in on_store("sensitive", "withhold", "pay", "--words", "salary").out
    assert "salary" in on_store("sensitive", "classes").out
    assert on_store("sensitive", "release", "pay", "--json").json["withheld"] is False


def test_privacy_and_receipt_settings_from_the_command_line(on_store):
    def answer(*command):
        return on_store(*command, "--json").json

    ravi = ("--user", "ravi")
    fact = answer("remember", "lesson", "Ravi says: ask", *ravi, "--source", "assistant")
    assert fact["source"] == "assistant"
    answer("privacy", "share", fact["id"], *ravi, "--to", "shared:tips", "--text", "Ask")
    assert [f["value"] for f in answer("facts", "--subject", "shared:tips")["items"]] == ["Ask"]

    assert answer("privacy", "opt-out", *ravi)["opted_out"]
    assert not answer("privacy", "opt-in", *ravi)["opted_out"]
    hold = answer("privacy", "place-hold", "case 7", *ravi)
    assert answer("privacy", "release-hold", hold["id"]) == hold
    off = {"retention_days": None, "holds": [], "retention_paused": False}
    assert answer("privacy", "set-retention", "off") == off

    assert answer("audit", "require-receipts")["receipts_required"]
    assert "required" in on_store("audit", "policy").out
    assert not answer("audit", "require-receipts", "--no-required")["receipts_required"]
