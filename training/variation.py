"""Varies an example, so that the heads learn the wording around a value and not the value."""

import random
import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from faker import Faker

from afterlog.projections.extraction.labels import IDS, VALUES
from training.markup import Example, Span

_LOCALES = {
    "en": ["en_GB", "en_US", "en_IN", "en_AU", "en_CA", "en_IE"],
    "zh": ["zh_CN", "zh_CN", "zh_CN", "zh_TW"],
    "ja": ["ja_JP"],
    "es": ["es_ES", "es_MX", "es_AR", "es_CO"],
    "pt": ["pt_BR", "pt_PT"],
    "de": ["de_DE", "de_AT", "de_CH"],
    "fr": ["fr_FR", "fr_CA", "fr_CH"],
}
_CLOSINGS = {
    "en": "thx thanks ty cheers pls lol Thanks! ta tho btw",
    "zh": "谢谢 谢了 哈 多谢 麻烦了",
    "ja": "よろしく ありがとう お願いします",
    "es": "gracias porfa saludos jaja",
    "pt": "obrigado obg vlw pfv kkk",
    "de": "danke LG thx Gruß",
    "fr": "merci svp cdlt mdr",
}
_ANYWHERE = ["it_IT", "nl_NL", "pl_PL", "tr_TR", "sv_SE", "en_IN", "es_ES", "de_DE", "fr_FR", "sw"]
_FOODS = ("allergy", "avoids")
_TASTES = ("likes", "dislikes")
_ALONE = (
    "name email phone address postcode home username employer job condition language amount budget "
    "birthday requires membership"
)
_SWAPPED = (IDS, _FOODS, _TASTES, *((label,) for label in _ALONE.split()))
"""Within each group, a value fits the others' sentences."""
_GROUP = {label: group[0] for group in _SWAPPED for label in group}
_EXACT = frozenset((*IDS, "email", "phone", "postcode", "amount"))
_ANSWERS = frozenset(VALUES) - {"problem", "detail", "likes", "dislikes", "requires"}
_UNSPACED = ("zh", "ja")


class Variation:
    def __init__(self, examples: Mapping[str, Sequence[Example]], seed: int) -> None:
        self._random = random.Random(seed)
        self._examples = examples
        Faker.seed(seed)
        locales = sorted({*_ANYWHERE, *(each for some in _LOCALES.values() for each in some)})
        self._fakers = {locale: Faker(locale, use_weighting=False) for locale in locales}
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for language, some in examples.items():
            for example in some:
                for span in example.spans:
                    if span.label in _GROUP and "ask" not in span.flags:
                        value = example.text[span.start : span.end]
                        self._values[language, _GROUP[span.label]].append(value)

    def __call__(self, example: Example, language: str) -> Example:
        chance = self._random.random
        varied = self._joined(example, language) if chance() < 0.15 else example
        varied = _rewritten(varied, lambda text, span: self._value(text, span, language))
        if chance() < 0.06 and varied.text[-1].isalnum():
            stop = self._random.choice([" ", ". ", ", ", "\n"])
            closing = stop + self._random.choice(_CLOSINGS[language].split())
            varied = varied._replace(text=varied.text + closing)
        if chance() < 0.2:
            varied = _rewritten(varied, lambda text, span: text.lower())
        elif chance() < 0.02:
            varied = _rewritten(varied, lambda text, span: text.upper())
        if chance() < 0.15:
            varied = _rewritten(varied, lambda text, span: text if span else _unpunctuated(text))
        if language not in _UNSPACED and chance() < 0.12:
            varied = _rewritten(varied, lambda text, span: _unaccented(text))
        if language not in _UNSPACED and chance() < 0.25:
            varied = _rewritten(varied, self._mistyped)
        return varied

    def answer(self, example: Example) -> Example | None:
        """One of its values alone, as the answer to a question is."""
        spans = [s for s in example.spans if s.label in _ANSWERS and s.flags <= {"bare", "fix"}]
        if example.role != "user" or not spans:
            return None
        span = self._random.choice(spans)
        words = self._value(example.text[span.start : span.end], span, example.language)
        unknown = frozenset({"label"} if span.label in IDS else ())
        bare = Span(0, len(words), span.label, frozenset({"bare"}), unknown)
        return Example("user", words, (bare,), language=example.language)

    def _value(self, text: str, span: Span | None, language: str) -> str:
        if not span or span.label not in _GROUP or "ask" in span.flags:
            return text
        draw = self._random.random()
        if draw < 0.2:
            return text
        if draw < 0.55 and (made := self._made_up(span.label, text, language)):
            return made
        if span.label == "email" and "@" not in text and draw < 0.7:
            return text
        value = self._random.choice(self._values[language, _GROUP[span.label]])
        return re.sub(r"[1-9]", lambda _: str(self._random.randint(1, 9)), value)

    def _made_up(self, label: str, like: str, language: str) -> str:
        pick, spaced = self._random.choice, language not in _UNSPACED
        faker = self._fakers[pick(_LOCALES[language])]
        match label:
            case "name" if spaced:
                faker = pick([faker, faker, self._fakers[pick(_ANYWHERE)]])
                first, last = faker.first_name(), faker.last_name()
                return f"{first} {last}" if " " in like else str(pick([first, first, last]))
            case "name":
                gap = pick(["", "", " "]) if language == "ja" else ""
                return faker.last_name() + (gap + faker.first_name()) * (len(like) > 1)
            case "address" if spaced and self._random.random() < 0.6:
                return str(pick([faker.address, faker.street_address])()).replace(
                    "\n", pick([", ", ", ", " ", "\n"])
                )
            case "email" if "@" in like:
                return str(self._fakers[pick(_ANYWHERE[:-1])].free_email())
            case "phone":
                return str(faker.phone_number()).partition("x")[0]
            case _ if label in IDS:
                shape = pick(["#" * self._random.randint(5, 12), "??-######", "?#??#?", "???###"])
                return str(faker.bothify(shape, letters=string.ascii_uppercase))
        return ""

    def _joined(self, example: Example, language: str) -> Example:
        """People put several matters in one turn."""
        other = self._random.choice(self._examples[language])
        spans = (*example.spans, *other.spans)
        leans = any("bare" in span.flags or span.label in ("consent", "that") for span in spans)
        if other.role != example.role or leans or len(example.text + other.text) > 260:
            return example
        first, second = self._random.sample([example, other], 2)
        stop = "" if not first.text[-1].isalnum() else "。" if language in _UNSPACED else "."
        head = first.text + stop + self._random.choice([" ", " ", "\n"])
        moved = (s._replace(start=s.start + len(head), end=s.end + len(head)) for s in second.spans)
        intent = None if first.intent and second.intent else first.intent or second.intent
        spans = (*first.spans, *moved)
        return example._replace(text=head + second.text, spans=spans, intent=intent)

    def _mistyped(self, text: str, span: Span | None) -> str:
        def slip(word: re.Match[str]) -> str:
            letters, at = word[0], self._random.randrange(1, len(word[0]) - 1)
            slips = (
                letters[at + 1],
                letters[at + 1] + letters[at],
                letters[at] * 2 + letters[at + 1],
            )
            changed = letters[:at] + self._random.choice(slips) + letters[at + 2 :]
            return changed if self._random.random() < 0.15 else letters

        return text if span and span.label in _EXACT else re.sub(r"[^\W\d]{4,}", slip, text)


def _rewritten(example: Example, change: Callable[[str, Span | None], str]) -> Example:
    """`change` is given each span's words, and each stretch between them."""
    text, spans, taken = "", [], 0
    for span in example.spans:
        text += change(example.text[taken : span.start], None)
        words = change(example.text[span.start : span.end], span)
        spans.append(span._replace(start=len(text), end=len(text) + len(words)))
        text, taken = text + words, span.end
    text += change(example.text[taken:], None)
    return example._replace(text=text, spans=tuple(spans)) if text.strip() else example


def _unpunctuated(text: str) -> str:
    return re.sub(" +", " ", re.sub("[,.!，。、！]", " ", text.replace("'", "")))


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
