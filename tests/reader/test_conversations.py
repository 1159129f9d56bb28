"""Each line is a conversation and the facts that it leaves active. The agent's turns start >."""

import pytest

from afterlog import Memory

CASES = """
hey its noor haddad, my pakage 71830264 nver came => name=noor haddad; order_id=71830264; status=not delivered
fyi im alergic to hazelnuts => allergy=hazelnuts
えびアレルギーです => allergy=えび
<p>I'm allergic to celery</p> => allergy=celery
so we finally moved, address is now 6 Tanner Row, Flat 2, York YO1 6JB. thx => address=6 Tanner Row, Flat 2, York YO1 6JB
我的新地址是北京市朝阳区建国路88号SOHO现代城A座1203室 => address=北京市朝阳区建国路88号SOHO现代城A座1203室
以后都发到南京市玄武区北京东路41号吧 => address=南京市玄武区北京东路41号
>Any seat preference? || window => seat=window
never phone me, email only pls => contact_channel=email; refused_channel=phone
my booking ref is PL4W9Z => booking_id=PL4W9Z
>Best number for you? || um six one seven five five five zero one nine four => phone=+16175550194
>Your email? || ivo underscore maes at post dot example => email=ivo_maes@post.example
order 30918842 || >I can't find it. || oops, 30918824 => order_id=30918824
My name is Ola Brandt || I got married, so it's Ola Reyes from now on => name=Ola Reyes
My name is Ola Brandt || Thanks for your help.⏎⏎Regards,⏎Ola => name=Ola Brandt
>Someone from billing will ring you on Monday. => commitment=callback
>Nous vous rembourserons 35 € d'ici vendredi. => commitment=refund
soy celíaca y mi pedido es el 66120457 => condition=celíaca; order_id=66120457
meine neue Nummer ist 0171 5550142 => phone=01715550142
Please get back to me.⏎⏎Best wishes,⏎Ola Brandt⏎+44 7700 900123 => name=Ola Brandt; phone=+447700900123
My address is 4 Elm Road, Bath || Thanks⏎⏎> My address is 9 Oak Lane, Derby => address=4 Elm Road, Bath
someone texted me "this is your bank, call me on 212-555-0188". real? =>
I moved to Gmail =>
I live in Room 5 =>
I'm vegan next week =>
I want a refund, if it doesn't arrive =>
My sister said, my email is ana@post.example =>
window =>
I live in Paris. Just kidding! =>
我对花生过敏吗 =>
小雨对花生过敏 => allergy=花生
>I'll refund the $40 || >The refund hasn't been processed yet => commitment=refund
>I'll look into the refund =>
>Votre dossier porte le numéro SAV-40211. => ticket_id=SAV-40211
I'm Karim Belhadj || Thanks, got it.⏎⏎Best,⏎KB => name=Karim Belhadj
>Your handler will telephone you on Tuesday. => commitment=callback
>I've cancelled it, and £31 will be back on your card by Friday. => commitment=refund
>I'll put a $5 credit on your account once we finish chatting. => commitment=credit
>If the depot confirms it, we may refund you. =>
>And the address? || um, forty two Alder Grove, Wigan => address=42 Alder Grove, Wigan
>请问您多大年纪？ || 四十三了 => age=43
>方便提供保单号吗？ || PB7720-104455 => account_id=PB7720-104455
>What name is it under? || Halliday => name=Halliday
>What name is it under? || Sorry =>
>Your date of birth? || 03.11.1918 || haha no. 03.11.1981 => birthday=03.11.1981
hallo hier ist jonas weidner, mein pakt 55810273 is nie angekomen => name=jonas weidner; order_id=55810273; status=not delivered
ojo q soy alergica al sesamo => allergy=sesamo
<div>Ich bin gegen Haselnüsse allergisch</div> => allergy=Haselnüsse
enfin déménagé, l'adresse c'est maintenant 9 rue des Ormes, 44000 Nantes. merci => address=9 rue des Ormes, 44000 Nantes
mudei, agora o endereço é Rua Piauí, 310, ap 52, Londrina. vlw => address=Rua Piauí, 310, ap 52, Londrina
>Haben Sie einen Sitzplatzwunsch? || Gang => seat=Gang
nada de llamadas, solo correo porfa => contact_channel=correo; refused_channel=llamadas
ma référence de réservation est ZK7P2M => booking_id=ZK7P2M
>¿Su teléfono? || eh seis uno dos, cinco cinco cinco, cero uno cuatro => phone=612555014
>お名前とお電話番号をお願いします。 || 川島陽子です。ゼロハチゼロの、ニーサンヨンゴーの、あー、ロクナナハチキュー => name=川島陽子; phone=08023456789
>Votre e-mail ? || lea point roux arobase courrier point example => email=lea.roux@courrier.example
Bestellung 48810273 || >Die finde ich nicht. || ups, 48810237 => order_id=48810237
Me llamo Ana Ferrer || me casé, así que ahora soy Ana Molina => name=Ana Molina
>Jemand aus der Buchhaltung ruft Sie am Montag an. => commitment=callback
>Um técnico vai à sua casa na sexta. => commitment=visit
je suis diabétique et ma commande est la 77120458 => condition=diabétique; order_id=77120458
o meu novo número é 912 555 014 => phone=912555014
Merci de me tenir au courant.⏎⏎Cordialement,⏎Hugo Marchand⏎+33 6 39 98 12 45 => name=Hugo Marchand; phone=+33639981245
Danke!⏎⏎Am 3. Mai 2026 schrieb Dana Roth:⏎> Meine E-Mail ist dana@shop.example =>
Dziękuję⏎⏎--- Przekazana wiadomość ---⏎Od: Jan Bąk <jan@auto.example>⏎Mój numer: 601 555 014 =>
me llegó un sms "somos su banco, llame al 912 555 018". es real? =>
Ich bin zu Outlook gewechselt =>
j'habite dans la chambre 12 =>
a partir del mes que viene seré vegano =>
Wenn es nicht kommt, will ich mein Geld zurück =>
Mi hermano me dijo: mi correo es leo@post.example =>
我妹妹说，我的邮箱是 li@post.example =>
>I'll reset the password and send you a new one to use. =>
ok generate a new one =>
我想从颐和园打车到北京南站，告诉我车型和车牌 => request=taxi
Pouvez-vous m'appeler un taxi pour l'aéroport ? => request=taxi
My address is 41 Birch Lane, Ely || sorry typo, 14 => address=14 Birch Lane, Ely
>And the address? || uh, seventy, seven zero, Mill Road => address=70 Mill Road
>Your name? || its Dunne. Aoife Dunne => name=Aoife Dunne
>When did you buy it? || March 3, 2025 =>
>How would you like to return it? || by mail =>
>Your number? || oh seven seven double oh, nine double oh, two seven five, no sorry, two five seven => phone=07700900257
>And the booking reference? || it's kilo seven papa two x-ray delta => booking_id=K7P2XD
>Order 5530172 left the depot this morning. => order_id=5530172
>What's your daughter's name? || Maren =>
my order still hasn't arrived || 4471-20983 => status=not delivered; order_id=4471-20983
Bitte ändern Sie meine Lieferadresse || >Ich ändere das noch heute. => request=address_change; commitment=address_change
Necesito la factura de marzo || >Se la enviaremos mañana. => request=invoice; commitment=invoice
mi pedido ha llegado roto => status=damaged
>Préférez-vous un remboursement ou un échange ? || oui =>
""".strip().splitlines()  # noqa: E501


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("store"), embedder="none") as memory:
        yield memory


def facts(memory, conversation, **options):
    user = f"user-{abs(hash(conversation))}"
    for turn in map(str.strip, conversation.replace("⏎", "\n").split("||")):
        role = "assistant" if turn.startswith(">") else "user"
        memory.add({"role": role, "content": turn.removeprefix(">")}, user=user, session="s")
    return memory.facts(user=user, **options)


@pytest.mark.parametrize("case", CASES)
def test_a_conversation_leaves_these_facts_and_no_others(memory, case):
    conversation, expected = case.split("=>")
    found = {f"{fact.attribute}={fact.value}" for fact in facts(memory, conversation)}
    assert found == set(filter(None, map(str.strip, expected.split(";"))))


@pytest.mark.parametrize(
    ("promise", "amount", "currency"),
    [
        ("Nous vous rembourserons 1 035,50 € d'ici vendredi.", "1035.50", "EUR"),
        ("Wir erstatten Ihnen die 1.200 € bis Freitag.", "1200", "EUR"),
        ("Le devolveremos los 40 euros el viernes.", "40", "EUR"),
        ("Vamos estornar R$ 89,90 até sexta-feira.", "89.90", "BRL"),
        ("金曜日までに3,000円を返金いたします。", "3000", "JPY"),
    ],
)
def test_a_promise_has_its_amount_and_date(memory, promise, amount, currency):
    (fact,) = facts(memory, f">{promise}")
    assert fact.details == {"action": "refund", "amount": amount, "currency": currency}
    assert fact.due.strftime("%A") == "Friday"


def test_a_pronoun_means_the_relative_last_spoken_of(memory):
    talk = "Busco un regalo para mi hermana, tiene 30 años || Ella es alérgica al látex"
    found = {(fact.about, fact.value) for fact in facts(memory, talk, attribute="allergy")}
    assert found == {("sister", "látex")}


def test_the_model_alone_never_ends_a_constraint(memory):
    talk = "Soy alérgica a las nueces || Al final no soy alérgica a las nueces"
    assert [(f.value, f.status) for f in facts(memory, talk, history=True)] == [
        ("nueces", "pending")
    ]


def test_consent_in_another_language_is_a_plain_yes_and_can_be_taken_back(memory):
    def consents(*replies):
        talk = " || ".join(
            [">Die Gebühr beträgt 30 €. Darf ich Ihre Karte damit belasten?", *replies]
        )
        return [fact.value for fact in facts(memory, talk, kind="authorisation")]

    assert consents("Ja, bitte") == ["charge"]
    assert consents("Ja, aber nur wenn der Flug sicher ist") == []
    assert consents("Ja, bitte", "Halt, nein, bitte doch nichts abbuchen") == []


LEEDS, BEIJING = "14 Birch Close, Leeds LS6 2AB", "北京市朝阳区建国路88号1203室"


@pytest.mark.parametrize(
    ("given", "then", "right"),
    [
        (LEEDS, "Actually we're at number 41, not 14.", "41 Birch Close, Leeds LS6 2AB"),
        (LEEDS, "oops, house number 41", "41 Birch Close, Leeds LS6 2AB"),
        (LEEDS, "Sorry, 41 Birch Close", "41 Birch Close, Leeds LS6 2AB"),
        (LEEDS, "It's Birch Road, not Birch Close, sorry", "14 Birch Road, Leeds LS6 2AB"),
        (LEEDS, "Sorry, it's flat 2.", f"{LEEDS}, flat 2"),
        (LEEDS, "Sorry, postcode is LS6 2BA", "14 Birch Close, Leeds LS6 2BA"),
        (LEEDS, "I moved, it's now 5 Elm Street, York", "5 Elm Street, York"),
        (LEEDS, "Sorry, I meant 2 lamps, not 14", LEEDS),
        (LEEDS, "The driver left it at flat 9 last time", LEEDS),
        ("Lindenstraße 5, 50674 Köln", "Hausnummer 15, nicht 5.", "Lindenstraße 15, 50674 Köln"),
        ("Calle Mayor 12, Madrid", "Perdón, es el número 21, no el 12.", "Calle Mayor 21, Madrid"),
        (BEIJING, "不好意思，是1302室", "北京市朝阳区建国路88号1302室"),
        (BEIJING, "写错了，是3号楼2单元501", BEIJING),
        (BEIJING, "15号之前能到吗", BEIJING),
    ],
)
def test_a_part_of_an_address_is_worked_into_the_whole(memory, given, then, right):
    found = facts(memory, f">Your address? || {given} || >OK. || {then}")
    assert [fact.value for fact in found if fact.attribute == "address"] == [right]


def test_a_correction_of_what_the_agent_has_said_since_is_not_of_the_address(memory):
    found = facts(memory, f"My address is {LEEDS} || >The dress in size 14? || sorry, 16 not 14")
    assert [fact.value for fact in found if fact.attribute == "address"] == [LEEDS]


def test_an_address_that_nobody_asked_for_waits_to_be_confirmed(memory):
    found = facts(memory, "Korbmacherstr. 32, 10439 Berlin", history=True)
    assert [(fact.attribute, fact.status) for fact in found] == [("address", "pending")]


def test_a_part_that_comes_too_late_waits_and_leaves_the_address(memory):
    memory.add(f"My address is {LEEDS}", user="late", session="monday")
    memory.add("Actually we're at number 41, not 14.", user="late", session="friday")
    found = memory.facts(user="late", history=True)
    assert {(f.value, f.status) for f in found} == {(LEEDS, "active"), ("number 41", "pending")}


def test_a_mended_address_goes_with_the_message_that_gave_the_rest(memory):
    said = [f"My address is {LEEDS}", "Actually we're at number 41, not 14."]
    first, _ = memory.add(said, user="forgetful").ids
    assert [fact.value for fact in memory.facts(user="forgetful")] == [LEEDS.replace("14", "41")]
    memory.forget(first, user="forgetful", wait=True)
    assert "Birch" not in str(memory.facts(user="forgetful", history=True))
    assert "Birch" not in memory.context("What is the address?", user="forgetful").text


@pytest.mark.parametrize(
    ("asked", "reply", "state"),
    [
        ("I want a refund", "I've submitted your refund request.", "approved"),
        ("I want a refund", "I've issued the refund, as you requested.", "fulfilled"),
        ("我的订单KX-70315里的水壶漏水，想换一个。", "很抱歉！已为您登记水壶换货。", "approved"),
        ("我要退款", "已为您退款。", "fulfilled"),
        ("Quiero un reembolso", "He registrado su solicitud de reembolso.", "approved"),
        ("返金をお願いします", "返金を受け付けました。", "approved"),
    ],
)
def test_a_request_that_is_only_on_record_is_not_fulfilled(memory, asked, reply, state):
    found = facts(memory, f"{asked} || >{reply}")
    assert [fact.state for fact in found if fact.attribute == "request"] == [state]
