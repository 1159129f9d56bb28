import pytest

from afterlog import Memory
from afterlog.errors import NewerFormatError
from afterlog.services.views import receipts
from afterlog.streams import journal
from afterlog.streams.crypto import sealing
from afterlog.streams.log.port import Stored

EARLIER = ["My name is Mei Lin", "My email is mei@example.com", "Order ORD-789012 hasn't arrived"]
LATER = ["Hello again", "My phone number is +44 20 7946 0123", "Where is my order?"]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("store"), embedder="none", reader="none") as memory:
        yield memory


def context_for(memory, user):
    memory.add(EARLIER, user=user, session="earlier")
    memory.add(LATER, user=user, session="later")
    return memory.context(LATER[-1], user=user, session="later")


def test_a_support_contexts_receipt_is_small_and_stops_an_earlier_release(memory, monkeypatch):
    real, records = journal.seal, []
    monkeypatch.setattr(journal, "seal", lambda *given: records.append(real(*given)) or records[-1])
    context = context_for(memory, "small")
    key, value = max(records[2:], key=lambda record: len(record.value))
    assert len(context.items) >= 6 and len(key + value) < 1000

    memory.sync()  # The fold shares the module that is about to be made older.
    monkeypatch.setattr(sealing, "RECORD_FORMAT", 1)
    with pytest.raises(NewerFormatError, match=r"format 2.*Upgrade"):
        sealing.parse_envelope(Stored(0, key, value), value)


@pytest.mark.parametrize("room", [0, 200, receipts._GROUPED_BYTES])
def test_words_go_with_their_own_session_however_they_are_sealed(memory, monkeypatch, room):
    monkeypatch.setattr(receipts, "_GROUPED_BYTES", room)
    context = context_for(memory, user := f"room-{room}")
    replayed = memory.replay(context.receipt)
    assert replayed.exact and replayed.text == context.text and "mei@example.com" in context.text

    memory.erase_session("earlier", user=user)
    text = memory.replay(context.receipt).text
    assert "mei@example.com" not in text and "[redacted]" in text
    assert any("phone:" in line and "7946" in line for line in text.splitlines())
