"""The SQL that tells an erased row. It is the rule of projections/erasing.py, for ClickHouse."""

IDS_BEHIND = {
    "episodes": "arrayConcat([id], sources)",
    "facts": "arrayConcat([id, message_id], sources)",
    "notes": "[id]",
    "receipts": "[id]",
    "vectors": "sources",
}
"""For each kind of table that holds a customer's data."""


def is_erased(kind: str, subjects: str) -> str:
    """`subjects` is an SQL set that the rows' subjects are in, so that few erasures are read."""
    mark = "lower(hex(substring(SHA256(concat(subject_hash, item)), 1, 12)))"
    return f"""arrayExists(
        name -> name IN (SELECT value FROM erased WHERE subject_hash IN {subjects}
            GROUP BY value HAVING max(turn) % 2 = 1),
        arrayPushBack(arrayMap(item -> {mark}, {IDS_BEHIND[kind]}), key_id))"""
