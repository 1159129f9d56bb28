"""The words by which masking knows a secret, in each of its languages.

No language is detected, since customers mix them: every pattern tries them all. Patterns are
matched against `fold`ed text, and so are written in lower case and without accents.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import re2

_LATIN = (chr(code) for code in range(0xC0, 0x180))
_FOLDED = {
    **{ord(letter): unicodedata.normalize("NFD", letter)[0] for letter in _LATIN},
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # Full-width ASCII.
    **dict.fromkeys(map(ord, "\u00a0\u202f\u2009\u3000"), " "),
    **dict.fromkeys(range(0x2010, 0x2016), "-"),
    ord("’"): "'",
}


def fold(text: str) -> str:
    """In lower case, without accents or wide forms, and with every character in its place."""
    return (text if text.isascii() else text.translate(_FOLDED)).lower()


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Language:
    """Each field is a regular expression's alternatives."""

    hint: str
    """Every label of a secret holds one of these. They are for `holds`, as `waiting` is."""
    password: str
    pin: str
    cvv: str
    key: str
    vague: str = ""
    """May be a password or something harmless, so its value has to look like a secret."""

    signing_in: str = ""
    """Names no secret, but a password may follow."""

    which: str = ""
    """Begins a phrase that says which one: "for my account"."""
    adjective: str = ""
    """May follow a label."""
    copula: str
    filler: str
    """May stand before a value."""
    changed_to: str
    sending: str
    """After one of these, "to" brings an address and not a new password."""
    is_my: str
    """Joins a value to the label that follows it."""
    conjunction: str = ""
    unit: str
    """Shows that the number before it is a quantity."""
    goods: str = ""
    """Near a PIN or a password, shows that it is a thing: a badge, a part, a place in a queue."""
    then: str = ""
    """Is said between the groups of a long number."""
    spelling: str = ""
    """Is said while spelling a password out."""

    request: str
    """Before a label, asks for its value."""
    request_after: str
    spoken_of: str
    """Before a label, shows that its value is not wanted."""
    spoken_of_after: str = ""
    waiting: str
    """With these an agent waits for the answer, or asks for it again."""
    other_field: str
    """What else an agent asks for."""
    lead_in: str
    """Opens an answer."""
    closing: str

    card: str
    paying: str
    other_card: str
    """A card that is not for paying."""
    identifier: str
    """Says by itself what a long number is."""
    thing: str
    """Has a number, but is also spoken of beside a card's."""
    number: str
    """The number of anything at all."""
    expiry: str
    months: str = ""


ENGLISH = Language(
    hint=r"pas[sw _-]|pw|pin(?:[^g]|$)|y digits|cv[vcn]|y code|key|token|secret"
    r"|the back|credentials|n details|otp|time code|n code|2fa|sms code|memorable|phrase|y answer"
    r"|texted|y question|maiden",
    password=r"pass?[ _-]?(?:w(?:or|ro|r|o)?d|owrd|code|phrase)|(?<![a-z])pwd?"
    r"|(?:^|(?<=\n)|(?<=[/,.] ))pass(?= ?[:=])|memorable (?:word|answer)|security answer"
    r"|(?:seed|recovery) phrase|answer to (?:(?:my|the|your|a) )?(?:security|secret) question"
    r"|security question,?(?: and)?(?: the| my)? answer|mother'?s maiden name",
    pin=r"(?<![a-z])[mt]?pin(?:[ _-]?(?:number|code|no\.?|#|码|コード|番号|nummer))?"
    r"|(?<![a-z])otp(?: code)?|(?:one[ -]time|verification|authentication|2fa|sms) code"
    r"|code (?:that )?(?:you|they|we|i) (?:just )?texted(?: me| you)?",
    cvv=r"(?<![a-z])cv[vcn]2?(?: code| number|码)?|security (?:code|digits)"
    r"|(?:digits|numbers?|code) (?:on|from|at) the back",
    key=r"(?:api|access|secret|private|auth|app|signing|encryption)[ _-]?key"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)token|secret",
    vague=r"(?:(?<=wifi )|(?<=\bmy )|(?<=and )|(?<=new ))pass",
    signing_in=r"(?:log|sign)(?:g?ed|g?ing)?[ -]?(?:in|on)|\bu ?[:/]|\buser ?name",
    which=r"for|on|of|to|at|i|you|that|we",
    copula=r"is|was|are|(?:will|would|should|must|might|used to) be|has been|reads",
    filler=r"now|still|just|actually|currently|probably|simply|(?:re)?set to|changed to|as follows"
    r"|u[hm]+|erm?|like(?=,)|i think|the word",
    changed_to=r"to|as|from",
    sending=r"sen[dt]|text|mail|forward|sms|deliver",
    is_my=r" (?:is|was|as|for) (?:my|your|the) (?:\w{1,12} )?|(?<=,) my ",
    conjunction=r"and|but|or|please|thanks?|thx|if|so|btw|i|can|could|unless",
    unit=r"times|char(?:acter)?s?|digits?|letters|days|tokens|percent|dollars?|euros?|pounds|usd"
    r"|eur|gbp|bucks|(?:second|minute|min|hour|day|week|month|year|attempt|word)s?|tries"
    r"|[mc]m|inch(?:es)?|grams?|pcs|pieces|points",
    goods=r"enamel|lapel|brooch|badge|catalog(?:ue)?|collect(?:ion|ors?|ible)|edition|sold out"
    r"|in stock|brass|steel|connector|strap|to the (?:top|board)",
    then=r"(?:and )?then|dash|hyphen|space",
    spelling=r"capital|upper ?case|lower ?case|small|exclamation(?: mark| point)?|question mark"
    r"|underscore|dash|hyphen|hash(?:tag)?|dollar(?: sign)?|at sign|star|asterisk|dot"
    r"|as in [a-z]+",
    request=r"what|enter|type|provide|confirm|verify|tell|give|send|share|paste|choose|pick|need"
    r"|read|say|spell|repeat|state|when|(?:i|you|we) (?:please |also )?(?:have|get|know)"
    r"|here(?:'s| is)|and (?:your|the)",
    request_after=r"[, ]{0,2}please\b",
    spoken_of=r"reset|forg[eo]t|chang|recover|retriev|generat|creat|los[et]|never|not |n't ",
    spoken_of_after=r" (?:reset|link|hint|question|answer|manager|policy|problem|issue)",
    waiting=r"take your time|no (?:rush|hurry)|i(?:'ll| will| can) wait|go ahead|you(?:'re| are) "
    r"ready|still there|try again|(?:once|one) more|repeat (?:that|it)|(?:say|type|enter|send) "
    r"(?:that|it) again|(?:n't|not) (?:work|match|catch|right|correct)|incorrect"
    r"|^(?:sure|of course|no problem|no worries)\W*$",
    other_field=r"user ?name|e-?mail|phone|zip|post(?:al )?code|id|(?:order|account) number"
    r"|(?:voucher|promo|coupon|discount) code|reference|last (?:four|4)|how much",
    lead_in=r"sure|yes|yeah|yep|ok|okay|it'?s|(?:it|mine|that) (?:is|was|(?:sh|w|c)ould be)"
    r"|(?:it )?might be|that's|i think|try|use|oh|sorry"
    r"|oops|u[hm]+|erm?|well|so|should be|maybe|either|here you go|here it is|i mean[t]?",
    closing=r"thanks|thank you|thx|i think|please",
    card=r"card|visa|amex|american express|maestro|\bcc\b|\bcb\b|\bpan\b|credit|debit|unionpay"
    r"|\bjcb\b|diners|primary account",
    paying=r"pay(?:ing|ment)?|paid|charge|bill|use|using|refund (?:it )?to",
    other_card=r"(?:loyalty|member(?:ship)?|rewards?|points|club|library|sim|id|identity|insurance"
    r"|health|medicare|boarding|student|travel|oyster|residence|aadhaa?r|sd"
    r"|graphics|post|score|wild)[ _-]?card"
    r"|store credit|credit note|(?:work|travel|student|entry|tourist) visa",
    identifier=r"track(?:ing)?|waybill|awb|consignment|fedex|dhl|usps|dpd|gls|hermes|evri"
    r"|whats ?app|wechat|telegram|viber|(?:tele)?phone|mobile|fax|(?:call|text|ring|reach) me"
    r"|imei|iccid|serial|barcode|ean|upc|gtin|isbn|sku|iban|passport|licen[cs]e|voucher|coupon"
    r"|reference|ref|timestamp",
    thing=r"orders?|ticket|case|invoice|booking|reservation|confirmation|transaction|shipment"
    r"|parcel|package|refund|return|policy|claim",
    number=r"(?<![a-z])(?!(?:the|my|your|his|her|our|this|that|its|a|new|old|other|long|full|whole"
    r"|right|correct|same|digits?|front|following|is|and|with|use|using|pay|payment|charge|billing"
    r"|bank|another|different|second|first)\b)[a-z]{2,20}[ _-](?:ids?|numbers?|num|no\.|code|#"
    r"|no(?= is\b| ?:)|(?<=account )no)",
    expiry=r"exp(?:ir[a-z]{1,6})?|valid (?:thru|through|until|till|to)|good thru",
    months=r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
)

GERMAN = Language(
    hint=r"kennw|geheim|pruf|pruef|sicherheits|schlu|ruckseite|zugangsd"
    r"|[ -]tan|mtan|gungscode|einmal",
    password=r"pass?wort|kennwort|sicherheitsantwort"
    r"|antwort auf (?:die|meine|ihre) sicherheitsfrage",
    pin=r"geheim(?:zahl|nummer|code)|(?:(?<=die )|(?<=meine )|(?<=-)|\bm)tan|einmalcode"
    r"|bestatigungscode",
    signing_in=r"melde mich|an(?:ge)?melde[nt]|ein(?:ge)?logg|logge mich",
    goods=r"emaille|ansteck\w+|katalog|stecker",
    then=r"(?:und )?dann|strich",
    cvv=r"kartenprue?f(?:nummer|ziffer|wert)|prue?f(?:nummer|ziffer)|sicherheits(?:code|nummer)"
    r"|(?:ziffern|zahlen) auf der ruckseite",
    key=r"(?:api|zugangs|zugriffs|geheime[rn] |private[rn] )-?schlue?ssel",
    which=r"fue?r|von|vom|zum?|zur|bei|beim|meine[rs]|de[rs]",
    copula=r"ist|war|sind|lautete?|lauten|hei(?:ß|ss)t|ware|musste|soll(?:te)?",
    filler=r"jetzt|nun|noch|ubrigens|aktuell|einfach|wie folgt|folgende[rs]?|ahm?|die(?= \d)",
    changed_to=r"auf|zu|in|von",
    sending=r"schick|sende",
    is_my=r" (?:ist|war|als) (?:meine?|ihre?|das|die) (?:\w{1,12} )?",
    conjunction=r"und|aber|oder|bitte|danke|glaube|falls|ich",
    unit=r"mal|zeichen|stellen|stellig\w*|ziffern"
    r"|(?:tag|monat|jahr)(?:en?)?|(?:woche|stunde|minute)n?",
    spelling=r"gro(?:ß|ss)(?:es)?|klein(?:es)?|ausrufezeichen|fragezeichen|unterstrich|raute"
    r"|bindestrich|punkt|wie [a-z]+",
    request=r"wie|was|welche[sn]?|geben|gib|nenn(?:en|e)?|sagen|sag|teilen|brauche|benotige"
    r"|bestatigen|und (?:ihre?|deine?|die|das)",
    request_after=r"[, ]{0,2}(?:\w+ ){0,3}(?:bitte|nennen|sagen|(?:ein|an)?geben|mitteilen)\b",
    spoken_of=r"niemals|nie |nicht ",
    spoken_of_after=r" (?:\w+ )?(?:vergessen|zuruck|(?:zu |ge)?ander|nie|nicht)",
    waiting=r"lassen sie sich zeit|lass dir zeit|ich warte|noch (?:ein)?mal|erneut|noch da"
    r"|stimmt (?:leider )?nicht|^(?:gerne?|kein problem|naturlich)\W*$",
    other_field=r"benutzer(?:name)?|nutzername|telefon\w*|postleitzahl|plz|gutschein\w*"
    r"|(?:kunden|bestell|konto|auftrags)nummer",
    lead_in=r"ja|klar|gerne?|also|(?:das|es|sie|die) (?:ist|lautet|war)|ahm?|ich glaube",
    closing=r"danke|bitte|glaube ich",
    card=r"karte",
    paying=r"(?:be)?zahl(?:en|e|t|ung)|abbuchen|belasten",
    other_card=r"(?:kunden|treue|bonus|mitglieds|sim|versicherten|gesundheits|fahr|bord|payback)"
    r"-?karte",
    identifier=r"sendung\w*|handy\w*|telefon\w*|rufnummer|aktenzeichen|gutschein\w*|referenz",
    thing=r"bestellung|auftrag|paket|rechnung|buchung|vertrag",
    number=r"(?<![a-z])(?![a-z-]{0,20}karte)[a-z]{3,20}-?(?:nummer|nr\.?)",
    expiry=r"gue?ltig(?: bis)?|ablauf\w*|lauft",
    months=r"mai|okt|dez",
)

SPANISH = Language(
    hint=r"contra|clave|nip\b|segur|reverso|atras|verifica",
    password=r"contrase(?:n\u0303?|ni|ny)a|(?<=\b(?:mi|tu|su) )clave(?! de\b| api)"
    r"|clave (?:de acceso|secreta)|respuesta (?:a (?:la|mi|su) pregunta )?de seguridad",
    pin=r"\bnip|(?:numero|codigo) secreto|codigo de verifica(?:cion|cao)",
    signing_in=r"inici\w+ (?:de )?sesion|(?:entro|entrar|ingreso|accedo) con",
    goods=r"esmalt\w+|solapa|catalogo|insignia",
    then=r"(?:y )?(?:luego|despues)|guion",
    cvv=r"codigo de seguridad|(?:digitos|numeros) (?:del reverso|de (?:atras|detras))",
    key=r"clave (?:de )?(?:la )?(?:api|privada)",
    vague=r"(?<=\bmi )contra"
    r"|(?<!palabra )\bclave(?! (?:de(?:l| la)? )?(?:rastreo|producto|articulo|elector|cliente"
    r"|pedido|reserva|interbancaria|unica|lada|catastral|descuento))",
    which=r"de|del|para|que|en",
    adjective=r"actual|nuev[oa]|anterior|antigu[oa]|temporal|provisional|secret[oa]|personal|wifi",
    copula=r"es|era|son|sera|seria",
    filler=r"ahora|(?:la|el) siguiente|est[ae](?=[:,])|eh|pues|(?:el|la)(?= \d)",
    changed_to=r"a|por|como",
    sending=r"envi|mand",
    is_my=r" (?:es|era|como) (?:mi|la|el|su) (?:\w{1,12} )?",
    conjunction=r"y|pero|o|gracias|por favor|creo",
    unit=r"veces|caracteres|digitos|cifras|dias|pesos|horas|semanas|meses|anos|minutos",
    spelling=r"mayuscula|minuscula|arroba|guion(?: bajo)?|punto|asterisco|almohadilla"
    r"|(?:signo de )?(?:exclamacion|admiracion)",
    request=r"cual(?:es)?|indi(?:c|qu)\w+|ingres\w+|introdu\w+|escrib\w+|di(?:ga|me|ce|game)|decir\w*"
    r"|proporcion\w+|facilit\w+|confirm\w+|necesit\w+|da(?:r?me)?|y (?:su|tu|el|la)",
    request_after=r"[, ]{0,2}por favor",
    spoken_of=r"olvid|restablec|cambi|recuper|nunca|no ",
    waiting=r"tom[ea][st]e [st]u tiempo|sin prisa|espero|de nuevo|otra vez|sigue ahi|no coincide"
    r"|^(?:claro|por supuesto)\W*$",
    other_field=r"usuario|correo|telefono|codigo postal|dni|numero de (?:pedido|cuenta|cliente)",
    lead_in=r"si|claro|vale|bueno|pues|es(?: el| la)?|creo que|seria|eh",
    closing=r"gracias|creo|por favor",
    card=r"tarjeta",
    paying=r"pag(?:ar|o|ue|uei)|cobr\w+|carg\w+|us[ae]r?",
    other_card=r"tarjeta (?:de )?(?:socio|fidelidad|cliente|puntos|sim|sanitaria|embarque"
    r"|identidad|transporte|residencia)",
    identifier=r"seguimiento|rastreo|guia|telefono|movil|celular|referencia|localizador|cupon"
    r"|clabe|folio",
    thing=r"pedido|orden|paquete|envio|factura|reserva|poliza",
    number=r"(?:numero|codigo|n[o°º]\.?) d(?:e|el|[oa]|u)(?: (?:la|mi|ma|mon|meu|minha))? "
    r"(?!(?:la|mi|ma|mon|meu|minha|tarjeta|cart[ea]o?)\b)[a-z]{3,20}",
    expiry=r"venc[a-z]{1,8}|caduc[a-z]{1,5}|valid[ao] hasta|vigencia",
    months=r"ene|abr|ago|dic",
)

FRENCH = Language(
    hint=r"mdp|confidentiel|crypto|securite|code de|au dos|cle |jeton",
    password=r"mots?[ _-]?de[ _-]?passe?|\bmdp|reponse (?:a (?:la|ma|votre) question )?secrete",
    pin=r"code (?:secret|confidentiel|de (?:ma |la |votre )?carte(?: bleue| bancaire)?)"
    r"|code de verification",
    signing_in=r"me connecte|connexion|identifiants",
    goods=r"emaille|broche|epinglette",
    then=r"(?:et )?(?:puis|ensuite)|tiret",
    cvv=r"crypto(?:gramme)?(?: visuel)?(?= ?:? ?(?:est )?\d{3}\b)|cryptogramme(?: visuel)?"
    r"|code de securite|chiffres au dos",
    key=r"cle (?:d'|de l')?(?:api|acces|secrete|privee)|jeton d'acces",
    which=r"de|du|pour|sur|que",
    adjective=r"actuel|temporaire|provisoire|personnel|habituel",
    copula=r"c'est|c'etait|c est|est|etait|sont|sera|serait",
    filler=r"maintenant|toujours|bien|desormais|le suivant|euh|le(?= \d)",
    changed_to=r"en|par|pour",
    sending=r"envo[iy]",
    is_my=r",? (?:c'est|est|etait|comme) (?:mon|le|votre) (?:\w{1,12} )?",
    conjunction=r"et|mais|ou|merci|svp|je",
    unit=r"fois|chiffres|jours|heures|semaines|mois|ans",
    spelling=r"majuscule|minuscule|arobase|tiret(?: bas)?|diese|etoile|point(?: d'exclamation)?"
    r"|comme [a-z]+",
    request=r"quel(?:le)?s?|indiqu\w+|donne[rz]|saisi\w+|entre[rz]|tape[rz]|communiqu\w+|fourni\w+"
    r"|besoin|faut|dites|et (?:votre|ton|le|la)",
    request_after=r"[, ]{0,2}(?:s'il|svp)",
    spoken_of=r"oubli|reinitialis|modifi|jamais|pas |perdu",
    spoken_of_after=r" oublie",
    waiting=r"pren(?:ez votre|ds ton) temps|j'attends|reessay|a nouveau|repeter|toujours la"
    r"|ne correspond pas|^(?:bien sur|pas de souci)\W*$",
    other_field=r"identifiant|utilisateur|courriel|code postal"
    r"|numero de (?:commande|compte|client)",
    lead_in=r"oui|bien sur|alors|voila|voici|c'est(?: le)?|euh|je crois que|d'accord",
    closing=r"merci|je crois|svp",
    card=r"carte",
    paying=r"pay(?:er|e|ez)|paiement|debite[rz]|regler|utilise[rz]",
    other_card=r"carte (?:de |d')?(?:fidelite|membre|sim|vitale|identite|embarquement|sejour|grise"
    r"|etudiant|navigo)",
    identifier=r"suivi|portable|colissimo|chronopost|siret|dossier",
    thing=r"commande|colis|facture|contrat",
    number=r"(?:numero|n[o°º]) (?:client|d'[a-z]{3,20})",
    expiry=r"valable jusqu'(?:en|au|a)|validite",
    months=r"fev|avr|juin|juil|aou",
)

PORTUGUESE = Language(
    hint=r"senha|chave|verso|seguranca",
    password=r"\bsenha|palavra[ -]passe|resposta (?:d?a (?:minha |sua )?pergunta )?de seguranca",
    pin="",
    signing_in=r"(?:entro|entrei|entrar|acesso|logar) com",
    goods=r"fila|guiche|chamad[ao]|atendimento",
    then=r"(?:e )?depois|traco",
    cvv=r"codigo de seguranca|(?:digitos|numeros) (?:(?:do|no) verso|atras)",
    key=r"chave (?:d[ae] )?(?:api|acesso|secreta|privada)",
    which=r"d[oa]|n[oa]|pr[oa]",
    adjective=r"atual|nov[oa]|antig[oa]|provisori[oa]|temporari[oa]",
    copula=r"e|eh|sao|foi",
    filler=r"agora|[ao] seguinte|ess[ae](?=[:,])|[oa](?= \d)",
    changed_to=r"para|pra",
    sending="",
    is_my=r" (?:e|era|como) (?:[ao] )?(?:minha|meu|[ao]) (?:\w{1,12} )?",
    conjunction=r"e|mas|obrigad[oa]|acho",
    unit=r"vezes|reais",
    spelling=r"maiuscul[oa]|minusculo|ponto|traco|exclamacao",
    request=r"qua(?:l|is)|inform\w+|digit[ea]r?|insira|fornec\w+|precis\w+|pass(?:ar|e|a)|dizer"
    r"|e (?:[ao] )?(?:sua|seu|tua)",
    request_after="",
    spoken_of=r"esquec|redefin|alter|troc|nao ",
    waiting=r"sem pressa|aguardo|novamente|de novo|ainda esta ai|nao confere|^sem problemas?\W*$",
    other_field=r"utilizador|telefone|cep|cpf|nif|numero d[oa] (?:pedido|conta|encomenda)",
    lead_in=r"sim|e(?: [oa])?|entao|acho que|certo|ta",
    closing=r"obrigad[oa]|acho",
    card=r"cartao",
    paying=r"pagamento",
    other_card=r"cartao (?:d[eo] )?(?:fidelidade|cliente|socio|sim|sus|cidadao|embarque|saude"
    r"|transporte)",
    identifier=r"rastreio|rastreamento|telefone|telemovel|zap|protocolo|cnpj|boleto|pix|cupom",
    thing=r"encomenda|pacote|fatura|apolice",
    number="",
    expiry=r"validade|valido ate",
    months=r"set|out",
)

CHINESE = Language(
    hint=r"[密秘私码碼]|口令|令牌|背面",
    password=r"密[码碼](?![箱本学锁][^是为])|口令|密保(?:问题的?)?答案",
    pin=r"验证码|驗證碼",
    signing_in=r"登[录陆錄入]",
    goods=r"徽章|胸针",
    then=r"然后|杠",
    cvv=r"安全[码碼]|背面的?后?[三3]位(?:数字?)?",
    key=r"[密秘私][钥鑰]|令牌",
    copula=r"(?:就|应该|好像|还|已经?|现在)?"
    r"(?:[是为為係]|(?:修改|更改|改|换|设置|设|重置)了?[成为為]了?)",
    filler=r"那个|嗯|呃",
    changed_to=r"从",
    sending="",
    is_my=r" ?就?是[我你您]?的?\w{0,2}",
    unit=r"[位个次天年月分秒元块]",
    request=r"提供|输入|輸入|告诉|告訴|告知|确认|发|说|报|设置",
    request_after=r"是?(?:什么|什麼|多少|啥)|呢",
    spoken_of=r"重置|忘|找回|修改|不要|请勿",
    spoken_of_after=r"重置|问题",
    waiting=r"不着急|不急|慢慢|等您|再试|再说一|再发一|重新输入|还在吗|不正确|不对",
    other_field=r"用户名|账号|邮箱|手机|电话|单号|[后尾]四位",
    lead_in=r"好的?|嗯|呃|哦|应该|就|是",
    closing=r"谢谢|吧|啊|哦",
    card=r"卡|银联",
    paying=r"付款|支付|扣款",
    other_card=r"(?:会员|积分|社保|医保|公交|校园|电话|手机|sim|会員)卡",
    identifier=r"快递|物流|运单|单号|單號|顺丰|手机|电话|微信|身份证|条形?码|序列|流水|编号",
    thing=r"订单|訂單|工单|交易|发票|保单",
    number=r"(?<=[\u4e00-\u9fff])(?<![卡的个账帳番])[号號]码?",
    expiry=r"有效期限?|到期",
)

JAPANESE = Language(
    hint=r"パス|暗[証唱]|セキュリティ|キー|トークン|合言葉|裏面|認証|ワンタイム",
    password=r"パスワード|パスコード|パスフレーズ|合言葉|秘密の質問の答え",
    pin=r"暗[証唱]番号|(?:認証|ワンタイム)(?:コード|番号)",
    signing_in=r"ログイン|サインイン",
    goods=r"バッジ",
    then=r"の|ハイフン",
    cvv=r"セキュリティー?コード|裏面の[3三]桁(?:の(?:数字|番号))?",
    vague=r"パス(?=[は:])",
    key=r"(?:api|アクセス|シークレット) ?キー|秘密鍵|トークン",
    copula=r"は|って|ですが",
    filler=r"えー?っ?と|あのー?|たしか|確か|たぶん|多分|今",
    changed_to=r"[をが]",
    sending="",
    is_my=r" ?が(?:私の|新しい)?",
    unit=r"[桁回円日]|文字|ケタ",
    request="",
    request_after=r"[をもは]?.{0,12}?(?:教え|お願い|入力|お知らせ|伺|お聞かせ|何|なん|どうぞ)",
    spoken_of="",
    spoken_of_after=r"[をのは]?(?:お忘れ|忘れ|再設定|リセット|変更|再発行)",
    waiting=r"ごゆっくり|お待ちして|もう一度|再度|一致しません",
    other_field=r"ユーザー名|メール|電話|郵便番号|(?:注文|会員|口座)番号|下[4四]桁",
    lead_in=r"はい|ええ|えー?っ?と|あのー?|たしか|確か|たぶん|多分",
    closing=r"です|でお願いします|だと思います|になります|でした|だよ",
    card=r"カード|クレカ",
    paying=r"支払|決済",
    other_card=r"(?:ポイント|会員|メンバーズ?|sim|マイナンバー|在留)カード",
    identifier=r"追跡|伝票|送り状|電話|携帯|シリアル|バーコード|マイナンバー",
    thing=r"注文|予約|荷物",
    number=r"(?<=[\u4e00-\u9fff])番号",
    expiry=r"有効期限",
)

LANGUAGES = (ENGLISH, GERMAN, SPANISH, FRENCH, PORTUGUESE, CHINESE, JAPANESE)
SPACED, UNSPACED = LANGUAGES[:5], LANGUAGES[5:]

PASSWORD_ELSEWHERE = (
    "wachtwoord|has[lł]o|losenord|salasana|adgangskode|passord|heslo|jelszo|sifre|lozinka"
    "|kata sandi|mật khẩu|пароль|비밀번호|비번|كلمة (?:المرور|السر)|סיסמ|पासवर्ड|รหัสผ่าน"
)
"""In languages whose grammar is not known here, so a value must look like a password."""


def any_of(field: str, languages: tuple[Language, ...] = LANGUAGES) -> str:
    return f"(?:{'|'.join(filter(None, (getattr(each, field) for each in languages)))})"


def word(field: str) -> str:
    """The same, but never as part of a longer word, where a language spaces its words."""
    unspaced = "".join(f"|{getattr(each, field)}" for each in UNSPACED if getattr(each, field))
    return f"(?:(?<![a-z]){any_of(field, SPACED)}(?![a-z]){unspaced})"


def holds(pattern: str) -> Callable[[str], bool]:
    """A test that every message goes through. RE2 tries all alternatives in one pass."""
    search = re2.compile(pattern.encode()).search
    return lambda folded: search(folded.encode(errors="replace")) is not None


def search_before(
    pattern: re.Pattern[str], text: str, end: int, reach: int
) -> re.Match[str] | None:
    """Looking back only so far keeps the time linear."""
    return pattern.search(text, max(0, end - reach), end)
