/** The real AI SDK, in both of its supported versions. Only the model is a mock. */

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { afterlogMiddleware, type MiddlewareOptions } from "afterlog/ai";
import * as seven from "ai";
import * as six from "ai-6";
import { MockLanguageModelV3 } from "ai-6/test";
import { MockLanguageModelV4 } from "ai/test";

import { faulty, loseAnswer, memory, newUser, refuse } from "./server.js";

type Generated = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>;
type Part = Generated["content"][number];
type Answer = string | Part[] | Error;

const usage = { inputTokens: {}, outputTokens: {} } as Generated["usage"];
const user = (content: string) => ({ role: "user", content }) as const;
const assistant = (content: string) => ({ role: "assistant", content }) as const;
const call = (toolCallId: string, order: string) =>
  ({ type: "tool-call", toolCallId, toolName: "track", input: JSON.stringify({ order }) }) as const;

function generated(answer: Answer | undefined): Generated {
  if (answer === undefined || answer instanceof Error) throw answer;
  const content: Part[] = typeof answer === "string" ? [{ type: "text", text: answer }] : answer;
  const calls = content.some((part) => part.type === "tool-call" && !part.providerExecuted);
  const finishReason = { unified: calls ? "tool-calls" : "stop", raw: undefined } as const;
  return { content, finishReason, usage, warnings: [] };
}

function chunksOf({ content, finishReason }: Generated): object[] {
  const chunks = content.flatMap((part, n): object[] => {
    if (part.type !== "text" && part.type !== "reasoning") return [part];
    const chunk = (step: string, more = {}) => ({
      type: `${part.type}-${step}`,
      id: `${n}`,
      ...more,
    });
    const deltas = (part.text.match(/\S{1,9999}\s*/g) ?? []).map((delta) =>
      chunk("delta", { delta }),
    );
    return [chunk("start"), ...deltas, chunk("end")];
  });
  return [...chunks, { type: "finish", finishReason, usage }];
}

/** A stream that has no `finish` stays open, as that of a model which is still writing. */
function streamOf(chunks: object[]) {
  const stream = new ReadableStream({
    start(controller) {
      chunks.forEach((chunk) => controller.enqueue(chunk));
      if (chunks.some((chunk) => "finishReason" in chunk || "error" in chunk)) controller.close();
    },
  });
  return { stream };
}

const BEGUN = chunksOf(generated("It is in")).slice(0, -2);

const SDKS = [
  { version: 7, ai: seven, Mock: MockLanguageModelV4 },
  { version: 6, ai: six as unknown as typeof seven, Mock: MockLanguageModelV3 as never },
];

for (const { version, ai, Mock } of SDKS) {
  const tools = {
    track: ai.tool({
      inputSchema: ai.jsonSchema<{ order: string }>({ type: "object" }),
      execute: async ({ order }) => ({ order, city: "Tilburg" }),
    }),
  };

  function chat(answers: Answer[], options: MiddlewareOptions = {}, store = memory) {
    const whose = { user: newUser(), session: "s1" };
    const mock = new Mock({
      doGenerate: async () => generated(answers.shift()),
      doStream: async () => streamOf(chunksOf(generated(answers.shift()))),
    });
    const middleware = afterlogMiddleware(store, { ...whose, ...options });
    const history = async () => (await memory.history(whose)).items;
    return {
      whose,
      mock,
      model: ai.wrapLanguageModel({ model: mock, middleware }),
      prompts: () => [...mock.doGenerateCalls, ...mock.doStreamCalls].map((each) => each.prompt),
      history,
      turns: async () => (await history()).map((each) => `${each.role}: ${each.content}`),
    };
  }

  type Request = Parameters<typeof seven.generateText<typeof tools>>[0];
  const ways = {
    async generateText(request: Request) {
      const { text, providerMetadata, response } = await ai.generateText(request);
      return { text, kept: providerMetadata?.afterlog, messages: response.messages };
    },
    async streamText(request: Request) {
      const result = ai.streamText({ ...(request as any), onError() {} });
      for await (const part of result.fullStream) if (part.type === "error") throw part.error;
      const [text, metadata] = [await result.text, await result.providerMetadata];
      return { text, kept: metadata?.afterlog, messages: (await result.response).messages };
    },
  };

  test(`in version ${version}, thinking comes back only under its own context`, async () => {
    const thought = (signature: string) =>
      ({ type: "reasoning", text: "Hm", providerMetadata: { anthropic: { signature } } }) as const;
    const c = chat([[thought("first"), call("c1", "ORD-1")], "It is in Tilburg.", "Noted."]);
    const messages = [user("I'm allergic to peanuts. Where is ORD-1?")];
    const request = { model: c.model, tools, stopWhen: ai.stepCountIs(2) };
    const { steps } = await ai.generateText({ ...request, messages });
    const replies = steps.flatMap((step) => step.response.messages);
    await ai.generateText({ ...request, messages: [...messages, ...replies, user("Thanks")] });

    const [first, second, third] = c.prompts();
    const system = (prompt: typeof first) => prompt!.filter((each) => each.role === "system");
    assert.deepEqual(system(second), system(first));
    assert.match(JSON.stringify(second), /"signature":"first"/);
    assert.match(JSON.stringify(system(third)), /peanuts/);
    assert.doesNotMatch(JSON.stringify(third), /signature/);
  });

  for (const [way, ask] of Object.entries(ways)) {
    describe(`${way} of version ${version}`, () => {
      test("the model is given the context, and its reply keeps the receipt", async () => {
        const thought = { type: "reasoning", text: "I promise a refund" } as const;
        const c = chat([[thought, { type: "text", text: "Try the crisps." }]]);
        await memory.add("I'm allergic to peanuts", { ...c.whose, session: "monday" });
        const { text, kept } = await ask({
          model: c.model,
          system: "Be brief.",
          prompt: "Snacks?",
        });

        const [own, context, asked] = c.prompts()[0]!;
        assert.deepEqual(
          [text, own?.content, asked?.role],
          ["Try the crisps.", "Be brief.", "user"],
        );
        assert.deepEqual(await c.turns(), ["user: Snacks?", "assistant: Try the crisps."]);
        const replayed = await memory.replay({
          message: String(kept?.message),
          user: c.whose.user,
        });
        assert.match(replayed.text, /peanuts/);
        assert.deepEqual([replayed.text, replayed.receipt], [context?.content, kept?.receipt]);
      });

      test("a run of several steps is recorded once, each step with its own receipt", async () => {
        const c = chat([[call("c1", "A"), call("c2", "B")], [call("c3", "C")], "In Tilburg."]);
        await ask({ model: c.model, prompt: "Where?", tools, stopWhen: ai.stepCountIs(5) });

        const history = await c.history();
        const roles = ["user", "assistant", "tool", "tool", "assistant", "tool", "assistant"];
        assert.deepEqual(
          history.map((each) => each.role),
          roles,
        );
        const called = { name: "track", arguments: '{"order":"C"}' };
        assert.deepEqual(history[4]?.message.tool_calls, [
          { id: "c3", type: "function", function: called },
        ]);
        assert.equal(history[5]?.message.tool_call_id, "c3");
        assert.equal(history[5]?.content, '{"order":"C","city":"Tilburg"}');
        assert.equal(new Set(history.flatMap((each) => each.message.receipt ?? [])).size, 3);
      });

      test("a result that ended a run is recorded when the conversation goes on", async () => {
        const c = chat([[call("c1", "A")], "Welcome."]);
        const { messages } = await ask({ model: c.model, prompt: "Where?", tools });
        await ask({
          model: c.model,
          messages: [user("Where?"), ...messages, user("Thanks")],
          tools,
        });
        const roles = (await c.history()).map((each) => each.role);
        assert.deepEqual(roles, ["user", "assistant", "tool", "user", "assistant"]);
      });

      test("a regenerated reply repeats no turn, and a second yes is no repeat", async () => {
        const c = chat(["Hm?", "More?", "Sure?", "More?", "Done."]);
        const first = [user("My card is 4111 1111 1111 1111, my password is hunter")];
        const second = [...first, assistant("More?"), user("yes")];
        for (const messages of [first, first, second, second, [...second, ...second.slice(1)]]) {
          await ask({ model: c.model, messages });
        }
        assert.deepEqual(await c.turns(), [
          "user: My card is [card ending 1111], my password is [masked]",
          ...["assistant: Hm?", "assistant: More?", "user: yes"],
          ...["assistant: Sure?", "assistant: More?", "user: yes", "assistant: Done."],
        ]);
        assert.doesNotMatch(
          JSON.stringify(c.prompts()[2]?.filter((m) => m.role === "system")),
          /Hm\?/,
        );
      });

      test("a prompt of only the new message is given the session's turns", async () => {
        const c = chat(["Blocked?", "Sure?", "Really?", "Done."]);
        const prompts = ["My card is 4111 1111 1111 1111", "My card is blocked", "yes", "yes"];
        for (const prompt of prompts) await ask({ model: c.model, prompt });
        assert.equal((await c.history()).filter((each) => each.role === "user").length, 4);
        assert.match(String(c.prompts()[3]?.[0]?.content), /Really\?/);
      });

      test("a message with an id is recorded once, whatever its words", async () => {
        const c = chat(["1", "2", "3", "4", "5"]);
        const spoken = "My pin is seven one nine three";
        const sent = { a: "Hi", b: "Hi", c: spoken };
        for (const id of ["a", "b", "b", "c", "c"] as const) {
          const messages = [{ ...user(sent[id]), providerOptions: { afterlog: { id } } }];
          await ask({ model: c.model, messages });
        }
        const turns = (await c.history()).map((each) =>
          each.role === "user" ? each.id : each.content,
        );
        assert.deepEqual(turns, ["a", "1", "b", "2", "3", "c", "4", "5"]);
      });

      test("a failed try of the model or of the server leaves no second turn", async (t) => {
        const failure = { message: "Busy", url: "", requestBodyValues: {}, statusCode: 429 };
        const busy = new ai.APICallError({
          ...failure,
          responseHeaders: { "retry-after-ms": "1" },
        });
        const lossy = await faulty(t, "add", [loseAnswer]);
        const c = chat([new Error("Down"), busy, "Hello."], {}, lossy.memory);
        await assert.rejects(ask({ model: c.model, prompt: "Hi" }), /Down/);
        assert.deepEqual(await c.turns(), []);
        await ask({ model: c.model, prompt: "Hi" });
        assert.deepEqual(await c.turns(), ["user: Hi", "assistant: Hello."]);
      });

      test("a run that failed halfway and is begun again has its user's turn once", async () => {
        const c = chat(["Hello.", [call("c1", "A")], new Error("Down"), [call("c2", "A")], "Hm."]);
        const request = { model: c.model, prompt: "Where?", tools, stopWhen: ai.stepCountIs(5) };
        await ask({ model: c.model, prompt: "Hi" });
        await assert.rejects(ask(request), /Down/);
        await ask(request);
        const asked = (await c.turns()).filter((turn) => turn.startsWith("user"));
        assert.deepEqual(asked, ["user: Hi", "user: Where?"]);
      });

      test("tries that overlap record the user's turn once", async () => {
        const c = chat(["Hello."]);
        await ask({ model: c.model, prompt: "Hi" });
        const both = deferred();
        let begun = 0;
        const answer = async () => {
          if (++begun === 2) both.resolve(null);
          return both.promise.then(() => generated("Here."));
        };
        c.mock.doGenerate = answer;
        c.mock.doStream = async () => streamOf(chunksOf(await answer()));
        await Promise.all([1, 2].map(() => ask({ model: c.model, prompt: "Where?" })));
        const turns = ["user: Where?", "assistant: Here.", "assistant: Here."];
        assert.deepEqual((await c.turns()).slice(2), turns);
      });

      test("a turn with a masked phrase is known again, and a different one is not", async () => {
        const c = chat(["1", "2", "3"]);
        const spoken = "My pin is seven one nine three";
        for (const prompt of [spoken, spoken, "My pin is blocked"]) {
          await ask({ model: c.model, prompt });
        }
        const roles = (await c.history()).map((each) => each.role[0]);
        assert.equal(roles.join(""), "uaaua");
      });

      test("a turn that cannot be recorded is an error", async (t) => {
        const down = await faulty(t, "add", [refuse(503)], { retry_seconds: 0 });
        const c = chat(["Hello."], {}, down.memory);
        await assert.rejects(ask({ model: c.model, prompt: "Hi" }), { name: "UnavailableError" });
      });
    });
  }

  describe(`version ${version}`, () => {
    test("one model serves several users at once, and never the wrong one", async () => {
      const c = chat(["Hello.", "Hello."]);
      const ask = (user: string | undefined) =>
        ai.generateText({
          model: c.model,
          prompt: `I am ${user}`,
          providerOptions: { afterlog: { user } },
        });
      const users = [newUser(), newUser()];
      await Promise.all(users.map(ask));
      for (const user of users) {
        const { items } = await memory.history({ user });
        assert.deepEqual(
          items.map((each) => each.content),
          [`I am ${user}`, "Hello."],
        );
      }
      await assert.rejects(ask(undefined), /does not know whose memory/);
      assert.deepEqual(await c.turns(), []);
    });

    test("what the application added or marked is left out, and a prefill hides nothing", async () => {
      const c = chat(["Hello."], { channel: "chat" });
      await memory.add("Hi", c.whose);
      const summary = { ...user("Summary"), providerOptions: { afterlog: { record: false } } };
      const messages = [summary, user("Hi"), user("Anyone?"), assistant("Well,")];
      await ai.generateText({ model: c.model, messages });
      assert.deepEqual(await c.turns(), ["user: Hi", "user: Anyone?", "assistant: Hello."]);
      assert.equal((await memory.sessions.list({ user: c.whose.user })).items[0]?.channel, "chat");
    });

    test("a retry by other middleware, or after a stopped reply, repeats no turn", async () => {
      const c = chat(["Hello.", "Bad.", "Good.", "In Tilburg."]);
      const promptOf = (text: string) => [
        { role: "user" as const, content: [{ type: "text" as const, text }] },
      ];
      await c.model.doGenerate({ prompt: promptOf("Hi") });
      const prompt = promptOf("Why?");
      for (const _ of [1, 2]) await c.model.doGenerate({ prompt });
      c.mock.doStream = async () => streamOf(BEGUN);
      const reader = (await c.model.doStream({ prompt: promptOf("Where?") })).stream.getReader();
      for (const _ of BEGUN) await reader.read();
      await reader.cancel();
      await c.model.doGenerate({ prompt: promptOf("Where?") });
      const asked = (await c.turns()).filter((turn) => turn.startsWith("user"));
      assert.deepEqual(asked, ["user: Hi", "user: Why?", "user: Where?"]);
    });

    test("a large file keeps its name, a long text its words, a provider's tool its result", async () => {
      const long = "😀".repeat(140_000);
      const found = {
        type: "tool-result",
        toolCallId: "p1",
        toolName: "track",
        result: long,
      } as const;
      const own = { ...call("p1", "A"), providerExecuted: true };
      const c = chat([[own, found, { type: "text", text: "Found." }]]);
      const file = { data: new Uint8Array(600_000), mediaType: "image/png", filename: "dent.png" };
      const messages = [{ role: "user" as const, content: [{ type: "file" as const, ...file }] }];
      await ai.generateText({ model: c.model, messages, tools });

      const [asked, called, ...rest] = await c.history();
      assert.deepEqual(asked?.content, [
        { type: "image", filename: "dent.png", media_type: "image/png" },
      ]);
      assert.deepEqual([called?.role, rest.pop()?.content], ["assistant", "Found."]);
      assert.ok(rest.map((each) => each.content).join("") === long);
    });

    test("a stream that is stopped is recorded as far as it came", async (t) => {
      for (const how of ["abort", "cancel"]) {
        const written = deferred();
        const watched = await faulty(t, "add", [
          async (response, pass) => written.resolve(response.end(await (await pass()).text())),
        ]);
        const c = chat([], {}, watched.memory);
        c.mock.doStream = async () => streamOf(BEGUN);
        const controller = new AbortController();
        let text = "";
        if (how === "abort") {
          const result = ai.streamText({
            model: c.model,
            prompt: "Where?",
            abortSignal: controller.signal,
          });
          const reader = result.textStream.getReader();
          while (text !== "It is in") text += (await reader.read()).value;
          controller.abort();
        } else {
          const prompt = [
            { role: "user" as const, content: [{ type: "text" as const, text: "Where?" }] },
          ];
          const reader = (await c.model.doStream({ prompt })).stream.getReader();
          for (const _ of BEGUN) await reader.read();
          await reader.cancel();
        }
        await written.promise;
        assert.deepEqual(await c.turns(), ["user: Where?", "assistant: It is in"]);
      }
    });

    test("a stream that breaks keeps the user's words, once, and not the broken reply", async () => {
      const c = chat(["Hello.", "In Tilburg."]);
      await ways.streamText({ model: c.model, prompt: "Hi" });
      const whole = c.mock.doStream;
      c.mock.doStream = async () =>
        streamOf([...BEGUN, { type: "error", error: new Error("Cut") }]);
      await assert.rejects(ways.streamText({ model: c.model, prompt: "Where?" }), /Cut/);
      assert.deepEqual((await c.turns()).slice(2), ["user: Where?"]);
      c.mock.doStream = whole;
      await ways.streamText({ model: c.model, prompt: "Where?" });
      assert.deepEqual((await c.turns()).slice(2), ["user: Where?", "assistant: In Tilburg."]);
    });
  });
}

function deferred() {
  let resolve!: (value: unknown) => void;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}
