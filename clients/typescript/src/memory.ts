/** `Memory`: a method for each of the server's calls, under Python's names. */

import { InvalidInputError } from "./errors.js";
import { type Calls, type components, routes, type Time } from "./generated.js";
import { bytesOf, checkNames, encode, Transport } from "./transport.js";
import type { Route, Scope, Settings } from "./transport.js";

/** Every type of the API, as in `Schemas["Fact"]`. */
export type Schemas = components["schemas"];

/** A message as OpenAI's chat API has it. Any other field is kept as it is. */
export interface NewMessage {
  role: "user" | "assistant" | "system" | "developer" | "tool" | "function" | "note";
  content?: string | readonly object[] | null;
  /** Unique within the subject. A repeat changes nothing. */
  id?: string;
  /** When it was said. By default now. */
  at?: Time;
  session?: string;
  name?: string;
  metadata?: Record<string, unknown>;
  /** Of the context that its author was given. */
  receipt?: string | null;
  [field: string]: unknown;
}

/** A string is something that the user said. An object may be of any shape that Python takes. */
export type MessageLike = string | NewMessage | { role: string } | { type: string };

/** Who is acting, for the log; for which tenant; and what calls it off. */
export interface Using extends Scope {
  agent?: string;
  version?: string;
  human?: boolean;
  trace?: string;
}

/**
 * The arguments that come before the object of all the others, as they come first in Python.
 * One that ends in "?" may be left out.
 */
const LEADING = {
  add: ["messages"],
  "admin.create_key": ["role"],
  "admin.create_tenant": ["id"],
  "admin.retry_quarantined": ["position?"],
  "admin.revoke_key": ["id"],
  "admin.revoke_tenant": ["id"],
  "audit.lineage": ["id"],
  "audit.require_receipts": ["required?"],
  bind: ["fields", "query?"],
  changes: ["cursor?"],
  confirm: ["id"],
  context: ["query?"],
  "corrections.report": ["id"],
  "corrections.undo": ["id"],
  "documents.delete": ["keys"],
  "documents.get": ["keys"],
  "documents.holders": ["prefix?"],
  "documents.list": ["prefixes?"],
  "documents.put": ["documents"],
  erase_session: ["session"],
  events: ["type?"],
  feedback: ["receipt", "verdict?"],
  forget: ["id"],
  "generations.compare": ["number"],
  "generations.drop": ["number"],
  "generations.promote": ["number"],
  handle_feedback: ["id"],
  handover: ["to", "reason"],
  import: ["lines"],
  "includes.set_default": ["subjects"],
  "lessons.approve": ["id"],
  "lessons.list": ["status?"],
  "lessons.reject": ["id"],
  link: ["visitor"],
  "policies.list": ["policy?"],
  "policies.put": ["policy", "text?"],
  "policies.withdraw": ["policy"],
  preview_forget: ["id"],
  "privacy.place_hold": ["reason"],
  "privacy.reapply": ["ledger"],
  "privacy.release_hold": ["id"],
  "privacy.set_retention": ["days"],
  "privacy.share": ["id"],
  record: ["type"],
  related: ["about?"],
  remember: ["attribute", "value"],
  replay: ["receipt?"],
  retract: ["id"],
  search: ["query"],
  "sensitive.release": ["data_class"],
  "sensitive.withhold": ["data_class"],
  "sessions.checkpoint": ["checkpoint"],
  "sessions.end": ["session?"],
  "sessions.open": ["session?"],
  "sessions.resume": ["checkpoint"],
  "sessions.update_task": ["goal?"],
  set_state: ["values"],
  "tenant.events": ["type?"],
  "tenant.find": ["identifier"],
  unlink: ["visitor"],
} as const satisfies { [Name in keyof typeof routes]?: Leading<Takes<Name>> };

type Leading<T> = readonly `${keyof T & string}${"" | "?"}`[];
type Takes<Name, Group = Calls> = Name extends "add"
  ? Omit<Calls["add"]["takes"], "messages"> & { messages: MessageLike | readonly MessageLike[] }
  : Name extends `${infer First extends keyof Group & string}.${infer Rest}`
    ? Takes<Rest, Group[First]>
    : Group[Name & keyof Group] extends { takes: infer T }
      ? T
      : never;

type Options<T> = {} extends T ? [options?: T] : [options: T];
type Method<T, Names, Result, Before extends unknown[] = []> = Names extends readonly [
  `${infer Name extends keyof T & string}?`,
]
  ? {
      (...given: [...Before, T[Name], ...Options<Omit<T, Name>>]): Promise<Result>;
      (...given: [...Before, ...Options<T>]): Promise<Result>;
    }
  : Names extends readonly [infer Name extends keyof T, ...infer Rest]
    ? Method<Omit<T, Name>, Rest, Result, [...Before, T[Name]]>
    : (...given: [...Before, ...Options<T>]) => Promise<Result>;

type LeadingOf<Name> = Name extends keyof typeof LEADING ? (typeof LEADING)[Name] : [];
type Methods<Group, Prefix extends string = ""> = {
  readonly [Key in keyof Group]: Group[Key] extends { gives: infer Result }
    ? Method<Takes<`${Prefix}${Key & string}`>, LeadingOf<`${Prefix}${Key & string}`>, Result>
    : Methods<Group[Key], `${Key & string}.`>;
};

type Json = Record<string, unknown>;
type Page = { items: unknown[]; cursor: string | null; receipt?: string; warnings?: string[] };

const USING = ["agent", "version", "human", "trace", "tenant", "signal"];
const MESSAGE_PREFIX = "al_m";
const LARGEST_PAGE = 10_000;
const MOST_MESSAGES = 5000;
const MOST_BYTES = 7.5 * 2 ** 20;

export interface Memory extends Methods<Calls> {}

/** Memory for agents, on an Afterlog server. It holds nothing open, so there is no `close`. */
export class Memory {
  readonly #transport: Transport;
  #using: Using = {};

  /** `url` is by default AFTERLOG_URL. */
  constructor(url?: string | URL, settings?: Settings);
  constructor(url?: string | URL | Transport, settings: Settings = {}) {
    this.#transport = url instanceof Transport ? url : new Transport(url, settings);
    for (const [name, route] of Object.entries(routes)) {
      const [first, second] = name.split(".") as [string, string?];
      const holder = (second ? ((this as Json)[first] ??= {}) : this) as Json;
      holder[second ?? first] = async (...given: unknown[]) =>
        this.#call(name, route, named(name, given));
    }
  }

  /** A handle on the same server, whose writes and reads are logged as this actor's. */
  using(using: Using): Memory {
    checkNames(using, USING, InvalidInputError);
    const given = Object.entries(using).filter(([, value]) => value != null);
    const handle = new Memory(this.#transport as never);
    handle.#using = { ...this.#using, ...Object.fromEntries(given) };
    return handle;
  }

  #call(name: string, route: Route, given: Json): Promise<unknown> {
    const { tenant, signal, ...actor } = this.#using;
    const post = (changes: Json) => {
      const body: Json = { ...given, ...changes, actor };
      // Ids are made before the first try, so that a retry cannot write twice.
      if (route.id) body[route.id] ??= newId(route.id === "id" ? MESSAGE_PREFIX : "");
      return this.#transport.post(name, route, body, { tenant, signal });
    };
    if (name === "add") return add(given.messages, post);
    if (name === "import" && Array.isArray(given.lines)) {
      return post({ lines: given.lines.map(withId) });
    }
    return route.unlimited ? followPages(given, post) : post({});
  }
}

function named(name: string, given: unknown[]): Json {
  const leading: readonly string[] = LEADING[name as keyof typeof LEADING] ?? [];
  const needed = leading.filter((each) => !each.endsWith("?")).length;
  const last = given.at(-1);
  const hasOptions =
    given.length > needed && (isObject(last) || (given.length > leading.length && last == null));
  const values = hasOptions ? given.slice(0, -1) : given;
  if (values.length > leading.length) {
    const form = [...leading, "{ …named arguments }"].join(", ");
    throw new InvalidInputError(`Call it as ${name}(${form})`);
  }
  const pairs = values.map((value, n) => [leading[n]?.replace("?", ""), value]);
  const first = Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  return { ...(hasOptions ? (last as Json) : {}), ...first };
}

/** A list that is over a request's limits goes in several. */
async function add(given: unknown, post: (changes: Json) => Promise<unknown>) {
  const runs = [{ messages: [] as unknown[], bytes: 0 }];
  for (const each of Array.isArray(given) ? given : [given]) {
    const message = withId(typeof each === "string" ? { role: "user", content: each } : each);
    const bytes = bytesOf(encode(message, "add") ?? "");
    const { messages, bytes: held } = runs.at(-1)!;
    if (messages.length === MOST_MESSAGES || (held && held + bytes > MOST_BYTES)) {
      runs.push({ messages: [], bytes: 0 });
    }
    runs.at(-1)!.messages.push(message);
    runs.at(-1)!.bytes += bytes;
  }
  const results: Schemas["Added"][] = [];
  for (const { messages } of runs) results.push((await post({ messages })) as Schemas["Added"]);
  return results.reduce((before, next) => ({
    ...next,
    ids: before.ids.concat(next.ids),
    duplicates: before.duplicates.concat(next.duplicates),
    position: next.position ?? before.position,
    readable: before.readable && next.readable,
    opted_out: before.opted_out || next.opted_out,
  }));
}

/** Reads on until it has `limit` items, or without a limit, all of them. */
async function followPages(given: Json, post: (changes: Json) => Promise<unknown>) {
  const pages: Page[] = [];
  let { cursor } = given;
  let wanted = (given.limit ?? Infinity) as number;
  for (;;) {
    const page = (await post({ cursor, limit: Math.min(wanted, LARGEST_PAGE) })) as Page;
    pages.push(page);
    cursor = page.cursor;
    wanted -= page.items.length;
    // A short page with a cursor is the call's own way of paging, not the server's cut.
    if (cursor && wanted > 0 && page.items.length === LARGEST_PAGE) continue;
    if (pages.length > 1 && page.receipt) {
      const receipts = pages.map((each) => each.receipt).join(", ");
      page.warnings?.push(`Served in pages, each with a receipt: ${receipts}`);
    }
    return { ...page, items: pages.flatMap((each) => each.items) };
  }
}

function withId(message: unknown): unknown {
  return isObject(message) ? { ...message, id: message.id ?? newId(MESSAGE_PREFIX) } : message;
}

function newId(prefix: string): string {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return prefix + Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
