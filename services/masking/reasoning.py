"""A model's reasoning, which cannot be masked word by word.

It repeats what the model was told in any wording, and its provider refuses a signed block in which
one character differs. Anthropic's newer models also refuse a block if anything before it has been
changed or left out. All providers take a history that has no reasoning from some point on. So
reasoning is stored as it is, or else its words are not stored at all.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from afterlog.services.masking.spans import MASK

_SIGNATURES = ("signature", "thought_signature", "thoughtSignature", "encrypted_content")
_THOUGHT = re.compile(r"thinking|reasoning|thought|compaction")
_WORDS = ("thinking", "text", "reasoning", "summary", "content", "reasoning_content")
_HOLDERS = (*_WORDS, "reasoningContent", "reasoningText", "provider_data", "thinking_blocks")
_NOT_THE_MODELS = frozenset({"args", "arguments", "input", "output", "response", "metadata"})
"""A tool may have a parameter that is called `reasoning`."""


class LeftOut(dict[str, Any]):
    """Stands for a block until the list that held it is put together again."""


def _kind(block: Mapping[Any, Any], name: object) -> str:
    """Empty unless it is reasoning. `name` is that of the field that holds it."""
    if "role" in block:
        return ""  # A whole message has words of its own.
    kind = block.get("type")
    said_to_be = f"{kind if isinstance(kind, str) else ''} {name}".lower()
    if _THOUGHT.search(said_to_be):
        return said_to_be
    is_marked = block.get("thought") is True or isinstance(block.get("thinking"), str)
    return "thought" if is_marked or isinstance(block.get("reasoningContent"), dict) else ""


def is_signed(block: Mapping[Any, Any], name: object = "") -> bool:
    """Whether it is reasoning that its provider has signed or encrypted."""
    if not (kind := _kind(block, name)):
        return False
    block = block.get("reasoningContent") or block  # Bedrock wraps it once more.
    if not isinstance(block, dict) or "redacted" in kind or "encrypted" in kind:
        return True
    return "redactedContent" in block or any(_has(block, field) for field in _SIGNATURES)


def _has(block: Mapping[Any, Any], field: str) -> bool:
    holders = (block, *(inner for inner in block.values() if isinstance(inner, dict)))
    return any(each.get(field) for each in holders)


def words_in(block: Any) -> Iterator[str]:
    """What can be read of one block of reasoning."""
    if isinstance(block, str):
        yield block
    elif isinstance(block, list | dict):
        inner = block if isinstance(block, list) else map(block.get, _HOLDERS)
        yield from (text for each in inner for text in words_in(each))


def has_reasoning(value: Any) -> bool:
    return without_reasoning(value) is not value


def without_reasoning(value: Any, name: object = "") -> Any:
    """A copy without the words of any reasoning in it, or the value itself if it has none."""
    if isinstance(value, list):
        kept = changed_list(value, [without_reasoning(item, name) for item in value])
        # No provider takes a message with no content.
        is_emptied = value and not kept and name in ("content", "parts")
        if not is_emptied:
            return kept
        return [{"type": "text", "text": MASK} if "type" in value[0] else {"text": MASK}]
    if not isinstance(value, dict):
        is_words = name == "reasoning_content" and value and isinstance(value, str)
        return MASK if is_words and value != MASK else value
    kind = _kind(value, name)
    if kind and "compaction" not in kind:
        return emptied(value, name)
    # Some chat APIs put it beside the message's content.
    names = {"reasoning": "reasoning_content"} if "role" in value else {}
    return _changed_fields(
        value,
        {
            key: without_reasoning(item, names.get(key, key))
            for key, item in value.items()
            if key not in _NOT_THE_MODELS and isinstance(item, list | dict | str)
        },
    )


def emptied(block: dict[str, Any], name: object = "") -> dict[str, Any]:
    """What may be stored of one block."""
    if block.get("type") == "reasoning.encrypted":
        return block  # It has no words, and Gemini's tool calls need it.
    if "summary" in block and isinstance(block["summary"], list):
        # OpenAI refuses a message that has lost its reasoning item, and reads only the ciphertext.
        changes: dict[str, Any] = {key: [] for key in ("summary", "content") if block.get(key)}
        rest = without_reasoning(block.get("provider_data"))
        return _changed_fields(block, changes | ({"provider_data": rest} if rest else {}))
    if _has(block, "encrypted_content"):
        return _changed_fields(block, {key: "" for key in _WORDS if block.get(key)})
    if is_signed(block, name):
        return LeftOut(type="text", text=MASK)
    said = [key for key in _HOLDERS if any(text != MASK for text in words_in(block.get(key)))]
    return _changed_fields(block, {key: _blanked(block[key]) for key in said})


def _blanked(words: Any) -> Any:
    if isinstance(words, dict):
        return words | {key: _blanked(words[key]) for key in _HOLDERS if words.get(key)}
    return list(map(_blanked, words)) if isinstance(words, list) else MASK


def _changed_fields(block: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    changes = {key: item for key, item in fields.items() if item is not block[key]}
    plain = {key: dict(item) for key, item in changes.items() if isinstance(item, LeftOut)}
    return block | changes | plain if changes else block


def changed_list(original: Any, masked: list[Any]) -> Any:
    """The copy if any of its items differs, else the original."""
    if all(a is b for a, b in zip(original, masked, strict=True)):
        return original
    return [item for item in masked if not isinstance(item, LeftOut)]
