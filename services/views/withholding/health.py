"""Conditions, allergies, disabilities, medicines and treatment."""

from afterlog.projections.extraction.chinese import lexicon as chinese
from afterlog.projections.extraction.english import lexicon as english
from afterlog.projections.extraction.patterns import one_of
from afterlog.services.views.withholding.classes import Detector, matching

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
    rf"(?a)\b(?:{_AMBIGUOUS}(?:{english.AILMENT}|{english.AILING})"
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
# Spanish, Portuguese, French and German take most of these from Latin and Greek.
_LEARNED_WORDS = one_of(
    r"\w*al+erg\w+ anafila\w+ \w*intoleran\w+ c[eœ]liac\w+ c(?:oe|œ)liaq\w+ celiaquia \w*diabet\w*"
    r" as(?:th)?ma(?:ti[ckq]\w*)? asthme \w*epilep\w+ hiperten\w+ hipoten\w+ hypertonie"
    r" hi?pertiroid\w+ [a-z]*th?[iy]r[eo]{1,2}id\w* tireoide art[h]?r(?:os|it|ite)[ei]s?"
    r" \w*rh?eumat\w+ rhumat\w+"
    r" (?:gastr|bronqu|bronch|sinus|hepat|tendin|dermat|ri?hin|rin|ot|cist"
    r"|cyst|endometr)(?:ite|ose)s?"
    r" (?:e?scl|skl)erose (?:osteo|fibro|cardio|neuro|oncol|onkol|quimio|chimio|psiqu|psicol)\w{3,}"
    r" (?!academ|s[iy]mpat)[a-z]{3,}(?:emi[ae]|amie|patia|pathie|ectomi[ae]|plegi[ae]|algie)"
    r" tumou?r(?:es|en)? tumeurs? an[ae]mi[acq]\w* dialis[ei]s? \w*dialyse hemodialis\w+"
    r" tra[ns]{1,2}plant\w+ insulin\w+ autis[tm]\w* tdah adhs d[iy]slex\w+ demen[cz]\w*"
    r" e?s(?:qui|chi)zo\w+ depres+i(?:on|v)\w* depressao vih sida epoc avc d?poc neumonia pneumonie"
    r" cole?sterol\w* cholesterin\w* anti(?:bioti|depres|coagul|histamin|conce|inflam)\w+"
    r" medi[ck]a(?:ment|cion|cao|tion)\w* s[iy]m?pt[oô]m\w+ sintomas? sindrome syndrom"
    r" \w*(?:terapia|therapie)\w* prot[h]?es[ei]s?"
    r" diagnosti(?:cad[oa]s?|caron|caram|quee?s?_(?:avec|d\w*)|ziert) hospitali[sz]\w+"
    r" inh?ala[dt]\w+ ulceras? ulcere apnei?[ae] \w*apnoe"
    r" \w*ins?uf+i[cszt]\w+_(?:renale?|respirat\w+|cardia\w+) paral[iy]s(?:is|ia|ie|ad[oa]|ee?)"
    r" astigmat\w+ m[iy]op(?:ia|ie|e) dalton\w+ e?s[ck]olios[ei]s? crohn hashimoto \w*ostomi\w+"
    r" cardiac[oa]s? adrenalin[ae] auto-?in[jy]e[ck]t\w+ \w{3,}[fp]h?obi[ae] metformin\w+"
    r" ibuprofen\w* pen?icil+in\w* paracetamol aspirin\w* cortison\w* kortison"
)
_SPANISH = one_of(
    r"enferm[oa]s? enfermedad(?:es)? discapaci\w+ minusv\w+ silla_de_ruedas movilidad_reducida"
    r" embaraz(?:ad[ao]s?|o) lactancia dando_(?:el_)?pecho amamant\w+ aborto cirugia operad[oa]"
    r" operar(?:on|me) marcapasos audifonos?_para_sord\w+ sord[oa]s? sordera cieg[oa]s? invidente"
    r" muletas andador migranas? jaquecas? fiebre mareos? vomitos? diarrea ansiedad insomnio"
    r" infarto ictus baja_vision urticaria ronchas sarpullido me_hinchan? lesion(?:ad[oa])?"
    r" fractura esguince infeccion pastillas? padezco sufro_de"
    r" (?:tension|presion)_(?:alta|baja|arterial) dolor(?:es)?_(?:de|en) me_duelen? receta_medica"
    r" (?:tengo|con|tiene)_(?:gripe|tos) baja_medica mi_(?:medic[oa]|doctora?) en_el_hospital"
    r" (?:problemas?|insuficiencia)_(?:de_|del_)?(?:salud|corazon|espalda|rinon|renal|cardiac\w+)"
)
_PORTUGUESE = one_of(
    r"doentes? doencas? deficien(?:te|cia) cadeira_de_rodas cadeirante mobilidade_reduzida"
    r" gravid(?:as?|ez) gestante amament\w+ cirurgia marca-?passo aparelho_auditivo surd[oa]s?"
    r" surdez ceg[oa]s? enxaquecas? febre tonturas? diarreia ansiedade insonia enfarte cancro"
    r" engravidar baixa_visao labirintite (?:boca|garganta)_(?:inchada|fecha) lesao fratura"
    r" infec+ao remedios? comprimidos sofro_de pressao_(?:alta|baixa|arterial) tensao_alta"
    r" dor(?:es)?_(?:de|n[ao]s?) receita_medica atestado_medico (?:meu|minha)_medic[oa] no_hospital"
    r" internad[oa] (?:estou_com|tenho)_(?:gripe|tosse)"
    r" problemas?_(?:de|n[oa])_(?:saude|coracao|coluna|visao|audicao)"
)
_FRENCH = one_of(
    r"malades? maladies? handicap\w* fauteuil_roulant mobilite_reduite grossesse allait\w+"
    r" (?:suis|est|etant|femme|etre|tombee)_(?:\w+_)?enceinte enceinte_de_\w+_(?:mois|semaines)"
    r" accouch\w+ fausse_couche chirurgie ete_operee? sourde?s? malentendant\w* aveugles?"
    r" malvoyant\w* appareil_auditif bequilles deambulateur fievre vertiges anxiete insomnie"
    r" mal_des_transports urticaire eczema (?:oe|œ)deme infarctus cardiaques? blessee? entorse"
    r" souffre_d\w* sous_traitement mon_traitement ordonnance"
    r" mal_(?:au|aux|a_la)_(?:dos|tete|genou\w*|ventre|dents) douleurs? mon_medecin a_l'hopital"
    r" grippe problemes?_(?:de_)?(?:sante|dos|c(?:oe|œ)ur|vue)"
)
_GERMAN = one_of(
    r"\w*krank(?:e[nmrs]?|heit\w*|ung\w*|enhaus|geschrieben)? erkrankt \w*unvertraglich\w*"
    r" vertr(?:age|agt)_kein\w* zoliakie \w*behinder(?:t|ung)\w* \w*rollstuhl\w* rollator krucken"
    r" \w*schwanger\w* fehlgeburt operiert"
    r" herz(?:schrittmacher|infarkt|fehler|problem\w*|insuff\w+) schlaganfall \w*blut(?:hoch)?druck"
    r" blutzucker blutverdunner horgerat\w* gehorlos schwerhorig\w* bin_(?:taub|blind) migrane"
    r" fieber \w*schmerz\w* \w*entzundung\w* \w*krebs heuschnupfen"
    r" (?:herz|nieren|leber|blasen)(?:schwache|insuff\w+|leiden) (?:flug|platz)angst gicht morbus"
    r" reizdarm \w*ausschlag schwillt notfallpen (?:ist|fast)_taub rheuma schilddrus\w+"
    r" bandscheib\w+ angststorung\w* infektion\w* verletzt tabletten leide[nt]?_(?:an|unter)"
    r" mein\w*_(?:haus)?(?:arzt|arztin) in_der_(?:klinik|reha)"
    # What it is against stands before the word, and may be a list.
    r" gegen_[^.!?;]{1,100}_allergisch"
)
_JAPANESE = one_of(
    r"アレルギ アナフィラキシ 不耐 持病 疾患 診断 喘息 ぜんそく ゼンソク てんかん 癲癇 腫瘍 貧血"
    r" 痛風 (?<![なまりおた])がん(?![ばこじ]) 血圧 梗塞 脳卒中 心不全 腎不全 不整脈 ペースメーカー"
    r" 妊[娠婦] 授乳 つわり 出産 産後 流産 不妊 障がい 障[害碍](?:者|手帳)"
    r" (?:視覚|聴覚|発達|身体|睡眠|摂食)障[害碍] (?:パニック|不安|適応|双極性)障[害碍]"
    r" 車(?:椅子|いす|イス) 補聴器 難聴 弱視 全盲 盲導犬 不自由 松葉杖 うつ(?:です|で|に) 鬱 不眠"
    r" 手術 [入退通]院 治療 リハビリ 処方 服薬 薬 インスリン インシュリン エピペン アトピー"
    r" セリアック リウマチ ヘルニア インフル(?!エンサ) コロナに 風邪 発熱 熱が[あ出] めまい"
    r" 義[足手] まひ 麻痺 神経痛 変性 かぶれ じんましん 蕁麻疹 [頭腹腰歯]痛"
    r" [頭腰膝足胃肩]が(?:痛|悪) 心臓が 怪我 けがを ケガ 医[者師]に 主治医"
)
_EUROPEAN = (
    f"(?a)(?<![a-z0-9])(?:{_LEARNED_WORDS}|{_SPANISH}|{_PORTUGUESE}|{_FRENCH}|{_GERMAN})(?![a-z])"
)
_QUESTION = (
    r"\b(?:any|what|which|your)\b[^.?!]{0,30}\b(?:allerg|medic|symptom|diagnos|disabilit|health)"
    r"|(?:什么|哪些|有没有|是否|有无)[^。?!]{0,8}(?:过敏|[^毛]病|药|症状)|(?:过敏|病)史?吗"
    r"|(?:al+ergi(?:as?|es?|en|c[oa]|que|sch)|intoleranc?z?(?:ias?|es?|en)|unvertraglichkeit(?:en)?"
    r"|enfermedad|doencas?|maladies?|erkrankung(?:en)?|medi[ck]a(?:ment"
    r"|cion|cao)\w*)\b[^.?!]{0,60}\?"
    r"|(?:アレルギー?|持病|薬|症状)[^。?!]{0,24}(?:[すん]か|\?|教えて)"
)
_ANSWER = (
    r"^\s*(?!(?:no|nope|none|non|nao|nein|keine|nada|ningun[oa]|nenhuma?|aucune?)\b|没有|无|不"
    r"|いいえ|(?:特に)?(?:ありません|ない|なし))([^\n.。!?]{2,200}|[^\W\x00-\x7f])"
)

HEALTH = Detector(
    "health",
    attributes=(
        *("allergy", "allergies", "condition", "health", "medical", "treatment", "blood"),
        *("健康", "病史", "用药", "salud", "saude", "sante", "gesundheit", "既往歴"),
    ),
    topics=(
        matching(_ENGLISH),
        matching(_EUROPEAN),
        matching(f"{chinese.AILMENT}|{_CHINESE}|{_JAPANESE}"),
    ),
    questions=((matching(_QUESTION), matching(_ANSWER)),),
)
