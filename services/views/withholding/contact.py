"""E-mail addresses, phone numbers and postal addresses, typed or read out."""

from collections.abc import Iterator

from afterlog.projections.extraction.addresses import find_addresses
from afterlog.projections.extraction.patterns import compiled, one_of
from afterlog.projections.text.spoken import SIGNS
from afterlog.services.views.withholding.classes import Detector, Place, matching, unaccented

_EMAIL = r"(?<![a-z0-9._%+-])[a-z0-9._%+'-]{1,64}(?:@|%40)[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})+"
_AT, _DOT = SIGNS["@"], SIGNS["."]
_LETTERS = r"[a-z0-9\u30a1-\u30ff零幺一二三四五六七八九-]"
_SPOKEN_DOMAIN = (
    rf"(?:(?<![a-z])(?:{_AT})(?![a-z])|@)[)\]]?[ ,、]{{0,2}}"
    rf"(?:{_LETTERS}{{1,40}}(?: {_LETTERS}{{1,20}}){{0,3}}?[ ,(\[]{{0,2}}(?:{_DOT})[ )\]]{{0,2}})"
    # Not "at any point and".
    r"{1,4}(?:(?<!point )(?<!period )[a-z]{2,24}|com|net|org|fr|be|ch|ca|eu|example|コム)(?![a-z])"
    # Before a typed domain, "at" is mostly a preposition: "I ordered at shop.example".
    rf"|(?:[(\[]at[)\]]|(?<![a-z])(?!at )(?:{_AT})|\bat(?= (?:\w{{0,6}}mail|outlook|yahoo|icloud)))"
    r" ?[a-z0-9-]{1,40}(?:\.[a-z]{2,24}){1,3}"
)
_BEFORE_A_MAILBOX = one_of(
    "is it s to me my use mail email address yes um uh es a mi si ist an"
    " lautet ja est oui e para sim"
)
_JOINS = rf"(?: ?(?:{_DOT}|{SIGNS['_']}|{SIGNS['-']}) ?|[._-])"
_MAILBOX = unaccented(
    rf"(?<![a-z0-9])(?:(?!{_BEFORE_A_MAILBOX} ){_LETTERS}{{1,30}}+ ){{0,4}}"
    rf"(?:{_LETTERS}{{1,30}}+{_JOINS}|(?<!')[a-z][ -]|\d{{1,8}} |[a-z]{{2,30}} (?=\d)){{0,30}}"
    rf"{_LETTERS}{{1,40}}[ ,、(\[]{{0,2}}$"
)
_LONGEST_MAILBOX = 120

_PHONE = (
    r"(?<![a-z0-9_#-])(?<!\d\.)(?:"
    r"\+\d(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"  # North America.
    r"|(?:(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"  # A Chinese mobile.
    r"|(?:0\d{2,3}[ -]|\(0\d{2,3}\) ?)\d{3,4}[ -]?\d{4}"  # An area code, in China or Britain.
    r"|07\d{3} ?\d{3} ?\d{3}"  # A British mobile.
    # With a trunk prefix, as in Germany, France and Japan, unless it is a date or an American id.
    r"|(?!\d\d[./-]\d\d[./-](?:19|20)\d\d|\d{3}[ -]\d\d[ -]\d{4}\b)\(?0[1-9]\d{0,3}\)?"
    r"(?=(?:[ ./ーの-]{0,3}\d){5})(?=(?:[ ./ーの-]{0,3}\d){7}|(?<=\d{4}))"
    r"(?:[ ./ーの-]{1,3}\d{2,8}){1,4}"
    r"|(?:01[5-7]\d|0[7-9]0\d|0[67]\d|00[1-9]\d{1,3} ?\d)\d{7,8}"  # Their mobiles, in one group.
    r"|[26-9]\d\d[ .-](?:\d{3}[ -]\d{3}|\d\d[ .-]\d\d[ .-]\d\d)"  # Spain and Portugal.
    r"|(?:\(\d\d\) ?|\d\d )(?:9|15-)? ?\d{4}[ -]\d{4}|9\d{4}-\d{4}"  # Latin America.
    r")(?![a-z0-9]|-\d)"
)
_NUMBER = r"(\+?\(?\d(?:[ .()/ー-]{0,3}\d){6,14})(?!\d)"
_A_PHONE = one_of(
    r"(?:tele|cell_?)?phone mobile cell tel fax whatsapp whats zap telefon[eo]? movil celu(?:lar)?"
    r" telemovel portable handy festnetz fi[jx][eo]"
    r" (?:telefon|handy|mobil|festnetz|ruf)-?n(?:umme)?r"
)
_A_PHONE_IN_HAN = "(?:电话|手机|座机|传真|联系方式|携帯|連絡先)"
_TO_RING = one_of(
    r"(?:call|text|reach|ring)_\w{2,4} (?:my|his|her)_(?:new_)?number l?lam[ae]\w{0,5} joindre"
    r" (?:mi|meine|mon|meu)_(?:(?:nuevo|neue|nouveau|novo)_)?(?:numero|nummer) joignable"
    r" lig(?:a|ue|ar)\w{0,2} r?appele[rz](?:-moi)? erreich\w{0,3}(?:_mich)?"
)
_IS = one_of(
    "number no is was at on to back now es el al ahora nuevo ist lautet jetzt unter est c'est le au"
    " e o agora para pro me mim"
)
_LABELLED_PHONE = (
    rf"(?a)(?:\b(?:{_A_PHONE}|{_TO_RING})(?: {_IS})*|{_A_PHONE_IN_HAN}[号码是为改成番はをが、]*)"
    rf"[ :=.#\"']{{0,4}}{_NUMBER}"
)
_AN_ORDER = r"order|ref|serial|imei|pedido|encomenda|bestell|auftrag|commande|订单|单号|注文|#"
_LONG_NUMBER = r"(?<![\w-])(\d(?:[ .-]?\d){8,12})(?![\w-])"
_NEAR_A_PHONE = (
    rf"(?a)(?:\b(?:{_A_PHONE}|{_TO_RING})\b|{_A_PHONE_IN_HAN})(?:(?!{_AN_ORDER})[^\d.。!?]){{0,24}}"
    rf"{_LONG_NUMBER}|{_LONG_NUMBER}(?=[ ,(]+(?:[a-z']{{1,5}} ){{0,3}}{_A_PHONE}\b)"
)
_HANDLE = (
    r"(?:(?:微信|qq)[号码是为: ]+|\b(?:wechat|skype|telegram)(?: id| handle)?(?: is |: ?))"
    r"(@?[a-z0-9][a-z0-9_.-]{3,30}[a-z0-9])"
)

_A_POSTCODE = (
    r"(?:\b(?:zip(?: ?code)?|post(?:al)? ?code|codigo postal|code postal|postleitzahl|plz|cep|cp)\b"
    r"|邮政编码|邮编|〒|郵便番号)"
)
_CODE = (
    r"(?<![a-z0-9#-])((?:[a-z]{1,2}-)?\d{3,6}[ー-]\d{3,4}|(?:(?:a|ch|d)-)?\d{4,8}"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)(?![a-z0-9]|-\d)"
)
_POSTCODE = rf"(?a){_A_POSTCODE}(?: {_IS}|[是为は])*[ :]{{0,3}}{_CODE}"
# In English, "plz" is please.
_ABOUT_A_POSTCODE = rf"(?a)(?!(?<!die )(?<!der )(?<!meine )plz|zip (?!code)){_A_POSTCODE}"
_POSTCODE_BY_ITS_LOOK = r"(?<![a-z0-9#_./-])(?<!\d )\d{5}-\d{3}(?![a-z0-9]|[ -]\d)"  # Brazil.
_POSTCODE_REACH = 60

_LABELLED_ADDRESS = (
    r"(?:(?<!mail )(?<!ip )\baddress(?: is|:) +"
    r"|(?<!mail-)(?<!ip-)\b(?:direccion|domicilio|(?:liefer|rechnungs)?(?:adresse|anschrift)|morada"
    r"|endereco)(?: (?!correo|e?-?mail|e-mail|ip\b|electr)[a-z']{1,12}){0,5}?"
    r"(?: (?:es|ist|lautet|est|e)(?: jetzt| ahora)?:?| ?:) +"
    r"|住所[はが:]、? ?|(?<!邮箱)(?<!邮件)[地住]址(?:[是为:]|改[成为到]):? ?)"
    r"(?=[^\n.。,;!?]{0,40}\d)((?:[^\n.。,;!?\"]|, (?=[a-z ]{2,25}(?:[,.\d]|$))){5,120})"
)
_BARE_ADDRESS = (
    r"\b(?:p\.?o\.? box|apt\.?|apartment|(?:(?<=at )|(?<=to ))flat) #?\d+[a-z]?\b"
    r"(?:,[a-z ]{2,25}){0,2}(?: \d{5})?(?=[ ,.]|$)"
    r"|[地住]址[是为:]+ ?([^\s,。;!?]{2,12}[省市区县][^\s,。;!?]{3,60})"
)
_HAN, _NUMERAL = r"\u4e00-\u9fff", r"[\d一二三四五六七八九十]"
_OF_A_NAME = rf"(?:(?![的是在到])[{_HAN}])"
_JAPANESE_ADDRESS = (
    rf"(?:(?:さいたま|つくば|いわき|{_OF_A_NAME}{{1,12}})[市区町村郡]"
    rf"(?:{_OF_A_NAME}|[\u3041-\u30ff]){{0,14}}?"
    rf"(?:{_NUMERAL}{{1,4}}(?:丁目|番地|番(?=\d)|[ーの-](?=\d))|(?<=町)\d)"
    rf"|{_OF_A_NAME}{{2,8}}(?:{_NUMERAL}{{1,2}}丁目|\d-\d\d?-(?=\d)))"
    rf"(?:{_NUMERAL}|丁目|番地?|号|[ー-]|の(?=\d)){{0,16}}"
    rf"(?: ?[\u30a1-\u30ff{_HAN}a-z]{{2,20}} ?\d{{1,4}}(?:号[室棟]?|階)?\d{{0,4}})?"
)
_LIKE_A_JAPANESE_ADDRESS = r"丁目|番地|番\d|[^\x00-\x7f]\d{1,4}[ーの-]\d|町\d"
_REST_OF_A_CHINESE_ADDRESS = (
    rf"(?: ?(?:(?![的是在到]|电话|手机|订单)[{_HAN}a-z]){{0,6}}?(?:\d[\d-]{{0,8}}(?![\d元个件天点])"
    rf"[号栋幢座室楼层门]?|{_NUMERAL}{{1,3}}(?:单元|号楼|[栋幢座室楼层门]))){{0,5}}"
)

# These tell a name by its capital, so they are matched in the text's own case.
_HOUSE = r"(?:\d{1,5}(?:[a-zA-Z]| [A-Z])?(?![\w'])|s/n)"
_NAME = r"(?:[A-Z][a-zß.'-]{1,20} (?:(?:de[lmnr]?|d[ao]s?|l[ao]s?) )?){1,4}"
_IBERIAN_STREET = one_of(
    r"calle c/ avenida avda\.? av\.? paseo pasaje plaza carrera camino carretera ronda rambla urb\."
    r" gran_via b(?:l?v|ulevar)\.? rua r\. travessa alameda praca praceta"
    r" largo_d[aeo]s? estrada rodovia"
)
_FRENCH_STREET = (
    r"(?:rue|boulevard|bd|chemin|allee|impasse|quai|av\.|faubourg|montee|lotissement"
    r"|(?:avenue|place|route|cours|square|passage|residence)(?= d(?:[eu']|es)\b| (?-i:[A-Z])))"
)
_GERMAN_STREET = (
    r"(?!(?:sitz|park|arbeits|fenster|gang|stell)?platz)[a-zß-]{0,30}"
    r"(?:strasse|straße|str\.?|weg|platz|allee|gasse|damm|ufer|chaussee)"
)
_ENGLISH_STREET = one_of(
    "Street St Road Rd Avenue Ave Lane Ln Way Drive Close Court Crescent Cres Rise Row Terrace Yard"
    " Square Sq Parade Boulevard Blvd Gardens Grove Mews Cottages"
)
_LIVES_AT = one_of(
    "vivo_en vivimos_en resido_en wohne_(?:in|an|am|im) j'habite_(?:au"
    "|a) mor(?:o|amos)_(?:n[ao]|em)"
)
_STREETS = (
    rf"(?i:(?:{_IBERIAN_STREET}|{_FRENCH_STREET})(?: ?(?<= )[a-z0-9'.-]{{1,20}}){{0,5}}?,? "
    rf"(?:n[o.°]{{0,2}} ?|numero |# ?)?){_HOUSE}",
    rf"{_HOUSE}(?i:(?: bis| ter)?,? {_FRENCH_STREET}(?: (?:de|du|des|la|le|les|saint|st|general))*"
    r" [a-z'-]{2,30})",
    rf"(?:[A-Z][a-z-]{{2,20}}(?<=er) )?(?i:{_GERMAN_STREET}) ?{_HOUSE}",
    rf"{_NAME}{_HOUSE}(?=,? \d{{4,5}} [A-Z]|, (?:\d\.?[oa°]|piso|dpto|depto|apto)\b)",
    rf"(?i:{_LIVES_AT}) {_NAME}{_HOUSE}",
    rf"(?:(?i:flat|unit) \d+, |\d+/)?{_HOUSE},? {_NAME}{_ENGLISH_STREET}\b",
)
_UNIT = one_of(
    r"piso puerta pta bajo izq\w* dcha derecha de?pto? apt?o? apartamento bloco casa andar esq\w*"
    r" dto qd lt lote mz km etage bat batiment logement appt? appartement escalier og stock top"
    r" n[o.°]{1,2}"
)
_REST_OF_AN_ADDRESS = (
    r"(?:(?:,? | ?[/#-] ?|,|\n)(?:(?:de|do|da|del|en|em|in|a) (?=[A-Z]))?"
    rf"(?:\d[\w.°-]{{0,9}}(?<!\.)(?:\.(?= (?i:{_UNIT})\b))?|(?i:{_UNIT})(?![a-z])\.?"
    r"|[A-Z][\w'-]{0,24}|(?<=\d{4} )(?<![A-Z] \d{5} )(?<![A-Z], \d{5} )[a-z-]{3,24})){0,14}"
)
_STREET_ADDRESS = rf"(?<![\w/])(?:{'|'.join(_STREETS)}){_REST_OF_AN_ADDRESS}"

_ASKS_FOR_A_PHONE = (
    r"\b(?:phone|mobile|cell|contact|best|callback) number|telefon"
    r"|\b(?:que|quel|qual|welcher) num(?:ero|mer)(?! d[eo] )"
    r"|numero de (?:contact|tel|portable|fixe)|\b(?:movil|celular|telemovel"
    r"|portable|(?:handy|ruf)nu)"
    r"|电话|手机号|联系方式|連絡先|携帯"
)
_ASKS_FOR_AN_ADDRESS = (
    r"(?:(?<!mail )(?<!ip )\baddress|direccion(?! de correo)|domicilio"
    r"|adonde|wohin|anschrift|morada"
    r"|(?<!mail-)(?<!mail)adresse(?! (?:e-?)?mail)|endereco(?! de e-?mail)|"
    r"(?<!邮箱)地址|住所|届け先)"
    r"[^.。!?]{0,40}(?:\?|[すん]か|教え|お願い|知らせ)"
)
_WITH_A_HOUSE_NUMBER = (
    r"^\s*(?=[^\n!?。]{0,80}(?<![\w@.])\d)(?=[^\n!?。]{0,80}[^\W\d]{3})([^\n!?。]{6,160}?)\.?\s*$"
)


_japanese_addresses = matching(_JAPANESE_ADDRESS, hint=_LIKE_A_JAPANESE_ADDRESS)
_postcode_words = matching(_ABOUT_A_POSTCODE, hint=r"\d")
_spoken_domains = matching(_SPOKEN_DOMAIN, hint=f"{_DOT}|[a-z]\\.[a-z]")


def _addresses(text: str, folded: str) -> Iterator[Place]:
    for each in find_addresses(text, folded):
        rest = (
            None
            if each.value.isascii()
            else compiled(_REST_OF_A_CHINESE_ADDRESS).match(folded, each.end)
        )
        yield each.start, rest.end() if rest else each.end
    if compiled(r"\d|s/n").search(text):
        yield from (found.span() for found in compiled(_STREET_ADDRESS).finditer(unaccented(text)))


def _postcodes(text: str, folded: str) -> Iterator[Place]:
    """Those in talk of one, as in "the postcode was wrong, it is 64720 and not 64270"."""
    for start, end in _postcode_words(text, folded):
        near = max(start - _POSTCODE_REACH // 3, 0), end + _POSTCODE_REACH
        yield from (found.span() for found in compiled(_CODE).finditer(folded, *near))


def _spoken_emails(text: str, folded: str) -> Iterator[Place]:
    """Such as "ivo underscore maes at post dot example"."""
    for start, end in _spoken_domains(text, folded):
        first = max(start - _LONGEST_MAILBOX, 0)
        mailbox = compiled(_MAILBOX).search(folded, first, start)
        yield mailbox.start() if mailbox else start, end


CONTACT = Detector(
    "contact",
    attributes=(
        *("email", "e_mail", "phone", "telephone", "cellphone", "mobile", "tel", "fax"),
        *("address", "street", "postcode", "postal_code", "zip", "zipcode", "whatsapp", "wechat"),
        *("电话", "手机号", "邮箱", "地址", "住址", "邮编", "微信号", "联系方式"),
        *("correo", "telefono", "movil", "celular", "direccion", "domicilio", "codigo_postal"),
        *("telefon", "telefonnummer", "handy", "adresse", "lieferadresse", "anschrift", "strasse"),
        *("straße", "plz", "courriel", "code_postal", "telefone", "telemovel", "endereco"),
        *("morada", "cep", "住所", "メール", "郵便番号", "連絡先"),
    ),
    shapes=(
        *map(matching, (_EMAIL, _BARE_ADDRESS)),
        *(matching(each, hint=r"\d\d") for each in (_PHONE, _NEAR_A_PHONE, _POSTCODE_BY_ITS_LOOK)),
        *(_addresses, _japanese_addresses, _postcodes, _spoken_emails),
    ),
    values=(
        matching(_HANDLE),
        *(matching(each, hint=r"\d") for each in (_LABELLED_PHONE, _POSTCODE, _LABELLED_ADDRESS)),
    ),
    questions=(
        (matching(_ASKS_FOR_A_PHONE), matching(rf"(?<![a-z0-9#-]){_NUMBER}")),
        (matching(_ASKS_FOR_AN_ADDRESS), matching(_WITH_A_HOUSE_NUMBER)),
        (matching(f"(?a){_A_POSTCODE}"), matching(_CODE)),
    ),
    spoken_digits=7,
)
