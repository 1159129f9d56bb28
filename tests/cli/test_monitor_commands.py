def test_overview_health_and_pulse(on_store):
    on_store("remember", "plan", "family", "--user", "nils")
    assert "plan: family (active)" in on_store("overview", "--user", "nils").out
    assert "No context" in on_store("monitor", "health").out
    on_store("context", "plan", "--user", "nils")
    assert "served, from histories" in on_store("monitor", "health").out
    assert "tables: " in on_store("monitor", "pulse").out


def test_a_background_build_needs_a_server(on_store):
    ran = on_store("generations", "start")
    assert ran.code == 2 and "reprocess --no-promote" in ran.err
