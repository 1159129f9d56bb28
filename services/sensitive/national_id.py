"""The numbers by which a state knows a person: identity cards, passports, licences, tax."""

from afterlog.services.sensitive.classes import Detector, matching

_SHAPES = (
    r"(?<![a-z0-9_-])(?:"
    r"[1-8]\d{5}[ -]?(?:19|20)\d\d[ -]?(?:0[1-9]|1[0-2])[0-3]\d[ -]?\d{3}[\dx]"  # China.
    r"|\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}"  # A Social Security number.
    r"|[a-ceghj-tw-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]"  # A National Insurance number.
    r"|[a-z]{1,2}\d{6} ?\([\da]\)"  # Hong Kong.
    r"|[stfgm]\d{7}[a-z]"  # Singapore.
    r")(?![a-z0-9]|-\d)"
)
_LABEL = (
    r"(?:\b(?:passport|ssn|social(?: security| insurance)?|national (?:id|identity|insurance)"
    r"|(?:id|identity|resident|residence|green) (?:card|permit)|driv(?:er'?s?|ing) licen[cs]e"
    r"|(?:government|state|tax|citizen|personal) id|taxpayer|nric|hkid|aadhaa?r|itin|nino|ni(?= n)"
    r"|(?<![a-z] )id(?= n)|my id(?= n)|cpf|dni|curp|bsn)\b"
    r"|身份证|证件|护照|驾驶?[照证]|社保|通行证|台胞证|回乡证|军官证|居住证)"
)
_BETWEEN = (
    r"(?:[ :=#,.\"'()-]|\b(?:number|num|no|id|card|is|was|it|s|reads|ends?|ending|in|with|the|last"
    r"|four|digits|are|of|my|now)\b|[号码卡是为的尾后四六位就改成]){0,16}"
)
_VALUE = r"(?<![a-z0-9])((?:[a-z]{1,5}-?)?\d(?:[a-z0-9]|[ .-](?=\d)){3,24}(?: ?\([\da]\))?)"

NATIONAL_ID = Detector(
    "national_id",
    attributes=(
        *("national_id", "national_insurance", "passport", "ssn", "social_security", "id_card"),
        *("id_number", "identity_card", "identity_number", "tax_id", "government_id", "nric"),
        *("driver_license", "driver_licence", "driving_licence", "driving_license", "hkid"),
        *("aadhaar", "idcard", "身份证", "证件号", "护照", "驾照", "驾驶证", "社保"),
    ),
    shapes=(matching(_SHAPES),),
    values=(
        matching(_LABEL + _BETWEEN + _VALUE),
        matching(rf"{_VALUE}(?: is my |,? ?这?是我的){_LABEL}"),
    ),
    question=matching(_LABEL),
    answer=matching(_VALUE),
)
