"""Finds where a text repeats a value that has been replaced or retracted, whole or in part. Pure.

It compares words, and reads no grammar, so it works in any language. A part counts if it tells the
old value from the current one: after a move from 10 Oak Road, Derby to 5 Elm Road, Derby, "Oak
Road" does and "Derby" does not. A value that says little by itself, such as a size, counts only
near a word for what it is. Values are a customer's words, so none is compiled into a pattern.

A translation or a paraphrase shares no words with the value. It is found by lineage: it was said
while the old value held, in reply to the turn that gave it or in talk of its attribute.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import orjson

from afterlog.projections.extraction.patterns import plain
from afterlog.projections.facts import Interval, value_key
from afterlog.projections.facts.retractions import Topic, topic_of
from afterlog.projections.facts.values import USER, name_key
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.text import word_lists
from afterlog.projections.text.spoken import spoken_numbers

_HAN = "\u3400-\u9fff\uac00-\ud7a3"
_SYLLABLES = "\u3041-\u3096\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_PLACE_PAIRS = "小区 大道 街道 大街 大厦 公司 广场 花园 中心 单元 公寓 新区 丁目 番地 号室"
_TOKEN = re.compile(
    r"(?P<email>(?<![a-zA-Z0-9._%+-])[a-zA-Z0-9._%+-]{1,64}@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+)"
    r"|(?P<number>\d{1,3}(?:[,.]\d{3})+(?!\d)|\d+)(?:[.,]00(?!\d))?"
    rf"|{_PLACE_PAIRS.replace(' ', '|')}|[{_KATAKANA}]+|[{_HAN}{_SYLLABLES}]"
    rf"|[^\W\d_{_HAN}{_SYLLABLES}{_KATAKANA}]+"
)
_IS_SYLLABLE = re.compile(f"[{_SYLLABLES}]").match
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})|\\[nrt]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DIGIT_GROUPS = re.compile(r"\d+(?:[ ().-]{1,2}\d+)*")
_POSTCODE = re.compile(r"\b[A-Za-z]{1,2}\d\w? \d\w\w\b")
"""Of Britain or Canada, which is written with or without its space."""
_ABBREVIATIONS = {
    **{"rd": "road", "st": "street", "ave": "avenue", "av": "avenue", "ln": "lane"},
    **{"dr": "drive", "blvd": "boulevard", "bd": "boulevard", "apt": "apartment", "str": "strasse"},
}
_LONGEST_STEM = 9


def _key(word: str) -> str:
    """Long words differ in their endings: Lindenstr. is Lindenstraße."""
    folded = word.casefold()
    folded = _ABBREVIATIONS.get(folded, folded)
    return (folded.removesuffix("s") if len(folded) > 3 else folded)[:_LONGEST_STEM]


def _keys(words: str) -> frozenset[str]:
    return frozenset(map(_key, words.split()))


_KINDS_OF_PLACE = _keys(
    "road street avenue lane drive boulevard close court place square way row terrace flat"
    " apartment suite unit floor room building house box north south east west city calle avenida"
    " plaza paseo piso rua praca andar rue chemin allee etage strasse weg platz gasse via viale"
    " ltd inc gmbh"
)
_STREETS = (_KINDS_OF_PLACE - _keys("north south east west city")) | _keys(
    "路 街 巷 弄 大道 大街 小区 大厦 公寓 丁目"
)
_GRAMMAR = _keys(
    f"{' '.join(word_lists.ENGLISH_STOP_WORDS | word_lists.CHINESE_STOP_WORDS)} {_PLACE_PAIRS}"
    " de del la las el los le les du des da do dos das der die den dem ein eine en et y e und mit"
    " con com avec sin sem sans ohne por para pour fur von zu es est ist mi mon ma mein meine meu"
    " minha si sim oui ja non nein nao 省 市 区 县 镇 村 路 街 道 巷 弄 号 楼 栋 层 室 座 府 県 町"
    " の は が を に で と も す"
)
_EVERYDAY = _keys(
    f"{word_lists.EVERYDAY_ENGLISH} true false none email mail phone call text sms chat post"
)
_COURTESIES = _keys(
    "noted saved updated understood recorded welcome problem perfect certainly alright danke vielen"
    " dank gern gerne notiert gespeichert verstanden alles klar gracias muchas anotado entendido"
    " perfecto merci beaucoup note bien parfait accord obrigado obrigada certo perfeito"
    " 好 谢 收 到 记 下 录 明 白 已 经 承 知"
)
_NAMES = {
    "address": "adresse|anschrift|direccion|domicilio|endereco|morada|地址|住所|届け先",
    "phone": "telefon|handy|rufnummer|telephone|portable|movil|celular|电话|手机|電話",
    "email": "e-mail|correo|courriel|邮箱|メール",
    "postcode": "zip|postleitzahl|code postal|codigo postal|邮编|郵便番号",
    "home": "you live|wohn(?:en|st|ort)|vives? en|habite[sz]|mora em|住在|住まい",
    "allergy": "allerg|alerg|过敏|アレルギ",
    "size": "gro(?:ss|ß)e|talla|taille|tamanho|尺码|サイズ",
    "budget": "presupuesto|orcamento|预算|予算",
    "birthday": "date of birth|geburts|nacimiento|naissance|nascimento|生日|生年月日",
    "seat": "sitzplatz|asiento|siege|assento|座位|座席",
}
"""What the built-in attributes are called, besides their own names."""
_NAMED = {attribute: re.compile(names) for attribute, names in _NAMES.items()}
_OTHER_ADDRESS = re.compile(r"(?:e-?mail|ip|web)[ -]?add?resse?|adresse e-?mail")
_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]?")
_LONGEST_TOLD = 2000
_PAYMENTS = ("refund", "credit", "discount")
_NEAR = 6
"""How many words away a cue may stand."""
_MOST_WORDS = 200
"""Of a value. A longer one is a document."""

_Order = tuple[int, int, int]


class Stale(NamedTuple):
    """A fact that a text tells as it no longer is."""

    fact: Interval
    reason: str
    current: Sequence[Interval] = ()
    """What holds in its place."""
    in_part: bool = False
    """The text also gives what holds, so it is not all outdated."""
    perhaps: bool = False
    """Its words do not show it. It was said of that fact while it held."""
    among_others: bool = False
    """The turn gave other values of that attribute, which still hold."""

    @property
    def label(self) -> str:
        name = self.fact.latest.attribute.replace("_", " ")
        if self.reason == "expired":
            return f"possibly, {name} not confirmed since"
        if self.among_others:
            return f"only the {self.fact.latest.value} {name}, since {self.reason}"
        if self.perhaps:
            return f"perhaps the earlier {name}, since {self.reason}"
        if self.in_part:
            return f"only the earlier {name}, since {self.reason}"
        return f"{name} since {self.reason}"


class _Word(NamedTuple):
    key: str
    capital: bool
    gap: str
    """What stands between it and the word before."""

    @property
    def tells(self) -> bool:
        return self.key not in _GRAMMAR and self.key not in _KINDS_OF_PLACE


class _Text:
    def __init__(self, text: str) -> None:
        self.said, self.plain = text, _plain(text)
        self.words: list[_Word] = []
        end = 0
        for found in _TOKEN.finditer(self.plain):
            word, number = found[0], found["number"]
            key = re.sub("[,.]", "", number) if number else _key(word)
            gap = self.plain[end : found.start()]
            self.words.append(
                _Word(word.lower() if found["email"] else key, word[0].isupper(), gap)
            )
            end = found.end()
        self.keys = [word.key for word in self.words]
        self.joined = _joined(self.keys)

    @cached_property
    def numbers(self) -> list[str]:
        """However their digits are grouped, or read out."""
        typed = (re.sub(r"\D", "", found) for found in _DIGIT_GROUPS.findall(self.plain))
        return [*typed, *(each.digits for each in spoken_numbers(self.said, shortest=4))]

    @cached_property
    def outside_emails(self) -> str:
        return _TOKEN.sub(lambda found: " " if found["email"] else found[0], self.plain).lower()


class _Value:
    """One spelling of an old value."""

    def __init__(self, stale: Stale, spelling: str, cues: set[str], whole_only: bool) -> None:
        self.stale, self.text, self.cues = stale, _Text(spelling), cues
        words, parts = self.text.words, self.text.plain.split()
        has_digits = any(word.key.isdigit() for word in words)
        self.is_code = has_digits and all(re.fullmatch(r"[!-~]*\d[!-~]*", part) for part in parts)
        self.whole_only = whole_only or self.is_code
        is_name = has_digits or any(word.capital for word in words)
        self.enough = 2.0 if is_name else max(2.0, _weight(words) / 3)
        """The weight of a part that gives it away. Prose shares more words by chance."""
        digits = "".join(self.text.numbers) if self.is_code else ""
        self.digits = digits if len(digits) >= (6 if stale.fact.kind.is_identifier else 9) else ""
        """Those of a phone number or an id."""


class ReplacedValues:
    """Of one subject, at one moment.

    With `strict`, one word of a longer value counts only where it is a person's name, and a part
    of an address only with a number or a street. That is for erasing, where a wrong match costs a
    message and not just a mark.
    """

    def __init__(
        self,
        facts: Sequence[Interval],
        moment_us: int,
        episodes: Mapping[str, Episode],
        strict: bool = False,
    ) -> None:
        self._strict = strict
        self._episodes = episodes
        self._active: dict[Topic, list[Interval]] = defaultdict(list)
        self._successors: dict[Interval, Interval] = {}
        self._texts: dict[Interval, _Text] = {}
        self._found: dict[tuple[str, bool], list[Stale]] = {}
        self._told: dict[str, list[Stale]] = {}
        self._tasks = [fact for fact in facts if fact.is_task]
        gone: dict[tuple[Topic, str], tuple[Interval, str]] = {}
        for fact in (f for f in facts if not (f.kind.is_action or f.kind.is_lesson)):
            topic, status = topic_of(fact.latest), fact.status(moment_us)
            self._successors |= dict.fromkeys(fact.replaces, fact)
            if status == "active":
                self._active[topic].append(fact)
            elif status in ("superseded", "retracted"):
                gone[topic, value_key(fact.latest.value)] = fact, status
        self._holding = {fact for facts in self._active.values() for fact in facts}
        for fact in self._holding:
            gone.pop((topic_of(fact.latest), value_key(fact.latest.value)), None)
        self._gone = list(gone.values())
        self.topics = {topic for topic, _ in gone}
        """Those that have had another value."""

    def current_for(self, old: Interval) -> list[Interval]:
        """What took its place, or holds again since it was retracted."""
        fact, seen = old, {old}
        while (later := self._successors.get(fact)) and later not in seen:
            seen.add(fact := later)
        if fact in self._holding and fact is not old:
            return [fact]
        ended_in = old.ended_by.message_id if old.ended_by else ""
        return [
            fact
            for fact in self._active.get(topic_of(old.latest), ())
            if not fact.latest.many
            or (ended_in and any(said.message_id == ended_in for said in fact.statements))
        ]

    def repeated_in(self, text: str, by_name: bool = False) -> list[Stale]:
        """With `by_name`, only values that the text names the attribute of."""
        if not self._gone:
            return []
        if (text, by_name) not in self._found:
            if len(self._found) > 1000:
                self._found.clear()
            said = _Text(text)
            found = {value.stale.fact: value.stale for value in self._repeats(said, by_name)}
            self._found[text, by_name] = [
                stale._replace(in_part=any(self._is_in(fact, said) for fact in stale.current))
                for stale in found.values()
            ]
        return self._found[text, by_name]

    def told_in(self, turn: Episode, prompt: Episode | None) -> list[Stale]:
        """The old values that a turn may give in other words. `prompt` is what it replies to."""
        if turn.id not in self._told:
            order = turn.order
            held = [gone for gone, since, until in self._spans if since < order < until]
            self._told[turn.id] = list(self._spoken_of(held, turn, prompt)) if held else []
        return self._told[turn.id]

    @cached_property
    def _spans(self) -> list[tuple[tuple[Interval, str], _Order, _Order]]:
        """Each old value but an order's status, and between which turns it held."""

        def order(statement: Statement) -> _Order:
            said_in = self._episodes.get(statement.message_id)
            return said_in.order if said_in else (statement.at_us, statement.seq, 0)

        def until(fact: Interval) -> _Order:
            end = fact.retraction or fact.ended_by
            return order(end) if end else (fact.ended_us or 0, 0, 0)

        return [
            ((fact, status), order(fact.statements[0]), until(fact))
            for fact, status in self._gone
            if not fact.kind.is_status
        ]

    def _spoken_of(
        self, held: Sequence[tuple[Interval, str]], turn: Episode, prompt: Episode | None
    ) -> Iterator[Stale]:
        of_money = self._of_money.get(turn.id, ())
        sentences = _SENTENCE.finditer(turn.text, 0, _LONGEST_TOLD)
        told = [each for each in sentences if not each[0].endswith(("?", "？"))]
        stated = _Text(" ".join(each[0] for each in told))
        others = [e[0] for e in told if not any(e.start() <= n < e.end() for n in of_money)]
        words = (_Text(" ".join(others)) if of_money else stated).words
        news = [w for w in words if w.key not in _COURTESIES and w.key not in _EVERYDAY]
        prompt = prompt if _weight(news) >= 2 else None
        asked = _Text(prompt.text[:_LONGEST_TOLD]) if prompt else None
        for fact, status in held:
            latest = fact.latest
            is_read_back = prompt and any(said.message_id == prompt.id for said in fact.statements)
            if is_read_back or _names(stated, latest) or (asked and _names(asked, latest)):
                name = latest.attribute.rpartition("_")[2]
                alike = (each for each in self._holding if each.latest.attribute.endswith(name))
                if not any(self._is_in(each, stated) for each in alike):
                    yield Stale(fact, status, self.current_for(fact), perhaps=True)

    @cached_property
    def _of_money(self) -> dict[str, list[int]]:
        """By message, where the agent speaks of paying something back. That reads nothing back."""
        places = defaultdict(list)
        for said in (said for fact in self._tasks for said in fact.statements):
            if said.source == "assistant" and said.value.partition(" ")[0] in _PAYMENTS:
                places[said.message_id].append(said.span_start)
        return places

    @cached_property
    def _values(self) -> list[_Value]:
        values = []
        for fact, status in self._gone:
            stale, own = Stale(fact, status, self.current_for(fact)), _spelling(fact.latest)
            cues, quotes = _cues_of(fact.latest), set()
            for said in fact.statements[-3:]:
                if turn := self._episodes.get(said.message_id):
                    cues |= _cues_around(turn.text, said)
                    quotes.add(turn.text[said.span_start : said.span_end])
            values.append(_Value(stale, own, cues, False))
            quotes.update(code.replace(" ", "") for code in _POSTCODE.findall(own))
            # As it was said: 一万 for 10000. A much longer quote is a whole clause.
            others = (quote for quote in quotes - {own} if len(quote) <= len(own) + 4)
            values += [_Value(stale, quote, cues, True) for quote in sorted(others)]
        return [value for value in values if 0 < len(value.text.words) <= _MOST_WORDS]

    @cached_property
    def _index(self) -> dict[str, list[tuple[_Value, int]]]:
        """Where each word stands in the old values."""
        index = defaultdict(list)
        for value in self._values:
            words = value.text.words
            telling = [] if value.whole_only else [n for n, w in enumerate(words) if w.tells]
            longest = max(range(len(words)), key=lambda n: len(words[n].key))
            for place in telling or [longest]:
                index[words[place].key].append((value, place))
        return index

    @cached_property
    def _numbers_and_emails(self) -> list[_Value]:
        return [value for value in self._values if value.digits or "@" in value.text.keys[0]]

    def _repeats(self, said: _Text, by_name: bool) -> Iterator[_Value]:
        done: set[_Value] = set()
        for at, key in enumerate(said.keys):
            for value, place in self._index.get(key, ()):
                if value not in done and self._gives_away(value, place, said, at, by_name):
                    done.add(value)
                    yield value
        for value in () if by_name else self._numbers_and_emails:
            if value not in done and (self._by_digits(value, said) or self._by_email(value, said)):
                yield value

    def _gives_away(self, value: _Value, place: int, said: _Text, at: int, by_name: bool) -> bool:
        """Whether the words that the two share, around these places, repeat the value."""
        own, fact = value.text.keys, value.stale.fact
        before = _shared(own[:place][::-1], said.keys[max(at - place, 0) : at][::-1])
        after = _shared(own[place:], said.keys[at : at + len(own)])
        first, start, end = place - before, at - before, at + after
        run, keys = said.words[start:end], said.keys[start:end]
        is_whole, shared = len(run) == len(own), _joined(keys)
        current = [self._text_of(each) for each in value.stale.current]
        if any(shared in each.joined for each in current) or (value.whole_only and not is_whole):
            return False
        if not is_whole and all(
            not word.tells or any(word.key in each.keys for each in current) for word in run
        ):
            return False
        near = {*said.keys[max(start - _NEAR, 0) : start], *said.keys[end : end + _NEAR]}
        if fact.kind.is_status and fact.latest.about != USER:
            # Any parcel may have shipped, so the text has to say which.
            thing = _Text(name_key(fact.latest.about)).keys
            return is_whole and max(thing, key=len, default="") in said.keys
        others = [each for each in self._holding if self._explains(each, shared, is_whole, said)]
        cues = value.cues.difference(*(_cues_of(each.latest) for each in others))
        is_named = not near.isdisjoint(cues)
        if (others or by_name) and not is_named:
            return False
        if is_whole:
            return is_named or _says_enough(run)
        if self._strict and any(map(str.isdigit, own)) and not any(map(_pins_down, run)):
            return False
        if _weight(run) >= value.enough:
            return True
        is_person = fact.latest.attribute == "name" or fact.kind.is_relation
        if self._strict and not (is_person and any(word.capital for word in run)):
            return False
        return any(
            _gives_away_alone(value, first + n, said, start + n, is_named)
            for n, word in enumerate(run)
            if word.tells
        )

    def _explains(self, other: Interval, shared: str, is_whole: bool, said: _Text) -> bool:
        """Whether the words may as well be of a fact that holds, such as the billing address."""
        held = self._text_of(other).joined
        return shared in held and (not is_whole or held in said.joined)

    def _by_digits(self, value: _Value, said: _Text) -> bool:
        """A phone number or an id in other groups, without its prefix, or by its last digits."""
        if not (digits := value.digits):
            return False
        return any(
            _same_number(number, digits)
            and not any(
                _same_number(number, "".join(self._text_of(each).numbers), exactly=number == digits)
                for each in self._holding
            )
            for number in said.numbers
        )

    def _by_email(self, value: _Value, said: _Text) -> bool:
        """Its domain, or a mailbox that is more than a first name, outside any other address."""
        mailbox, _, domain = value.text.keys[0].partition("@")
        parts = [domain, f"{mailbox}@" if mailbox.isalpha() else mailbox] if domain else []
        return any(
            len(part) > 3
            and part in said.outside_emails
            and not any(part in each.latest.value.lower() for each in self._holding)
            for part in parts
        )

    def _is_in(self, fact: Interval, said: _Text) -> bool:
        own = self._text_of(fact)
        return bool(own.keys) and own.joined in said.joined

    def _text_of(self, fact: Interval) -> _Text:
        if fact not in self._texts:
            self._texts[fact] = _Text(_spelling(fact.latest))
        return self._texts[fact]


def _gives_away_alone(value: _Value, place: int, said: _Text, at: int, is_named: bool) -> bool:
    """Derby does, and so does "Mrs Brandt". Neither "10 days" nor "an oak table" does."""
    word, own = said.words[at], value.text.words
    if word.key.isdigit():
        return len(word.key) >= (3 if len(own) == 2 else 5)
    if len(word.key) < 3 or word.key in _EVERYDAY:
        return False
    following = said.words[at + 1 : at + 2]
    if word.capital and any(w.capital and w.gap == " " and w.key != "i" for w in following):
        return False  # It begins another name, such as Oak Street.
    opens_a_sentence = at == 0 or any(mark in word.gap for mark in ".!?\n")
    if is_named or (word.capital and not opens_a_sentence) or len(word.key) == _LONGEST_STEM:
        return True
    # Between commas, with at most a postcode.
    neighbours = [(own[place - 1], own[place].gap)] if place else []
    neighbours += [(each, each.gap) for each in own[place + 1 : place + 2]]
    return all("," in gap or len(w.key) < 3 or w.key.isdigit() for w, gap in neighbours)


def _pins_down(word: _Word) -> bool:
    """New York and 北京市 are where millions live. Oak Road and 建国路 are not."""
    return word.key.isdigit() or word.key in _STREETS


def _says_enough(words: Sequence[_Word]) -> bool:
    """Whether a whole value is more than a small number, a letter or an everyday word."""
    telling = [word for word in words if word.tells and word.key not in _EVERYDAY]
    return bool(telling) and (len(words) > 1 or len(words[0].key) > 2)


def _weight(words: Sequence[_Word]) -> float:
    """Two make a name: Oak Road, Flat 2, 北京."""
    numbers = [len(word.key) for word in words if word.key.isdigit()]
    weight = 0.0 if not numbers else 2.0 if max(numbers) > 2 and len(words) > 1 else 1.0
    for word in words:
        if not (word.key.isdigit() or word.key in _GRAMMAR):
            weight += 0.5 if _IS_SYLLABLE(word.key) else 1.0
    return weight


def _same_number(said: str, digits: str, exactly: bool = False) -> bool:
    if exactly or len(digits) < 4:
        return digits.endswith(said)
    without_trunk = said.lstrip("0")
    return (
        (len(said) >= 4 and digits.endswith(said))
        or (len(without_trunk) >= 6 and without_trunk in digits)
        or (len(digits) >= 9 and digits.lstrip("0") in said)
    )


def _names(text: _Text, statement: Statement) -> bool:
    """Whether it speaks of that attribute, and if it is another person's or thing's, of them."""
    attribute, words = statement.attribute, text.plain.lower()
    if attribute.endswith("address") and _OTHER_ADDRESS.search(words):
        text = _Text(words := _OTHER_ADDRESS.sub("", words))
    others = _NAMED.get(attribute.rpartition("_")[2]) if statement.about == USER else None
    cues = _cues_of(statement)
    is_named = bool(cues - _EVERYDAY) or attribute in _NAMED
    return bool(others and others.search(words)) or (is_named and cues <= set(text.keys))


def _cues_of(statement: Statement) -> set[str]:
    about = "" if statement.about == USER else name_key(statement.about)
    return {word.key for word in _Text(f"{statement.attribute} {about}").words if word.tells}


def _cues_around(text: str, said: Statement) -> set[str]:
    """The speaker's own word for it, in their language: "mi talla es M"."""
    before = _Text(text[max(said.span_start - 40, 0) : said.span_start]).words[:-4:-1]
    after = _Text(text[said.span_end : said.span_end + 40]).words[:2]
    nearest = (
        [w.key for w in side if w.tells and w.key not in _EVERYDAY] for side in (before, after)
    )
    return {keys[0] for keys in nearest if keys}


def _spelling(statement: Statement) -> str:
    """The names of a JSON value's fields are no part of it."""
    if not statement.value_json:
        return statement.value
    return ", ".join(_scalars(orjson.loads(statement.value_json)))


def _scalars(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _scalars(each)
    elif value is not None:
        yield str(value)


def _plain(text: str) -> str:
    """Without accents, full-width forms, or the escapes of a tool's JSON."""
    text = _ESCAPES.sub(lambda found: chr(int(found[0][2:] or "a", 16)), text)
    if text.isascii():
        return text
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return plain(unicodedata.normalize("NFC", unaccented))


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many words they begin with alike."""
    unlike = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unlike, min(len(one), len(other)))


def _joined(keys: Sequence[str]) -> str:
    """With a space around each, so that `in` compares whole words."""
    return f" {' '.join(keys)} "
