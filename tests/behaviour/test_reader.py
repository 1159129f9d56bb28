"""The learned reader, as a user meets it: on live turns, on imports, and after an erasure."""

CHAT = [
    {"role": "user", "content": "Hola, soy celíaca y mi pedido es el 66120457", "id": "m1"},
    {"role": "assistant", "content": "¿Me indica su dirección de entrega?", "id": "m2"},
    {"role": "user", "content": "Calle Olmo 12, 3º B, 28012 Madrid", "id": "m3"},
    {"role": "user", "content": "El paquete llegó roto", "id": "m4"},
]
FACTS = {
    ("user", "condition", "celíaca"),
    ("user", "order_id", "66120457"),
    ("user", "address", "Calle Olmo 12, 3º B, 28012 Madrid"),
    ("order:66120457", "status", "damaged"),
}
SMALL_TALK = [{"role": "user", "content": "Gracias"}] * 120


def known(memory, user, **options):
    return {(f.about, f.attribute, f.value) for f in memory.facts(user=user, **options)}


def test_facts_are_there_when_add_returns_with_the_words_that_they_came_from(memory, user):
    for message in CHAT:
        memory.add(message, user=user, session="s")
    assert known(memory, user) == FACTS
    (evidence,) = memory.facts(user=user, attribute="condition")[0].evidence
    assert (evidence.quote, evidence.rule) == ("celíaca", "reader.condition")


def test_a_read_first_reads_what_a_bulk_add_left_unread(memory, user):
    memory.add(CHAT + SMALL_TALK, user=user, session="s")
    context = memory.context("¿A qué dirección va?", user=user, session="other")
    assert "Calle Olmo 12" in context.text
    assert context.warnings == []
    assert known(memory, user) == FACTS
    assert memory.replay(context.receipt).text == context.text


def test_a_bulk_add_is_read_in_the_background(memory, user):
    memory.add(CHAT + SMALL_TALK, user=user, session="s")
    memory.sync()
    assert memory.status().lag["readings"] == 0
    found = memory.tenant.facts(attribute="condition")
    assert (f"user:{user}", "celíaca") in {(fact.customer, fact.value) for fact in found.items}


def test_a_late_reading_takes_back_what_the_rules_misread_and_keeps_the_order(memory, user):
    turns = ["I moved to Gmail", "mi correo es ana@uno.example", "My email is ana@two.example"]
    same_time = [{"role": "user", "content": text, "at": "2026-03-02T09:00Z"} for text in turns]
    memory.add(same_time + SMALL_TALK, user=user, session="s")
    history = memory.facts(user=user, history=True)
    assert sorted((fact.value, fact.status, len(fact.evidence)) for fact in history) == [
        ("ana@two.example", "active", 1),
        ("ana@uno.example", "superseded", 1),
    ]


def test_forgetting_a_message_takes_what_later_turns_were_read_to_say_of_it(memory, user):
    for name, bulk in ((f"{user}-live", []), (f"{user}-late", SMALL_TALK)):
        memory.add(CHAT + bulk, user=name, session="s")
        assert known(memory, name) == FACTS
        memory.forget("m1", user=name)
        assert known(memory, name, history=True) == {f for f in FACTS if f[1] == "address"}
