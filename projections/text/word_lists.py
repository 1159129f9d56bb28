"""English and Chinese for search: stop words, everyday words, irregular and short forms.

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

ENGLISH_STOP_WORDS = frozenset(_ENGLISH.split())

CHINESE_STOP_WORDS = frozenset(
    "的了是在我你您他她它们这那哪个些吗呢吧啊呀嘛哦嗯么什怎谁和与及或就都也还又很有不没把被给请一说"
)
"""Characters that are mostly grammar. A pair made of two of them is grammar too."""

_CHINESE_FILLERS = """
    怎么样 为什么 什么时候 是不是 有没有 能不能 请问 帮我 告诉我 一下 记得 知道 可以 是否 如何 多少
    哪里 哪儿 之前 以前 现在 已经 关于 时候
"""

CHINESE_FILLERS = tuple(_CHINESE_FILLERS.split())
"""Words that only frame a question, though their characters have meaning elsewhere."""


# Words that turn up in talk about anything, and so are a weak sign of a topic.
# In one person's history such a word can be rare by chance, and would then pass for a key term.


EVERYDAY_ENGLISH = """
    able actually advice ago almost already always amount another anyone anyway around ask away back
    bad best better big bit come consider could current currently day definitely describe different
    discuss done early earlier either enjoy enough especially even every everything fine find first
    feel get give glad go good got great guess happen help hope idea include information interested
    interesting keep kind know last lately later least less let like likely little long look lot
    love make may maybe mean mention need never new next nice nothing number often one option
    past people perhaps place plan possible prefer pretty previous probably put quite rather recent
    recently recommend recommendation remember remind right said say see seem several share since
    someone soon sorry sort specific spend start still stuff suggest suggestion sure take talk tell
    thank thanks thing think time tip today together top total try two type use usually various want
    way well whether without wonder wow yeah
"""

EVERYDAY_CHINESE = """
    喜欢 觉得 认为 感觉 想要 需要 希望 打算 推荐 建议 介绍 提到 提及 说过 聊天 谈论 讨论 交流 分享
    得知 表示 事情 东西 问题 情况 内容 方面 具体 主要 特别 非常 比较 一起 一些 一个 一次 进行 发生
    相关 最近 近期 当时 期间 时间 今天 然后 后来 最后 因为 所以 但是 如果 还有 应该 可能 自己 这样
    谢谢 麻烦 你好 您好 好的 看看 地方 类型 聊 谈 讲 问 做
"""


# English forms that a suffix stemmer cannot bring back to their base.
# People ask "what did I buy?" about "I bought". Forms that are also other common words (left, saw,
# rose, bit) are not listed.


_FAMILIES = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hear heard, hold held,
    keep kept, knife knives, know knew known, lead led, lend lent, lose lost, make made, man men,
    mean meant, meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see seen,
    sell sold, send sent, shelf shelves, sing sang sung, sit sat, sleep slept, speak spoke spoken,
    spend spent, stand stood, steal stole stolen, swim swam, take took taken, teach taught,
    tear tore torn, tell told, think thought, throw threw thrown, tooth teeth,
    understand understood, wake woke, wear wore worn, wife wives, win won, woman women,
    write wrote written
"""

_SHORT_FORMS = """
    about abt, account acct acc, address addy addr, apartment apt, appointment appt,
    because cuz coz bc, birthday bday, boyfriend bf, brother bro, cancel cxl, christmas xmas,
    conversation convo, definitely def deffo, family fam, father dad daddy,
    favorite fave fav favourite, girlfriend gf, grandfather grandad grandpa,
    grandmother grandma gran granny, husband hubby, information info, message msg,
    mother mum mom mummy mommy, package pkg, password pw pwd, payment pymt, people ppl,
    picture pic pics, please pls plz, probably prob prolly, quantity qty, really rly,
    sister sis, something smth sth, thanks thx thanx ty tysm, though tho, tomorrow tmrw tmr,
    tonight tonite, university uni, vacation vacay, vegetables veg veggies, weekend wknd,
    what wat wot, wife wifey, you u ya, your ur
"""
"""As people write them in a chat."""

BASE_FORMS = {
    form: base
    for base, *forms in map(str.split, f"{_FAMILIES}, {_SHORT_FORMS}".split(","))
    for form in forms
}
