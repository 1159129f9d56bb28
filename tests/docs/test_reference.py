from docs.reference.generate import FOLDER, pages


def test_the_reference_is_up_to_date():
    stale = [name for name, text in pages().items() if (FOLDER / name).read_text("utf-8") != text]
    assert not stale, "Run: make reference"
