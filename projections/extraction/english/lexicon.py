"""English word lists, and the pieces of pattern that several tables share."""

from afterlog.projections.extraction.patterns import one_of, word_set
from afterlog.projections.extraction.table_forms import Cue, Frame, Shape

JOB = one_of(
    r"nurse doctor physician surgeon dentist pharmacist paramedic midwife vet teacher professor"
    r" lecturer tutor student researcher engineer developer programmer designer architect analyst"
    r" manager director executive consultant accountant auditor banker trader lawyer attorney judge"
    r" solicitor paralegal writer author editor reporter translator interpreter photographer artist"
    r" painter illustrator actor actress singer dancer producer chef cook baker barista bartender"
    r" waiter waitress cashier clerk secretary receptionist assistant administrator officer soldier"
    r" firefighter pilot attendant driver trucker mechanic plumber carpenter welder builder farmer"
    r" contractor gardener florist cleaner janitor hairdresser barber stylist tailor coach trainer"
    r" instructor counsell?or worker realtor agent broker recruiter marketer sales(?:wo)?man nanny"
    r" salesperson entrepreneur founder freelancer owner(?<=business_owner) ceo cto cfo librarian"
    r" scientist therapist physiotherapist journalist chemist economist specialist psychiatrist"
    r" [a-z]{2,12}ologist [a-z]{2,12}ician dietitian nutritionist homemaker retiree caregiver"
    r" beekeeper bookkeeper pastor priest surveyor planner courier"
)
DIET = one_of(
    "vegan vegetarian pesc[ae]tarian flexitarian kosher halal keto ketogenic paleo plant-based"
    " teetotal gluten[_-]free dairy[_-]free sugar[_-]free low[_-]carb"
)
AILING = one_of(
    r"(?:type_(?:[12]|one|two)_|t[12]_|pre[_-]?)?diabetic asthmatic epileptic co?eliac pregnant"
    r" breastfeeding"
    r" ana?emic hypertensive autistic dyslexic colou?r[_-]?blind (?:legally_)?blind deaf disabled"
    r" hard_of_hearing (?:visually|hearing)[_-]impaired immunocompromi[sz]ed claustrophobic"
    r" [a-z]{3,12}[_-]intolerant wheelchair[_-]bound"
)
AILMENT = one_of(
    r"(?:type_(?:[12]|one|two)_|pre-?|gestational_)?diabetes asthma epilepsy hypertension gout ibs"
    r" (?:high|low)_(?:blood_pressure|cholesterol|blood_sugar) (?:rheumatoid_)?arthritis migraines"
    r" [a-z']{3,12}_(?:disease|syndrome|disorder|intolerance|cancer) cancer co?eliac crohn'?s adhd"
    r" (?:heart|kidney|liver|skin|thyroid|back|knee|joint)_(?:condition|problems?|issues|pain)"
    r" eczema psoriasis autism dyslexia insomnia anxiety depression ptsd ana?emia copd dementia"
    r" (?:motion|travel)_sickness acid_reflux sleep_apno?ea pacemaker hay_fever vertigo"
    r" (?:limited|reduced)_mobility hearing_loss sensitive_skin osteoporosis"
)
FOODSTUFF = one_of(
    "gluten dairy lactose (?:pea)?nuts? shellfish seafood pork beef meat alcohol sugar caffeine"
    " soy eggs? wheat salt msg"
)
_ALLERGEN = one_of(
    r"\w*nut \w*fish \w*berr(?:y|ie) \w*seed \w+(?:cillin|mycin|cycline|profen|caine) almond"
    " cashew pecan pistachio macadamia sesame mustard celery lupin sul(?:f|ph)ite sulfa milk"
    " cheese soya soybean corn oat barley rye yeast shrimp prawn crab lobster crustacean"
    " mollus[ck] oyster clam mussel scallop squid salmon tuna chicken fruit citrus kiwi banana"
    " mango peach apple pineapple orange cherr(?:y|ie) melon avocado tomato potato onion garlic"
    " mushroom pepper bean pea chickpea lentil legume chocolate honey cinnamon cilantro coriander"
    " gelatine? dye pollen grass ragweed dust mite mou?ld cat dog dander feather bee wasp sting"
    " latex nickel wool lanolin fragrance perfume adhesive aspirin codeine morphine iodine"
    " antibiotic nsaid"
)
ALLERGEN = rf"(?:{FOODSTUFF}|{_ALLERGEN}(?:e?s)?)"
ANIMAL = one_of(
    "dogs? pupp(?:y|ies) cats? kittens? rabbits? bunn(?:y|ies) hamsters? guinea_pigs? parrots?"
    " birds? budgies? (?:gold|pet_|tropical_)fish turtles? tortoises? snakes? lizards? geckos?"
    " ferrets? horses?"
    " pon(?:y|ies) chickens hens ducks goats? sheep bees pigeons retrievers? labradors? poodles?"
    " beagles? terriers? bulldogs? husk(?:y|ies) corgis? (?:german_)shepherds? pugs? spaniels?"
)
BELONGING = one_of(
    "car truck van suv motorcycle motorbike scooter bike bicycle e-bike boat kayak canoe house"
    " apartment flat condo cabin garden piano guitar violin camera drone laptop tablet treadmill"
    " telescope beehives? aquarium caravan campervan tractor"
    r" (?:iphone|ipad|macbook|pixel|galaxy|playstation|xbox|kindle|tesla|toyota|honda|ford|bmw"
    r"|audi|subaru|volvo)(?:_(?:pro|air|max|mini|model_\w|[a-z]?\d{1,3}|civic|corolla|camry))*"
)
PASTIME = one_of(
    "tennis golf chess football soccer basketball baseball volleyball badminton hockey rugby"
    " cricket squash poker piano guitar violin drums cello flute saxophone yoga pilates karate judo"
    " pottery crossfit ballet hiking running swimming cycling climbing fishing camping skiing"
    " surfing sailing kayaking jogging dancing birdwatching woodworking knitting"
)
LANGUAGE = one_of(
    "english spanish french german italian portuguese dutch russian polish ukrainian turkish greek"
    " arabic hebrew hindi urdu bengali chinese mandarin cantonese japanese korean vietnamese thai"
    " indonesian tagalog swedish norwegian danish finnish czech romanian hungarian farsi swahili"
)
TIER = one_of("gold silver bronze platinum diamond premium basic vip prime elite guest")
SIZE = (
    r"(?:(?:us|uk|eu) ?)?\d{1,2}(?:\.5)?(?: ?(?:us|uk|eu|wide))?|\d\d ?x ?\d\d"
    r"|(?:extra[ -]|x{1,3}-?)?(?:small|large)|medium|x{0,3}[sl]|m|[2-5]xl"
)


ALSO_NAMES = word_set(
    "will may mark bill grace hope joy long young white brown black green gray price day best"
    " love rich sunny april june an do so he park hall king"
)

COMMON = ALSO_NAMES | word_set(
    """
    a about above absolutely account actually address after afternoon again ago ah all allergic
    almost alone already alright also always am and angry annoyed another any anyone anything are
    around as ask at available away awesome awful back bad be because been before being below better
    big both bought boots bronze broken busy but buy by bye call called calling came can can't
    cancel cannot cant card case certainly change changed check checking city class code come
    concerned confused cool correct could country course curious current currently customer damaged
    days delivery did didn't different disappointed does doesn't doing don't done dont down due each
    else email enough even evening ever every everyone everything exactly excellent fear few file
    find fine first for forgot free from frustrated full get getting give given glad go going gold
    gone good got great guess guest had haha happy has have haven't having hello help her here hers
    hey hi him his hmm hold home hours house how i i'd i'll i'm i've id if im important in incorrect
    info interested into is isn't issue it it's item its jacket jeans just keep kind know last late
    later less let level like likewise listed little lol look looking lost lot mad made mail make
    many maybe me mean member membership mine minute missing misspelled moment money more morning
    most much must my nah name need never new next nice night no nobody none nope not nothing now
    number of off office oh ok okay old on once one online only oops or order other our out over
    package password pay payment people per perfect phone platinum please premium pretty private
    problem product promo provide question quite rather ready really refund remember remote return
    ridiculous right sad said same say sec second see send sent service shipping shirt shopping
    should sick silver since size some someone something soon sorry sounds spelled status still
    store stuck subscription such support sure take tell terrible than thank thanks that that's
    thats the their them then there these they thing things think this those though through thx time
    tired to today tomorrow too totally town tracking true try trying two um unable unacceptable
    under understood unfortunately unhappy unknown unsure until up upset urgent us use used user
    username usually very vip wait waiting want was wasn't way we week weekends well went were what
    what's when where which while who why with without won't wondering work working worried would
    wow wrong ya yeah year yep yes yesterday yet you your yours yup she ours theirs myself
    anybody everybody somebody skin body family baby seems looks feels type kids customers
    monday tuesday wednesday thursday friday saturday sunday january february march july august
    september october november december christmas
    american british canadian australian english irish scottish french german italian spanish dutch
    mexican brazilian chinese japanese korean indian russian polish swedish greek turkish asian
    african european muslim jewish catholic hindu buddhist vegan vegetarian diabetic
    """
)


def ended(attribute: str, shape: Shape) -> Frame:
    return Frame(attribute, shape, cues=Cue.ENDED)


ALLERGY, CONDITION = Frame("allergy", "items"), Frame("condition", "term")
DIET_KEPT, HOME, JOB_HELD = Frame("diet", "term"), Frame("home", "proper"), Frame("job", "exact")
EMPLOYER, BUDGET = Frame("employer", "proper"), Frame("budget", "money")
ADDRESS, MEMBERSHIP = Frame("address", "address"), Frame("membership", "term")

DONE = (
    r"(?=$|[,)]| (?:and|but|so|at|in|for|with|who|by|now|from|on|i|since|here|too|as|any|over"
    r"|btw|tbh|lol|atm|tho|fyi|last)\b)"
)
TITLE = (
    rf"((?:(?!(?:of|the|an?|to|for|with|bad|good|new|former|big|great|excellent|terrible|amazing"
    rf"|avid)\b)[a-z-]+ ){{0,3}}{JOB})"
)
COUNT = r"(?:an?|one|two|three|four|five|six|\d{1,2}|some|several|a (?:few|couple of))"
ADJECTIVES = r"(?:(?!(?:of|for|about|with|my|your|the|to|no|on|in|hot)\b)[a-z0-9-]+ ){0,2}?"
SEVERE = (
    r"(?:an? )?(?:(?:very|really|severe|serious|mild|bad|slight|strong|chronic|terrible|deadly"
    r"|life-threatening|known|strict) ){0,2}+"
)
_CAUSE = (
    r"(?!(?:an?|the|no|not|never|had|any|some|few|zero|many|several|multiple|about|with|of|for|to"
    r"|severe|serious|mild|bad|possible)\b)[a-z]+"
)
AN_ALLERGY = rf"{SEVERE}((?:{_CAUSE},? ){{0,4}}{_CAUSE}) allerg(?:y|ies)"
IS = (
    r"(?: is|'s|(?<=budget)s| are|:| =| would be| should be| will be| remains)"
    r"(?: still)?(?! not| no\b)"
)
IS_NOW = (
    r"(?:(?: is|'s) (?:now|actually)|(?: is not| isn'?t) \S+ it'?s|(?: was"
    r"| used to be) \S+ but (?:now it'?s|it'?s now)"
    r"|(?: has| have|'s)? (?:just )?(?:changed|(?:been )?(?:increased"
    r"|raised|cut|reduced)|(?:gone|went) (?:up|down)|dropped|doubled|halved)(?: from \S+)?(?: to"
    r"|:))"
)
PRICE = r"(?:[$€£¥]\d|\d[\d.,]*k? ?(?:dollars|bucks|euros?|pounds|quid|usd|eur|gbp|yuan))"
HOUSING = r"(?:an? (?:\w+ ){0,2}(?:flat|apartment|house|town|village|suburb) (?:in|of|called) )?"
YEARS = r"(\d{1,2}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -][a-z]{3,5})?)"
A_DIET = (
    rf"{SEVERE}(?!(?:an?|the|my|new|this)\b)([a-z-]+(?:,? (?:and )?[a-z-]+){{0,3}}?) (?:diet"
    rf"|lifestyle(?<=an lifestyle))"
)
