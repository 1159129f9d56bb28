/** Middleware for the Vercel AI SDK: it gives a model its user's memory, and records the turns. */

import type { LanguageModelMiddleware } from "ai";

import { InvalidInputError } from "./errors.js";
import type { Memory, NewMessage, Schemas } from "./memory.js";
import { bytesOf } from "./transport.js";

/** Whose memory it is, and any argument of `memory.context`. */
export type MiddlewareOptions = Omit<Schemas["BuildContext"], "query"> &
  Pick<Schemas["Add"], "channel" | "case">;

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Params = Wrapped["params"];
type Prompt = Params["prompt"];
type Generated = Awaited<ReturnType<Wrapped["doGenerate"]>>;
type Streamed = Awaited<ReturnType<Wrapped["doStream"]>>["stream"];
type Chunk = Streamed extends ReadableStream<infer Each> ? Each : never;
type Part = Exclude<Prompt[number]["content"], string>[number] | Generated["content"][number];
type ToolResult = Extract<Part, { type: "tool-result" }>;

interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

interface Turn extends NewMessage {
  content: string | object[] | null;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  /** Of a reply that was stopped before its end. */
  interrupted?: boolean;
}

type Whose = Pick<MiddlewareOptions, "user" | "subject" | "session">;
type History = Awaited<ReturnType<Memory["history"]>>;

/** Anthropic's models refuse signed thinking that comes back under another system message. */
interface Told {
  context: Awaited<ReturnType<Memory["context"]>>;
  /** The prompt's messages before this one were written under other contexts. */
  since: number;
}

const LONGEST_QUERY = 4000;
const TURNS_COMPARED = 50;
const LONGEST_RUN = 1000;
const MOST_DIGESTS = 10_000;
const MOST_UNFINISHED = 1000;
const LARGEST_MESSAGE = 500 * 1024;
/** Within a message's limit, whatever the characters. */
const PIECE = /.{1,80000}/gsu;
/** As in "[card ending 1111]". */
const MASK = /(\[[^[\]]{1,40}\])/;
const SECRET = /^([!-~]+|[\d .-]+)$/;

/** By message id, of the words as they were sent, which the log may hold masked. Never stored. */
const digests = new Map<string, string>();
/** Prompts' messages. Other middleware sends the same objects again when it retries. */
const alreadyRecorded = new WeakSet<object>();
/** The last recording to have begun in each session, for the next to wait on. */
const recordings = new Map<string, Promise<unknown>>();

/** For each store, by turn, while its tools run. */
const unfinishedTurns = new WeakMap<Memory, Map<string, Told>>();

/**
 * Each call of the model is given the user's context, and is recorded with that context's receipt.
 *
 * A call's `providerOptions.afterlog` overrides the options, so one model can serve every user.
 * A result's `providerMetadata.afterlog` has the `receipt`, and the reply's id as `message`.
 */
export function afterlogMiddleware(
  memory: Memory,
  options: MiddlewareOptions = {},
): LanguageModelMiddleware {
  return {
    specificationVersion: "v3", // The one that version 6 needs. Version 7 takes any.
    async wrapGenerate({ model, params }) {
      const exchange = await begin(memory, options, params);
      const result = await model.doGenerate(exchange.told);
      const afterlog = await exchange.record(result.content);
      return { ...result, providerMetadata: { ...result.providerMetadata, afterlog } };
    },
    async wrapStream({ model, params }) {
      const exchange = await begin(memory, options, params);
      const result = await model.doStream(exchange.told);
      return { ...result, stream: recorded(result.stream, exchange, params.abortSignal) };
    },
  };
}

/** One call to a model. Nothing is added before it answers, so a failed try leaves no turn. */
interface Exchange {
  told: Params;
  record(
    reply: Part[],
    interrupted?: boolean,
  ): Promise<{ receipt: string | null; message: string | null }>;
}

async function begin(memory: Memory, usual: MiddlewareOptions, params: Params): Promise<Exchange> {
  const { afterlog, ...providerOptions } = params.providerOptions ?? {};
  const own = (afterlog ?? {}) as MiddlewareOptions;
  // A user that turns out to be undefined must not fall back on another's memory.
  const replaced = "user" in own || "subject" in own ? { user: null, subject: null } : {};
  const { channel, case: caseId, ...options } = { ...usual, ...replaced, ...own };
  const whose = { user: options.user, subject: options.subject, session: options.session };
  if (whose.user == null && whose.subject == null) {
    throw new InvalidInputError(
      "afterlogMiddleware does not know whose memory to use. Give it { user }, or give the call " +
        "providerOptions: { afterlog: { user } }.",
    );
  }

  const { prompt } = params;
  const said = prompt.filter(
    (each) => each.role !== "system" && each.providerOptions?.afterlog?.record !== false,
  );
  const asked = said.findLastIndex((each) => each.role === "user");
  const query = wordsOf(turnsOf(said[asked])[0]).slice(-LONGEST_QUERY).trim() || null;
  const recent = !said.some((each, n) => each.role === "assistant" && n < asked);
  const reader = memory.using({ signal: params.abortSignal });
  const unfinished = unfinishedTurns.get(memory) ?? new Map<string, Told>();
  unfinishedTurns.set(memory, unfinished);
  const turnKey = JSON.stringify([options, asked, query]);
  // A model that has thought before calling a tool needs its thoughts, and so its context.
  const last = unfinished.get(turnKey);
  const held = last && prompt.slice(last.since).some((m) => withoutThinking(m) !== m) ? last : null;
  const [context, latest] = await Promise.all([
    held?.context ?? reader.context(query, { recent, ...options }),
    latestTurns(reader, whose),
  ]);
  const since = held?.since ?? prompt.length;

  // After the application's own instructions, which a prompt cache can then keep.
  const start = prompt.findIndex((each) => each.role !== "system");
  const given = prompt.map((each, n) => (n < since ? withoutThinking(each) : each));
  if (context.text) {
    given.splice(start < 0 ? prompt.length : start, 0, { role: "system", content: context.text });
  }
  const { receipt } = context;
  return {
    told: { ...params, prompt: given, ...(afterlog && { providerOptions }) },
    record: (reply, interrupted) =>
      inTurn(JSON.stringify(whose), async () => {
        unfinished.delete(turnKey);
        if (reply.some((part) => part.type === "tool-call")) {
          unfinished.set(turnKey, { context, since });
          if (unfinished.size > MOST_UNFINISHED) unfinished.delete([...unfinished.keys()][0]!);
        }
        const replies = turnsFrom("assistant", reply).map((turn) =>
          turn.role === "assistant"
            ? { ...turn, ...(receipt && { receipt }), ...(interrupted && { interrupted }) }
            : turn,
        );
        const asked = await unrecorded(said, latest, () => latestTurns(memory, whose));
        const turns = [...asked, ...replies];
        if (!turns.length) return { receipt, message: null };
        const { ids } = await memory.add(turns, { ...whose, channel, case: caseId });
        await remember(ids, turns);
        said.forEach((each) => alreadyRecorded.add(each));
        const last = turns.findLastIndex((turn) => turn.role === "assistant");
        return { receipt, message: ids[last] ?? null };
      }),
  };
}

function withoutThinking(message: Prompt[number]): Prompt[number] {
  if (message.role !== "assistant") return message;
  const isSigned = (part: (typeof message.content)[number]) =>
    part.type === "reasoning" &&
    Object.values(part.providerOptions ?? {}).some((its) => its.signature || its.redactedData);
  if (!message.content.some(isSigned)) return message;
  return { ...message, content: message.content.filter((part) => !isSigned(part)) };
}

/** Newest first, and back to the user's last turn however many steps have followed it. */
async function latestTurns(memory: Memory, whose: Whose) {
  const read = (limit: number) =>
    memory.history({ ...whose, newest_first: true, limit, record: false });
  const latest = await read(TURNS_COMPARED);
  const asked = latest.items.findIndex((each) => each.role === "user");
  return latest.cursor && (asked < 0 || asked > TURNS_COMPARED / 2) ? read(LONGEST_RUN) : latest;
}

/** Two tries that overlap would each find the user's turn missing. */
function inTurn<T>(session: string, work: () => Promise<T>): Promise<T> {
  const done = (recordings.get(session) ?? Promise.resolve()).then(work, work);
  const tidy = () => recordings.get(session) === done && recordings.delete(session);
  recordings.set(session, done);
  done.then(tidy, tidy);
  return done;
}

async function remember(ids: string[], turns: Turn[]) {
  for (const [n, turn] of turns.entries()) {
    if (ids[n] && !turn.id) digests.set(ids[n], await digestOf(turn));
  }
  for (const oldest of digests.keys()) {
    if (digests.size <= MOST_DIGESTS) break;
    digests.delete(oldest);
  }
}

async function digestOf(turn: Turn): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(wordsOf(turn)));
  return String.fromCharCode(...new Uint8Array(digest));
}

/** Chunks pass through at once. The reply is recorded when it ends, or as far as it was read. */
function recorded(stream: Streamed, exchange: Exchange, signal?: AbortSignal): Streamed {
  const reader = stream.getReader();
  const parts: Part[] = [];
  let recording: ReturnType<Exchange["record"]> | undefined;
  let isCancelled = false;

  function record(reply: Part[], interrupted?: boolean) {
    signal?.removeEventListener("abort", cutShort);
    return (recording ??= exchange.record(reply, interrupted));
  }

  /** Nobody is reading any more, so a failure can only be logged. */
  function cutShort(): Promise<unknown> {
    return record(parts, true).catch((error) => console.error("Afterlog lost a turn:", error));
  }

  function keep(chunk: Chunk) {
    const last = parts.at(-1);
    if (chunk.type === "text-delta" && last?.type === "text") last.text += chunk.delta;
    else if (chunk.type === "text-delta") parts.push({ type: "text", text: chunk.delta });
    else if (chunk.type === "tool-call" || chunk.type === "tool-result") parts.push(chunk);
    else if (chunk.type === "file") parts.push(chunk);
  }

  /** The last chunk waits for the record, so that the next step of a run finds it. */
  async function next(): Promise<(Chunk | undefined)[]> {
    const { value: chunk } = await reader.read().catch(async (error: unknown) => {
      // The model's error comes first.
      await record(signal?.aborted ? parts : [], true).catch(() => {});
      throw error;
    });
    if (chunk && chunk.type !== "finish" && chunk.type !== "error") return (keep(chunk), [chunk]);
    const isFirst = !recording;
    try {
      // A reply that broke off is left out, since the SDK may ask for it again.
      const afterlog = await record(chunk?.type === "error" ? [] : parts);
      if (chunk?.type !== "finish") return [chunk];
      return [{ ...chunk, providerMetadata: { ...chunk.providerMetadata, afterlog } }];
    } catch (error) {
      return isFirst ? [{ type: "error", error }, chunk] : [chunk];
    }
  }

  if (signal?.aborted) void cutShort();
  else signal?.addEventListener("abort", cutShort, { once: true });
  return new ReadableStream<Chunk>(
    {
      async pull(controller) {
        for (const chunk of await next()) {
          if (isCancelled) return;
          if (chunk) controller.enqueue(chunk);
          else controller.close();
        }
      },
      async cancel(reason) {
        isCancelled = true;
        await Promise.all([
          recording ? recording.catch(() => {}) : cutShort(),
          reader.cancel(reason),
        ]);
      },
    },
    { highWaterMark: 0 },
  );
}

/**
 * What the prompt holds since the model last spoke, less what the log already has in that place.
 *
 * A prompt's messages come again when a reply is regenerated, and have no ids unless the application
 * gives them. Ids made from their words would drop a second "yes", and would let a masked secret be
 * guessed.
 */
async function unrecorded(said: Prompt, atStart: History, readAgain: () => Promise<History>) {
  // A prompt may end with the beginning of the reply.
  const asking = said.slice(0, said.findLastIndex((each) => each.role !== "assistant") + 1);
  const spoke = asking.findLastIndex((each) => each.role === "assistant");
  const fresh = asking.slice(spoke + 1).flatMap(turnsOf);
  const before = turnsOf(asking[spoke]).at(-1);
  const isRetry = asking.slice(spoke + 1).every((each) => alreadyRecorded.has(each));
  const sent = new Map<Turn, string>();
  for (const turn of before ? [before, ...fresh] : fresh) sent.set(turn, await digestOf(turn));

  function isSame(logged: Turn | undefined, turn: Turn): boolean {
    if (logged?.role !== turn.role || callsOf(logged) !== callsOf(turn)) return false;
    if (callsOf(turn)) return true;
    if (sizeOf(logged) !== sizeOf(turn)) return false;
    const digest = digests.get(String(logged.id));
    return digest ? digest === sent.get(turn) : readsAs(wordsOf(logged), wordsOf(turn));
  }

  /** How many of the fresh turns the log has, in any place where they could stand. */
  function repeatsIn({ items, cursor }: History): number {
    const own = items.filter((each) => each.session === items[0]?.session);
    const log = own.map(({ message, role, id }) => ({ ...message, role, id }) as Turn).reverse();
    const after = (test: (turn: Turn) => boolean) => log.findLastIndex(test) + 1;
    const places = [after((turn) => turn.role === "assistant")];
    // What was logged while the model worked may be another try of this call.
    places.push(after((turn) => turn.id === atStart.items[0]?.id));
    const last = log.at(-1);
    if (before) {
      places.push(after((turn) => isSame(turn, before)) || log.length);
    } else if (isRetry || last?.interrupted || (last && callsOf(last))) {
      // A retry, or a run that never came to its answer, may be followed by the same turn.
      const asked = after((turn) => turn.role === "user");
      places.push(Math.max(asked - fresh.length, 0));
    } else if (!cursor || own.length < items.length) {
      places.push(0);
    }
    const repeats = places.map((place) => {
      const differs = fresh.findIndex((turn, n) => !isSame(log[place + n], turn));
      const same = differs < 0 ? fresh.length : differs;
      return log.slice(place + same).some((turn) => turn.role === "user") ? 0 : same;
    });
    return Math.max(...repeats);
  }

  let repeats = repeatsIn(atStart);
  if (fresh.slice(repeats).some((turn) => !turn.id)) {
    repeats = Math.max(repeats, repeatsIn(await readAgain()));
  }
  // The server knows a repeat by its id, where words can only suggest one.
  return fresh.filter((turn, n) => turn.id || n >= repeats);
}

/** The ids of the tool calls that it makes or answers, which tell it better than its words. */
function callsOf(turn: Turn): string {
  return String(turn.tool_calls?.map(({ id }) => id) ?? turn.tool_call_id ?? "");
}

/** The log has secrets masked. A mask stands for one secret, which ends in the digits it shows. */
function readsAs(logged: string, words: string): boolean {
  const digitsOf = (text: string) => text.replace(/\D/g, "");
  const [first, ...rest] = logged.split(MASK) as [string, ...string[]];
  if (logged === words) return true;
  if (!rest.length || !words.startsWith(first) || !words.endsWith(rest.at(-1)!)) return false;
  let place = first.length;
  for (let n = 0; n < rest.length; n += 2) {
    const [mask, after] = rest.slice(n, n + 2) as [string, string];
    const end = n + 2 < rest.length ? words.indexOf(after, place) : words.length - after.length;
    const hidden = end > place ? words.slice(place, end) : "";
    if (!SECRET.test(hidden) || !digitsOf(hidden).endsWith(digitsOf(mask))) return false;
    place = end + after.length;
  }
  return true;
}

function sizeOf({ content }: Turn): number {
  return Array.isArray(content) ? content.length : 1;
}

function wordsOf(turn: Turn | undefined): string {
  const content = turn?.content ?? "";
  if (typeof content === "string") return content;
  return content.map((part) => (part as { text?: string }).text ?? "").join("\n");
}

function turnsOf(message: Prompt[number] | undefined): Turn[] {
  if (!message || message.role === "system") return [];
  const turns = turnsFrom(message.role, message.content);
  const id = message.providerOptions?.afterlog?.id;
  if (id == null) return turns;
  return turns.map((turn, n) => ({ ...turn, id: n ? `${id}:${n}` : String(id) }));
}

/** In OpenAI's chat shape, where a tool's result is a message of its own. Reasoning is left out. */
function turnsFrom(role: "user" | "assistant" | "tool", parts: Part[]): Turn[] {
  const turns: Turn[] = [];
  let content: { type: string; text?: string }[] = [];
  let calls: ToolCall[] = [];

  function endTurn() {
    const isText = content.every((each) => each.type === "text");
    // A model's text comes in parts where it cites a source, and they run on.
    const text = content.map((each) => each.text).join(role === "user" ? "\n" : "");
    const turn = { role, content: isText ? text || null : content };
    if (turn.content || calls.length)
      turns.push(calls.length ? { ...turn, tool_calls: calls } : turn);
    [content, calls] = [[], []];
  }

  for (const part of parts) {
    if (part.type === "text") {
      content.push({ type: "text", text: part.text });
    } else if (part.type === "file") {
      content.push(attachment(part));
    } else if (part.type === "tool-call") {
      const called = { name: part.toolName, arguments: asText(part.input) };
      calls.push({ id: part.toolCallId, type: "function", function: called });
    } else if (part.type === "tool-result" && !("preliminary" in part && part.preliminary)) {
      endTurn();
      const answers = { tool_call_id: part.toolCallId, name: part.toolName };
      turns.push({ role: "tool", content: resultOf(part), ...answers });
    }
  }
  endTurn();
  return turns.flatMap(withinLimits);
}

function resultOf(part: ToolResult): Turn["content"] {
  if (!("output" in part)) return asText(part.result);
  const { output } = part;
  if (output.type === "execution-denied") return `Not run: ${output.reason ?? "it was denied"}`;
  if (output.type !== "content") return asText(output.value);
  return output.value.map((each) =>
    each.type === "text" ? { type: "text", text: each.text } : attachment(each),
  );
}

/** A file's name, address or text. Its bytes would fill a message, and say nothing to a search. */
function attachment(part: { type: string; filename?: string; mediaType?: string; data?: unknown }) {
  const { filename, mediaType: media_type, data } = part;
  const held = data instanceof URL ? { url: data } : (data as { url?: URL; text?: string } | null);
  const url = held?.url && held.url.protocol !== "data:" ? held.url.href : undefined;
  const type = media_type?.startsWith("image") ? "image" : "file";
  return { type, filename, media_type, url, text: held?.text };
}

/** The model has answered, and a long turn is no reason to keep that from the caller. */
function withinLimits(turn: Turn): Turn[] {
  if (bytesOf(JSON.stringify(turn)) <= LARGEST_MESSAGE) return [turn];
  const { content, tool_calls: calls = [], ...rest } = turn;
  const parts = [
    ...(typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])),
    ...calls.map(({ function: f }) => ({ type: "text-plain", text: `${f.name}(${f.arguments})` })),
  ] as { type: string; text?: string }[];
  return parts.flatMap((part) =>
    (part.text?.match(PIECE) ?? [part.text]).map((text) => ({
      ...rest,
      content: part.type === "text" ? (text ?? "") : [{ ...part, text }],
    })),
  );
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
