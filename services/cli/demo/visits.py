"""The customers of a shop that sells things for the home. All of them are made up."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from afterlog.api.base import Call
from afterlog.api.erasure import Erase
from afterlog.api.facts import Remember
from afterlog.api.feedback import Verdict
from afterlog.api.links import Handover, LinkVisitor


@dataclass(frozen=True)
class Customer:
    text: str


@dataclass(frozen=True)
class Agent:
    """It is given a context for the customer's last words, and its reply names the receipt."""

    text: str
    budget: int = 700


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: dict[str, Any]
    result: dict[str, Any]


@dataclass(frozen=True)
class Rating:
    """Of the context that the agent was last given."""

    verdict: Verdict
    comment: str | None = None


@dataclass(frozen=True)
class Marked:
    """A support lead makes an example of these words in the customer's last message."""

    words: str
    attribute: str


class Do:
    """A call by the shop's own systems. A `timedelta` among its arguments counts from then."""

    def __init__(self, call: type[Call[Any]], **arguments: Any) -> None:
        self.call = call
        self.arguments = arguments


Step = Customer | Agent | Tool | Rating | Marked | Do


class Visit:
    def __init__(
        self, user: str, days_ago: float, case: str, *steps: Step, channel: str = "chat"
    ) -> None:
        self.user = user
        self.ago = timedelta(days=days_ago)
        self.session = case
        self.steps = steps
        self.channel = channel


def _order(number: str, status: str, *things: str) -> Tool:
    """As wordy as a real order system's answer."""
    stops = ("packed", "collected", "at the depot", "sorted", "on the van")
    result: dict[str, Any] = {
        "order_id": number,
        "status": status,
        "items": [
            {"name": name, "quantity": 1, "warehouse": "north", "returnable": True, "care": _CARE}
            for name in things
        ],
        "scans": [{"step": stop, "carrier": "Swiftline", "note": _SCAN} for stop in stops],
    }
    return Tool("get_order", {"order_id": number}, result)


_CARE = "Wipe with a soft dry cloth, keep away from direct heat, and recycle the packaging."
_SCAN = "Scanned by the carrier with no exception reported; the estimate for delivery is unchanged."

_NORA = [
    Visit(
        "nora", 52, "lamp-order",
        Customer("Hello, my name is Nora Lindqvist. Has order ORD-482913 shipped?"),
        _order("ORD-482913", "packed", "desk lamp", "linen shade", "warm bulb"),
        Agent("It is packed and leaves today. Could you confirm where it should go?"),
        Customer("My address is 14 Old Mill Lane, Bristol"),
        Agent("Thank you. And where can we send the tracking link?"),
        Customer("My email is nora@oldmill.example"),
        Agent("All set. The link is on its way."),
        Rating("helpful"),
    ),
    Visit(
        "nora", 34, "a-present",
        Customer("My sister Ingrid is getting married, and I need a present."),
        Agent("How lovely! Is there anything to steer clear of?"),
        Customer("Ingrid is allergic to wool. She loves ceramics."),
        Agent("Then the stoneware dinner set may suit her. How much would you like to spend?"),
        Customer("My budget is £120"),
        Agent("The set for four is £110."),
        Customer("Make the budget £180"),
        Agent("Then the set for six fits, at £165."),
        Rating("helpful"),
    ),
    Visit(
        "nora", 16, "cracked-shade",
        Customer("The lamp from order ORD-482913 has a cracked shade. I want a replacement."),
        _order("ORD-482913", "delivered", "desk lamp", "linen shade", "warm bulb"),
        Agent("I am sorry about that. I'll send a new shade within 3 days."),
        Customer("Thanks. Which address will it go to?"),
        Agent("It will go to 14 Old Mill Lane, Bristol."),
        Rating("wrong", "The shade went to her old address, and came back."),
        channel="email",
    ),
    Visit(
        "nora", 6, "moved-house",
        Customer("The shade never came. I moved last month!"),
        Agent("I am sorry, we had not heard. Where are you now?"),
        Customer("My new address is 82 Harbour Street, Leeds"),
        Agent("Thank you. It will go to 82 Harbour Street from now on."),
        Do(Handover, session="moved-house", to="returns desk", reason="A parcel went astray"),
        Do(
            Remember, attribute="lesson", kind="lesson", many=True,
            value="Read the address back before sending a replacement: people move between orders.",
        ),
    ),
    Visit(
        "nora", 0.02, "any-news",
        Customer("Any news on the shade? Also, my new email is nora@lindqvist.example"),
        _order("ORD-482913", "replacement on the van", "linen shade"),
        Agent("It is on the van to Harbour Street, and I have noted the new e-mail address."),
    ),
]  # fmt: skip

_WEI = [
    Visit(
        "wei", 41, "买水壶",
        Customer("你好，我叫林伟，我的订单KX-70315发货了吗？"),
        _order("KX-70315", "shipped", "电水壶", "玻璃茶杯"),
        Agent("已经发货了。方便留一个联系电话吗？"),
        Customer("我的手机号是13800138000"),
        Agent("好的，已经记下了。"),
        Customer("我女朋友叫小雨，小雨对花生过敏，礼盒里不要放坚果。"),
        Agent("明白，礼盒里只放茶点。"),
        Rating("helpful"),
    ),
    Visit(
        "wei", 9, "水壶漏水",
        Customer("上次买的水壶漏水，我想换货。"),
        _order("KX-70315", "delivered", "电水壶", "玻璃茶杯"),
        Agent("很抱歉！我们会在三天内给您补发。"),
        Customer("我搬到杭州了，请寄到新家。"),
        Agent("好的，会寄到杭州。"),
        Do(
            Remember, attribute="lesson", kind="lesson", many=True,
            value="水壶漏水多半是密封圈没装好，先请顾客检查密封圈，再安排换货。",
        ),
    ),
    Visit(
        "wei", 0.1, "换货进展",
        Customer("我上周说的水壶，换货有进展吗？"),
        Agent("我查到您的换货申请了，马上帮您催一下。", budget=150),
    ),
]  # fmt: skip

_OTHERS = [
    Visit(
        "amara", 28, "sofa-delivery",
        Do(Remember, attribute="phone", value="+44 20 7946 0958"),
        Customer("I'm Amara Okafor. When does the sofa in order ORD-517204 arrive?"),
        _order("ORD-517204", "shipped", "three-seat sofa", "footstool", "cushions"),
        Agent("On Thursday morning."),
        Customer("I live on the fourth floor, and I prefer morning deliveries."),
        Agent("I have told the carrier."),
        Rating("helpful"),
    ),
    Visit(
        "amara", 1.2, "footstool",
        Customer("The footstool is missing. My phone number is +44 7700 900461"),
        Agent("I am sorry. Someone from the warehouse will be in touch."),
        channel="phone",
    ),
    Visit(
        "tomas", 21, "rug-refund",
        Customer("My name is Tomas Herrera. I want a refund for order ORD-493377, the rug sheds."),
        _order("ORD-493377", "delivered", "jute rug", "underlay"),
        Agent("That should not happen. Do you have a club card?"),
        Customer("Yes, it says HOME/77/GOLD on the back."),
        Agent("Thank you, that covers the collection."),
        Do(
            Remember, attribute="commitment", value="Refund £89 for the jute rug",
            kind="commitment", state="open", due=timedelta(days=10),
        ),
    ),
    Visit(
        "tomas", 2.4, "club-points",
        Customer("Do I still get points on my club card?"),
        Agent("Could you give me the card's number?"),
        Rating("missed", "He gave his club card three weeks ago, and was asked for it again."),
    ),
    Visit(
        "visitor-7f3a", 12, "browsing",
        Customer("Do you have bedding without feathers? I'm allergic to down."),
        Agent("Yes, the whole bamboo range is free of it."),
    ),
    Visit(
        "priya", 11.9, "signed-in",
        Do(LinkVisitor, visitor="visitor-7f3a"),
        Do(Remember, attribute="address", value="5 Larch Close, Reading"),
        Customer("Hi, I'm Priya Raman. I have just placed order ORD-530118."),
        _order("ORD-530118", "packed", "bamboo duvet", "two pillows"),
        Agent("I see it. Both the duvet and the pillows are free of down."),
        Rating("helpful"),
    ),
    Visit(
        "priya", 3.1, "pillow-cases",
        Customer("My address is 21 Canal Walk, Oxford"),
        Agent("That differs from the one on your account, so a colleague will check it."),
        Customer("Fine. The card is HOME/12/SILVER, if that helps."),
        Agent("It does, thank you."),
    ),
    Visit(
        "fang", 4.5, "餐桌尺寸",
        Customer("我叫陈芳，想买一张餐桌，预算是3000元。"),
        Agent("好的，您喜欢什么材质？"),
        Customer("我喜欢实木的，我不喜欢玻璃桌面。"),
        Agent("那推荐这款橡木折叠桌，2680元。"),
        Rating("helpful"),
    ),
    Visit(
        "jonas", 19, "candles",
        Customer("My name is Jonas Weber, and I love beeswax candles."),
        Agent("They are back in stock next week."),
    ),
    Visit(
        "jonas", 7.3, "opening-hours",
        Customer("Is there parking at the showroom?"),
        Agent("Yes, behind the building."),
        Customer("Good. My care plan is Sofa Shield, by the way."),
        Marked("Sofa Shield", "care_plan"),
    ),
    Visit(
        "olu", 25, "closing-account",
        Customer("Please close my account, and delete all that you hold on me."),
        Agent("Of course. It will be gone today."),
        Do(Erase),
    ),
]  # fmt: skip

_FIRST_MAIL = """Hello,

The mirror from order ORD-541806 arrived with a scratched frame. I would like a replacement.

Kind regards,
Helen Marsh
+44 7700 900872"""
_REPLY = """Dear Ms Marsh,

I am sorry about the frame. We'll send a new mirror within 5 days. Where should it go?

The support desk, 1 Depot Way, Leeds"""
_QUOTED_REPLY = "\n".join(f"> {line}" for line in _REPLY.splitlines())
_SECOND_MAIL = f"""My address is 7 Quarry Bank, Sheffield. I am on the Home Care Plus plan.

Helen

On Tuesday, the support desk wrote:
{_QUOTED_REPLY}"""

_BY_MAIL_AND_PHONE = [
    Visit(
        "helen", 5.2, "scratched-mirror",
        Customer(_FIRST_MAIL),
        Agent(_REPLY),
        Customer(_SECOND_MAIL),
        Marked("Home Care Plus", "care_plan"),
        Agent("Thank you. It will go to 7 Quarry Bank."),
        channel="email",
    ),
    Visit(
        "dev", 1.6, "wardrobe-call",
        Agent("Support desk, hello. Who am I speaking to?"),
        Customer("uh hi yeah this is Dev Malhotra, um, it's about a wardrobe"),
        Agent("Of course. Could you read me the order number?"),
        Customer("sure it's five five two, eight one, uh, nine four"),
        Agent("Thank you. And the best number to call you back on?"),
        Customer("oh seven seven double oh nine double oh three one eight"),
        Agent("Got it. Assembly is forty pounds."),
        Customer("hang on, I'm on the Assembly Max plan so that should be free"),
        Agent("You are right, I am sorry. It is free."),
        Rating("missed", "His care plan was not in the context, and he was quoted a fee."),
        channel="phone",
    ),
]  # fmt: skip

_ABROAD = [
    Visit(
        "lucia", 8.1, "vajilla-rota",
        Customer("Hola, me llamo Lucía Ferrer. Mi pedido es el 66120457 y llegó roto."),
        Agent("Lo siento mucho. ¿Me indica su dirección de entrega?"),
        Customer("Calle Olmo 12, 3º B, 28012 Madrid"),
        Agent("Gracias. ¿Tiene algún plan de protección?"),
        Customer("Sí, tengo el plan Hogar Total."),
        Marked("Hogar Total", "care_plan"),
    ),
    Visit(
        "katrin", 3.7, "bettwaesche",
        Customer("Guten Tag, mein Name ist Katrin Vogel. Ich bin allergisch gegen Latex."),
        Agent("Danke, Frau Vogel. Die Matratze Nordlicht enthält kein Latex."),
        Customer("Gut. Ich habe den Tarif Home Care Basic. Bitte nur per E-Mail antworten."),
        Agent("Gern, wir schreiben Ihnen."),
    ),
    Visit(
        "camille", 2.1, "plaid",
        Customer("Bonjour, je suis Camille Roux et j'habite à Lyon."),
        Agent("Bonjour ! Que puis-je faire pour vous ?"),
        Customer("Ce plaid contient du mohair ? Je crois que je fais une réaction au mohair."),
        Agent("Non, il est en pur coton."),
    ),
    Visit(
        "hanako", 0.8, "食器棚",
        Customer("山田花子と申します。注文番号は77301942です。まだ届いていません。"),
        Agent("申し訳ございません。配送状況を確認いたします。"),
    ),
]  # fmt: skip

_ALL = [*_NORA, *_WEI, *_OTHERS, *_BY_MAIL_AND_PHONE, *_ABROAD]
VISITS = sorted(_ALL, key=lambda visit: visit.ago, reverse=True)

CLUB_CARD_RULES = r"""
[rules.entities.club_card]
pattern = '\bHOME/\d{2}/[A-Z]+\b'
"""
"""No built-in rule reads the shop's club cards, so a generation under these waits for review."""
