"""Document keys made of labels, so that a prefix of the labels is a prefix of the key."""

from urllib.parse import unquote


def key_of(*labels: object) -> str:
    """Each label is closed by a slash, so `a/` is no prefix of `ab/`."""
    return "".join([str(label).replace("%", "%25").replace("/", "%2F") + "/" for label in labels])


def labels_of(key: str) -> list[str]:
    return [unquote(label) for label in key.split("/")[:-1]]
