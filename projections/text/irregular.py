"""English forms that a suffix stemmer cannot bring back to their base.

People ask "what did I buy?" about "I bought". Forms that are also other common words (left, saw,
rose, bit) are not listed.
"""

_FAMILIES = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hear heard, hold held,
    keep kept, knife knives, know knew known, lead led, lend lent, lose lost, make made, man men,
    mean meant, meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see seen,
    sell sold, send sent, shelf shelves, sing sang sung, sit sat, sleep slept, speak spoke spoken,
    spend spent, stand stood, steal stole stolen, swim swam, take took taken, teach taught,
    tear tore torn, tell told, think thought, throw threw thrown, tooth teeth,
    understand understood, wake woke, wear wore worn, wife wives, win won, woman women,
    write wrote written
"""

BASE_FORMS = {form: base for base, *forms in map(str.split, _FAMILIES.split(",")) for form in forms}
