"""How English sentences divide, whom they are about, and where values begin and end."""

from afterlog.projections.extraction.english.lexicon import AILING, ALSO_NAMES, COMMON, DIET, DONE
from afterlog.projections.extraction.patterns import Table, one_of
from afterlog.projections.extraction.table_forms import Cue, Mood, People, Syntax, ValueWords

ADVERB = one_of(
    "really very much so also still just always usually generally normally typically mostly mainly"
    " often currently presently definitely absolutely totally completely entirely truly honestly"
    " simply quite pretty rather kinda kind_of sort_of super highly extremely severely seriously"
    " deathly deadly mildly slightly somewhat strongly strictly greatly vastly deeply firmly even"
    " adamantly actively consistently personally particularly especially genuinely utterly both all"
    " already recently finally officially originally ever a_bit a_little too terribly horribly"
    " badly intensely deliberately consciously categorically flat-out outright primarily happily"
)
_VERB = one_of(
    r"prefer\w* likes? loves? enjoys? hates? dislik"
    r"es? avoids? refuses? despises? detests? lives? living"
    r" works? owns? keeps? speaks? moved follows? wants? needs? am have has will won'?t would can't"
    r" cant cannot don'?t doesn'?t do_not does_not never only try tries allergic find steer stay"
)
_SUBJECT = one_of("i im ive id we my our he she they it its you your there his her this that")
_AUXILIARY = one_of(
    "am is are was were do does did can could would will should shall may might have has isn't"
    " aren't wasn't don't doesn't didn't can't couldn't wouldn't won't haven't hasn't"
)
_ASKS = one_of("what whats when where wheres why who how hows which")
_SAYS = one_of(
    "said says say told tells claims claimed thinks thought wrote writes insists reads"
    r" (?:texted|messaged)_me(?=[:,]|$) texted(?<!\bi_texted)(?<!\bwe_texted)(?=:|$)"
)

SYNTAX = Syntax(
    script="",
    clause_break=(
        r"[ ,](?:(?<=,) *|(?<= ))(?:(?:but(?! (?:now it'?s|it'?s now) \S?\d)|because(?! of my)"
        r"|'cause|cuz|although|though|however"
        r"|whereas)\b,? *"
        rf"|(?:and|so|as|since|plus|cause|while|then)(?<!such as)(?! i (?:broke|split|got div))"
        rf" (?=(?:{_SUBJECT}|(?<=so )no|now|please|if"
        rf"|\w+ is my"
        rf"|{_ASKS}|(?:can|could|is|do) (?:i|you|it))\b|the (?:\w+ ){{1,3}}(?:looks|seems|sounds"
        rf"|is|was|has|have"
        rf"|are|comes?)\b)"
        r"|(?<=\w )(?<!that )(?<!if )(?=i (?:want|need|demand) (?:a refund|my money))"
        r"|(?<=refund )(?=just )"
        rf"|(?:and|so|yet) (?=(?:{ADVERB} ){{0,2}}{_VERB}\b)|--? )"
        rf"|, *(?=(?:{_SUBJECT}|{_ASKS}(?<!which)|{_AUXILIARY}|(?!like ){_VERB}|please|if|just"
        rf"|not|no"
        r"|actually|now|makes?|call|jk|kidding|thanks?|order|the \w+ (?:is|was|has))\b)"
        r"|— *|: +(?=(?:i|my)\b)| \((?=(?:i|my|just|jk)\b)"
    ),
    seam=(
        r" (?=i'?m |i'?ve |s?he'?s? |it'?s |they'?re |it (?:makes|gives) |h(?:er|is) name "
        r"|my \w+ (?:is|has|hates|likes|loves|works"
        r"|lives) |(?:can|could|is|does|do|will|would) (?:i|you|u|this|it|that"
        r"|there) |what (?:can|do|should|would|else|about|are|is) |any (?:ideas?|sugg|rec"
        r"|tips)|pl(?:s|z|ease) )"
        r"(?<! that )(?<! which )(?<! when )(?<! where )"
    ),
    run_on=r"[ ,]+(?:(?:(?:and|but|so|also|now) )+|(?=(?:i|im|my)\b))",
    embedding=r"\b(?:to|would|should|could|might|can|that|who|which|the)\b|'d\b|'ll\b",
    contrast=r"\b(?:but|however|actually)\b",
    question=(
        rf"{_AUXILIARY} (?:i|you|u|we|he|she|they|my|your|there|someone|anyone"
        r"|(?<!do )(?<!don't )(?<!have )(?:it|this|that|the))\b"
        rf"|(?!(?<=, )who\b){_ASKS}\b(?! i(?:'d)? (?:really )?(?:want|need|like|love|meant))"
        rf"|any (?:chance|way"
        rf"|idea)"
    ),
    tag=r"(?:\b(?:right|correct|no|yes|eh)|n't (?:i|it|he|she|we|they))$",
    moods=Table(
        (
            Mood.JOKED,
            r"(?<!not )(?<!no )(?<!you )(?<!be )(?<!you're )(?:kidding|joking)\b(?! me| aside)"
            r"|j/?k\b|(?:just|only|was|it's) a joke|(?<=, )not really$|(?:just"
            r"|only) (?:messing|teasing|playing$)|in my dreams|yeah,? right$"
            r"|i wish$|sarcas",
        ),
        (
            Mood.STAGED,
            r"pretend\b|role-?play|act as\b|translate\b|proofread\b|(?:re)?write (?:me )?(?:an? "
            r"|th)"
            r"|imagine\b(?<!can imagine)(?<!can't imagine)|hypothetical",
        ),
        (
            Mood.SUPPOSED,
            r"if\b(?<!even if)(?! (?:possible|at all|(?:that|it|this)(?:'s| is)? (?:helps|matters"
            r"|ok|alright|possible|makes)|you (?:can|could|don't mind|would|must|need)|i may))"
            r"|unless\b|whether\b|suppos(?:e|ing)\b|assuming\b|let'?s say\b(?! \S?\d\S*$)"
            r"|say i\b|in case\b"
            r"|wish (?:i|we|my)\b|as though\b|for (?:example|instance),? (?:i|my)\b"
            r"|once (?:i|we|you|it|the)\b|(?:some|one) ?day,? i\b|when i (?:retire|grow|move)\b",
        ),
        (
            Mood.REPORTED,
            rf"{_SAYS}\b(?<!\bi said)(?<!\bi told)(?<!doctor said)(?<!doctor says)(?<!doctor told)"
            r"(?<!doc said)(?<!doc says)"
            r"(?<!let's say)(?<!lets say)(?<!to say)(?<!must say)(?<!\bi'd say)|(?:people|they"
            r"|you) (?:think|assume)"
            r"|according to\b|not true that",
        ),
        before=r"\b(?=[a-z])",
    ),
    openers=Table(
        (
            Cue.CORRECTION,
            r"actually|correction|scratch that|on second thoughts?|oops|whoops|no wait|wait"
            r"|i meant?(?: to say)?(?= i\b| my\b|,)|my (?:bad|mistake)|update(?=[:,])|now(?! that)"
            r"|nowadays|these days|from now on|nvm|(?:it )?turns out(?: that)?|in fact|never ?mind"
            r"(?=,)",
        ),
        (
            Cue.HEDGED,
            r"i (?:think|believe|guess|suspect|reckon)(?: that)?|maybe|perhaps|probably|possibly"
            r"|apparently|i'?m (?:pretty|fairly) sure(?: that)?",
        ),
        (
            Cue.UNREAL,
            r"(?:back )?when i was(?: \w+){1,3}?(?=,| i\b)|as a (?:kid|child|teenager)|back then"
            r"|growing up|next (?:week|month|year)|in the past|previously|formerly",
        ),
        (
            Cue.NONE,
            one_of(
                "hi hello hey there(?=,) good_morning good_afternoon good_evening ok okay yes yeah"
                " yep yup sure no(?=,|_i\\b|_my\\b|$) nope well so and but also oh ah um uh hmm"
                " ugh omg yea ya hiya hmmm+ umm+ ohh+ aw+ yay wow oof ps just_fyi heads_up"
                " apologies"
                " ngl imo man dude gosh sure_thing nah just_so_u_know so_you_know hang_on"
                " hold_on sorry"
                " thanks thank_you great good perfect alright all_right cool fine plus then"
                " anyway btw by_the_way fyi for_the_record honestly frankly personally basically"
                " unfortunately sadly generally usually normally currently recently lately"
                " yesterday today of_course certainly absolutely no_problem no_worries lol haha"
                " to_be_honest tbh just_so_you_know as_you_know for_context in_general right_now"
                " at_the_moment because(?!_of) since(?=_i\\b|_my\\b) as(?=_i\\b|_my\\b) although"
                " though"
                " even_though however in_that_case good_news"
            )
            + r"|(?:please |just )?(?:note|remember|keep in mind|bear in mind|be aware"
            r"|don'?t forget"
            r"|you should know|(?:as|like) i (?:said|mentioned)|i told you|i (?:should|must|forgot"
            r" to|have to|want to|wanted to) (?:mention|say|add|admit|let you know))(?: that)?"
            r"|you have my word(?: that)?|rest assured(?: that)?|i (?:assure|promise) you(?: that)?"
            r"|i'?m (?:so |very )?(?:sorry|afraid(?! of))(?: that)?|it (?:looks|seems) like"
            r"|(?:my|the) doc(?:tor)? (?:says|said|told me)(?: that)?"
            r"|(?:last|this) (?:week|month|year|spring|summer|autumn|fall|winter|morning)"
            r"|(?:\w+ ){1,3}(?:days?|weeks?|months?|years?) ago|(?:in|since) (?:19|20)\d\d",
        ),
        after=r"\b(?!')[ ,:-]*+",
    ),
    modifiers=Table(
        (
            Cue.UNREAL,
            r"almost|nearly|used to not|didn'?t use to|never used to|(?:'d|would) (?:like|love)\b",
        ),
        (Cue.UNREAL, r"(?:not|do(?:es)?n'?t) always"),
        (Cue.NONE, r"(?:not|do(?:es)?n'?t) (?:just|only|merely)"),
        (Cue.NOT | Cue.CORRECTION, r"no longer|(?:stopped|quit|gave up|given up)(?= \w+ing\b)"),
        (Cue.ENDED, r"used to"),
        (Cue.NOT | Cue.BE, r"isn'?t|aren'?t|ain'?t"),
        (
            Cue.NOT,
            r"not|never|don'?t|doesn'?t|won'?t|wouldn'?t|haven'?t|hasn'?t|hardly|rarely|seldom",
        ),
        (Cue.HAVE, r"(?:'ve|ve|have|has)(?: got)?(?! been| to\b)|(?:'s )?got"),
        (Cue.BE, r"'m|m|am|'re|are|'?s|is|be|being|been|became|become|turned(?= [a-z])|gone|went"),
        (Cue.HEDGED, r"might|may|probably|possibly|seems? to|could"),
        (Cue.CORRECTION, r"actually|now"),
        (
            Cue.NONE,
            rf"(?!rather have){ADVERB}|do|does|since|'ve|ve|have|has|(?:'d|would|will|'ll)(?= "
            rf"(?:\w+ly |much )?(?:prefer"
            r"|rather|never|not|only))|(?:tends?|try|tries|happens?|started|begun|come|grown) to"
            r"|tends?(?= not)|to(?<=not to)|started",
        ),
        before=" *+",
        after=r"\b(?!'t)",
    ),
    changed=r".{0,12}\b(?:any ?more|any longer|now|instead|these days|nowadays)\b",
    denial=(
        r"(?:n't|\b(?:dont|not|no|never|without|rather than|instead of))"
        r"(?: (?:want|need|like|drink|eat|have|asking|looking|trying|for|to|get|an?|any|the"
        r"|my|on|in|with|at|using|currently))* ?$"
    ),
)


_STREET = one_of(
    "street st avenue ave road rd boulevard blvd lane ln drive dr court ct place pl terrace way"
    " square sq circle parkway pkwy highway hwy crescent close trail alley plaza"
    " walk row mews gardens grove parade quay wharf"
)
_STREET_WORD = (
    r"(?!(?:the|an?|of|to|in|on|for|and|or|my|your|is|by|that|days?|minutes?|hours?|weeks?|miles?"
    r"|dollars?|percent|items?|other|more|different|business)\b)(?:[a-z][a-z.'-]*+|\d+(?:st|nd"
    r"|rd|th))"
)
_UNIT = r"(?:,? +(?:(?:apt|apartment|suite|ste|unit|flat|floor)\.? ?#?|#) ?\w{1,5}\b)?"
_POSTCODE = r"(?:\d{5}(?:-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b"
_TOWN = (
    r"(?!(?:and|but|so|i|my|it|is|please|thanks?|not|in|for|if|which|that|the|can|instead|now|zip"
    r"|by|on|to|from|as|or|with|where|when|what|we|you|phone|email|order)\b)[a-z][a-z'-]++"
)
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]*(?:['’-](?!s\b|m\b|ve\b|ll\b|d\b|t\b)[^\W\d_]+)*\b"

VALUES = ValueWords(
    lead=(
        r"(?:also |to (?=\w+ ))?(?:(?:us(?:e|ing)(?! of)|(?:eat|drink|wear|watch|buy|follow)"
        r"(?:ing)?"
        r"|read|have"
        r"|purchase|consum(?:e|ing)|listen(?:ing)? to|stay(?:ing)? (?:in|at)|engag(?:e|ing) in)"
        r" (?!(?:out|in|at|with|on|from|and|or|alone)\b))?"
        r"(?:(?:any|all) (?:kinds?|forms?|types?|sorts?) of |(?:an?|any|all|some|both|the|two"
        r"|three|most|only) )?"
    ),
    tail=(
        r" (?:because|since|due to|owing to|as (?:i|it|they|a|an|much)|so|but|though|please|thanks"
        r"|rather than|instead|(?<!are )(?<!with )(?<!is )(?:over|more than|better than)(?! "
        r"(?:\d|one|two|three|four|five|ten))|any ?more|any longer|at all"
        r"|a lot(?! of)|very much|too$|as well|right now|now|nowadays|these days|lately|recently"
        r"|either|tbh|atm|rn|tho|pls|plz|thx|fyi|lmao|ngl|imo|honestly|unfortunately|sadly"
        r"|currently"
        r"|at the moment|for now|after all|just(?:$| so| fyi)"
        r"|(?<!are )(?<!is )(?<!do )(?<!that's )not(?= \w+$)|sorry|(?:very |really "
        r"|pretty )?badly|by the way"
        r"|again$|ok(?:ay)?$|entirely|altogether"
        r"|myself$|in particular|sometimes"
        r"|whenever possible|(?:when|where|if) possible|if (?:that|it|you)|at all costs|lol|haha"
        r"|the most|best$|in general|with a passion|regardless|no matter|actually|anyway|btw|here$"
        r"|for (?:\w+ )?reasons|(?<!known )for (?:their|its|years|ages|me)|last (?:week|month"
        r"|year|summer|winter|spring)|yesterday"
        r"|(?<!that )(?<!which )(?:and )?(?:i|i'm|my (?:\w+ ){1,2}is)|to (?:reduce|save|avoid"
        r"|keep))\b"
        r"|, and(?=(?: \w+){1,4} (?:is|are) )|, (?:even|especially|particularly|which|preferring"
        r"|avoiding|as|not|including|such as"
        r"|like|mostly)\b| ?[(:](?!\d\d)| - |[\U0001f300-\U0001faff☀-➿]"
    ),
    aside=r",? (?:like|such as|including)\b",
    vague=(
        r"(?:it|its|it's|that|that's|this|these|those|them|they|you|u|your|yours|him|her|his|me"
        r"|us|my"
        r"|our|their|what|how|when|where|why|which|who|if|one|ones|other|another|same|both|either"
        r"|neither|none|no|not|nothing|everything|everyone|there|here|so|too|to|of|at|for|with|and"
        r"|or|i|we|is|idea|sound of (?:that|it)|way|fact|much|more|less|any|all|being|having to"
        r"|food|right|late|anything(?! \w)|today|tonight|before|after|until|bad|stupid\w*"
        r"|nonsense|(?:mon|tues|wednes|thurs|fri|satur|sun)days?(?! \w)|former|latter|first|second"
        r"|last"
        r"|lot)\b(?<!food)(?!-)"
        r"|.* (?:are|is|with|of|that|which|to|and|or|the|an?|you|you guys|what|when|where|who"
        r"|how|not)$|from\b"
        r"|.*\b(?:refund|store credit|option|ending in|him|them|this|these|those|(?<!on )"
        r"(?<!in )it|(?:like|within|for|about) that|for the payment|seems"
        r"|would)\b|.*\""
        r"|all the\b|(?:something|replacement|exchange|mention|sound of|(?:cheap|earli|lat)e(?:r"
        r"|st))\b"
        r"|(?:anything|something|things?|stuff|food|people|home|work)$"
        r"|(?:\S+ ){1,2}(?:it|that|this|them|one|you|yours)$|[^a-z]*$"
    ),
    particular=(
        r"the (?!(?:taste|smell|texture|feel|colou?r|use|outdoors|beach|ocean|sea|mountains|cold"
        r"|heat|dark|gym|rain|country|hustle|look of (?!th|it))\b)|an? (?!good )|all the "
    ),
    separator=r",? (?:and|or|&|nor|as well as|and also)(?: to)? |, ?|/",
    simple_item=r"(?![\w-]+(?:ic|al|id|ed|ous|ive|ern|free)$)[\w']+",
    item=r"[\w'-]+(?: (?!(?:in|on|at|for|with|that|which|is|are|was|and)\b)[\w'-]+){0,3}",
    longest_phrase=130,
    roughly=(
        r"(?:(?:about|around|roughly|approximately|maybe|up to|under|at most|only|just|max"
        r"|over|like"
        r"|above|(?:no )?more than|less than|now|capped at|basically|probably|actually) |~)+"
    ),
    counted=r" ?(?:%|percent|(?:minute|hour|day|night|week|month|year|item|time)s?\b|people|of\b)",
    name_word=r"(?:mrs?|ms|dr|[a-z])\.(?= )|[^\W\d_]++(?:['-][^\W\d_]++)*+(?![\w@])",
    common=COMMON,
    also_names=ALSO_NAMES,
    evident_name=(
        r"[a-z]{3,12}(?= (?:is|'s) (?:\w+ly )?allergic\b| has an? \w+ allergy)|(?!\w+ like\b)"
        rf"(?:(?:Mrs?|Ms|Dr)\.? )?(?![A-Z]{{2}}|\w{{4,}}(?:ing|ed|ous|ful|able)\b"
        rf"|I\b){_CAPITALISED}"
        rf"(?: (?:(?:van|von|de|der|da|bin|al) )*(?!I\b|[A-Z]{{2}}){_CAPITALISED}){{0,3}}"
    ),
    proper=(
        r"(?:the )?(?:St\.? )?[A-ZÀ-Þ][\w&'’-]*(?: (?:(?:of|&|de|la|upon|am|on) (?=[A-Z][a-z]+\b"
        r"(?<!day)))?(?!I\b)[A-ZÀ-Þ][\w&'’-]*){0,4}|[\u4e00-\u9fff]{2,10}"
    ),
    address_hint=r"\d[a-z]? (?:[\w.'-]+ ){1,4}?" + _STREET + r"\b",
    address=(
        rf"(?<![\w$.,:/-])(\d{{1,6}}[a-z]? (?:{_STREET_WORD} ){{1,4}}{_STREET}\b"
        rf"(?: [ns][ew]\b)?{_UNIT}"
        rf"(?:\.?(?:,?\s+[a-z][a-z.'-]*+){{1,5}}?,? +{_POSTCODE}|\.?,? +{_POSTCODE}"
        rf"|(?:\.?, {_TOWN}(?: {_TOWN})?){{1,2}})?)"
    ),
)


_WHICH = (
    r"(?:(?:little|big|older|younger|elder|oldest|eldest|youngest|baby|twin|best|close|good|dear"
    r"|new|lovely|teenage|pet|\w{1,6}[ -]year[ -]old) ){0,2}"
)

PEOPLE = People(
    speaker=r"(?:i|we)\b|i(?=m\b|ve\b)",
    pronouns=Table(
        ("he", r"he(?:\b|(?=s ))|(?=his )"),
        ("she", r"she(?:\b|(?=s ))|(?=her )"),
        ("who", r"(?<=, )who\b"),
    ),
    roles=Table(
        ("mother_in_law", r"mother[ -]in[ -]law"),
        ("father_in_law", r"father[ -]in[ -]law"),
        ("wife", r"wife"),
        ("husband", r"husband|hubby"),
        ("spouse", r"spouse"),
        ("partner", r"partner"),
        ("girlfriend", r"girl ?friend|gf"),
        ("boyfriend", r"boy ?friend|bf"),
        ("fiance", r"fianc[eé]e?"),
        ("parents", r"parents"),
        ("mother", r"mother|m[ou]m(?:my)?|mama"),
        ("father", r"father|dad(?:dy)?|papa"),
        ("sister", r"sister|sis"),
        ("brother", r"brother"),
        ("son", r"son|boy(?<=my boy)|boy(?<=little boy)"),
        ("daughter", r"daughter|girl(?<=little girl)"),
        ("child", r"child(?:ren)?|kids?(?<!kids(?= allergic))|toddler|baby"),
        ("grandmother", r"grand(?:mother|ma)|granny|nana"),
        ("grandfather", r"grand(?:father|pa|d?ad)"),
        ("grandson", r"grandson"),
        ("granddaughter", r"granddaughter"),
        ("aunt", r"aunt(?:ie)?"),
        ("uncle", r"uncle"),
        ("cousin", r"cousin"),
        ("niece", r"niece"),
        ("nephew", r"nephew"),
        ("friend", r"friend|buddy"),
        ("colleague", r"colleague|co-?worker"),
        ("boss", r"boss|manager|supervisor"),
        ("roommate", r"(?:room|flat|house)-?mate"),
        ("neighbour", r"neighbou?r"),
        ("doctor", r"doctor"),
        ("teacher", r"teacher"),
        ("assistant", r"assistant"),
        ("landlord", r"landl(?:ord|ady)"),
        ("dog", r"dog|puppy|pup"),
        ("cat", r"cat|kitten"),
        ("rabbit", r"rabbit|bunny"),
        ("bird", r"bird|parrot"),
        ("horse", r"horse"),
        ("hamster", r"hamster"),
        before=r"\b(?<!ex-)",
        after=r"(?:\b|(?=s (?:name|allergic|diabetic|vegan|vegetarian|pregnant)\b))"
        r"(?![ -]in[ -]law)",
    ),
    unmarked=r"m[ou]m|dad|grand[mp]a|hubby|wife|husband",
    my=rf"(?:my|our) {_WHICH}",
    of=(
        r"(?:'s|s(?= name)|his|her) (?!(?:an?|not|allergic|called|named|been|got|\d+|very|really"
        rf"|severely|also)\b|(?:{AILING}|{DIET}){DONE}){_WHICH}"
    ),
    introduced=(
        rf"\b(?:(?:my|our)(?<!g[ai]ve my)(?<!bought my)(?<!buy my)(?<!g[eo]t my)"
        r"(?<!sen[dt] my)(?<!ordered my)(?<!buying my)(?<!getting my)|(?:i|we)"
        rf"(?: have|'ve got| got| adopted| also have) an?) {_WHICH}"
    ),
    called=r",? (?:(?:who(?: is|'s)|is) )?(?:named|called(?! (?:me|you|us|the|to|in)\b)) ",
    beside=r"(?:,(?! \w+,? and (?:i|me)\b)| is)? \(?",
    is_my=rf"(?: is|'s|,) (?:my|our) {_WHICH}",
    parting=(
        r"(?:my \w+ and i|me and my \w+)(?: have| just)* (?:broke(?:n)? up|split up"
        r"|(?:got )?divorced)"
        r"|i(?:'ve| have| just)* (?:broke(?:n)? up with|split up with|divorced) my \w+\b(?!'s)"
    ),
    implied_speaker=False,
)
