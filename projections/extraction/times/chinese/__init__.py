"""The table for Chinese."""

from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.chinese import clock, dates, relative, words
from afterlog.projections.extraction.times.language import Language

CHINESE = Language(
    forms=(*digits.DATES, *relative.FORMS, *clock.FORMS, *dates.FORMS),
    words=(),
    marks=(
        r"[天日年月号周期拜旬季节午晚早晨夜儿点时钟旦夕庆秋诞双历明五:/.-]"
        r"(?:(?<=[天日年月旬季节午晚早晨夜旦夕庆秋诞双历])"
        r"|(?<=[\d一二两三四五六七八九十零][号点时])"
        r"|(?<=\d [号点])|(?<=周)(?![边围])|(?<=星期|礼拜|小时|分钟|个钟|清明|[今明昨前后]儿)|(?<=五)一"
        r"|(?<=\d:)\d|(?<=\d{4}[-/.])\d\d?[-/.])"
    ),
    lead=12,
    edge=r"(?=[^ ,。])",
    glue=r" ?[的(]?\)? ?",
    link=words.TO,
    pair=("(?:在|介于)", "[和与]"),
    bounds_before={"by": "截[至止]到?|最[晚迟]|不晚于|直到", "since": "自从"},
    bounds_after={
        "before": r"[之以]前|前(?![往台面后来去])",
        "by": "为止",
        "since": r"以来|至今|到现在|起(?![床飞来诉])",
        "after": r"[之以过]后|后(?![面台悔来])",
    },
    tenses={
        "future": (
            r"[将要想能]|(?<![开机约聚一])会(?![议员])|预计|计划|打算|准备|安排|记得|[改推延]到"
        ),
        "past": (
            r"(?<![为好除])了(?!解)|(?<![不通超经难])过(?![来去年])|已经|曾|[买订发到下寄付单]的"
            r"|当时|那天|以来"
        ),
    },
    habit=r"(?:每个?[天日周月年晚]?的?|每逢|平时|通常|一般|(?:营业|开放|工作|上班|服务)时间.{0,6})",
    not_a_time=r"营业|开放|闭馆",
    occasions={
        "latest": r"最近的?一[次回笔单]|最后一[次回笔单]|最新",
        "previous_session": r"(?<![马晚早加以网线])上一?[次回](?![复答来去家])|前一次",
        "first": r"第一[次回笔单]|首次|初次|最早|最初|头一[次回]|一开始",
    },
)  # fmt: skip
