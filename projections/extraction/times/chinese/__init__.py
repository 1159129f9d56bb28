"""The table for Chinese."""

from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.chinese import clock, dates, relative, words
from afterlog.projections.extraction.times.language import Language

_FORMS = (*digits.DATES, *relative.FORMS, *clock.FORMS, *dates.FORMS)
_CHARACTERS = {char for form in _FORMS for char in form.pattern if not char.isascii()}
_FUTURE = r"[将要想能]|(?<![开机约聚一])会(?![议员])|预计|计划|打算|准备|安排|记得|[改推延]到"

CHINESE = Language(
    forms=_FORMS,
    words=(),
    # One character first, and then a look around it, is far quicker than a list of words.
    marks=(
        r"[天日年月号周期拜旬季节午晚早晨夜儿点时钟旦夕庆秋诞双历明一:/.-]"
        r"(?:(?<=[年月旬节午晚晨夜夕历])|(?<=[\d一二两三四五六七八九十零][号点时天日季])"
        r"|(?<=[今明昨前后几半多数作然][天日早儿])|(?<=[春夏秋冬][天季])|(?<=\d [号点天日])"
        r"|(?<=星期|礼拜|小时|分钟|个钟|清明|五一|元旦|国庆|中秋|圣诞|一早)"
        r"|(?<=周)(?![边围])|(?<=季)度"
        r"|(?<=早)[上间\d六七八九十]|(?<=十一)[长假]|(?<=双)[1十]|(?<=\d:)\d"
        r"|(?<=\d[-/.])\d\d?[-/.]\d)"
    ),
    idle=r"(?<=小)时 ?[-~]",
    lead=12,
    sequel="[初底末中早的第最前后之q]",
    edge=rf"(?=[\dq{''.join(sorted(_CHARACTERS))}])",
    glue=r" ?[的(]?\)? ?",
    link=words.TO,
    pair="[和与](?=[^,。]{1,16}?间)",
    pair_opening="",
    bounds_before={"by": "截[至止]到?|最[晚迟]|不晚于|直到", "since": "自从"},
    bounds_after={
        "before": r"[之以]前|前(?![往台面后来去])",
        "by": "为止|[或及][之以]前",
        "since": r"以来|至今|到现在|开始|[或及][之以]后|起(?![床飞来诉])",
        "after": r"[之以过]后|后(?![面台悔来])",
    },
    leans_before={"future": _FUTURE, "past": "已经?[于在]|曾"},
    leans_after={
        "future": _FUTURE,
        "past": r"(?<![为好除定])了(?!解)|(?<![不通超经难])过(?![来去年])|已经|[买订发到下寄单]的",
    },
    clause_end=r"[,!?;。\n]",
    habit=r"(?:每个?[天日周月年晚]?的?|每逢|平时|通常|一般|(?:营业|开放|工作|上班|服务)时间.{0,6})",
    not_a_time=r"营业|开放|闭馆|(?<=:\d\d)[ ,;]+\d\d:\d\d-",
    occasions={
        "latest": r"最近的?一[次回笔单]|最后一[次回笔单]|最新",
        "previous_session": r"(?<![马晚早加以网线])上一?[次回](?![复答来去家])|前一次",
        "first": r"第一[次回笔单]|首次|初次|最早|最初|头一[次回]|一开始",
    },
)  # fmt: skip
