import assert from "node:assert/strict";
import { test } from "node:test";

import * as afterlog from "afterlog";
import { Memory } from "afterlog";

import { faulty, loseAnswer, memory, newUser, refuse } from "./server.js";

const URL_ = process.env.AFTERLOG_URL;

test("a reply leads back to its context, and to the actor that was given it", async () => {
  const user = `${newUser()} 李/%`;
  const bot = memory.using({ agent: "desk", version: "7" }).using({ trace: "t1" });
  await bot.add("I live in Ghent", { user, session: "s1" });
  const context = await bot.context("Where do I live?", { user, session: "s2" });
  const reply = { role: "assistant", content: "In Ghent", receipt: context.receipt };
  const { ids } = await bot.add(reply, { user, session: "s2" });

  const replayed = await memory.replay({ message: ids[0], user });
  assert.match(replayed.text, /Ghent/);
  assert.deepEqual(replayed, await memory.replay(context.receipt));
  const { agent, version, trace } = replayed.served_to;
  assert.deepEqual([agent, version, trace], ["desk", "7", "t1"]);
});

test("leading arguments may be objects, or be left out, and a time may be a Date", async () => {
  const user = newUser();
  const at = new Date("2025-03-01T09:00:00Z");
  const { value } = await memory.remember("size", { eu: 38 }, { user, at });
  assert.deepEqual(value, { eu: 38 });
  await memory.set_state({ step: 2 }, { user, session: "s" });
  assert.deepEqual((await memory.working_memory({ user, session: "s" })).state, { step: 2 });
  await memory.policies.put("refunds", "Within 30 days.", { subject: `shared:${user}` });
  assert.equal((await memory.policies.list({ subject: `shared:${user}` })).items.length, 1);
  assert.match((await memory.context({ user, required: ["size"] })).text, /38/);
  assert.equal((await memory.facts({ user, valid_at: at })).items.length, 1);
  assert.equal((await memory.facts({ user, valid_at: new Date(+at - 1) })).items.length, 0);
});

test("a list over the limits is added in several requests, and read back in pages", async (t) => {
  const user = newUser();
  const messages = Array.from({ length: 10_001 }, () => ({ role: "system", content: "" }));
  const { memory: counted, sent } = await faulty(t, "add", []);
  const { ids } = await counted.add(messages, { user });
  const history = await memory.history({ user, record: false });
  assert.equal(sent.length, 3);
  assert.deepEqual([history.items.map((each) => each.id), history.cursor], [ids, null]);
  assert.equal((await memory.history({ user, limit: 2 })).items.length, 2);
});

test("a write whose answer is lost is sent again, and stored once", async (t) => {
  const user = newUser();
  const old = { id: "old", role: "user", content: "old" };
  await memory.add(old, { user });
  const writes: Record<string, (memory: Memory) => Promise<unknown>> = {
    add: async (m) => assert.deepEqual((await m.add([old, "new"], { user })).duplicates, ["old"]),
    import: (m) => m.import([{ user, role: "user", content: "imported" }]),
    remember: (m) => m.remember("plan", "gold", { user }),
    record: (m) => m.record("refund.approved", { user }),
  };
  for (const [route, write] of Object.entries(writes)) {
    const lossy = await faulty(t, route, [loseAnswer]);
    await write(lossy.memory);
    assert.deepEqual(lossy.sent, [lossy.sent[0], lossy.sent[0]]);
  }
  const history = await memory.history({ user });
  assert.deepEqual(
    history.items.map((each) => each.content),
    ["old", "new", "imported"],
  );
  assert.equal((await memory.facts({ user, attribute: "plan" })).items[0]?.evidence.length, 1);
  assert.equal((await memory.events({ user })).items.length, 1);
});

test("an operator's call is sent again only if it cannot have arrived", async (t) => {
  const lossy = await faulty(t, "admin/tenants", [refuse(429), loseAnswer]);
  await assert.rejects(lossy.memory.admin.tenants(), /may have taken effect/);
  assert.equal(lossy.sent.length, 2);
});

test("Retry-After is waited for, unless it is past the client's patience", async (t) => {
  const busy = await faulty(t, "admin/whoami", [refuse(429, { "Retry-After": "1" })]);
  const start = performance.now();
  await busy.memory.admin.whoami();
  assert.ok(performance.now() - start >= 990);

  for (const later of ["3600", new Date(Date.now() + 3.6e6).toUTCString()]) {
    const down = await faulty(t, "admin/whoami", [refuse(503, { "Retry-After": later })]);
    await assert.rejects(down.memory.admin.whoami(), afterlog.UnavailableError);
    assert.equal(down.sent.length, 1);
  }
});

test("a server that is away is named, and is found once it is back", async (t) => {
  const away = await faulty(t, "", []);
  away.close();
  const hasty = new Memory(`http://127.0.0.1:${away.port}`, { retry_seconds: 0 });
  await assert.rejects(hasty.admin.tenants(), {
    name: "UnavailableError",
    message: /Cannot reach/,
  });
  const patient = new Memory(`http://127.0.0.1:${away.port}`, {
    fetch: (...request) =>
      fetch(...request).finally(
        () => away.proxy.listening || away.proxy.listen(away.port, "127.0.0.1"),
      ),
  });
  assert.ok(Array.isArray((await patient.admin.tenants()).items));
});

test("a call that hangs times out, and a signal calls one off", async (t) => {
  const hung = await faulty(t, "facts", [() => {}], { timeout_seconds: 0.05, retry_seconds: 0 });
  await assert.rejects(hung.memory.facts({ user: "x" }), /none within 0.05 seconds/);

  const controller = new AbortController();
  const stuck = await faulty(t, "facts", [() => controller.abort(new Error("called off"))]);
  const asked = stuck.memory.using({ signal: controller.signal }).facts({ user: "x" });
  await assert.rejects(asked, { message: "called off" });
  assert.equal(stuck.sent.length, 1);
});

test("errors are Python's, with their fields", async () => {
  const user = newUser();
  await memory.remember("plan", "gold", { user });
  await assert.rejects(memory.context({ user, budget: 1, required: ["plan"] }), (error) => {
    assert.ok(error instanceof afterlog.BudgetTooSmallError);
    return error instanceof afterlog.InvalidInputError && error.needed > 1;
  });
  await assert.rejects(memory.retract("al_f0", { user }), afterlog.NotFoundError);
  const stale = memory.remember("plan", "iron", { user, expected_version: 9 });
  await assert.rejects(stale, afterlog.ConflictError);
  await assert.rejects(memory.add("x".repeat(600_000), { user }), afterlog.LimitExceededError);
  const stranger = new Memory(URL_, { api_key: "wrong" });
  await assert.rejects(stranger.facts({ user }), afterlog.UnauthorizedError);
});

test("an answer that is not Afterlog's is told from an error of a later release", async (t) => {
  const odd = await faulty(t, "status", [
    refuse(200, {}, "<html>"),
    refuse(307, { Location: "/v1/admin/whoami" }),
    refuse(404, {}, JSON.stringify({ code: "gone-fishing", detail: "Later." })),
  ]);
  await assert.rejects(odd.memory.status(), afterlog.ConfigurationError);
  await assert.rejects(odd.memory.status(), afterlog.ConfigurationError);
  await assert.rejects(odd.memory.status(), { name: "NotFoundError", code: "gone-fishing" });
});

test("tenants and keys keep apart", async () => {
  const [tenant, user] = [`别家 ${newUser()}`, newUser()];
  await memory.admin.create_tenant(tenant);
  const { secret } = await memory.using({ tenant }).admin.create_key("agent");
  const agent = new Memory(URL_, { api_key: async () => secret! });
  await agent.add("Hello", { user });
  assert.equal((await new Memory(URL_, { tenant }).history({ user })).items.length, 1);
  assert.equal((await memory.history({ user })).items.length, 0);
  await assert.rejects(agent.erase({ user }), afterlog.ForbiddenError);
  await assert.rejects(memory.using({ tenant: "" }).history({ user }), afterlog.InvalidInputError);
});

test("a mistake is a type error, and at run time names its cause", async () => {
  const user = newUser();
  // @ts-expect-error
  await assert.rejects(memory.add("Hi", { userId: user }), /try user=/);
  // @ts-expect-error
  await assert.rejects(memory.search("tea", user), /Call it as search\(query, /);
  // @ts-expect-error
  await assert.rejects(memory.search("tea", { user, kinds: ["gossip"] }), /kinds\[0\] must be/);
  // @ts-expect-error
  await assert.rejects(memory.history({ user, limit: "many" }), /limit/);
  // @ts-expect-error
  assert.throws(() => new Memory(URL_, { apiKey: "k" }), /apiKey is not known .*api_key/);
  // @ts-expect-error
  assert.throws(() => memory.using({ user }), /user is not known/);
  assert.throws(() => new Memory("./data"), /afterlog serve/);
  await assert.rejects(new Memory(URL_, { api_key: "a\nb" }).status(), /Copy it again/);
  for (const value of [NaN, new Date("never"), new Map([[1, 2]]), 1n]) {
    await assert.rejects(memory.remember("x", value, { user }), /are not JSON/);
  }
  assert.deepEqual((await memory.facts({ user })).items, []);
});
