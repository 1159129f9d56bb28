"""What a frozen store is filled with, and what is asked of it afterwards."""

NOW = "2026-03-10T09:00:00+00:00"
RULES = {"entities": {"locker_code": {"pattern": r"\bLK\d{4}\b"}}}
USERS = ("mei", "客户-7", "gone")


def said(content, minute, role="user", **more):
    return {"role": role, "content": content, "at": f"2026-03-09T10:{minute:02}:00+08:00", **more}


def tell(memory):
    """Gives the receipts that it was served."""
    bot = memory.using(agent="refunds", version="1")
    mei = {"user": "mei", "session": "s1"}
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    memory.sessions.open("s1", user="mei", channel="chat", case="C-1", at=said("", 0)["at"])
    bot.add(
        [
            said("I live in Porto. My email is mei@example.com", 0, id="m1"),
            said("I moved to Ghent. I'm allergic to peanuts", 1, id="m2"),
            said("Leave order ORD-789012 in LK0042", 2, id="m3", metadata={"app": "web"}),
            said(None, 3, "assistant", id="m4", tool_calls=[call]),
            said('{"status": "lost"}', 4, "tool", id="m5", tool_call_id="c1"),
            said("I'll refund the $40 by Friday", 5, "assistant", id="m6"),
            said("My door code is 4417", 6, id="m7"),
        ],
        **mei,
    )
    bot.add(said("我的订单KX-2291想改寄到苏州", 7), user="visitor-1", session="v1")
    memory.link("visitor-1", user="客户-7")
    bot.add(said("我对花生过敏", 8), user="客户-7", session="v1")
    bot.add(said("I live in Lyon", 9), user="gone", session="g1")

    memory.remember("tier", "gold", user="mei")
    memory.retract(memory.remember("seat", "aisle", user="mei").id, user="mei")
    memory.record("refund", {"order_id": "ORD-789012"}, "approved", at=NOW, user="mei")
    memory.set_state({"step": "refund"}, **mei)
    memory.sessions.update_task("Refund the order", pending=["pay"], **mei)
    memory.sessions.checkpoint("before paying", **mei)
    memory.documents.put({"cart": {"items": 2}}, user="mei")
    memory.policies.put("refunds", "Refunds take five days.", words=["refund"])

    served = [
        bot.context("Where is my refund?", now=NOW, **mei),
        bot.search("door code", user="mei", now=NOW),
        bot.context("它到哪了？", user="客户-7", now=NOW),
        bot.handover("human", "The customer asked", **mei),
    ]
    memory.feedback(served[0].receipt, outcome="success")
    memory.forget("m7", user="mei", wait=True)
    memory.erase(user="gone", wait=True)
    memory.reprocess(RULES)
    memory.privacy.place_hold("A dispute", user="mei")
    memory.admin.create_key("auditor")
    memory.sync()
    return [each.receipt for each in served]


def answers(memory, receipts):
    def plain(rows):
        return [row.model_dump(mode="json", exclude_none=True) for row in rows]

    unlogged = {"record": False}
    return {
        "history": {user: plain(memory.history(user=user, **unlogged)) for user in USERS},
        "facts": {
            user: plain(memory.facts(user=user, history=True, now=NOW, **unlogged))
            for user in USERS
        },
        "events": plain(memory.events(user="mei", **unlogged)),
        "documents": plain(memory.documents.list(user="mei", **unlogged)),
        "policies": plain(memory.policies.list()),
        "keys": plain(memory.admin.keys()),
        "replays": [memory.replay(receipt).text for receipt in receipts],
    }
