"""How Chinese names the speaker and those close to them."""

from afterlog.projections.extraction.chinese.lexicon import NICKNAME, SURE_SURNAME
from afterlog.projections.extraction.patterns import Table
from afterlog.projections.extraction.tables.statements import People


def _kin(word: str) -> str:
    """Doubled, or single after 我: 哥 alone is in too many other words."""
    return rf"{word}{word}|{word}(?<=[我的个老他她]{word})"


PEOPLE = People(
    speaker=r"我[和跟]我?.{2,3}?(?=都)|我这个?人|我们?家(?![的里在住乡庭])|我们?|本人|俺|咱们?",
    pronouns=Table(("he", "他"), ("she", "她"), after=r"(?![们家])"),
    roles=Table(
        ("mother_in_law", r"婆婆|岳母|丈母娘"),
        ("father_in_law", r"公公|岳父"),
        ("wife", r"老婆(?!饼)|妻子|太太|媳妇儿?"),
        ("husband", r"老公|丈夫|先生(?<=[我的]先生)"),
        ("spouse", r"爱人"),
        ("partner", r"对象(?<=[我的]对象)|伴侣"),
        ("girlfriend", r"女朋友|女友|女票"),
        ("boyfriend", r"男朋友|男友|男票"),
        ("fiance", r"未婚[夫妻]"),
        ("parents", r"父母|爸妈|爸爸妈妈"),
        ("mother", rf"母亲|老妈|{_kin('妈')}"),
        ("father", rf"父亲|老爸|{_kin('爸')}(?!妈)"),
        ("cousin", r"[表堂][哥姐弟妹]"),
        ("sister", rf"{_kin('姐')}(?!夫)|{_kin('妹')}(?!夫)"),
        ("brother", rf"{_kin('哥')}(?!们)|{_kin('弟')}(?![妹媳])"),
        ("son", r"儿子"),
        ("daughter", r"女儿|闺女"),
        ("child", r"孩子|小孩|宝宝"),
        ("grandmother", r"奶奶|外婆|姥姥"),
        ("grandfather", r"爷爷|外公|姥爷"),
        ("grandson", r"孙子|外孙(?!女)"),
        ("granddaughter", r"外?孙女"),
        ("aunt", r"阿姨|姑姑|姑妈|姨妈|小姨"),
        ("uncle", r"叔叔|舅舅|伯伯"),
        ("niece", r"侄女|外甥女"),
        ("nephew", r"侄子|外甥"),
        ("friend", r"好?朋友(?<!小朋友)|闺蜜|哥们儿?"),
        ("colleague", r"同事"),
        ("boss", r"老板|上司|领导|经理(?<=[我的]经理)"),
        ("roommate", r"室友|舍友"),
        ("neighbour", r"邻居"),
        ("doctor", r"医生"),
        ("teacher", r"老师"),
        ("assistant", r"助理"),
        ("landlord", r"房东"),
        ("dog", r"小狗|狗狗|狗(?<!热狗)(?!不理|粮)"),
        ("cat", r"小猫|猫咪|猫(?<![天熊]猫)(?![粮砂毛])"),
        ("rabbit", r"兔子"),
        ("bird", r"鹦鹉"),
        ("hamster", r"仓鼠"),
        before=r"(?<!前)",
    ),
    unmarked="",
    my=r"我们?(?:家(?![在住乡庭])的?|的|这个(?!人))?|这个(?=朋友)",
    of=r"的",
    introduced=r"我们?(?:家的?|的|(?:有|养了?)一?[个位只条])?",
    called=r",?(?:的?名字)?(?:叫做?|名叫)|的?名字是",
    beside=rf"是?(?={NICKNAME}|{SURE_SURNAME}|[a-z])",
    is_my=r"就?是我们?(?:家的?|的)?",
    parting=r"我?已?经?[跟和]我?[^的]{2,3}?已?经?(?:分手?|离婚)了",
    implied_speaker=True,
)
