"""Words that say nothing about a topic.

A large corpus would reveal them by their frequency. One customer's few messages cannot.
"""

_ENGLISH = """
    a about above after again all also am an and any anything are aren as at be because been before
    being below between both but by can cannot could couldn d did didn do does doesn doing don down
    during each else ever few for from further had hadn has hasn have haven having he hello her here
    hers herself hey hi him himself his how i if in into is isn it its itself just ll m many me
    might more most much must my myself no nor not now of off oh ok okay on once only or other our
    ours out over please re really s same shall she should shouldn so some something such t than
    that the their theirs them themselves then there these they this those through to too under
    until up us ve very was wasn we were weren what when where which while who whom whose why will
    with would wouldn yes yet you your yours yourself
"""

ENGLISH = frozenset(_ENGLISH.split())

CHINESE = frozenset(
    "的了是在我你您他她它们这那哪个些吗呢吧啊呀嘛哦嗯么什怎谁和与及或就都也还又很有不没把被给请一说"
)
"""Characters that are mostly grammar. A pair made of two of them is grammar too."""

_CHINESE_FILLERS = """
    怎么样 为什么 什么时候 是不是 有没有 能不能 请问 帮我 告诉我 一下 记得 知道 可以 是否 如何 多少
    哪里 哪儿 之前 以前 现在 已经 关于 时候
"""

CHINESE_FILLERS = tuple(_CHINESE_FILLERS.split())
"""Words that only frame a question, though their characters have meaning elsewhere."""
