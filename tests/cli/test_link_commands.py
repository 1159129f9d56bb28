"""The commands for links, handovers and channels."""


def test_a_sign_in_and_a_handover_from_the_command_line(on_store):
    on_store("sessions", "open", "s1", "--user", "guest", "--channel", "chat", "--case", "C-1")
    assert on_store("link", "guest", "--user", "ines", "--json").json["sessions"] == ["s1"]
    assert "guest" in on_store("links", "--user", "ines").out
    assert "cycle" in on_store("link", "ines", "--user", "guest").err
    assert "C-1" in on_store("sessions", "list", "--user", "ines", "--channel", "chat").out
    handed = on_store("handover", "人工", "[bold]angry[/]", "--user", "ines").out
    assert 'to 人工: "[bold]angry[/]"\n- channel chat, case C-1' in handed
    assert on_store("brief", "--user", "ines", "--json").json["handover"]["to"] == "人工"
    assert on_store("unlink", "guest", "--user", "ines").out == "Unlinked.\n"
