"""The numbers by which a state knows a person: identity cards, passports, licences, tax."""

from afterlog.services.views.withholding.classes import Detector, matching

_SHAPES = (
    r"(?<![a-z0-9_-])(?:"
    r"[1-8]\d{5}[ -]?(?:19|20)\d\d[ -]?(?:0[1-9]|1[0-2])[0-3]\d[ -]?\d{3}[\dx]"  # China.
    r"|\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}"  # A Social Security number.
    r"|[a-ceghj-tw-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]"  # A National Insurance number.
    r"|[a-z]{1,2}\d{6} ?\([\da]\)"  # Hong Kong.
    r"|[stfgm]\d{7}[a-z]"  # Singapore.
    r"|(?:\d\d\.?\d{3}\.?\d{3}|[xyz]-?\d{7})-?[a-hj-np-tv-z]"  # Spain's DNI and NIE.
    r"|[a-z]{4}\d{6}[hm][a-z]{5}[a-z\d]\d"  # Mexico's CURP.
    r"|\d{3}\.\d{3}\.\d{3}-\d\d|\d\d?\.\d{3}\.\d{3}-[\dxk]"  # Brazil's CPF and RG.
    r"|[12] \d\d [01]\d (?:\d\d|2[ab]) \d{3} \d{3}(?: \d\d)?"  # France's social security.
    r"|\d\d ?[0-3]\d[01]\d{3} ?[a-z] ?\d{3}"  # Germany's.
    r")(?![a-z0-9]|-\d)"
)
_LABEL = (
    r"(?:(?<![a-z0-9])(?:passport|ssn|social(?: security| insurance)?"
    r"|national (?:id|identity|insurance)"
    r"|(?:id|identity|resident|residence|green) (?:card|permit)|driv(?:er'?s?|ing) licen[cs]e"
    r"|(?:government|state|tax|citizen|personal) id|taxpayer|nric|hkid|aadhaa?r|itin|nino|ni(?= n)"
    r"|(?<![a-z] )id(?= n)|my id(?= n)|cpf|dni|curp|bsn"
    r"|pas+aporte|seguridad social|(?:carnet?|permiso|licencia) de conducir|cedula|nif|rut|mi nie"
    r"|(?:documento|carnet?|numero) (?:nacional )?de identi(?:dad|ficacion)|nie(?= es|:)"
    r"|(?:personal)?ausweis(?:nummer)?|perso|reisepass(?:nummer)?"
    r"|passnummer|fuhrerschein(?:nummer)?"
    r"|steuer-?(?:id|nummer|identifikationsnummer)|(?:sozial|renten"
    r"|kranken)?versicher(?:ten|ungs)nummer"
    r"|passeport|(?:carte|piece) (?:nationale )?d'identite|securite sociale|secu|permis de conduire"
    r"|numero fiscal|titre de sejour|carte vitale|cni|rg|cnh|cartao d[eo] cidadao|contribuinte"
    r"|identidade|carta de conducao|carteira de motorista|seguranca social)(?![a-z])"
    r"|マイナンバー|個人番号|パスポート|旅券|免許証?|保険証|在留カード|年金番号"
    r"|身份证|证件|护照|驾驶?[照证]|社保|通行证|台胞证|回乡证|军官证|居住证)"
)
_BETWEEN = (
    r"(?:[ :=#,.\"'()-]|\b(?:number|num|no|id|card|is|was|it|s|reads|ends?|ending|in|with|the|last"
    r"|four|digits|are|of|my|now)\b|\b(?:numero|nummer|nr|n|es|el|ist|lautet|est|c|le|e|o)\b|°"
    r"|[号码卡是为的尾后四六位就改成のはが番、]|カード){0,16}"
)
_VALUE = (
    r"(?<![a-z0-9])((?:[a-z]{1,5}-?)?\d(?:[a-z0-9]|[ ./-](?=\d)){3,24}(?: ?\([\da]\)|-[a-z]\b)?)"
)

NATIONAL_ID = Detector(
    "national_id",
    attributes=(
        *("national_id", "national_insurance", "passport", "ssn", "social_security", "id_card"),
        *("id_number", "identity_card", "identity_number", "tax_id", "government_id", "nric"),
        *("driver_license", "driver_licence", "driving_licence", "driving_license", "hkid"),
        *("aadhaar", "idcard", "身份证", "证件号", "护照", "驾照", "驾驶证", "社保"),
        *("dni", "nie", "nif", "curp", "cpf", "cnh", "pasaporte", "passaporte", "passeport"),
        *("reisepass", "ausweisnummer", "personalausweis", "steuer_id", "steuernummer"),
        *("securite_sociale", "seguridad_social", "my_number", "マイナンバー", "個人番号"),
        *("パスポート", "免許証"),
    ),
    shapes=(matching(_SHAPES),),
    values=(
        matching(_LABEL + _BETWEEN + _VALUE),
        matching(
            rf"{_VALUE}(?: (?:is my|es mi|ist meine?|est mon|e o meu) |,? ?这?是我的){_LABEL}"
        ),
    ),
    questions=((matching(_LABEL), matching(_VALUE)),),
)
