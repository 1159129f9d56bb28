"""Masks chat messages, each in the light of its question, and an application's working state."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, cast

from afterlog.api.chat_formats import chat_form, plain_words, speaker_of
from afterlog.services.masking.cards import EXPIRY
from afterlog.services.masking.echoes import KINDS, find_echoes, has_candidate
from afterlog.services.masking.fields import Field, classify, is_opaque
from afterlog.services.masking.json_values import mask_json, mask_reply, mask_signed, mask_text
from afterlog.services.masking.languages import fold
from afterlog.services.masking.passwords import DIGITS, LABEL, hints_at_label
from afterlog.services.masking.questions import SECRET_GIVEN, open_question, read_question
from afterlog.services.masking.reasoning import (
    LeftOut,
    changed_list,
    has_reasoning,
    is_signed,
    without_reasoning,
)
from afterlog.services.masking.spans import MASK, has_mask, replace, taken_out
from afterlog.services.masking.text import depends_on_question
from afterlog.services.masking.words import looks_secret, without_strong

Message = dict[str, Any]

# These tie messages to each other and to their owner. Changing one would break the tie.
_STRUCTURAL = frozenset({"id", "role", "at", "session", "user", "name", "tool_call_id", "type"})
_STRUCTURAL |= {"call_id", "tool_use_id", "receipt"}
_NESTED = frozenset({"tool_calls", "function", "function_call"})
_SPOKEN = frozenset({"content", "text", "transcript"})
_HOLDS_SPEECH = frozenset({"audio", "input_audio", "data"})
_SPEAKERS = ("user", "assistant", "None")
_CREDENTIALS = frozenset({Field.SECRET, Field.MAYBE_SECRET, Field.FLAG})

_JSON_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s"\[\]{},:]++')
_LONGEST_SECRET = 128
MOST_SECRETS = 32
_SHORTEST_WORD = 4
_OPENS, _CLOSES = "\"'`“‘„«「", "\"'`”’“»」"
_QUOTES = re.compile(rf"(?<!\w)[{_OPENS}]\w", re.A)
_WORD = re.compile(r"[\w!#$%&*+=@^~-]{4,}", re.A)
_CURRENCY = r" ?(?:[€£¥元円]|(?i:eur|euros?|usd|dollars?|gbp|yuan|yen)\b)(?! ?\d)"


def mask_messages(
    messages: list[Message],
    *,
    question: str | None = "",
    after_secret: bool = False,
    secrets: set[str] | None = None,
    unknown: Collection[str] = (),
) -> list[Message]:
    """Masks one session's messages, given in order. One that holds no secret is not copied.

    `question` is the assistant's last message before these, or None if it cannot be found out.
    Then a bare value is masked if it looks like a secret. `after_secret` says that one was masked
    earlier in the session, where the model may have seen it. `secrets` holds those that are
    still known, and is given the new ones. `unknown` has the kinds of those that are not, "pin" or
    "password".
    """
    masked, secrets = [], set() if secrets is None else secrets
    after_secret = after_secret or bool(secrets)
    for message in messages:
        safe = _mask_fields(message, question if speaker_of(message) in _SPEAKERS else "")
        if safe is not message:
            secrets.update(secrets_in(message, safe))
        if after_secret or safe is not message:
            safe = without_repeats(without_reasoning(safe), secrets)
            safe = _without_likely_repeats(safe) if after_secret else safe
        safe = _without_echoes(safe, unknown, question) if unknown else safe
        masked.append(dict(safe) if isinstance(safe, LeftOut) else safe)
        after_secret = after_secret or safe is not message or _speaks_a_mask(message)
        question = open_question([prompt_of(masked[-1])]) or question
    return masked


def may_repeat_secret(message: Message) -> bool:
    """Whether `after_secret` could change how it is masked."""
    if words := plain_words(message):
        return message["role"] == "assistant" and without_strong(words) != words
    return has_reasoning(message) or _without_likely_repeats(message) is not message


def may_echo(messages: list[Message], question: str | None) -> bool:
    """Whether `unknown` could. An answer that is asked for as a secret is masked without it."""
    heard = 0
    for n, message in enumerate(messages):
        if not any(map(has_candidate, _speech(message))):
            continue
        question, heard = open_question(map(prompt_of, messages[heard:n][::-1])) or question, n
        if _without_echoes(message, KINDS, question) is not message and (
            speaker_of(message) == "assistant" or KINDS.isdisjoint(read_question(question).kinds)
        ):
            return True
    return False


def holds_mask(value: Any) -> bool:
    if isinstance(value, dict) and (words := plain_words(value)):
        return has_mask(words)
    return any(has_mask(text) for _, text in _strings(value, value))


def secrets_in(given: Any, masked: Any) -> Iterator[str]:
    """Those that masking took, and that would be known again. A date would not."""
    for before, after in _strings(given, masked):
        for mask, secret in (before is not after and taken_out(before, after)) or ():
            is_word = secret.isalpha() and len(secret) >= _SHORTEST_WORD
            is_telling = is_word or (looks_secret(secret) and not EXPIRY.fullmatch(secret))
            if mask == MASK and is_telling and len(secret) <= _LONGEST_SECRET:
                yield secret


def without_repeats(value: Any, secrets: Collection[str]) -> Any:
    """An agent may say a password back, or hand it to a tool under any name."""
    if not secrets:
        return value
    some = sorted(secrets, key=len)[:MOST_SECRETS][::-1]  # A long one is also known by its look.
    anywhere = re.compile("|".join(map(_as_repeated, some)), re.A)
    set_off = re.compile("|".join(map(_as_set_off, some)), re.A)

    def masked(text: str) -> str:
        if not anywhere.search(text):
            return text
        repeat = anywhere if LABEL.search(fold(text)) else set_off
        if not (repeat.search(text) and text.startswith(("{", "["))):
            return repeat.sub(MASK, text)
        # A number in JSON has no quotes of its own.
        return _JSON_SCALAR.sub(lambda found: _in_json(found[0], repeat), text)

    return _with_strings(value, masked)


def _as_repeated(secret: str) -> str:
    """A sum of money, or part of a date or an id, that happens to equal a PIN is no repeat."""
    if not secret.isdigit():
        return rf"(?<!\w){re.escape(secret)}(?!\w)"
    return rf"(?<![\w/#$€£¥-])(?<!\d\.){secret}(?![\w/-]|[.,]\d|{_CURRENCY})"


def _as_set_off(secret: str) -> str:
    """With no talk of passwords, a plain word is a repeat only in quotes, or all by itself."""
    if looks_secret(secret):
        return _as_repeated(secret)
    return rf"\A{re.escape(secret)}\Z|(?<=[{_OPENS}]){re.escape(secret)}(?=[.,]?[{_CLOSES}])"


def may_hold_repeat(message: Message) -> bool:
    """Whether anything in it could be a secret of an earlier message, for all that it shows."""
    return bool(message.get("tool_calls")) or any(
        any(map(looks_secret, _WORD.findall(text)))
        or _QUOTES.search(text)
        or DIGITS.search(text)
        or hints_at_label(fold(text))
        for text in _texts(message)
    )


def passages(messages: list[Message], length: int) -> set[str]:
    """All of this length that start and end as `without_repeats` asks of a secret."""
    passage = re.compile(rf"(?<!\w)(?=(\S.{{{length - 1}}})(?!\w))", re.A | re.S)
    return {found for text in _texts(messages) for found in passage.findall(text)}


def _texts(value: Any) -> list[str]:
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    _with_strings(value, note)
    return texts


def _in_json(scalar: str, repeat: re.Pattern[str]) -> str:
    is_number = scalar.isdigit() and repeat.fullmatch(scalar)
    return f'"{MASK}"' if is_number else repeat.sub(MASK, scalar)


def _without_likely_repeats(message: Message) -> Message:
    """Another process may have masked the secret, and then only a password's look can tell."""
    is_the_models = speaker_of(message) == "assistant"
    return cast(Message, _with_strings(message, without_strong)) if is_the_models else message


def _without_echoes(message: Message, kinds: Collection[str], question: str | None) -> Message:
    """In speech alone. A tool's fields have names, by which masking has judged them."""
    if (speaker := speaker_of(message)) not in _SPEAKERS:
        return message
    asked = "" if speaker == "assistant" else question
    said = {text: replace(text, find_echoes(text, kinds, asked)) for text in _speech(message)}
    if all(text == left for text, left in said.items()):
        return message
    return cast(Message, _with_strings(message, lambda text: said.get(text, text)))


def _with_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str) or type(value) is int:
        return value if (changed := change(str(value))) == str(value) else changed
    if isinstance(value, list):
        return changed_list(value, [_with_strings(item, change) for item in value])
    if not isinstance(value, dict) or is_signed(value):
        return value
    own = ((k, v) for k, v in value.items() if k not in _STRUCTURAL and not is_opaque(k, v))
    changes = {k: new for k, v in own if (new := _with_strings(v, change)) is not v}
    return value | changes if changes else value


def _strings(given: Any, masked: Any) -> Iterator[tuple[str, str]]:
    """Side by side, as far as the two have one shape."""
    if isinstance(given, str) and isinstance(masked, str):
        yield given, masked
    elif type(given) is int and isinstance(masked, str):
        yield str(given), masked
    elif isinstance(given, dict) and isinstance(masked, dict):
        for key in given.keys() & masked.keys():
            yield from _strings(given[key], masked[key])
    elif isinstance(given, list) and isinstance(masked, list) and len(given) == len(masked):
        for pair in zip(given, masked, strict=True):
            yield from _strings(*pair)


def _speaks_a_mask(message: Message) -> bool:
    content = message.get("content")
    return has_mask(content) if isinstance(content, str) else holds_mask(message)


def needs_question(messages: list[Message]) -> bool:
    """Whether what was asked before these messages could change how they are masked."""
    for message in messages:
        if speaker_of(message) in _SPEAKERS and any(map(depends_on_question, _speech(message))):
            return True
        if open_question([prompt_of(message)]):
            break
    return False


def prompt_of(message: Message) -> str:
    """What a masked message says that the next may answer, or go on from."""
    role = chat_form(message).get("role")
    if role == "assistant":
        return "\n".join(filter(None, _speech(message)))
    is_given = role == "user" and any(map(has_mask, _speech(message)))
    return SECRET_GIVEN if is_given else ""


def _speech(part: Any) -> list[str]:
    """The strings that `_mask_part` reads as replies."""
    if isinstance(part, dict) and (words := plain_words(part)):
        return [words]
    if isinstance(part, dict) and not _is_unspoken(part):
        part = [value for key, value in part.items() if _is_speech(key, value)]
    if isinstance(part, list):
        return [text for item in part for text in _speech(item)]
    return [part] if isinstance(part, str) else []


def _is_speech(key: str, value: Any) -> bool:
    return key in (_HOLDS_SPEECH if isinstance(value, dict) else _SPOKEN)


def _is_unspoken(part: Message) -> bool:
    kind = part.get("type")
    return isinstance(kind, str) and kind.endswith(("_result", "reasoning", "document"))


def _mask_part(part: Any, question: str | None) -> Any:
    """A message, its content, or one of its tool calls."""
    if isinstance(part, str):
        return mask_reply(part, question)
    if isinstance(part, list):
        return changed_list(part, [_mask_part(item, question) for item in part])
    if isinstance(part, dict):
        return _mask_fields(part, question)
    return mask_json(part)


def _mask_fields(part: Message, question: str | None) -> Message:
    if words := plain_words(part):
        return part if (safe := mask_reply(words, question)) is words else part | {"content": safe}
    if is_signed(part):
        return mask_signed(part)
    question = "" if _is_unspoken(part) else question
    changes, rest = {}, {}
    for key, value in part.items():
        if key in _NESTED or _is_speech(key, value):
            if key == "data" and "content" not in value:  # LangChain's holds a message.
                rest[key] = value
            elif (new := _mask_part(value, "" if key in _NESTED else question)) is not value:
                changes[key] = new
        elif key not in _STRUCTURAL:
            rest[key] = value
    if rest and (masked := mask_json(rest)) is not rest:
        changes |= masked
    return part | changes if changes else part


def mask_state(value: Any, objects: Callable[[Any], Any] = lambda value: value) -> Any:
    """An application's working state, which has to go on working when it is read back.

    What people and models said is masked as anywhere else. But a value in a field that is named as
    a secret, such as `access_token`, was put there on purpose, and is kept. `objects` masks all but
    JSON. A value that holds no secret is not copied.
    """
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        if is_signed(value):
            return mask_signed(value)
        if _is_message(value):
            return mask_messages([value])[0]
        masked = {name: _mask_field(name, item, objects) for name, item in value.items()}
        return value if all(masked[name] is item for name, item in value.items()) else masked
    if type(value) in (list, tuple):
        return _mask_items(value, objects)
    return value if value is None or isinstance(value, int | float) else objects(value)


def is_credential(name: object) -> bool:
    """Of a scoped name, such as `user:api_key`, either part may say so."""
    return isinstance(name, str) and not _CREDENTIALS.isdisjoint(map(classify, name.split(":")))


def _mask_field(name: object, value: Any, objects: Callable[[Any], Any]) -> Any:
    if not value or is_credential(name) or is_opaque(name, value):
        return value
    if isinstance(value, dict) and is_signed(value, name):
        return mask_signed(value, name)
    if isinstance(value, str):
        return mask_json({name: value})[name]  # The name may say that a number is no card.
    return mask_state(value, objects)


def _mask_items(items: Any, objects: Callable[[Any], Any]) -> Any:
    if all(map(_is_message, items)):
        masked = changed_list(items, mask_messages(list(items)))
    else:
        masked = changed_list(items, [mask_state(item, objects) for item in items])
    return items if masked is items else type(items)(masked)


def _is_message(value: object) -> bool:
    return (
        isinstance(value, dict) and isinstance(value.get("role"), str) and "content" in value
    ) and all(isinstance(name, str) for name in value)
