"""Chinese predicates of who someone is, and of what they like or must do without."""

from afterlog.projections.extraction.chinese.lexicon import (
    AILMENT,
    ALLERGEN,
    ANIMAL,
    BELONGING,
    DIET,
    JOB,
    LANGUAGE,
    PASTIME,
    SIZE,
    SURNAME,
    TIER,
)
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.table_forms import (
    Cue,
    Frame,
    Predicates,
    Shape,
    Shift,
    changed,
)

ASKED_HINT = (
    r"名|称呼|贵姓|址(?:(?<=[您你货细新下供][地住]址)|(?<=[您你新]的[地住]址))|寄到|码|会员|预算"
    r"|过敏|忌口|生日|出生|多大|年龄"
    r"|住在?哪|城市|工作|职业|语言"
)

ASKED = Table(
    ("", r"(?:收[件货]|联系|乘[机车])人的?(?:姓名|名字)"),
    ("name", r"[您你]的?(?:名字|全名)|姓名|[您你]叫什么|怎么称呼|如何称呼|贵姓"),
    ("address", r"(?:[您你]的?|收[货件]|详细|新的?|提供一?下?)[地住]址|寄到哪"),
    ("shoe_size", r"鞋码|穿多[大少]码?的鞋"),
    ("size", r"[您你]的尺码|穿(?:什么|多大|多少)的?尺?码"),
    ("membership", r"会员(?:等级|级别)|什么会员"),
    ("budget", r"预算"),
    ("allergy", r"对(?:什么|哪些).{0,3}过敏|有.{0,6}过敏"),
    ("avoids", r"忌口"),
    ("birthday", r"[您你]的?生日|出生(?:日期|年月)"),
    ("age", r"[您你](?:今年)?多大|[您你]的?年龄"),
    ("home", r"[您你](?:现在|目前)?(?:住在?哪|在哪个城市)"),
    ("employer", r"在哪.{0,3}工作"),
    ("job", r"[您你]的?职业|做什么工作"),
    ("language", r"(?:什么|哪种)语言"),
)

_NOT_A_THING = r"(?![没无不都还暂我你您好谢对随就先稍等嗯哦请帮有为])"
_A_FOOD = rf"{_NOT_A_THING}(?=[^不没,。]{{0,12}}?{ALLERGEN})"

ANSWERS: dict[str, tuple[Shape, str]] = {
    "name": ("name", rf"(?={SURNAME}|[小阿老a-z])"),
    "address": ("address", ""),
    "size": ("exact", rf"穿?({SIZE})[码号]?"),
    "shoe_size": ("exact", rf"穿?({SIZE})[码号]?"),
    "membership": ("term", rf"({TIER})(?:会员)?"),
    "budget": ("money", ""),
    "allergy": ("items", _A_FOOD),
    "avoids": ("items", _A_FOOD),
    "diet": ("term", rf"({DIET})"),
    "birthday": ("birthday", ""),
    "age": ("exact", r"(\d{1,2})岁?"),
    "home": ("proper", rf"我?住?在?{_NOT_A_THING}"),
    "employer": ("proper", rf"我?在?{_NOT_A_THING}"),
    "job": ("exact", rf"(.{{0,4}}{JOB})"),
    "language": ("exact", rf"({LANGUAGE})"),
}


_LIKES, _DISLIKES = Frame("likes", denied="dislikes"), Frame("dislikes")
_AVOIDS, _ALLERGY = Frame("avoids", "items"), Frame("allergy", "items")
_HOME, _EMPLOYER = Frame("home", "proper"), Frame("employer", "proper")
_JOB, _ADDRESS = Frame("job", "exact"), Frame("address", "address")
_CONDITION, _DIET = Frame("condition", "term"), Frame("diet", "term")

_END = r"(?=[了的啦呀啊哦呢哈喔哟]*$)"
_ONE = r"(?:一?[名个位])?"
_COUNT = r"(?:[一两二三四五几\d]{0,2}[窝只条辆台套架艘把箱群部]|一?个|一些)"
_CHANGE = (
    r"(?:[改换变][成为到]|往?[上下]?[提调升加涨降减缩增砍压][高低整加少宽]?[到至为成]|改了?)了?"
)
_VERY = r"(?:[也都会就很挺]|有点儿?|有些|严重|特别|非常|比较|轻微|重度|一直|容易)*"
_THING = r"([^的了我你他她]{1,20}?)"
_OF_A_CAUSE = (
    r"(?:(?!个(?!别)|可能|好像|应该|[以之]前|担心|小心|避免|导致|朋友|同事|家人|孩子)"
    r"[^的了我你他她对不没从就又会怕])"
)
"""A character of what someone is allergic to, and not of the grammar around it."""
_CAUSE = rf"({_OF_A_CAUSE}{{1,20}}?)"
_CONSUME = r"(?:[吃喝穿](?![的着]))?"
_TITLE = rf"((?:(?![的来找想要问给帮])[\u4e00-\u9fffa-z]){{0,5}}?{JOB})"
_YEARS = r"(\d{1,2}|[二三四五六七八九]?十[一二三四五六七八九]?|[两三四五六七八九])"
_CITY = (
    r"(?:北京|上海|[广杭苏郑福]州|深圳|成都|重庆|天津|南京|武汉|西安|长沙|青岛|厦门|香港"
    r"|.{2,3}[市省国])"
)
_LATELY = r"(?:已经|现在|最近|刚刚?|早就|[去今]年|上个?[月周])*"
_WITHIN = r"(?:最好|能|控制)*[在是为]?(?![^,]*以上)"
_PER_PERSON = rf"人均(?:消费|预算)?{_WITHIN}"
_PLACE = r"(?![想考犹等找看忙准][要虑豫着备]?)(?![^,]*换)([^在]{2,14}?)"

_ATTRIBUTES = (
    (
        changed("budget", "money"),
        r"预算不是.{1,10}?而?是|预算(?:之前|原来|本来).{2,10}?现在[是有]"
        r"|预算(?:不多|有限|不高),?[就只]有?|预算.{1,4}了,?(?:改[成到为]|现在是)",
    ),
    (changed("name", "name"), rf"(?:名字|姓名){_CHANGE}|改名[叫为]?"),
    (Frame("name", "name"), r"(?:名字|姓名|全名)(?:[是叫为:]|叫做)"),
    (
        changed("budget", "money"),
        rf"总?预算(?:从.{{1,8}}?)?(?:现在|已经|还是|就|要|得|可以|能|再|想)*{_CHANGE}"
        r"|预算现在[是有]?"
        rf"|新的?预算[是为:]?",
    ),
    (changed("budget", "money"), rf"(?:想|要)?把(?:我的)?预算{_CHANGE}"),
    (
        Frame("budget", "money"),
        r"(?:这次的?|目前的?)?总?预算(?:的话|先?按|[别不]要?能?超过|上限|大概|大约|最多|也就"
        r"|就|只|控制|定)*[是有在为:]?",
    ),
    (Frame("budget", "money"), r"(?:心理|理想|期望的?|能接受的)?价位(?:大概|大约|控制)*[是在为]?"),
    (
        _EMPLOYER,
        r"(?:们|现在的?|工作)?(?:公司|单位)(?:是|叫)(?![做干搞个一不在]|.*的$|[大小国私外民].?[公企])",
    ),
    (changed("address", "address"), rf"(?:收[货件])?地址{_CHANGE}|新的?(?:收[货件])?地址[是为:]?"),
    (_ADDRESS, r"(?:收[货件]|家庭|邮寄)?[地住]址[是为在:]?"),
    (Frame("birthday", "birthday"), r"(?:生日|出生日期)[是在为:]?"),
    (Frame("hometown", "proper"), r"(?:老家|家乡|籍贯)[是在]+"),
    (Frame("job", "exact"), rf"(?:职业|工作)是{_ONE}{_TITLE}"),
    (Frame("hobby", "items"), r"(?:业余|兴趣)?爱好(?:就?是|有|:)?(?!者)"),
    (Frame("shoe_size", "exact"), rf"(?:鞋码|鞋子?的?尺码)[是为:]?({SIZE})"),
    (Frame("size", "exact"), rf"(?:尺码|码数)[是为:]?({SIZE})"),
    (Frame("language", "exact"), rf"母语是({LANGUAGE})"),
    (Frame("membership", "term"), rf"会员(?:等级|级别)?[是为:]({TIER})"),
    (Frame("age", "exact"), rf"年龄[是为:]?{_YEARS}"),
    (_ALLERGY, r"过敏[原源][是有:]"),
    (_LIKES, r"最爱就?是"),
)

_TASTES = (
    (
        Frame("avoids", "items", cues=Cue.ENDED),
        r"(?<!不)(?:能|可以|开始|恢复)吃(?=[^素饭了]{1,6}了$)|(?<=现在)吃(?=肉了)",
    ),
    (Frame("dislikes", "items", cues=Cue.ENDED), r"(?<!不)(?:开始|恢复)喝(?=.{1,6}了$)"),
    (
        Frame("allergy", "items", cues=Cue.NOT),
        rf"(?=.*过敏)[对吃喝]?+{_CAUSE}(?:已经|并|也|从来?)?(?:不[再会]?|没有)过敏",
    ),
    (Frame("allergy", "items", cues=Cue.HEDGED), rf"对{_CAUSE}(?:可能|好像|应该){_VERY}过敏"),
    (
        _ALLERGY,
        rf"(?:对|一?[吃喝碰用]完?+|有(?!点|些))(?:严重的)?{_CAUSE}(?:从小|又|还是)?{_VERY}有?过敏(?!性)",
    ),
    (_ALLERGY, rf"一?[吃喝碰]了?{_THING}[就会]+(?:浑身|全身)?(?:[起长出](?:红?疹子?|荨麻疹)|休克)"),
    (
        _CONDITION,
        rf"(?:患有|患了?|得[了过]|有|是|确诊了?|查出了?|正?处?[在于])?{_ONE}(?:严重的?|轻[度微]的?"
        rf"|点儿?)?({AILMENT})(?=$|[了和、啊呀哈哦啦]|的(?!人|话|朋)|患者|病?人$|.{{0,4}}[年月])",
    ),
    (Frame("condition", "term", cues=Cue.NOT), rf"没有?({AILMENT})"),
    (changed("diet", "term"), rf"改成?吃?({DIET}|(?<=改)吃素)"),
    (_DIET, rf"(?:是{_ONE}|只?吃|在?坚持)({DIET})|只?(吃素)(?!菜)"),
    (
        _AVOIDS,
        r"(?:不太?能|不可以|不太?敢|没法)[吃喝碰](?![到完饱上得太])|[吃喝]不[了得]|[碰沾]不得|忌口?(?!讳)|戒"
        r"(?:掉了?|了)|戒(?=.{1,3}了$|[烟酒糖])",
    ),
    (
        _AVOIDS,
        rf"(?=.*不[能了]){_THING}(?<!什么)(?:一点儿?)?[都也]?(?:不能[吃喝碰]|[吃喝]不了){_END}",
    ),
    (_AVOIDS, r"滴(酒)不沾|(烟酒)不沾"),
    (_LIKES, r"无([辣肉甜])不欢"),
    (_AVOIDS, r"(咖啡|奶茶|[烟酒糖辣茶肉])(?:已经|都|也)*戒了"),
    (Frame("requires", "exact"), r"(?:需要|必须有?|坐|用)(轮椅|无障碍(?:通道|设施|房间)?|助听器)"),
    (
        _DISLIKES,
        r"(?:讨厌|(?<=[最很])烦(?![恼躁人])|厌恶|反感|不太?待见|看不惯|受不了|接受不了|再也不想[吃喝]"
        r"|[吃喝]不惯|[吃喝]腻了?|不能接受|害怕|怕"
        rf"(?=[辣冷热吵狗猫高水]{_END})){_CONSUME}",
    ),
    (_DISLIKES, rf"一?(?:看到|闻到|看见){_THING}就(?:烦|恶心|想吐|反胃)"),
    (_DISLIKES, rf"对{_THING}{_VERY}(?:不太?感兴趣|没有?(?:什么|啥)?兴趣|无感|反感)"),
    (_LIKES, rf"对{_THING}{_VERY}(?:感兴趣|有兴趣|情有独钟|着迷)"),
    (_LIKES, r"(?:喜欢|爱)[吃喝看听玩用穿]?的[^是]{0,4}是"),
    (
        _LIKES,
        rf"(?:喜欢上?|喜爱|[热酷偏钟]爱|偏好|中意|迷上|钟情于|离不开(?=咖啡|奶茶|[辣肉茶]))了?{_CONSUME}|爱[吃喝穿]"
        rf"(?![的着])|爱(?=[看听玩打跑逛][^的])",
    ),
    (
        _LIKES,
        rf"只[吃喝穿](?![了过])|是{_ONE}{_THING}(?:(?:重度|资深|狂热)?爱好者|迷|控|的粉丝){_END}",
    ),
    (Frame("", "items", denied="avoids"), r"吃(?![了饭的得到完饱亏])|[喝沾](?=酒)|沾(?=[荤辣])"),
    (Frame("", "items", denied="dislikes"), r"[喝穿碰](?![了的得到完])|抽(?=烟)"),
)

_VERBS = Table(
    *_ATTRIBUTES,
    (Frame("budget_per_person", "money"), rf"(?:希望|要求)(?:[这餐].{{0,4}}?)?{_PER_PERSON}"),
    (
        Frame("budget", "money"),
        r"(?:最多|只)[能想]花|最多能?(?:出得起|接受)|(?:打算|准备|计划|愿意)花",
    ),
    (Frame("budget", "money"), r"(?:手[头上里])?[就只]?有?([\d一两三四五六七八九].{0,8}?)的?预算$"),
    (Frame("name", "name"), r"(?<!们)(?:名字)?(?:叫做?|名叫)"),
    (_ADDRESS, r"(?:住在?|家在)(?=.{2,40}\d(?:号|室|弄))"),
    (changed("address", "address"), r"搬家?[到去]了?(?=.{2,40}\d(?:号|室|弄))"),
    (
        changed("home", "proper"),
        r"(?:把家)?(?:从.{2,8}?)?(?:搬家?[到去来至]|移居到?|迁到|改住在?)了?",
    ),
    (
        _HOME,
        rf"[家是]?(?:居?住在|[长常]住在?|定居在?|生活在)|家就?[住在]|现[居住](?!住)|base在?|坐标(?=..{{1,3}}$)"
        rf"|在{_PLACE}(?:住|生活|定居|居住|安家|落户)"
        rf"(?:{_END}|了.{{1,4}}年)|住"
        rf"(?![下宿一两])(?=.{{2,3}}(?:[这那]边)?了?$)",
    ),
    (
        Frame("hometown", "proper"),
        rf"来自|(?<=家)是(?=.{{2,4}}的$)|是([^个的一病]{{2,4}}?)人{_END}|在{_PLACE}长大",
    ),
    (
        changed("employer", "proper"),
        r"(?:跳槽[到去]|入职|换工作[到去])了?|加入了(?!.*[员群部会车队划]$)",
    ),
    (changed("employer", "proper"), rf"[换转调去][到去]?(?!{_CITY}){_PLACE}(?:工作|上班)了$"),
    (
        Frame("employer", "proper", cues=Cue.ENDED, also_ends=("home",)),
        r"离开了?([^去来到了]{2,10}?)(?:了$|[去来到])",
    ),
    (Frame("employer", "proper", cues=Cue.ENDED), rf"从{_PLACE}(?:离职|辞职|退休)"),
    (Frame("employer", "proper", cues=Cue.ENDED), rf"不在{_PLACE}[干做]了"),
    (
        _EMPLOYER,
        rf"在(?!{_CITY}(?:工作|上班)){_PLACE}(?:(?:工作|上班|任职|实习)(?=[了的啦呢啊呀哈哦]*$"
        rf"|了?.{{1,3}}年)|[当做]"
        rf"(?={_TITLE}))|(?:就职|任职|供职)于",
    ),
    (
        _EMPLOYER,
        rf"是(?![你您个一]|{_CITY}的){_PLACE}的(?:(?:员工|职员){_END}|(?=工程师|程序员|设计师))",
    ),
    (Frame("school", "proper"), r"在(.{2,12}?(?:大学|学院|中学))(?:读|上学|念)|就读于"),
    (Frame("membership", "term"), rf"是(?:你们|咱们)?家?的?({TIER})(?:会员|用户|客户)"),
    (_JOB, rf"是?[干搞]({JOB})的$"),
    (_JOB, rf"(?:[是当做]){_ONE}{_TITLE}{_END}|(退休)了|是(做.{{2,6}})的$"),
    (
        Frame("age", "exact"),
        rf"(?:今年)?(?:都|已经|刚满?)?{_YEARS}周?岁(?:[了啦半]|$)|今年{_YEARS}{_END}",
    ),
    (Frame("birthday", "birthday"), r"(?:出生|生)于|是?(.{4,12}?)出生"),
    (Frame("language", "exact"), rf"只会?[说讲懂]({LANGUAGE})"),
    (Frame("speaks", "items"), rf"(?:会[说讲]?|能[说讲])(?={LANGUAGE})"),
    (Frame("shoe_size", "exact"), rf"穿({SIZE})[码号]?的?鞋"),
    (Frame("size", "exact"), rf"穿的?是?({SIZE})(?:[码号]|{_END})"),
    (
        Frame("pet", "term"),
        rf"(?:养[了着]?{_COUNT}?|有{_COUNT})({ANIMAL})(?:{_END}|[叫和])",
    ),
    (Frame("owns", "exact"), rf"(?:拥?有{_COUNT}|开的是{_COUNT}?)([^的]{{0,4}}?{BELONGING}){_END}"),
    (Frame("owns", "exact", cues=Cue.ENDED), rf"把(?:我的)?({BELONGING})卖掉?了"),
    (Frame("hobby", "term"), rf"(?:[打踢弹练下]|坚持|(?<=经常)|(?<=每天))({PASTIME}){_END}"),
    *_TASTES,
    (
        _ALLERGY,
        rf"(?=.*过敏)(?![也都会很挺有可好容皮防])({_OF_A_CAUSE}{{0,7}}?{ALLERGEN}[精类子]?)"
        rf"{_VERY}过敏{_END}",
    ),
    (Frame("name", "evident_name"), r"是(?=.{2,3}$|[a-z ]+$)"),
)

_ALONE = Table(
    (Frame("budget_per_person", "money"), rf"(?:最好|希望|要求)是?{_PER_PERSON}"),
    (Frame("budget_per_person", "money"), rf"人均(?:消费|预算)?(?:最好|希望|要|控制)+{_WITHIN}"),
    (changed("budget", "money"), rf"(?:请|帮我|麻烦|就)*把(?:我的)?预算{_CHANGE}"),
    (changed("address", "address"), rf"(?:请|帮我|麻烦)*把(?:我的)?(?:收[货件])?地址{_CHANGE}"),
    (_ADDRESS, r"(?:请|帮我|麻烦|就|改)*[寄送发][到至往]"),
    (Frame("name", "name"), r"(?:你|您|请|可以|就|大家都)*叫我(?=.{2,4}(?:就[行好]|吧|$))"),
    (Frame("language", "exact"), rf"请?[用说讲]({LANGUAGE})(?:回复|回答|交流|沟通|[跟和]我)"),
    (_LIKES, r"([^的了我你他她]{1,12}?)是我的?最(?:爱|喜欢的)"),
    (
        _DISLIKES,
        r"([^的了我你他她]{1,6})我是?(?:从来|现在|已经|真的?|一点儿?|[都也就可])*(?:不太?(?:喝"
        r"|碰|喜欢"
        r"|爱[吃喝])|[吃喝]腻|受不了|(?:爱|喜欢)不起来|[吃喝]不惯|接受不了)[的了]?$",
    ),
    (
        _AVOIDS,
        r"([^的了我你他她]{1,6})我是?(?:从来|一点儿?|[都也就可])*(?:不能?吃|不能喝|吃不了)[的了]?$",
    ),
    (Frame("budget", "money"), r"(?:价[格钱])?(?:最好)?(?:不要|别)超过(?=.{1,8}[块元])"),
    (_AVOIDS, r"(?:医生|大夫)(?:不让我|[让叫]我(?:别|不要))[吃喝]"),
    (_ALLERGY, rf"([^的了我你他她]{{1,6}})我{_VERY}过敏{_END}"),
    (_AVOIDS, r"(?:请|千万)?(?:不要|别)[放加](?=[香葱蒜姜辣糖花味])"),
)

PREDICATES = Predicates(
    verbs=_VERBS,
    after_be=Table(),
    after_have=Table(),
    owned=Table(*_ATTRIBUTES),
    alone=_ALONE,
    sequels={
        "condition": Table((_CONDITION, rf"(?:[和、跟]|还有)({AILMENT})")),
        "employer": Table((_JOB, rf"{_TITLE}{_END}")),
    },
    diets=(
        ("纯素", "纯素食", "纯素者", "纯素食者"),
        ("吃素", "素食", "素食者", "素食主义", "素食主义者"),
    ),
    meat="肉",
    asked_hint=ASKED_HINT,
    asked=ASKED,
    answers=ANSWERS,
    answer_lead=r" *(?:好的|嗯+|哦|有的?|就?是|我是|我叫|叫|大概|一般)*",
    answer_end=r"[的了吧啊呀哦]? *(?:$|[,;|/\n.!。(]|谢谢|好了|就[行好]|左右|以内|过敏|\S*[\d@])",
    not_an_answer=r"旧|原来|以前|之前|不是|错|[他她]",
    counting=r"几[位个点晚天件]|多少[人个件]",
    turnabouts=Table(
        ("dislikes", r"我?(?:现在|已经|又)*(?:不太?(?:喜欢|爱)[吃喝]?|[吃喝]腻)了$"),
        ("likes", r"我?(?:现在|又)+(?:喜欢|爱)上?[吃喝]?了$"),
    ),
    shifts=Table(
        (Shift(("employer",), plain=True), rf"我{_LATELY}(?:辞职|离职|被裁员?|把工作辞)了$"),
        (Shift(("employer",)), rf"我?{_LATELY}不在那[里儿边家]?(?:上班|工作|[干做])了$"),
        (Shift(("home",)), rf"我?{_LATELY}(?:不住在?那[里儿边]|不在那[里儿边]住|搬走)了$"),
        (Shift(("employer",), plain=True), rf"我{_LATELY}跳[去到]了?([^了]{{2,12}})了$"),
        (
            Shift(("home", "employer")),
            r"我?(?:已经|后来)?离开了?.{2,10}?[去来到]了?([^了]{2,12})了?$",
        ),
        (
            Shift(("employer",)),
            rf"我?(?:现在|已经|后来)+(?:去|[换转跳]到)了?(?!{_CITY})([^了]{{2,12}})了?$",
        ),
        (Shift(("home",), sure=False), rf"我?(?:现在|已经)+(?:人?在|[来到])({_CITY})了$"),
    ),
    revision=(
        r"(?:不对|算了|哦|嗯|那|还是|要不|请|帮我|就|再|可以)*(?:改[成为到]?|换成|应该是"
        r"|我是说|其实是"
        r"|(?<=那就|要不)(?=[\d一两三四五六七八九].{1,6}吧)|(?<=不对)是"
        r"|(?:最多|顶多)(?:可以|能)?[到出]|(?<=翻倍,|一半,)|(?<=翻倍吧,)|控制在"
        r"|说错了是?|(?:提高|增加|降低|减少|[提调升加涨降减])[到至成]"
        r"|(?<=还是)(?=[\d一两三四五六七八九]))"
        r"|(?:(?<=不对,)|(?<=错了,))是|(?<=错了,)(?=\d)|(?:(?<=算了,)"
        r"|算了)就?(?=[\d一两三四五六七八九].{1,6}吧)"
    ),
)
