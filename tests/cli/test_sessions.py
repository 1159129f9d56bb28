"""The commands for working memory, and the options of `search` and `context`."""


def test_working_memory_from_the_command_line(on_store):
    here = ("--user", "noor", "--session", "s1")
    on_store("set-state", '{"step": 1}', *here)
    on_store("sessions", "update-task", "return the rug", "--pending", "book a courier", *here)
    on_store("sessions", "checkpoint", "start", *here)
    on_store("set-state", '{"step": 2}', *here)
    on_store("sessions", "resume", "start", "--user", "noor")
    on_store("sessions", "end", "s1", "--user", "noor")
    assert on_store("working-memory", *here, "--json").json["state"] == {"step": 1}
    assert "return the rug" in on_store("working-memory", *here).out
    assert "ended" in on_store("sessions", "list", "--user", "noor").out
    assert "resumed" in on_store("sessions", "timeline", "--user", "noor").out
    traced = on_store("context", *here, "--window", 400, "--trace")
    assert "book a courier" in traced.out and "open task" in traced.err


def test_a_bad_filter_is_named(on_store):
    search = ("search", "rug", "--user", "noor", "--metadata")
    assert "unknown operator 'near'" in on_store(*search, '{"a": {"near": 1}}').err
    assert "--metadata is not JSON" in on_store(*search, "{").err
