import pytest

from afterlog.services.masking import mask_text

# Assembled, so that secret scanners do not take this file for a leak.
RANDOM = "q7Lm2Xv9Rt4Bz8Nc1Kd6Hs3Wf5Jy0PaGe2Uo"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiI0MiJ9." + RANDOM
PEM = "-----BEGIN RSA PRIVATE " + f"KEY-----\n{RANDOM}\n{RANDOM}"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Use 4111111111111111.", "Use [card ending 1111]."),
        ("5555-5555-5555-4444 please", "[card ending 4444] please"),
        ("amex 3782 822463 10005", "amex [card ending 0005]"),
        ("卡号４２４２　４２４２　４２４２　４２４２谢谢", "卡号[card ending 4242]谢谢"),
        ("用6200000000000005付款", "用[card ending 0005]付款"),
        ("6205 5000 0000 0000 004", "[card ending 0004]"),
        ("4242 4242 4242 4242 12/29 cvv 123", "[card ending 4242] [masked] cvv [masked]"),
        ("4111111111111111 5555555555554444", "[card ending 1111] [card ending 4444]"),
        ("visa4111111111111111", "visa[card ending 1111]"),
        (
            "The card for the order is 4111111111111111",
            "The card for the order is [card ending 1111]",
        ),
        ("Pay for my order with 4111111111111111", "Pay for my order with [card ending 1111]"),
        ("Cancel the order. 4111111111111111", "Cancel the order. [card ending 1111]"),
        (
            "订单号4242424242424242，卡号4111111111111111",
            "订单号4242424242424242，卡号[card ending 1111]",
        ),
        ("安全码是737", "安全码是[masked]"),
        ("the CVC on the back is 0421", "the CVC on the back is [masked]"),
    ],
)
def test_a_card_keeps_only_its_last_four_digits(text, masked):
    assert mask_text(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "My order number is 4111111111111111",
        "order #4111 1111 1111 1111 is late",
        "My card was charged twice for order 4111111111111111",
        "Orders 4111111111111111 and 4242424242424242 are late",
        "4111111111111111 is my order id",
        "我的订单号是4111111111111111",
        "订单4111111111111111还没到",
        "快递单号：4111111111111111",
        "ORD-4111111111111111",
        "https://shop.example/o/4111111111111111",
        "4111111111111112",
        "1700000000000004",
        "0.4111111111111111",
    ],
)
def test_a_long_number_that_is_not_a_card_stays(text):
    assert mask_text(text) is text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("my password is hunter2", "hunter2"),
        ("My password is sunshine, can you log in?", "sunshine"),
        ("pwd: x", "x"),
        ("my password's hunter2", "hunter2"),
        ("login: bob / pass: s3cret", "s3cret"),
        ("I typed password123 as my password", "password123"),
        (f"AWS_SECRET_ACCESS_KEY={RANDOM}", RANDOM),
        ("password hunter2 does not work", "hunter2"),
        ("The password for my work account is Tr0ub4dor&3.", "Tr0ub4dor&3"),
        ('my passphrase is "blue moon rising"', "blue moon rising"),
        ("my password is correct horse battery staple", "correct horse battery staple"),
        ("I changed my password to Autumn2031!", "Autumn2031!"),
        ("k9vv2m1 is my new password", "k9vv2m1"),
        ("Here is your temporary password, Ms Wu: k9vv2m1", "k9vv2m1"),
        ("DB_PASSWORD=swordfish", "swordfish"),
        ("/login?password=abc123&next=home", "abc123"),
        ('it sent {"password": "swordfish", "a": 1', "swordfish"),
        ("My PIN is 0420 and my zip is 75227", "0420"),
        ("pin: 1 2 3 4", "1 2 3 4"),
        ("我的密码是abc123，登不上", "abc123"),
        ("密码：Qq@88888帮我看看", "Qq@88888"),
        ("支付密码６６８８９９", "６６８８９９"),
        ("密码改成了woaini", "woaini"),
        ("postgres://app:s3cr@t@db.example/shop", "s3cr@t"),
        (f"key sk-proj-{RANDOM} fails", f"sk-proj-{RANDOM}"),
        (f"用ghp_{RANDOM}试试", f"ghp_{RANDOM}"),
        ("AKIA" + "J4Q7ZP2M9XW3KD5T", "AKIA" + "J4Q7ZP2M9XW3KD5T"),
        (f"AIza{RANDOM}", f"AIza{RANDOM}"),
        (f"Authorization: Bearer {RANDOM}", RANDOM),
        ("Authorization: Basic bWVpOmx1", "bWVpOmx1"),
        (f"see {JWT} there", JWT),
        (f"{PEM}\n-----END RSA PRIVATE KEY----- ok", f"{PEM}\n-----END RSA PRIVATE KEY-----"),
        (f"{PEM}\nIs that it?", PEM),
        ("my API key is 9f8e7d6c5b4a", "9f8e7d6c5b4a"),
        (f"client_secret={RANDOM * 9}", RANDOM * 9),
        ("密钥是9f8e7d6c5b4a", "9f8e7d6c5b4a"),
    ],
)
def test_the_secret_goes_and_nothing_else(text, secret):
    masked = mask_text(text)
    assert masked == text.replace(secret, "[masked]")
    assert mask_text(masked) is masked


def test_both_passwords_of_a_change_go():
    masked = mask_text("change my password from apple11 to pear22")
    assert masked == "change my password from [masked] to [masked]"


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password",
        "my password is not working",
        "the password is wrong",
        "It says my password is expired!",
        'It says the password is "incorrect"',
        "The password is case-sensitive.",
        "Your password is 12 characters long",
        "My password is giving me grief",
        "Forgot password: how do I reset it?",
        "I forgot my password and my username is bob1234",
        "I lost my password. bob1234 is my username",
        "Send the new password to mei@example.com",
        "I have tried my password 3 times since 2024",
        "Reset your password at https://example.com/reset",
        "What is your password?",
        "The pin is bent, and shipping is 2500",
        "The secret is patience.",
        "a token of thanks: chocolate",
        "The bearer responsibilities are listed",
        "a risk-free task-management-subscription-plan",
        "https://example.com:8443/a?page_token=abc123def456",
        "my password is incorrect😡",
        "password is invalid/expired",
        "boarding pass: AB1234",
        "密码忘了",
        "密码是什么",
        "密码是错的",
        "密码是6位数字吗？",
        "密码8-16位，在APP里改",
        f"data:image/png;base64,AAAA/AIza{RANDOM}+4111111111111111/pwd=",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert mask_text(text) is text
