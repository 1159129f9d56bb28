"""How Chinese points back at things."""

import re

from afterlog.projections.text.word_lists import CHINESE_FILLERS, CHINESE_STOP_WORDS

NOUNS = {
    "订单": ("order_id",),
    "单子": ("order_id",),
    "包裹": ("tracking_id", "order_id"),
    "快递": ("tracking_id", "order_id"),
    "运单": ("tracking_id",),
    "物流": ("tracking_id", "order_id"),
    "工单": ("ticket_id",),
    "投诉": ("ticket_id",),
    "预订": ("booking_id", "reservation_id"),
    "发票": ("invoice_id",),
    "地址": ("address",),
    "邮箱": ("email",),
    "电话": ("phone",),
    "号码": ("phone",),
    "单": ("order_id",),
    "货": ("order_id", "tracking_id"),
}

TYPED = re.compile(
    rf"(?:[这那该此]一?[个笔张件份条批]?|我的|(?:上次|刚才|之前)的)(?P<noun>{'|'.join(NOUNS)})"
)

PRONOUN = re.compile("(?<!其)它们?|[这那]一?[个件笔些]|东西")

EMPTY = re.compile(
    "[这那]一?个(?:月|星期|礼拜|周|时候|时间|问题|地方|人)|(?:吃|买|喝|什么|点|些)东西"
)
"""Where a pronoun stands for nothing that has an id."""

CHASING = re.compile(
    "进[展度]|消息|回[音复信]|答复|结果|动静|状态|下文|后续|跟进|催(?:一?催)?|[走送寄]?到哪[儿里]?"
    "|[发到出]货|[寄发]出[来去]?|[送收寄]到|到账|(?:还没有?|能|才|时候|天)到|[到发寄好]了(?=[吗么没])"
    "|(?:处理|解决|办|弄|修|审核)[好完得的]?(?=了|怎|如何|没)|等(?:多久|到|了?[好很这]么?久)"
    "|还?要多久|还在等|怎么?样了|咋样了|(?:什么|啥)情况|怎么回事|快[点些]|快了|[尽加]快|加急"
    "|还没有?(?:来|好|解决|处理|人?回)"
)
"""Asks how a matter stands, without saying which."""

FRAMING = re.compile(
    "|".join(CHINESE_FILLERS)
    + "|[你您]好|麻烦|谢谢|到底|究竟|大概|最新|目前|今天|多久|情况"
    + "|事情|问题|[一两三半几好多]+个?(?:天|周|星期|礼拜|月)"
    + f"|[查看问事想再要能会才啥咋亲几来啦呗{''.join(sorted(CHINESE_STOP_WORDS))}]"
)
"""What may stand around such a question and add nothing to it."""
