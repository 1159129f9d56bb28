"""What a Japanese query looks for. Its scripts part words from grammar, so it needs no dictionary.

Kanji and katakana carry the topic. Hiragana is mostly particles and endings, and leaving those
out is also what stems a verb: 届いた and 届かない both come to 届.
"""

import re
from collections.abc import Iterator
from operator import add

_HIRAGANA, _KATAKANA, _KANJI = "ぁ-ゖ", "ァ-ヺー", "\u3005\u3400-\u9fff"
_RUNS = re.compile(f"([{_KANJI}]+)|([ァ-ヺ][{_KATAKANA}]*)|([{_HIRAGANA}][{_HIRAGANA}ー]*)")
_FRAMING = re.compile(
    "私達|私|僕|俺|何[時処故]?|教え|覚え|下さ|お願|頂|致し|御|本当|場合"
    "|(?<![\u3400-\u9fff])(?:[言思知][いっわうりら]|話[しす]|[事時方前](?![\u3400-\u9fff]))"
)
_GRAMMAR_WORDS = """
    ありがとう こんにちは こんばんは おはよう すみません よろしく ください ございま いただ
    について でしょう ましょう ません ました でした ます です でき あり ある あっ なかっ
    ない たい ほしい して した する され しま てい いる いま いい れば なり なる なっ
    から まで より けど ので のに という といっ って っけ だっ たら どうして どうやって
    どちら どんな どう どこ どの どれ いつ だれ なぜ なに なん いくら いくつ これ それ
    あれ この その あの ここ そこ こちら そちら こと もの とき ため よう わたし あなた
    うち はい いいえ もう まだ また とても ちょっと でも そう られ おり
"""
_GRAMMAR = re.compile(
    "|".join([*sorted(_GRAMMAR_WORDS.split(), key=len, reverse=True), "(?<=..)[はを]"])
)
_PARTICLES = "はがをにのでともへやか"
_ENDING = re.compile(f"^[^{_PARTICLES}]*[{_PARTICLES}]?")
_LAST_PARTICLES = re.compile("(?:[にでと]?[はも]|[がをにのでとへか]|[かよ]?ね|よ)$")
_NO_WORD = re.compile(f"[{_PARTICLES}しいたてだねよなんるれお]*")
_OTHER_KANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_OTHER_KANA |= {katakana: hiragana for hiragana, katakana in _OTHER_KANA.items()}

_PART_WEIGHT = 0.4
"""One kanji of a longer word."""
_UNSURE_WEIGHT = 0.6
"""What is left of a run of hiragana may yet be grammar."""
_LOANWORD_WEIGHT = 2.0
"""For all its pairs together, so that a long word does not outweigh the rest of the query."""
_HAN_A_KANA = 8
"""Chinese borrows a の or a name now and then."""


def is_japanese(text: str) -> bool:
    """A text of kanji alone is read as Chinese, which serves."""
    kanji, katakana, hiragana = (
        sum(map(len, runs)) for runs in zip(("", "", ""), *_RUNS.findall(text), strict=True)
    )
    return hiragana * _HAN_A_KANA > kanji or katakana > kanji


def is_written_in(term: str) -> bool:
    return _RUNS.match(term) is not None or term[0] == "ー"


def is_kana(term: str) -> bool:
    return "ぁ" <= term[0] <= "ー" and "ぁ" <= term[-1] <= "ー"


def in_other_kana(term: str) -> str:
    """えび is also written エビ."""
    return term.translate(_OTHER_KANA)


def topic_terms(text: str) -> dict[str, float]:
    """Of a normalised text. All are among the characters and pairs that it is indexed under."""
    found: dict[str, float] = {}
    # A stand-in, so that what follows a framing word is still taken for its ending.
    for term, weight in _weighted(_FRAMING.sub("々", text)):
        found[term] = max(weight, found.get(term, 0))
    return found


def _weighted(text: str) -> Iterator[tuple[str, float]]:
    word_end, after_kanji = -1, False
    for match in _RUNS.finditer(text):
        kanji, katakana, hiragana = match.groups("")
        for word in kanji.split("々"):
            yield from ((each, 1 if len(word) == 1 else _PART_WEIGHT) for each in word)
            yield from ((pair, 1) for pair in _pairs(word))
        pairs = _pairs(katakana)
        yield from ((pair, min(1, _LOANWORD_WEIGHT / len(pairs))) for pair in pairs)
        for word in _hiragana_words(hiragana, match.start() == word_end, after_kanji):
            yield from ((pair, _UNSURE_WEIGHT) for pair in _pairs(word))
        word_end, after_kanji = match.end(), bool(kanji)


def _hiragana_words(run: str, follows_word: bool, after_kanji: bool) -> Iterator[str]:
    first, *rest = _GRAMMAR.split(run)
    if follows_word:
        first = _ENDING.sub("", first) if after_kanji or first[:1] in _PARTICLES else first
    for piece in (first, *(each.removeprefix("の") for each in rest)):
        word = _LAST_PARTICLES.sub("", piece)
        if not _NO_WORD.fullmatch(word):
            yield word


def _pairs(word: str) -> list[str]:
    return list(map(add, word, word[1:]))
