"""The default intents in Chinese."""

from afterlog.projections.extraction.patterns import Table

INTENTS = Table(
    ("human_agent", r"转人工|人工客服|找人工|真人|找你们(?:经理|主管|领导)"),
    ("refund", r"退款|退钱|退费|把钱退"),
    ("exchange", r"换货|调换|补发|换一?[个件双台]新|换[大小]一?[码号]"),
    ("return", r"退货|退回去|退掉|想退"),
    ("cancel", r"取消|退订"),
    ("change_address", r"改一?下?(?:收[货件])?地址|地址.{0,3}[改错]|改寄|换个?地址"),
    ("change_order", r"改一?下?订单|改[签期]"),
    (
        "track_order",
        r"物流|到哪[了儿里]|没有?(?:发货|收到|到货)|不发货|还没到|什么时候能?(?:发货|送?到)"
        r"|查.{0,4}(?:快递|订单|包裹)",
    ),
    ("account_access", r"密码|登[录陆]|登不[上进]|账号被"),
    ("account_change", r"[改换].{0,3}(?:手机号|邮箱|用户名)|换绑"),
    ("invoice", r"发票|开票"),
    ("billing", r"扣[款费了]|账单|[支付]付?款?失败|多收"),
    ("product_issue", r"坏了|破损|损坏|质量问题|发错|瑕疵|故障|开不了机"),
    ("promotion", r"优惠[券码]|折扣|促销"),
    ("subscription", r"续费|订阅|开通会员"),
    ("technical_issue", r"打不开|闪退|报错|加载不|卡顿"),
    ("complaint", r"投诉|差评|态度太?差"),
    ("booking", r"预[订定约]|订一?[个间张]|叫一?[个辆].{0,3}车"),
    ("recommendation", r"推荐|找一?[个家]|好的?建议"),
    ("product_question", r"有货|库存|多少钱|保修|什么材质"),
)
