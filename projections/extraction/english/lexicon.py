"""English word lists, for the predicates that are too loose to trust with any word."""

from afterlog.projections.extraction.patterns import one_of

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
