"""Everyday English words, which are not taken for names."""

from afterlog.projections.extraction.patterns import word_set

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
