"""Updates the dialogue without changing it in place."""

from afterlog.projections.extraction.model import Dialogue


def carrying(dialogue: Dialogue, key: str, value: object) -> Dialogue:
    """An empty value takes the key out, which keeps the stored dialogue small."""
    if value:
        return dialogue if dialogue.get(key) == value else dialogue | {key: value}
    if key in dialogue:
        return {other: kept for other, kept in dialogue.items() if other != key}
    return dialogue
