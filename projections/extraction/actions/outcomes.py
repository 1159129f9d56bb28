"""What "done" and "no" do not say of an action: that it is only on record, late, or undone.

The grammars and the learned reader tell done from not done. The words around say which way it is,
in each of the reader's languages. No language is detected: every pattern tries them all.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from afterlog.projections.extraction.actions.moves import Move
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import Hit, Table, compiled, word_set
from afterlog.projections.extraction.times.deadlines import deadline

REMEDIES = ("refund", "replacement", "exchange", "repair", "credit")
"""A customer gets one of these for a thing, and not two."""

_FOLLOWS_LATER = word_set("refund return exchange replacement repair credit callback visit")
"""An escalation or a change of address is done once it is on record, and these are not."""
_FILED = (
    r"\b(?:submitted|logged|noted|filed|lodged|requested|raised|recorded|put in|passed"
    r"|started|forwarded|scheduled|booked|queued?|request|vermerkt|notiert|erfasst"
    r"|aufgenommen|beantragt|eingereicht|registriert|angemeldet|eingetragen|weitergeleitet"
    r"|(?:registr|solicit|anot|agend|program|encaminh)(?:ad[oa]|é|ei|amos)|solicitud|solicitação"
    r"|(?:enregistr|not|demand|planifi)ée?|transmise?|demande|dossier)\b|(?:antrag|wunsch|termin)\b"
    r"|\bregistered\b(?! (?:card|account|e-?mail|address|payment|bank))|\bform\b(?! of)"
    r"|登记|登記|提交|记录|受理|申请|申請|转交|预约|创建|建立|受け?付け?|承り|登録|依頼|予約"
)
"""Words for putting something on record, passing it on or planning it, and for the record."""
_CARRIED_OUT = (
    r"\b(?:as|you|per your) request|\b(?:refunded|shipped|paid|credited|dispatched|erstattet"
    r"|überwiesen|verschickt|abonad[oa]|aplicó|versée?|expédiée?|estornad[oa])\b"
    r"|已到账|已退|已发出|発送(?:いた)?しました|返金(?:いた)?しました"
)
_UNDONE = (
    r"(?:withdr[ae]wn?|reversed|undone|undid) (?:the |your )?(?:cancellation|dispute)"
    r"|(?:cancellation|dispute)(?: request)? (?:has been|was|is)(?: now)? "
    r"(?:withdrawn|reversed|cancell?ed|undone)"
    r"|(?:kündigung|stornierung).{0,25}(?:storniert|zurückge|rückgängig|aufgehoben)"
    r"|(?:résiliation|annulation).{0,20}(?:annulée|retirée)|annulé \w+ (?:résiliation|annulation)"
    r"|(?:cancelación|baja|cancelamento).{0,20}(?:anulad|revertid|retirad|desfeit)"
    r"|(?:anul|revert|retir)\w+ \w+ (?:cancelación|baja|cancelamento)"
    r"|撤[销回]了?(?:您的)?(?:订单)?取消|取消(?:申请)?已经?撤[销回]|(?:キャンセル|解約).{0,8}(?:取り消|撤回)"
)
_FAILED = (
    r"\b(?:failed|bounced|didn't go through|fehlgeschlagen|gescheitert|échoué|fallado|falló"
    r"|falhou)\b|失败|失敗"
)
_NOT_YET = (
    r"\b(?:yet|until|till|couldn'?t.{1,30} today|without (?:your|verif\w+)|unless|noch nicht"
    r"|solange|aún|todavía|hasta|pas encore|tant que|ainda)\b"
    r"|还没|还未|尚未|暂未|暂时|まだ"
)
_NOT_RECEIVED = (
    r"\b(?:(?:did|have|has|had|do|does|ca|is)n'?t|not|never)(?: \w+){0,2} "
    r"(?:rec[ei]{2}ved?|got|gotten|arrived?|come|came|seen?)\b"
    r"|still waiting|no sign of|根本没有|入って[いお]"
    r"|(?<!sonst )\b(?:nothing|nichts|nada|rien|sin ver)\b(?! else| más| mais| d')"
    r"|\b(?:nicht|nie|keine?n?)(?: \w+){0,3} (?:erhalten|bekommen|angekommen|eingegangen|da)\b"
    r"|\b(?:no|nunca|não)(?: \w+){0,3} (?:recib[ií]|lleg[aó]|receb[ie]|chegou|caiu)"
    r"|\b(?:pas|jamais)(?: \w+){0,2} (?:reçu|arrivé)"
    r"|(?:没有?|未)(?:收到|到)|(?:届いて|されて|受け取って|来て)[いお]?(?:ません|ない|りません)"
)
_IF = r"\b(?:if|unless|should|in case|falls|wenn|sollten?|si|caso)\b|^\W*se\b|如果?|若|場合|たら"
_OWED = Table(
    (
        "refund",
        r"refund|(?:my|the) money|money back|erstattung|mein geld|reembolso|mi dinero|estorno"
        r"|meu dinheiro|remboursement|mon argent|退款|没收到钱|银行卡|返金|口座に"
        r"|(?:in|on) my (?:bank|account|card)|auf meinem konto|en mi cuenta|na minha conta"
        r"|sur mon compte",
    ),
    ("replacement", r"replacement|ersatz|reemplazo|remplacement|补发|代替品"),
)
_RATHER = (
    r"\b(?:instead(?! of)|rather|prefer|stattdessen|lieber|mejor|prefiero|plutôt|préfère|prefiro)\b"
    r"|改成|改为|还是|代わりに|やっぱり"
)
_INSTEAD = r"(?: it| me)? (?:instead(?! of)|en su lugar|à la place|plutôt)\b"
"""After the remedy. Those above stand just before it."""
_BESIDES = (
    r"\b(?:other|also|too|second|andere\w?|auch|otr[oa]|también|autre|aussi|outr[oa])\b|另|也"
)
_MOVED = (
    r"\b(?:moved|rescheduled|rebooked|postponed|pushed|verschoben|verlegt|cambiad[oa]|aplazad[oa]"
    r"|(?:reprogram|reagend|remarc)ad[oa]|(?:report|déplac|décal)ée?)\b|改约|改期|改到|変更"
)
_APPOINTMENTS = Table(
    ("callback", r"\bcall(?:back)?\b|rückruf|anruf|llamada|appel|ligação|回电|電話"),
    (
        "visit",
        r"appointment|visit|technician|engineer|termin|techniker|\bcita|técnico|rendez-vous"
        r"|intervention|technicien|改约|上门|师傅|訪問",
    ),
)
_HAS_FAILED = rf"(?: (?:has|had|was|unfortunately|ist|leider|a|ha))* ?(?:{_FAILED})"
_PART = re.compile(r"(?:(?! (?:and|but|und|aber|y|pero|et|mais|e|mas) )[^,.!?;。\n]|\.(?=\w))+")
"""Of a sentence."""
_FROM_TO = r"\b(?:to|auf|al|para|à|au) |到|至|から"
_SENTENCE = re.compile(r"(?:[^.!?;。\n]|\.(?=\w))+")
_READ = 2000
_AN_ARTICLE, _A_FEW_WORDS = 10, 16
"""In characters."""


def meant_state(passage: Passage, move: Move, by_user: bool) -> str | None:
    """None where it moves nothing, since the action is only late or has failed."""
    span = _sentence_at(passage, move.action_end - 1)

    def says(pattern: str) -> bool:
        return bool(compiled(pattern).search(passage.folded, *span))

    if by_user:
        is_late = move.is_marked and move.state == "revoked" and says(_NOT_RECEIVED)
        return None if is_late else move.state
    if move.state == "refused":
        return None if says(_NOT_YET) or says(_FAILED) else move.state
    if move.state != "fulfilled":
        return move.state
    if move.action in ("cancellation", "dispute") and says(_UNDONE):
        return "revoked"
    if says(_CARRIED_OUT):
        return move.state
    if compiled(_HAS_FAILED).match(passage.folded, move.action_end):
        return None
    return "approved" if move.action in _FOLLOWS_LATER and says(_FILED) else move.state


def not_done_after_all(passage: Passage, by_user: bool) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each action that the customer says never came, or that the agent says has failed."""
    for owed in _OWED.find_all(passage.folded, 0, _READ):
        # It is said at once what has failed: in "a refund for the failed delivery", no refund.
        has_failed = compiled(_HAS_FAILED).match(passage.folded, owed.end)
        if not (has_failed or (by_user and _never_came(passage, owed))):
            continue
        start, end = _sentence_at(passage, owed.start)
        if not compiled(_IF).search(passage.folded[start:end]):
            yield owed.meaning, (start, end)


def _never_came(passage: Passage, owed: Hit[str]) -> bool:
    """Of this very thing, and not of the parcel or the mail that it is spoken of with."""
    span = _sentence_at(passage, owed.start, _PART)
    if not (said := compiled(_NOT_RECEIVED).search(passage.folded, *span)):
        return False
    if said.start() <= owed.start:
        return owed.start - said.end() <= _AN_ARTICLE
    has_an_object = passage.folded.startswith((" the ", " my ", " a ", " an ", " any "), said.end())
    return said.start() - owed.end <= _A_FEW_WORDS and not has_an_object


def is_instead(passage: Passage, move: Move) -> bool:
    """Whether a remedy is asked for in place of any other."""
    text, (start, end) = passage.folded, _sentence_at(passage, move.action_end - 1)
    if move.action not in REMEDIES or compiled(_BESIDES).search(text, start, end):
        return False
    near = max(start, move.action_end - 2 * _A_FEW_WORDS)
    before = compiled(_RATHER).search(text, near, move.action_end)
    return bool(before or compiled(_INSTEAD).match(text, move.action_end))


def rescheduled(passage: Passage) -> Iterator[tuple[str, tuple[int, int], datetime]]:
    """A visit or a call that the agent has moved, and when it is now due."""
    if not (moved := compiled(_MOVED).search(passage.folded, 0, _READ)):
        return
    start, end = _sentence_at(passage, moved.start())
    what = _APPOINTMENTS.search(passage.folded, *_sentence_at(passage, moved.start(), _PART))
    is_asked = passage.folded.startswith("?", end)
    if not what or is_asked or compiled(_IF).search(passage.folded[start:end]):
        return
    # In "from Wednesday to Friday", the day is the one after the last such word.
    places = [found.end() for found in compiled(_FROM_TO).finditer(passage.folded, start, end)]
    days = (deadline(passage.text[n:end], passage.at, passage.language) for n in places[::-1])
    if due := next(filter(None, days), None):
        yield what.meaning, (start, end), due


def _sentence_at(
    passage: Passage, place: int, unit: re.Pattern[str] = _SENTENCE
) -> tuple[int, int]:
    found = unit.finditer(passage.folded, max(place - _READ, 0), place + _READ)
    return next((each.span() for each in found if place < each.end()), (place, place))
