"""How Chinese points back at things."""

import re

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
