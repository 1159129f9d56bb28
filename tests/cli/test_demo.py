import tempfile

from afterlog.services.cli.demo import story


def test_the_demo_passes_and_leaves_nothing_behind(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("AFTERLOG_DATA", str(tmp_path / "real"))
    ran = cli("demo")
    assert ran.code == 0, ran.out
    for words in (
        "ORD-482913",
        "水壶漏水",
        "superseded",
        "[card ending 4242]",
        "All 10 checks passed",
    ):
        assert words in ran.out
    assert list(tmp_path.iterdir()) == []


def test_a_kept_demo_can_be_read_but_not_run_over(cli, tmp_path):
    assert cli("demo", "--data", tmp_path, "--json").json["passed"] is True
    again = cli("demo", "--data", tmp_path)
    assert again.code == 2
    assert "already holds a store" in again.err
    assert "nora@lindqvist.example" in cli("facts", "--user", "nora", "--data", tmp_path).out


def test_a_claim_that_is_false_fails_the_demo(cli, monkeypatch):
    monkeypatch.setattr(story, "_CARD", "the blue one")
    ran = cli("demo")
    assert ran.code == 1
    assert "FAILED  The card number is masked" in ran.out
    assert "1 of 10 checks failed" in ran.out


def test_a_port_without_serve_is_refused(cli):
    ran = cli("demo", "--port", 0)
    assert ran.code == 2 and "--port needs --serve" in ran.err
