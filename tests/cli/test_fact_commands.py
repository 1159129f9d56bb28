"""The commands on facts, business events and feedback."""


def test_a_request_is_stated_verified_listed_and_reviewed(cli, tmp_path):
    def run(*arguments):
        return cli(*arguments, "--data", tmp_path, "--user", "mei")

    stated = run("remember", "request", "refund R17", "--detail", "amount=40", "--json").json
    assert "Recorded" in run("record", "refund", "refund=R17", "--outcome", "approved").out
    assert "refund R17 (approved)" in run("related").out
    assert "R17" in run("events", "refund").out
    assert run("confirm", stated["id"], "--expected-version", "1", "--json").json["version"] == 2

    listed = run("facts", "--kind", "request", "--json").json
    assert listed["items"][0]["details"]["amount"] == "40"
    given = cli("feedback", listed["receipt"], "helpful", "--data", tmp_path, "--json").json
    assert given["subject"] == "user:mei"
    assert "No LLM is configured" in run("enrich").err
    assert "NAME=VALUE" in run("record", "refund", "R17").err
