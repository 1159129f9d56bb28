"""Conditions, allergies, disabilities, medicines and treatment."""

from afterlog.projections.extraction.chinese import lexicon as chinese
from afterlog.projections.extraction.english import lexicon as english
from afterlog.projections.extraction.patterns import one_of
from afterlog.services.sensitive.classes import Detector, matching

# On their own these are as often about an account, a button or a screen.
_AMBIGUOUS = r"(?!(?:disabled|blind|anxiety|sensitive skin)\b)"
_OF_A_PERSON = (
    r"(?:i'?m|i am|(?:he|she|son|daughter|wife|husband|mother|father|mum|mom|dad|child)(?:'s| is))"
    r" (?:\w+ )?(?:disabled|blind|ill|sick(?! of| and tired)|unwell|depressed|injured)"
    r"|expecting a (?:baby|child)|(?:my|his|her|have|has|with|from|for) (?:\w+ )?anxiety"
)
_BODY = one_of(
    r"back(?!_?(?:order|up)) knees? hips? heart shoulders? neck spine lungs? stomach chest bladder"
    r" bowel joints? ankles? wrists? eyesight hearing"
)
_OF_THE_BODY = (
    rf"(?:bad|sore|weak|poor|swollen|aching|failing) {_BODY}"
    rf"|{_BODY} (?:pain|aches?|hurts?|operation|trouble|injections?)"
    r"|(?:my|his|her) (?:doctor|gp|physician|surgeon|nurse|midwife|counsell?or|carer|operation)"
    r"|(?:had|having|after|from) an operation|recovering from|(?:have|has|with) (?:ms|als|ibd|pcos)"
    r"|\d+ (?:weeks|months) along|(?:gave|giving) birth|in (?:\w+ )?pain"
)
_ENGLISH_WORDS = one_of(
    r"allerg\w+ anaphyla\w+ intoleran\w+ diagnos(?:ed|is) symptoms? illness(?:es)? diseases?"
    r" syndrome disabilit(?:y|ies) wheelchair pregnan\w+ miscarri\w+ abortion ivf infertil\w+"
    r" trimester menopaus\w+ hiv stds? covid\w* flu pneumonia tuberculosis malaria herpes lupus"
    r" tumou?rs? leuka?emia"
    r" [a-z]{3,}(?:itis|osis|a?emia|ectomy|oscopy|plasty|opathy|algia|plegi[ac])"
    r" (?:lymph|melan|carcin|sarc|glauc|myel)oma alzheimer\w* parkinson\w* bipolar schizo\w+ ocd"
    r" anorexi\w+ bulimi\w+ suicid\w+ panic_attacks? addiction alcoholi(?:sm|c(?=[,.]|$)) rehab"
    r" seizures? (?:a|mini)_stroke heart_(?:attack|failure|murmur) (?:kidney|liver|renal)_\w+"
    r" blood_(?:pressure|sugar|tests?|type|thinners?|clots?) cholesterol migraine concussion fever"
    r" headaches nause\w+ vomit\w* diarrho?ea dizz\w+ (?:a|skin)_rash incontinen\w+ glucose"
    r" oxygen_(?:tank|concentrator) crutches prosthe\w+ catheters? [a-z]*ostomy (?:a|my)_walker"
    r" mobility_(?:aid|scooter) guide_dog postpartum postnatal"
    r" infections? ulcers? hernia injur(?:y|ies) fractured? paraly[sz]\w+ amput\w+ palsy"
    r" (?:broke|broken|sprained)_(?:my_|his_|her_)?(?:arm|leg|wrist|ankle|hip|ribs?|foot|back)"
    r" (?:hip|knee)_replacement chronic mental_(?:health|illness) hearing_aids? cataracts?"
    r" (?:medical|health)_(?:conditions?|history|records?|issues?|problems?|reasons?|leave|needs)"
    r" surgery chemo\w* radiotherapy dialysis transplant biopsy mri"
    r" (?:physio|psycho)?therap(?:y|ist)"
    r" psychiatr\w+ [a-z]{2,}(?:ncolog|rdiolog|urolog|aecolog|ynecolog)\w+ hospitali[sz]\w+"
    r" in_(?:the_)?(?:hospital|icu) tested_positive suffer(?:s|ing)?_from in_remission"
    r" medications? medicines? meds prescri(?:bed|ptions?) insulin inhalers? epi-?pens? cpap"
    r" anti(?:biotic|depressant|histamine|psychotic|retroviral|coagulant)s? painkillers? steroids?"
    r" metformin warfarin lithium(?!.{0,5}(?:ion|batter|poly|cell)) prozac xanax zoloft adderall"
    r" ritalin ozempic viagra methadone morphine ibuprofen levothyroxine prednisone gabapentin"
    r" [a-z]{2,}(?:statin|[io]pril|sartan|olol|prazole|oxetine|traline|alopram|azepam|cillin|mycin"
    r"|dipine|glutide|codone|[iu]mab|tinib) \d+_?mg"
)
_ENGLISH = (
    rf"\b(?:{_AMBIGUOUS}(?:{english.AILMENT}|{english.AILING})"
    rf"|{_OF_A_PERSON}|{_OF_THE_BODY}|{_ENGLISH_WORDS})\b"
)
_CHINESE = one_of(
    r"过敏 不耐受 确诊 诊断 患有 患者 症状 (?<!毛)病(?!毒) (?<!强迫)(?<!困难)(?<!拖延)症 癌 肿瘤"
    r" [肺肝肾胃肠咽鼻皮腺膜管节]炎 [甲乙丙]肝 艾滋 梅毒 结核 新冠 流感 感冒 发烧 感染"
    r" 中风 [心脑]梗"
    r" 抑郁 躁郁 双相 精神分裂 自闭 痴呆 阿尔茨海默 帕金森 残疾 残障 瘫痪 失明 失聪 聋 轮椅 助听器"
    r" 骨折 受伤 结石 结节 囊肿 溃疡 痔疮 白内障 青光眼 荨麻疹 红斑狼疮 血[压糖脂型] 心律 起搏器"
    r" 孕[期妇检吐] 备孕 不孕 流产 产检 预产期 坐月子 试管婴儿 手术 [住出]院 [化放理]疗 透析 治疗"
    r" 复[诊查] 就诊 急诊 体检 心理(?:医生|咨询) 处方"
    r" [吃服用停开换]着?[^\W\d]{0,3}(?<![山芍农火])药 药[物片]"
    r" (?:心脏|[肝肾肺胃腰]|眼睛|耳朵|膝盖|腿脚|身体)(?:一直|有点|不太)?(?:不好|不舒服|有问题)"
    r" (?:[头腰腿胃牙胸背]|肚子|膝盖|关节)有?[点些很]?[疼痛] 头晕 咳嗽 腹泻 拉肚子 呕吐 甲状腺"
    r" (?:医生|大夫)[说让建嘱开] 医嘱 生完?孩子 产后 剖腹产"
    r" 服用 胰岛素 抗生素 二甲双胍 阿司匹林 华法林 布洛芬 头孢 青霉素 他汀 沙坦 舍曲林 优甲乐"
)

HEALTH = Detector(
    "health",
    attributes=(
        *("allergy", "allergies", "condition", "health", "medical", "treatment", "blood"),
        *("健康", "病史", "用药"),
    ),
    topics=(matching(_ENGLISH), matching(f"{chinese.AILMENT}|{_CHINESE}")),
    question=matching(
        r"\b(?:any|what|which|your)\b[^.?!]{0,30}\b(?:allerg|medic|symptom|diagnos|disabilit|health)"
        r"|(?:什么|哪些|有没有|是否|有无)[^。?!]{0,8}(?:过敏|[^毛]病|药|症状)|(?:过敏|病)史?吗"
    ),
    answer=matching(r"^\s*(?!(?:no|nope|none)\b|没有|无|不)([^\n.。!?]{2,200})"),
)
