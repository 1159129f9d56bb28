"""How Chinese speaks of the state of orders and goods."""

from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.dealings import ThingWords

_NOT = r"(?:没有?|未)(?:给我)?"
_PERIOD = r"(?P<period>[\d一两二三四五六七八九十半]{1,3}(?:年半?|个月|天)|终身)"
_THING = (
    r"(?:我的|我买的|[这那][个台款部副])?(?P<thing>"
    r"(?![这那它我你都也已才用买])[^的是有了保,]{1,10}?)"
)

THINGS = ThingWords(
    hint=(
        r"发货|发出|寄出|收到|到货|送[到达]|签收|发了|没有?到|到[了啦]|路上|运输|派送|延[误迟]|丢"
        r"|[坏碎损]|取消|退[货款回]|解决"
    ),
    nouns=Table(
        ("order", r"订单"),
        ("parcel", r"快递(?![员费])|包裹|货(?<![发退换送收订]货)(?<![^收]到货)"),
        ("ticket", r"工单"),
    ),
    before=r"(?:而|我们?|的|[这那]个|买|下|另一个|昨天|今天)*",
    pronoun=r"它|东西|我(?=.{0,4}[收拿]到)|",
    rival=r"退款|钱|验证码|短信|邮件|链接|发票|优惠券|补发|另一|别的",
    link=(
        r"(?:就|[这那]个订单|的订单|的货| |到现在|至今|现在|目前|一直|已经?|还是?|都|也|仍然?|尚"
        r"|刚刚?|终于|昨天|今天|前天|早就|正?在(?=运|派))*"
    ),
    statuses=Table(
        ("", r"(?:(?<=好的)|(?<=好的,)|(?<=[好嗯]))收到"),
        ("not shipped", rf"{_NOT}(?:发货|发出|寄出)|不发货|待发货"),
        ("not delivered", rf"{_NOT}(?:收到|送到|送达|到货?)"),
        ("damaged", r"(?:收到|到了)?[就时是]?(?:[摔压]?[坏碎]了|破损|损坏)"),
        ("shipped", r"(?:发货|发出|寄出)(?:了|$)|(?<=已经)发了$|在路上|运输中|派送中"),
        (
            "delivered",
            r"(?:[收拿]到货?|送到|送达|到货|签收)[了啦]|(?:到货|送[到达]|签收"
            r"|(?<=[已经])收到)$|到[了的啦][啦哈啊]?$",
        ),
        ("delayed", r"延[误迟]了?"),
        ("lost", r"被?[弄寄]?丢[了失]"),
        ("cancelled", r"被?取消了(?!吧)|(?<=[已经])取消"),
        ("returned", r"退[货回]了"),
        ("refunded", r"退款了|(?<=[已经])退款"),
        ("resolved", r"解决了"),
    ),
    receipts=Table(
        ("not delivered", rf"我?们?(?:到现在|至今|一直|还是?|都)*{_NOT}收到"),
        ("delivered", r"我?们?(?:今天|昨天|前天|已经?|刚刚?|终于)*(?:收到|签收)了?"),
        ("cancelled", r"我(?:已经?|刚刚?)*取消了"),
    ),
    received=r"(?<!好的收到了)(?:它|东西)?[了啦啊呀呢]*$(?<!收到)(?<!签收)|(?<=[没未]收到)$",
    part=r"号|信息|短信|通知|确认|款",
    warranty_hint="保",
    next_warranty=(
        rf"(?:[,、]|(?=[^,]{{1,10}}保)){_THING}的?(?:保修|质保)?期?(?:是|只有"
        rf"|才)?{_PERIOD}(?=$|[,。!])"
    ),
    warranties=(
        rf"{_THING}的?(?:保修|质保)期?(?:是|有|为|只有)?{_PERIOD}",
        rf"{_THING}(?:是|有|带){_PERIOD}的?(?:保修|质保)",
    ),
)
