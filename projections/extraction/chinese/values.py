"""Where Chinese values begin and end."""

from afterlog.projections.extraction.chinese.lexicon import NAME_CHARACTER, NICKNAME, SURNAME
from afterlog.projections.extraction.patterns import word_set
from afterlog.projections.extraction.tables.statements import ValueWords

_COMMON = word_set(
    """
    外卖 快递 出租车 客服 救护车 服务员 周末 周边 周围 周一 周二 周三 周四
    周五 周六 周日 马上 高兴 高铁 方便 方式 如果 可能 好像 确实 据说 部分 其实 以前 严重
    谢谢 金额 金卡 任何 任务 于是 曾经 许多 余额 付款 夏天 苏州 江苏 江西
    黄色 黄金 万一 何时 高中 高手 稍等 等等
    小白 老师 顾客 学生 钱包 高血压 高血糖 金牌 黄牛 阿姨 王府井
    """
)
_PLACE_CHARACTER = r"(?:(?![是在到于址为的了从往至我你您他她它请帮住和或去寄送])[\u4e00-\u9fff])"

VALUES = ValueWords(
    lead=r"(?:任何|所有|一切|各种|咱们|一些|点儿?(?!心))?的?",
    tail=(
        r"(?:[了啦呀啊哦呢吧嘛哈喔哟噢耶捏咯嘞]|就[行好]了?|的(?=[了啦呀啊哦呢哈]*$)|过敏"
        r"|[多一]一?[点些]儿?"
        r"|的人|这边|那边|这道菜|这个菜"
        r"|之类的?|什么的|等等?)+$|[(:]|的?谢谢|(?<=..)会(?:过敏|失眠|难受|不舒服|拉肚子"
        r"|[胃头][疼痛])|(?<=..)[来去]了$|的时候|[\d一两三四五六七八九十半好几多]{1,3}(?:年"
        r"|个月)多?了?$"
        r"|[\U0001f300-\U0001faff☀-➿]"
    ),
    aside=r"比如|例如",
    vague=(
        r"[的得了过着不也都就还在是和死]|太[多少]|.*?(?:[这那哪你您他她它我谁啥\"]|什么|怎么|附近"
        r"|周边|一起"
        r"|一下|一晚|几天"
        r".*?|[^的]{3}(?:酒店|宾馆|饭店|旅馆|客栈|餐厅|餐馆)|感觉|名字|[前后]者)|(?:东西|地方"
        r"|人|家"
        r"|家里|公司|单位"
        r"|外面|外地|本地|(?:酒店|宾馆|宿舍|医院)里?|一起|楼[上下]|学校|加班|上班|上学|周一|国[内外]"
        r"|好?[吃喝看玩去用穿住]"
        r"|[好坏男女新老大客懒主]|普通"
        r"|年轻|中国|外国|北方|南方|收[件货]|联系|负责|本|院|下来?|[进出]去)$"
    ),
    particular=r".{5,}[店馆园寺庄]",
    separator=r"、|以及|还有|或者?|[和跟与及](?<![温暖柔饱]和)(?![牛服田式])",
    simple_item=r"[^的能有带含]{1,6}",
    item=r".{1,10}",
    longest_phrase=24,
    roughly=r"(?:大概|大约|差不多|最多|不超过|只有|在|是|就|也就)+",
    counted=r"[个天年月人岁%次件点号下些直般定样起共]",
    name_word=(
        rf"(?![一辆车份点]){NAME_CHARACTER}(?:{NAME_CHARACTER}|[爱喜会能]){{1,3}}"
        rf"(?![\u4e00-\u9fff])"
        r"|[a-z]{2,20}(?![a-z\d@])"
    ),
    common=_COMMON,
    also_names=frozenset(),
    evident_name=(
        rf"(?:(?![人家每皮身体质肤眼鼻天平从一本自小老客宝孩]){NAME_CHARACTER}){{2,3}}"
        rf"(?=对.{{1,12}}过敏)|{NICKNAME}|(?:{SURNAME})(?:{NAME_CHARACTER}){{1,2}}"
        rf"|[A-Z][a-z]{{1,15}}(?: [A-Z][a-z]+)?"
    ),
    proper=r"(?![\d一两三四五六七八九十几]+[家个楼层晚天])[\u4e00-\u9fffA-Za-z\d &·]{2,14}$",
    address_hint=r"[路街道巷同弄村区园苑里][甲乙]?[\d一二三四五六七八九十]{1,5}[号弄栋幢]",
    address=(
        rf"({_PLACE_CHARACTER}{{2,28}}?[路街道巷同弄村区园苑里]["
        rf"甲乙]?[\d一二三四五六七八九十]{{1,5}}[号弄栋幢](?!线)[楼院]?"
        rf"(?:{_PLACE_CHARACTER}{{1,10}}?(?:大厦|小区|花园|公寓|广场|中心|[苑园]))?"
        r"(?:[a-z\d-]{1,6}(?:号楼|单元|[号栋幢座楼层室]))*(?:\d{3,4}(?![\d元]))?)"
    ),
)
