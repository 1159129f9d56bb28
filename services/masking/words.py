"""Tells a secret from the words that people say about one."""

import re
from collections.abc import Collection

from afterlog.services.masking import languages
from afterlog.services.masking.languages import Language, fold
from afterlog.services.masking.spans import MASK

# A paragraph each for English, German, Spanish, French and Portuguese.
_GRAMMAR_WORDS = """
    a about above after again ago all almost already also always am an and another any anymore
    anything anyway are as at back be because been before below bit but by bye can cannot cant could
    did didnt do does doesnt done dont down dunno either else even ever everything fine for from get
    go had has have he hello help her here hers hey hi him his hmm hold how however huh i idk if in
    into is isnt it its just kind kinda let like lol may maybe me might mine more most much must my
    n/a na nah neither never no none nope not nothing now null of off oh ok okay on once one only
    oops or other our ours out over please pls plz pretty quite rather real she should since so some
    somehow something sometimes somewhere soon sorry sort still such super sure than thank thanks
    that the their theirs them then there these they this those though thx to today tomorrow too ugh
    um under until up us very wait was way we well were what whatever when where which who why will
    with within without wont would yeah yep yes yesterday yet you your yours

    aber alle als also am auch auf aus bei bin bitte da danke das dass dein dem den der die doch du
    ein eine einen er es etwas fur ganz gar genau gerade gleich habe hallo hat hier ich ihr ihre
    immer ist ja jetzt kann kein keine klar leider mal mehr mein meine mir mit nee nein nicht nichts
    nie noch nun nur oder schon sehr seit sie sind und viel vielleicht von war warum was weg wegen
    weiss weiß welche welches wie wieder wieso wird wirklich wohl wurde zu zum

    ahora al algo alli aqui asi aun bastante bien casi claro como con cual de del demasiado donde el
    ella en es esa ese eso esta este esto gracias hola hoy igual la las le lo los mas me mi mia
    misma mismo mucho muy nada ni nunca otra otro para pero poco por porque que se si siempre sin
    solo su tambien tan todavia tu un una uno vale y ya yo

    alors assez au aucun aucune aussi avec bonjour ca ce ceci cela celui comme comment dans deja des
    du elle encore est et ici il jamais je juste les ma mais meme merci moi mon ne non ou oui par
    pas peu plus pour pourquoi quel quoi rien sans sur svp toujours tout tres trop une voila votre

    agora ainda ao bem com da demais e ela ele em essa esse eu isso mesma mesmo meu minha muito nao
    nem o obrigada obrigado oi ola onde os outra pra qual sem sempre sim sua tambem tao uma
"""
_STATE_WORDS = """
    absent accurate active alphanumeric alright ancient auto automatic awful bad basic blank broken
    buggy bust case certain change clear common complete complex confidential cool correct corrupt
    crap current dead default different difficult dodgy due dumb easy empty enough error fake false
    faulty flaky forgot forgotten found free fresh funky garbage gibberish given gone good great
    hard hidden history horrible identical important impossible inaccurate inactive incomplete
    incorrect insecure invalid invisible junk known lame left lengthy long longer lost lowercase
    mandatory mismatch moment necessary new nice nonsense numeric obsolete obvious odd old open
    optional perfect personal possible present private problem problematic random ready recent reset
    right rubbish safe same secure sent set shit short shorter shown silly similar simple stale
    stolen strange string strong stronger stuck stupid taken temporary terrible toast tough trash
    tricky trouble true unavailable unclear unique unknown unsafe unset unsure uppercase used valid
    visible void weak weaker weird wonky written wrong
    bogus defunct dud duff haywire kaput glitchy iffy lousy moot naff shot sketchy useless wack

    abgelaufen aktiv aktuell alt anders bekannt defekt egal einfach falsch fehlerhaft futsch geheim
    gesperrt gultig gut inkorrekt kaputt komplex korrekt kurz lang leer neu okay privat richtig
    schlecht schwach schwer sicher stark temporar ungultig vergessen verloren vorbei
    blod doof dahin hin hinuber mull murks schrott veraltet

    actual antigua buena caduco compleja confidencial correcta correcto corta debil diferente
    dificil distinta erronea erroneo exacto expiro facil falsa fuerte incorrecta incorrecto insegura
    invalida invalido larga mala nueva nuevo obligatoria olvide provisional secreta segura sencilla
    temporal valida vieja basura desastre fatal inutil lio mal obsoleta rara

    ancien bloque bon change complexe confidentiel court difficile efface errone exact expire facile
    faible faux fort inconnu invalide mauvais modifie nouveau nul oublie perdu perime refuse rejete
    requis valide vide bidon bizarre fichu foutu inutile mort naze obsolete pourri

    antiga boa certa certo correta curta errada expirou forte fraca incorreta longa nova pessoal
    grande pequena ruim simples venceu estranha lixo pessima
"""
# What stands beside the word "password", and what is said in place of giving one.
_TOPIC_WORDS = """
    access account address agent assistance attempt attempts box bug button cancel changes character
    characters check clue code criteria details digit digits email entry errors exit expires expiry
    fail fails failure field fix forget form format hint human idea info issue issues length letter
    letters link list lock lockout login manager max maximum menu min minimum minute name number
    numbers operator options page person policy problems prompt question quit recovery refund
    remember reminder renewal request resend resets retry rule rules screen sec second setup size
    skip start stop strength stuff support symbol symbols sync thing think troubles unlock update
    user username woes words work works
    assistant checking loading looking representative searching thinking trying typing waiting
    management protection requirement verification

    ahnung andern anfordern augenblick benutzername buchstaben eingeben erneuern fehler fehlt
    funktioniert geht hilfe klappt mist mitarbeiter pflicht quatsch sekunde stimmt unsinn warte
    zahlen zeichen zurucksetzen

    acuerdo agente ayuda cambiar cancelar caracteres correo digitos espera espere falla funciona
    letras momento numeros perdon problema recuerdo recuperar restablecer segundo usuario

    aide annuler attendez attends chiffres conseiller desole desolee erreur fonctionne identifiant
    instant lettres marche pardon probleme reinitialiser sais

    aguarde ajuda alterar atendente cpf desculpa desculpe erro esqueci lembro pera perai redefinir
    sei trocar
"""
GRAMMAR = frozenset(_GRAMMAR_WORDS.split())
_ORDINARY = GRAMMAR | frozenset(_STATE_WORDS.split()) | frozenset(_TOPIC_WORDS.split())

# Participles, adverbs and adjectives are too many to list, but their endings give them away.
_ENDINGS = {
    languages.ENGLISH: r"[a-z]{3,}(?:ed|ing|ly|able|ive|less|ous|ful|tions?|ments?"
    r"|ity|ness|[vw]al)",
    languages.GERMAN: r"(?:\w{2,6})?ge\w{3,}(?:t|en)|(?:ver|be|er|ent|zer)\w{3,}(?:t|en)|un\w{4,}"
    r"|\w{3,}(?:ig|lich|isch|bar|los|sam|haft|iert|ieren|iv|ell|end|ung|ungen)",
    languages.SPANISH: r"\w{3,}(?:[aií]d[oa]s?|ble|mente|ando|iendo|iv[oa]|ic[oa]|ci[oó]n|ó|rla"
    r"|[ií]sim[oa])",
    languages.FRENCH: r"\w{3,}(?:ée?s?|[ai]ble|ante?|if|ive|eux|euse|ment|[ao]ire|ique|tion)",
    languages.PORTUGUESE: r"\w{3,}(?:[aií]d[oa]s?|vel|mente|[aei]ndo|iv[oa]|[áó]ri[oa]|ção|ou"
    r"|[ií]ssim[oa])",
}
_ONLY_A_REMARK = re.compile(
    r"\w{3,}(?:ed|ly|[aií]d[oa]s?|mente|[aei]ndo|ée?s?|iert)|(?:\w{2,6})?ge\w{3,}(?:t|en)"
    r"|(?:ver|be|er|ent|un)\w{3,}(?:t|en)"
)
"""Participles and adverbs."""
_NOUN = re.compile(r"[a-z]{3,}(?:tion|ment|ity|ness)")
_INFLECTED = {language: re.compile(endings) for language, endings in _ENDINGS.items()}
_JOINED = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)+")
_PLAIN = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)*")
_NOT_A_SECRET = re.compile(
    r"""\d{1,3}(?:[-~]\d{1,3})?\+?(?:-[a-z-]+|st|nd|rd|th|x|h|fa|[ap]m|mins?|hours?|days?|chars?)?
      | \d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)? | \d\d?[/.]\d\d?[/.]\d{2,4} | \d\d?:\d\d(?:[ap]m)?
      | https?://.* | www\..* | [a-z]+(?:\.+[a-z]+)+ | [\W_]* | <.*> | \$?\{.*\}
      | \[(?:masked|card).*
    """,
    re.VERBOSE | re.I,
)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_INNER_CAPITAL = re.compile(r"[a-z]{2}[A-Z]|[a-z][A-Z]+[a-z]+[A-Z]")
_BRANDS = frozenset(
    {"whatsapp", "paypal", "youtube", "linkedin", "lastpass", "1password", "keepass", "wechat"}
    | {"macos", "macbook", "tiktok", "github", "fedex", "playstation", "office365"}
)
BANKS = (
    r"chase|citi|\w+bank|bofa|fargo|discover|usaa|pnc|synchrony|chime|barclays|hsbc|lloyds|natwest"
    r"|halifax|nationwide|santander|monzo|revolut|starling|wise|klarna|rbc|cibc|anz|westpac|hdfc"
    r"|icici|sbi|rupay|sparkasse|dkb|ing|bnp|bbva|caixa|itau|bradesco"
)
_FAVOURITES = re.compile(
    r"qwert[yz]\w*|azerty\w*|asdf\w*|zxcv\w*|qazwsx\w*|abcde\w*|letmein|iloveyou|trustno\w+|changeme"
    r"|opensesame|swordfish|(?:butter|dragon|fire)fly|darling|sterling|woaini|teamo|jetaime"
)
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{6,}")
_SIGN = re.compile(r"[!#$%&*@^]")
_STRONG = re.compile(r"[\w!#$%&*@^?+-]{8,40}", re.ASCII)
_TOKEN = re.compile(r"(?<![\w!#$%&*@^?+/=.-])[\w!#$%&*@^+-]{8,40}+(?![/=]|\.\w)", re.ASCII)
_CLASSES = tuple(map(re.compile, ("[a-z]", "[A-Z]", r"\d", r"[!#$%&*+=?@^~]")))


def is_inflected(word: str, among: Collection[Language] = ()) -> bool:
    """By the endings of English, and of these languages."""
    word = word.lower()
    endings = (_INFLECTED[each] for each in (languages.ENGLISH, *among) if each in _INFLECTED)
    return any(pattern.fullmatch(word) for pattern in (_JOINED, *endings))


def is_listed(token: str) -> bool:
    word = fold(token.rstrip("!"))
    return word in _ORDINARY or word in _BRANDS or _NOT_A_SECRET.fullmatch(word) is not None


def is_ordinary(token: str, among: Collection[Language] = ()) -> bool:
    """Whether it is what one would say of a password: "wrong", "expired", "8", a placeholder."""
    return is_listed(token) or (is_inflected(token.rstrip("!"), among) and not looks_secret(token))


def is_description(token: str, among: Collection[Language] = ()) -> bool:
    """After "my password is": "failing" is one, and "darkness" is not."""
    return is_listed(token) or (is_ordinary(token, among) and not _NOUN.fullmatch(token.lower()))


def is_remark(token: str, among: Collection[Language] = ()) -> bool:
    """In answer to "What is your password?": "blocked" is one, and "amazing" is not."""
    word = token.rstrip("!").lower()
    is_no_choice = _ONLY_A_REMARK.fullmatch(word) or _JOINED.fullmatch(word)
    return is_listed(token) or bool(is_no_choice and is_ordinary(token, among))


def looks_secret(token: str) -> bool:
    """Whether it could not be a word, an address or a quantity, wherever it stood."""
    word = token.rstrip("!")
    if len(word) < 4 or is_listed(word) or _EMAIL.fullmatch(word):
        return False
    return not _PLAIN.fullmatch(word) or bool(
        _INNER_CAPITAL.search(word)
        or _FAVOURITES.fullmatch(word.lower())
        or _UNSPEAKABLE.fullmatch(word.lower())
    )


def looks_chosen(token: str) -> bool:
    """Whether it looks like a password and unlike an id, which has capitals and digits alone."""
    if len(token) < 6 or token.isalpha():
        return False
    lower, upper, digit, symbol = (bool(kind.search(token.strip("#?"))) for kind in _CLASSES)
    is_mixed = (lower and digit) or (
        symbol and (digit or "!" not in token[-1:]) and (lower or upper)
    )
    return is_mixed and looks_secret(token)


def looks_strong(token: str) -> bool:
    """Whether it has all that a password policy asks for, as no name, id or address has."""
    inner = token.strip("#?$*!")
    kinds = (kind.search(inner) for kind in _CLASSES[:3])
    has_sign = _SIGN.search(inner) or token.endswith("!")
    return bool(_STRONG.fullmatch(token) and all(kinds) and has_sign and looks_secret(token))


def without_strong(text: str) -> str:
    """For where a password is likely, and nothing names it. `Summer2025!` may be a voucher."""
    return _TOKEN.sub(lambda word: MASK if looks_strong(word[0].rstrip("!")) else word[0], text)
