/** Sends one request to a server, and sends it again where that is safe. */

import * as errors from "./errors.js";
import { ConfigurationError, InvalidInputError, UnavailableError } from "./errors.js";

export interface Settings {
  /** By default AFTERLOG_API_KEY. A function is asked before each try, for a token that expires. */
  api_key?: string | (() => string | Promise<string>);
  /** The tenant that the operator acts for. By default AFTERLOG_TENANT. A key has its own. */
  tenant?: string;
  /** How long to wait for the answer to a read or a write. By default 60. */
  timeout_seconds?: number;
  /** How long to keep trying a server that is away or overloaded. By default 10. */
  retry_seconds?: number;
  /** By default the global one. */
  fetch?: typeof fetch;
}

export interface Route {
  /** It may be sent again when its answer is lost. */
  repeatable?: boolean;
  /** It has a timeout. Any other takes as long as it takes. */
  quick?: boolean;
  /** With no `limit`, it is for all of the pages. */
  unlimited?: boolean;
  /** The argument by which the server knows a retry. */
  id?: string;
}

export interface Scope {
  tenant?: string;
  signal?: AbortSignal;
}

const SETTINGS = ["api_key", "tenant", "timeout_seconds", "retry_seconds", "fetch"];
const FIRST_PAUSE = 0.1;
const LONGEST_PAUSE = 2;
const LONGEST_TIMER = 2 ** 31 - 1;
const GATEWAY_TROUBLE = [429, 502, 503, 504];
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
/** For a code of a later release. */
const KIND_BY_STATUS: Record<number, typeof errors.AfterlogError> = {
  400: errors.InvalidInputError,
  401: errors.UnauthorizedError,
  403: errors.ForbiddenError,
  404: errors.NotFoundError,
  409: errors.ConflictError,
  413: errors.LimitExceededError,
  429: errors.OverloadedError,
  503: errors.UnavailableError,
};

/** A failure that may pass. */
class Setback {
  constructor(
    readonly error: UnavailableError,
    readonly arrived: boolean,
    readonly retryAfter = 0,
  ) {}
}

export class Transport {
  readonly #url: string;
  readonly #key: Settings["api_key"];
  readonly #tenant: string | undefined;
  readonly #timeout: number;
  readonly #patience: number;
  readonly #fetch: typeof fetch;

  constructor(url: string | URL | undefined, settings: Settings) {
    checkNames(settings, SETTINGS, ConfigurationError);
    this.#url = checkedUrl(url ?? variable("URL"));
    this.#key = settings.api_key ?? variable("API_KEY");
    this.#tenant = settings.tenant ?? variable("TENANT");
    this.#timeout = seconds(settings, "timeout_seconds", 60);
    this.#patience = seconds(settings, "retry_seconds", 10);
    const send = settings.fetch;
    this.#fetch = (...request) => (send ?? fetch)(...request);
  }

  /** What is not `repeatable` is sent again only if it cannot have arrived. */
  async post(name: string, route: Route, given: object, scope: Scope): Promise<unknown> {
    const body = encode(given, name);
    let deadline: number | undefined;
    for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
      try {
        return await this.#send(name, route, body, scope);
      } catch (setback) {
        if (!(setback instanceof Setback)) throw setback;
        const now = performance.now() / 1000;
        deadline ??= now + this.#patience;
        const wait = Math.max(setback.retryAfter, pause);
        if ((setback.arrived && !route.repeatable) || now + wait > deadline) throw setback.error;
        await sleep(Math.min(wait * (1 + Math.random() / 2), deadline - now), scope.signal);
      }
    }
  }

  async #send(name: string, route: Route, body: string, scope: Scope): Promise<unknown> {
    const headers = await this.#headers(scope.tenant ?? this.#tenant);
    const timeout = route.quick ? AbortSignal.timeout(milliseconds(this.#timeout)) : undefined;
    const signal = AbortSignal.any([timeout, scope.signal].filter((each) => each !== undefined));
    const address = `${this.#url}/v1/${name.replaceAll(".", "/")}`;
    let response: Response, text: string;
    try {
      // A redirect is not followed, since it would take customers' messages to another address.
      const request = { method: "POST", headers, body, signal, redirect: "manual" } as const;
      response = await this.#fetch(address, request);
      text = await response.text();
    } catch (cause) {
      scope.signal?.throwIfAborted();
      throw this.#unanswered(cause, timeout?.aborted);
    }
    const answer = parsed(text);
    if (response.ok && answer) return answer;
    const error = this.#error(response, answer);
    if (!(error instanceof UnavailableError)) throw error;
    throw new Setback(error, response.status !== 429, retryAfter(response));
  }

  async #headers(tenant: string | undefined): Promise<Record<string, string>> {
    const key = ((typeof this.#key === "function" ? await this.#key() : this.#key) ?? "").trim();
    // Otherwise fetch would refuse it, in an error that quotes it.
    if (/[^ -~]/.test(key)) {
      throw new ConfigurationError("api_key holds characters that no key has. Copy it again.");
    }
    // An empty one would silently mean the default tenant.
    if (tenant !== undefined && (typeof tenant !== "string" || !/^\P{Cs}+$/u.test(tenant))) {
      throw new InvalidInputError("tenant must be a string of valid Unicode, and not empty");
    }
    return {
      "Content-Type": "application/json",
      ...(key && { Authorization: `Bearer ${key}` }),
      ...(tenant && { "Afterlog-Tenant": encodeURIComponent(tenant) }),
    };
  }

  #unanswered(cause: unknown, timedOut = false): Setback {
    const failure = cause as { message?: string; cause?: Record<string, string | undefined> };
    const { code = "", syscall, message = failure.message } = failure.cause ?? {};
    const arrived = !NEVER_SENT.includes(code) && syscall !== "connect";
    const why = timedOut ? `none within ${this.#timeout} seconds` : message || code;
    const words = arrived
      ? `No whole answer came from ${this.#url} (${why}). The call may have taken effect.`
      : `Cannot reach ${this.#url} (${why}). Is \`afterlog serve\` running there?`;
    return new Setback(new UnavailableError(words, { cause }), arrived);
  }

  #error({ status, statusText }: Response, answer?: Record<string, unknown>): Error {
    if (typeof answer?.code === "string" && typeof answer.detail === "string") {
      const { type, title, status: _, instance, detail, ...fields } = answer;
      const kind = Object.values(errors).find((each) => new each().code === fields.code);
      const nearest = kind ?? KIND_BY_STATUS[status] ?? errors.AfterlogError;
      return Object.assign(new nearest(detail), fields);
    }
    const answered = `${this.#url} answered ${status} ${statusText}`.trim();
    return GATEWAY_TROUBLE.includes(status)
      ? new UnavailableError(`${answered}.`)
      : new ConfigurationError(`${answered}, not as Afterlog would. Check the URL and any proxy.`);
  }
}

/** The server checks a call's arguments. These are the names that it never sees. */
export function checkNames(given: object, known: string[], kind: typeof errors.AfterlogError) {
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new kind(`${unknown} is not known (the known ones are ${known.join(", ")})`);
  }
}

/** Refuses what `JSON.stringify` would silently turn into null or an empty object. */
export function encode(value: unknown, name: string): string {
  function checked(this: Record<string, unknown>, key: string, each: unknown) {
    const given = this[key];
    const number = given instanceof Date ? given.getTime() : given;
    if (typeof number === "number" && !Number.isFinite(number)) {
      throw new TypeError(`${key} is ${given}`);
    }
    if (each instanceof Map || each instanceof Set || each instanceof Promise) {
      throw new TypeError(`${key} is a ${each.constructor.name}`);
    }
    return each;
  }
  try {
    return JSON.stringify(value, checked);
  } catch (cause) {
    const why = (cause as Error).message;
    throw new InvalidInputError(`The arguments of ${name} are not JSON: ${why}`, { cause });
  }
}

export function bytesOf(json: string): number {
  return new TextEncoder().encode(json).length;
}

function parsed(text: string): Record<string, unknown> | undefined {
  try {
    const answer = JSON.parse(text);
    return typeof answer === "object" ? (answer ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

/** In seconds. A proxy may give a date. */
function retryAfter(response: Response): number {
  const given = response.headers.get("Retry-After") ?? "";
  return /^\d+$/.test(given) ? Number(given) : (Date.parse(given) - Date.now()) / 1000 || 0;
}

function sleep(duration: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => (clearTimeout(timer), reject(signal?.reason));
    const wake = () => (signal?.removeEventListener("abort", stop), resolve());
    const timer = setTimeout(wake, milliseconds(duration));
    signal?.addEventListener("abort", stop, { once: true });
  });
}

function milliseconds(duration: number): number {
  return Math.min(Math.ceil(duration * 1000), LONGEST_TIMER);
}

function seconds(settings: Settings, name: `${"timeout" | "retry"}_seconds`, usual: number) {
  const value = Number(settings[name] ?? variable(name.toUpperCase()) ?? usual);
  if (value > 0 || (value === 0 && name === "retry_seconds")) return value;
  throw new ConfigurationError(`${name} must be a positive number.`);
}

function variable(name: string): string | undefined {
  const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
  return process?.env?.[`AFTERLOG_${name}`] || undefined;
}

function checkedUrl(given: string | URL | undefined): string {
  const url = URL.canParse(String(given)) ? new URL(String(given)) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new ConfigurationError(
      "The first argument, or AFTERLOG_URL, must look like http://localhost:7700 or " +
        "https://host/path. To use a folder, run `afterlog serve` on it.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}
