import csv
import io


def test_a_customer_is_found_and_a_rule_is_corrected_and_undone(on_store):
    on_store("remember", "note", "=1+1", "--user", "@mei")

    assert "email: mei@example.com" in on_store("tenant", "find", "MEI@example.com").out
    dry = on_store("corrections", "retract", "--rule", "remember", "--dry-run", "--csv")
    (row,) = csv.DictReader(io.StringIO(dry.out.removeprefix("\ufeff")))
    assert (row["customer"], row["effect"], row["value"]) == ("user:@mei", "retracted", "'=1+1")
    done = on_store("corrections", "retract", "--rule", "remember", "--json").json
    assert on_store("tenant", "facts", "--attribute", "note", "--json").json["items"] == []
    assert on_store("corrections", "undo", done["id"]).code == 0
    assert '"\'=1+1"' in on_store("tenant", "facts", "--attribute", "note", "--csv").out
