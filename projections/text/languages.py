"""Spanish, German, French and Portuguese: which a text is in, their stop words and their stems.

A text shows its language by its stop words and its letters. Many short texts show none, and
callers have to allow for that. Words are given in lower case, with their accents.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import Stemmer
from stop_words import get_stop_words

from afterlog.projections.text import word_lists

_READ = 2000
"""So many characters show a text's language."""

_LETTERS = "a-zA-ZÀ-ÖØ-öø-ɏ"
WORD = re.compile(rf"(?<![{_LETTERS}\d@/_])(?<![{_LETTERS}]\.)[{_LETTERS}]++(?![\d@_])")
"""A word of prose, as against a part of an address or a code."""

_SENTENCE_END = re.compile(r"(?:^|[.!?¿¡:\n])[\s\"'«“„(]*$")
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u036f\u1e00-\u1eff]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHORTEST_STEM = 3

_ENGLISH_TOO = """
    aura ante attend bin bis cara car chose comment con contra dale dare den devoir die dies dir
    dit don dove encore era eras ex falls fast fin font fur gross hat hay hinter lass main man
    mine mio mit nada nun oft pa par part pas per plus pour pro ray sans sea sein sin sob sole solo
    son sub tan tat tempo ton uns us van ver versus via vs war wen yo amp ie circa
"""
"""They are no sign of another language, and are stop words only in a text that shows one."""

_IN_NAMES = "das del der des dos est las les los sur von"
"""These, and the shortest words, are half a sign: English has "los angeles" and "5 pm est"."""


def bare(word: str) -> str:
    """As it is typed without accents."""
    if word.isascii():
        return word
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold())).replace("œ", "oe")


def _spellings(words: Iterable[str]) -> frozenset[str]:
    """With accents and without. An accent that is there counts: "té" is tea, and "te" is not."""
    return frozenset(spelling for word in words for spelling in (word, bare(word)))


class Language:
    def __init__(
        self,
        name: str,
        *,
        letters: str,
        topics: str,
        grammar: str,
        everyday: str,
        endings: dict[str, str],
    ) -> None:
        """The library's stop words were drawn from the news, and need mending for a chat.

        `topics` are among them and should not be. `grammar` is what they lack, with the verbs
        that only frame a question. `everyday` words count for less. `endings` brings those that
        the stemmer misses, mostly for want of an accent, to a form that it knows.
        """
        self.name = name
        self.letters = re.compile(f"[{letters}]")
        self.everyday = _spellings(everyday.split())
        listed = _spellings([*get_stop_words(name), *grammar.split()])
        self.stop_words = listed - _spellings(topics.split()) - self.everyday
        self._endings = endings

    def stems(self, word: str) -> set[str]:
        """Two words are forms of each other if they share any."""
        stem = Stemmer.Stemmer(self.name, 0).stemWord  # Not thread-safe, and cheap to make.
        plain = bare(word)
        forms = {word, plain}
        forms.update(plain[: -len(a)] + b for a, b in self._endings.items() if plain.endswith(a))
        stems = (bare(stem(form)) for form in forms)
        return {each if len(each) >= _SHORTEST_STEM else plain for each in stems}


SPANISH = Language(
    "spanish",
    letters="¿¡ñáíóúé",
    topics="""
        amén bajo cabo cinco cuatro cuenta dos embargo empleo estado estados fuerza largo mayor ocho
        seis siete trabaja trabajais trabajamos trabajan trabajar trabajas trabajo tres valor vía
        total segunda segundo tercera grandes sola solas
    """,
    grammar="""
        adónde cuál cuáles cuándo cuánto cuánta cuántos cuántas dónde quiénes hola gracias favor
        vale ustedes hice hiciste hicimos puedes quiero quería quisiera dije dijiste dijimos dime
        hablé hablamos hablado conté comenté mencioné pregunté recuerdas acuerdas pasó
    """,
    everyday="""
        ayer hoy mañana semana mes año día días pasado pasada último última nuevo nueva mejor tiempo
        necesito necesita gusta gustan gustaría recomiendas recomendar cosa ayuda ayudar buenas
    """,
    endings={"cion": "ción", "ces": "z", "ia": "ía", "io": "ió"},
)
GERMAN = Language(
    "german",
    letters="äöüß",
    topics="",
    grammar="""
        hallo bitte danke mal schon denn eigentlich beim ans hast habt hätte hätten wäre wurde
        wurden worden gibt gab darf möchte möchten konnte seit wem wen wessen wieviel viele womit
        wofür worüber worum wovon wovor wozu davon dafür darüber dabei gesagt gesprochen besprochen
        geredet erzählt erwähnt gefragt sagte sagen erinnerst erinnern passiert fuer ueber koennen
        koennte moechte wuerde muessen
    """,
    everyday="""
        gestern heute morgen woche monat jahr letzte letzten letzter letztes neue neuen gut gern
        gerne brauche brauchen geht gehen ging macht gemacht weiß wissen empfehlen immer wirklich
    """,
    endings={"innen": "in", "ung": "", "ungen": ""},
)
FRENCH = Language(
    "french",
    letters="àâçèêëîôùûœé",
    topics="""
        début deux dos droite essai force grande haut mine mot nom nommé nommée nommés parole
        personne personnes pièce plein point sujet valeur voie touchant attendu joignant
    """,
    grammar="""
        bonjour salut merci oui non plaît combien lequel laquelle quoi cest déjà peux pouvez
        pourriez puis veux voulez voudrais vais va dit disais dites parlé discuté raconté mentionné
        souviens souvenez
    """,
    everyday="""
        hier aujourd hui demain semaine mois année jour dernier dernière nouveau nouvelle besoin
        aime aimerais sais savoir conseillez recommandez toujours vraiment
    """,
    endings={"aux": "al", "eaux": "eau", "ee": "ée", "ees": "ées"},
)
PORTUGUESE = Language(
    "portuguese",
    letters="ãõçâêôáíóúàé",
    topics="""
        caminho cara comprido corrente desligado direita dois estado horas iniciar inicio ligado
        nome povo quieto segundo trabalhar trabalho valor
    """,
    grammar="""
        olá oi obrigado obrigada favor sim quais quanto quanta quantos quantas cadê aonde ainda pro
        tá tô vc posso podem quero queria vou vai fiz disse falei falou falamos conversamos contei
        comentei mencionei perguntei lembra aconteceu nesse nessa neste nesta desse dessa
        deste desta
    """,
    everyday="""
        ontem hoje amanhã semana mês ano dia dias passado passada último última vez novo nova melhor
        preciso precisa gosto gostaria recomenda coisa ajuda ajudar tempo
    """,
    endings={"cao": "ção", "coes": "ção", "oes": "ão", "aes": "ão", "ais": "al", "eis": "el"}
    | {"ns": "m"},
)
LANGUAGES = (SPANISH, GERMAN, FRENCH, PORTUGUESE)

ENGLISH_TOO = frozenset(_ENGLISH_TOO.split()) | word_lists.ENGLISH_STOP_WORDS
_HALF_SIGNS = frozenset(_IN_NAMES.split())
_SIGNS = {each: (each.stop_words | each.everyday) - ENGLISH_TOO for each in LANGUAGES}
SIGNS = frozenset[str]().union(*_SIGNS.values())
ENGLISH_SIGNS = word_lists.ENGLISH_STOP_WORDS.difference(*(each.stop_words for each in LANGUAGES))
SPECIAL_LETTER = re.compile("|".join(each.letters.pattern for each in LANGUAGES), re.IGNORECASE)


class Shown(NamedTuple):
    """What a text shows of its language. It may be nothing."""

    languages: tuple[Language, ...] = ()
    """Several, if it mixes them or could be in either."""
    hinted: tuple[Language, ...] = ()
    """Those whose letters it has, where it has too little else: "Kühlschrank kaputt"."""
    other: bool = False
    """It shows English, or is mostly in another script."""


def words_in(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFC", text).lower())


def language_of(text: str) -> Shown:
    words = _plain_words(unicodedata.normalize("NFC", text[:_READ]))
    if not text.isascii() and sum(map(len, _OTHER_SCRIPT.findall(text, 0, _READ))) > len(words):
        return Shown(other=True)
    english = len(words & ENGLISH_SIGNS)
    if english and words.isdisjoint(SIGNS):  # Most English, which letters alone cannot outvote.
        return Shown(other=True)
    letters = "".join(words) + "".join(mark for mark in "¿¡" if mark in text[:_READ])
    votes = Counter[Language]()  # In halves.
    for language, signs in _SIGNS.items():
        votes[language] = _halves(words & signs) + bool(language.letters.search(letters))
    (best, most), *_ = votes.most_common(1)
    # A sentence of it beside one of English counts. A quoted phrase in a page of English does not.
    if most < 2 or not (most > 2 * english or most >= max(6, english)):
        hinted = (
            each for each in LANGUAGES if votes[each] == most and each.letters.search(letters)
        )
        return Shown(other=True) if english else Shown(hinted=tuple(hinted))
    rest = words - _SIGNS[best]
    found = (e for e in LANGUAGES if votes[e] == most or _halves(rest & _SIGNS[e]) >= 4)
    return Shown(tuple(found))


def is_stop_word(word: str, languages: Collection[Language]) -> bool:
    return any(word in language.stop_words for language in languages)


def _plain_words(text: str) -> set[str]:
    """Without names, as "Las Vegas" and "José" say nothing of the sentence around them."""
    if text.isupper() and text.count(" ") > 1:  # Shouted, and no mere acronym.
        text = text.lower()
    words = set()
    for match in WORD.finditer(text):
        if (word := match[0]).islower():
            words.add(word)
        elif word == "I" or (
            word.istitle() and _SENTENCE_END.search(text[max(match.start() - 4, 0) : match.start()])
        ):
            words.add(word.lower())
    return words


def _halves(signs: Iterable[str]) -> int:
    return sum(1 if len(word) <= 2 or word in _HALF_SIGNS else 2 for word in signs)
