"""mem0's memories, as `get_all` gives them, and as OpenMemory exports them.

Each becomes a message from the speaker "mem0", so that it is found, quoted and erased like any
other, and yet is not passed off as the customer's own words.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from afterlog.services.ingest.importing.entries import Draft, Place, Remarks

_KEPT = ("agent_id", "app_id", "app", "categories", "created_at", "expiration_date")


def is_memory(record: dict[str, Any]) -> bool:
    if "content" not in record:
        is_blank = record.get("memory", "") is None and "role" not in record
        return is_blank or isinstance(record.get("memory"), str)
    is_filed = "categories" in record or "category_ids" in record
    return is_filed and "state" in record and "role" not in record


def drafts(
    memory: dict[str, Any], place: Place, around: dict[str, Any], remarks: Remarks
) -> Iterator[Draft]:
    remarks.note("The input is read as mem0's memories.")
    text = memory.get("memory", memory.get("content"))
    if not (text and _is_served(memory)):
        remarks.skipped += 1
        return
    own = memory.get("metadata")
    kept = {key: memory[key] for key in _KEPT if memory.get(key)}
    message = {
        **_owner(memory, around),
        "session": memory.get("run_id") or memory.get("session_id"),
        "id": _id(memory),
        "at": memory.get("updated_at") or memory.get("created_at"),
        "role": memory.get("role") or memory.get("attributed_to") or "user",
        # With a role, it is a message that mem0 stored word for word.
        "name": memory.get("actor_id") if memory.get("role") else "mem0",
        "content": text,
        "metadata": (own if isinstance(own, dict) else {}) | {"mem0": kept},
    }
    yield Draft(
        place, {field: value for field, value in message.items() if value not in (None, "")}
    )


def _is_served(memory: dict[str, Any]) -> bool:
    expires = str(memory.get("expiration_date") or "9999")[:10]
    return memory.get("state") in ("active", "", None) and expires >= str(datetime.now(UTC).date())


def _owner(memory: dict[str, Any], around: dict[str, Any]) -> dict[str, Any]:
    # In OpenMemory's export, a memory's user_id is a database key, and the real one stands above.
    if user := around.get("user") or memory.get("user_id"):
        return {"user": user}
    return {"subject": f"agent:{memory['agent_id']}"} if memory.get("agent_id") else {}


def _id(memory: dict[str, Any]) -> object:
    """mem0 rewrites a memory under its old id, and the new wording must not pass for a repeat."""
    changed = memory.get("updated_at")
    if memory.get("id") and changed and changed != memory.get("created_at"):
        return f"{memory['id']}@{changed}"
    return memory.get("id")
