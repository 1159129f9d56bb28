"""How English sentences divide, and the small words that change what a clause means."""

from afterlog.projections.extraction.patterns import Table, one_of
from afterlog.projections.extraction.tables.syntax import Cue, Mood, Syntax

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
