"""What the rules match with, and the one spelling of a text that they match."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Generic, NamedTuple, TypeVar

Meaning = TypeVar("Meaning")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Only for the tables' patterns, as the cache has no bound."""
    return re.compile(pattern)


def one_of(words: str) -> str:
    """A pattern for any of the words, longest first. An underscore stands for a space."""
    longest_first = sorted(words.split(), key=len, reverse=True)
    return "(?:" + "|".join(longest_first).replace("_", " ") + ")"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Hit(NamedTuple, Generic[Meaning]):
    meaning: Meaning
    start: int
    end: int
    group: tuple[int, int] | None
    """The span of the row's first group that took part."""
    row: int


class Table(Generic[Meaning]):
    """Rows of a meaning and its pattern, tried in order, in one pass of the regex engine.

    `before` and `after` surround every row, and have no groups.
    """

    def __init__(self, *rows: tuple[Meaning, str], before: str = "", after: str = "") -> None:
        self.rows = rows
        # An empty, named group closes each row, and tells which one matched.
        marked = (f"(?:{pattern})(?P<r{row}>)" for row, (_, pattern) in enumerate(rows))
        self._source = f"{before}(?:{'|'.join(marked) or '(?!)'}){after}"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    @cached_property
    def _rows_by_mark(self) -> dict[int | None, tuple[int, range]]:
        marks = [0, *self._pattern.groupindex.values()]
        return {mark: (row, range(marks[row] + 1, mark)) for row, mark in enumerate(marks[1:])}

    def match(self, text: str, start: int, end: int) -> Hit[Meaning] | None:
        match = self._pattern.match(text, start, end)
        return self._hit(match) if match else None

    def search(self, text: str, start: int, end: int) -> Hit[Meaning] | None:
        match = self._pattern.search(text, start, end)
        return self._hit(match) if match else None

    def find_all(self, text: str, start: int, end: int) -> Iterator[Hit[Meaning]]:
        return map(self._hit, self._pattern.finditer(text, start, end))

    def _hit(self, match: re.Match[str]) -> Hit[Meaning]:
        row, groups = self._rows_by_mark[match.lastindex]
        span = None
        for group in groups:
            if match.start(group) >= 0:
                span = match.span(group)
                break
        return Hit(self.rows[row][0], match.start(), match.end(), span, row)


SIMPLIFIED = str.maketrans(
    "姊週禮個後號點時間鐘兩這來過內節國慶誕歲幾會將們妳嗎麼誰沒還對說話請幫給為裡裏邊從與並於著讓"
    "別無現經剛實當應該許覺懷雖總較級絕堅嚴輕暫長終準備計劃設萬億塊錢幣預調漲減縮變換錯記寫糾謝"
    "開騙鬧夢裝譯據稱顯訴聽歡愛討厭惡慣興熱鍾癮飲飯麵魚蝦鮮雞鴨豬蔥薑麥麩質藥黴煙菸純義鹽壓臟癲"
    "癇風腎腸關濕頭貧鬱慮暈婦診輪礙動媽爺兒孫親寶閨侶闆領導鄰東醫師護員學職業辭離習讀廚貓鳥龜養"
    "隻條輛臺車機電腦鄉遷齡碼語講銀銅鑽戶訂單貨發遞運輸達簽遲誤丟壞損決費補償賠維報聯繫絡郵複復"
    "優約確認權銷辦處審駁帳賬額馬盡儘證諾專倉趕煩買賣購問題態進規則區樓棟園廈縣鎮廣蘇門灣陳劉張"
    "楊趙吳鄭鄧馮韓蔣呂盧譚黃羅葉",
    "姐周礼个后号点时间钟两这来过内节国庆诞岁几会将们你吗么谁没还对说话请帮给为里里边从与并于着让"
    "别无现经刚实当应该许觉怀虽总较级绝坚严轻暂长终准备计划设万亿块钱币预调涨减缩变换错记写纠谢"
    "开骗闹梦装译据称显诉听欢爱讨厌恶惯兴热钟瘾饮饭面鱼虾鲜鸡鸭猪葱姜麦麸质药霉烟烟纯义盐压脏癫"
    "痫风肾肠关湿头贫郁虑晕妇诊轮碍动妈爷儿孙亲宝闺侣板领导邻东医师护员学职业辞离习读厨猫鸟龟养"
    "只条辆台车机电脑乡迁龄码语讲银铜钻户订单货发递运输达签迟误丢坏损决费补偿赔维报联系络邮复复"
    "优约确认权销办处审驳账账额马尽尽证诺专仓赶烦买卖购问题态进规则区楼栋园厦县镇广苏门湾陈刘张"
    "杨赵吴郑邓冯韩蒋吕卢谭黄罗叶",
)


_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _NARROW | str.maketrans("\u3000\u00a0‘’“”‐‑–İ", "  ''\"\"---I") | SIMPLIFIED
_UNUSUAL = re.compile("[" + "".join(map(chr, _PLAIN)) + "]")


def plain(text: str) -> str:
    """Full-width forms and typographic marks as in ASCII, and traditional characters simplified."""
    return text if text.isascii() or not _UNUSUAL.search(text) else text.translate(_PLAIN)


def fold(text: str) -> str:
    """Plain and in lower case. `plain` removes the one letter that lower-cases to two."""
    return plain(text).lower()


# Runs a costly pattern only near the words that a match must hold.
# Every message is read, and most hold no date or sum. A set lookup settles those in a microsecond
# or two, where a large pattern would be tried at each character.


_LETTERS_ONLY = bytes(code if 97 <= code <= 122 else 32 for code in range(256))


class Spotter:
    def __init__(
        self,
        pattern: str,
        *,
        words: Iterable[str] = (),
        marks: str,
        lead: int,
        idle: str = "(?!)",
        sequel: str = "(?!)",
    ) -> None:
        """Each match holds one of the ASCII `words`, or a match of `marks`, at most `lead`
        characters from its start. Those where `idle` matches are passed over. Where
        `sequel` follows a match, the next needs neither. What `pattern` matched is group 1.
        """
        self._source = rf"(?s:.{{0,{lead}}}?)({pattern})"
        self._words = frozenset(word.encode() for word in words)
        self._marks = re.compile(marks, re.ASCII)
        self._idle = re.compile(idle, re.ASCII)
        self._sequel = re.compile(sequel, re.ASCII)
        self._lead = lead

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source, re.ASCII)

    def matches(self, folded: str) -> Iterator[re.Match[str]]:
        """In order, without overlap. No place is tried twice, so the time is linear."""
        tried = 0
        for place in self._places(folded):
            if self._idle.match(folded, place):
                continue
            while tried <= place:
                start = max(tried, place - self._lead)
                match = self._pattern.match(folded, start)
                tried = match.end() if match else start + self._lead + 1
                if match:
                    yield match
                if match and self._sequel.match(folded, tried):
                    place = max(place, tried)

    def _places(self, folded: str) -> list[int]:
        mark = self._marks.search(folded)
        places = [one.start() for one in self._marks.finditer(folded, mark.start())] if mark else []
        if self._words:
            letters = folded.encode("ascii", "replace").translate(_LETTERS_ONLY)
            for word in self._words.intersection(letters.split()):
                places += _occurrences(b" %b " % word, b" %b " % letters)
            places.sort()
        return places


def _occurrences(word: bytes, letters: bytes) -> Iterator[int]:
    place = -1
    while (place := letters.find(word, place + 1)) >= 0:
        yield place
