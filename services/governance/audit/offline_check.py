"""Checks a subject's export, a certificate or a head with no store at hand."""

import base64
import hashlib
from collections.abc import Iterator
from typing import Any

import orjson

from afterlog.api.audit import Problem, Verdict
from afterlog.errors import CorruptDataError, InvalidInputError, NewerFormatError
from afterlog.projections.fold.subject_state import extend_chain, record_digest
from afterlog.streams.crypto.ciphers import is_signed, unsigned
from afterlog.streams.crypto.data_keys import DataKey
from afterlog.streams.crypto.sealing import parse_envelope
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.log.port import Stored

BUNDLE_TYPE = "afterlog-subject-export"
BUNDLE_FORMAT = 1

_OUTSIDE_THE_COPY = ("type", "format", "proof")


def digest_of_copy(copy: dict[str, Any]) -> str:
    return hashlib.sha256(orjson.dumps(copy, option=orjson.OPT_SORT_KEYS)).hexdigest()


def verify_offline(document: object, public_key: str | None = None) -> Verdict:
    """Without `public_key` the document's own is used, which proves it whole, not genuine."""
    if not isinstance(document, dict) or not str(document.get("type")).startswith("afterlog-"):
        raise InvalidInputError("This is not an export, a certificate or a head from Afterlog.")
    try:
        if document["format"] > BUNDLE_FORMAT:
            raise NewerFormatError("The file is from a later release of Afterlog. Upgrade.")
        is_bundle = document["type"] == BUNDLE_TYPE
        bundles = [document, *document.get("linked", ())] if is_bundle else []
        signed = [bundle["proof"]["head"] for bundle in bundles] or [document]
        key = public_key or signed[0]["public_key"]
        genuine = all(is_signed(each, key) for each in signed)
        reasons = [] if genuine else ["the signature does not match"]
        reasons += (reason for bundle in bundles for reason in _check_bundle(bundle))
        records = [record for bundle in bundles for record in bundle["proof"]["records"]]
        withheld = sum("digest" in record for record in records)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InvalidInputError(f"The file is damaged: {type(error).__name__} {error}.") from None
    notes = (
        [] if public_key else ["The file's own public key was used. Compare it with the store's."]
    )
    if withheld:
        notes.append(
            f"{withheld} records are given only as digests, because of erasures, includes, links "
            "or what is for staff only."
        )
    return Verdict(
        ok=not reasons,
        records=len(records),
        heads=len(signed),
        first_bad=None,
        problems=[Problem(position=None, reason=reason) for reason in reasons],
        public_key=key,
        notes=notes,
    )


def _check_bundle(bundle: dict[str, Any]) -> Iterator[str]:
    head, records = bundle["proof"]["head"], bundle["proof"]["records"]
    copy = {name: value for name, value in bundle.items() if name not in _OUTSIDE_THE_COPY}
    if digest_of_copy(copy) != head["copy"]:
        yield "the readable copy is not the one that was signed"
    key, chain = bytes.fromhex(head["subject_hash"]), ""
    for record in records:
        digest = record.get("digest") or record_digest(key, base64.b64decode(record["record"]))
        chain = extend_chain(chain, digest)
    if (len(records), chain) != (head["seq"], head["chain"]):
        yield "the records do not give the signed head of the chain"
        return
    try:
        yield from _check_messages(bundle, key)
    except CorruptDataError:
        yield "a record does not open with its key"


def _check_messages(bundle: dict[str, Any], record_key: bytes) -> Iterator[str]:
    """The store signed the copy, but only the records show that it is what was logged."""
    proof = bundle["proof"]
    keys = {i: DataKey.decode(i, base64.b64decode(data)) for i, data in proof["keys"].items()}
    logged: dict[str, Any] = {}
    for record in proof["records"]:
        if "record" in record:
            value = base64.b64decode(record["record"])
            event = parse_envelope(Stored(0, record_key, value), unsigned(value)).open(keys)
            for message in event.messages if isinstance(event, MessagesAdded) else ():
                logged.setdefault(message.id, message.message)
    whole = all("record" in record for record in proof["records"])
    copied = {message["id"]: message["message"] for message in bundle["messages"]}
    for message_id in logged.keys() | copied.keys() if whole else logged.keys() & copied.keys():
        if logged.get(message_id) != copied.get(message_id):
            yield f"message {message_id} is not as it was logged"
