"""The table of vectors."""

from dataclasses import dataclass


@dataclass(slots=True)
class VectorRow:
    subject_hash: str
    model: str
    source: str
    """The id of the episode or statement."""
    digest: str
    """Of the text that was embedded."""
    key_id: str
    sources: list[str]
    """The source's id, and those of all that it was made from."""
    vectors: str
    """One run of signed bytes for each passage, in base64."""
