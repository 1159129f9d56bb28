// The public API. The key travels in a header and never in a cookie, so no other site can use it.

import { toSubject } from "./format.js";
import { t } from "./i18n.js";
import { parseExactly } from "./json.js";
import { explain } from "./problems.js";
import { credentials } from "./stored.js";

const ACTOR = { agent: "console", human: true };
let renewal = {};

export class Problem extends Error {
  constructor({ code, detail, erasure }) {
    super(detail);
    Object.assign(this, { code, erasure });
  }
}

function refusal(answer) {
  return new Problem({ ...answer, detail: explain(answer.detail, answer.code) });
}

/** Arguments that are null or undefined are left to their defaults. */
export async function call(name, given = {}, parse = JSON.parse, mayRenew = true) {
  const { key, tenant } = credentials;
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (tenant) headers["Afterlog-Tenant"] = encodeURIComponent(tenant);
  const present = Object.entries(given).filter(([, value]) => value !== null);
  const body = JSON.stringify({ actor: ACTOR, ...Object.fromEntries(present) });
  const [response, answer] = await post(`v1/${name.replaceAll(".", "/")}`, headers, body, parse);
  if (response.ok) return answer;
  const problem = refusal(answer);
  if (response.status !== 401) throw problem;
  // A call that was refused did nothing, so it can be made again.
  if (mayRenew && (await renewed(key))) return call(name, given, parse, false);
  // A late answer to a key that has since been replaced says nothing of the new one.
  if (key === credentials.key) dispatchEvent(new CustomEvent("key-refused", { detail: problem }));
  throw problem;
}

/** A step of signing in through the company's provider. It needs no key. */
export async function signInStep(name, given = {}) {
  const headers = { "Content-Type": "application/json" };
  const [response, answer] = await post(`sign-in/${name}`, headers, JSON.stringify(given));
  if (response.ok) return answer;
  throw refusal(answer);
}

/** Calls that are refused together share one renewal, since a refresh token may work only once. */
function renewed(refused) {
  if (renewal.of !== refused) renewal = { of: refused, done: renew(refused) };
  return renewal.done;
}

async function renew(refused) {
  if (!credentials.renewal || credentials.key !== refused) return false;
  try {
    const tokens = await signInStep("renew", { refresh_token: credentials.renewal });
    if (credentials.key !== refused) return false; // They have signed out meanwhile.
    credentials.key = tokens.id_token;
    credentials.renewal = tokens.refresh_token ?? credentials.renewal;
    dispatchEvent(new Event("key-renewed"));
    return true;
  } catch (error) {
    if (error.code === "unauthorized") return false;
    renewal = {}; // The provider may be back by the next call.
    throw error;
  }
}

/** A person looking is not an agent being told, so it leaves no receipt. */
export function read(name, given) {
  return call(name, { record: false, ...given });
}

/** Ids are exact, so spaces around one are a slip only if nothing is held under them. */
export async function typedSubject(text) {
  const [exact, trimmed] = [text, text.trim()].map(toSubject);
  if (exact === trimmed) return exact;
  const { moments } = await read("overview", { subject: exact, limit: 0 });
  return moments.length ? exact : trimmed;
}

/** An answer that is only for `download`, with its numbers as the server wrote them. */
export function copyOf(name, given) {
  return call(name, given, parseExactly);
}

/** Gives `otherwise` where the thing asked about is not there. */
export async function unlessMissing(answer, otherwise) {
  try {
    return await answer;
  } catch (error) {
    if (error.code === "not-found") return otherwise(error);
    throw error;
  }
}

async function post(url, headers, body, parse = JSON.parse) {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      credentials: "same-origin",
    });
    return [response, parse(await response.text())];
  } catch {
    throw new Problem({ code: "unavailable", detail: t("The server cannot be reached.") });
  }
}
