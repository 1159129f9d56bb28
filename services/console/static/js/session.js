// Who is signed in. The server decides what a key may do; `can` only hides what it would refuse.

import { dropKept } from "./address.js";
import { call, Problem, signInStep } from "./api.js";
import { t } from "./i18n.js";
import { credentials, preferences } from "./stored.js";

const RIGHTS = {
  agent: ["write"],
  auditor: ["audit"],
  admin: ["write", "audit", "administer"],
  operator: ["write", "audit", "administer", "operate"],
};

/** The answer of `admin.whoami`, or null. */
export let me = null;

/** The tenant that the server takes when none is named. */
let home = null;

export function can(right) {
  return RIGHTS[me.role].includes(right);
}

export function canChange(subject) {
  return can(subject.startsWith("shared:") ? "administer" : "write");
}

export function canAskTenant() {
  return can("audit") || me.grants.includes("tenant:read");
}

/** With the stored key, or with none, which a server without keys accepts. */
export async function identify() {
  me = null;
  try {
    me = await call("admin.whoami");
    if (!credentials.tenant) home = me.tenant;
  } catch (error) {
    // A person who has no role here is as good as signed out, and may try another account.
    if (error.code === "forbidden" && credentials.key) error.code = "unauthorized";
    if (error.code === "unauthorized") signOut();
    throw error;
  }
}

export async function rightsChanged() {
  const rights = ({ tenant, role, subject, grants }) =>
    JSON.stringify([tenant, role, subject, grants]);
  const now = await call("admin.whoami", {}, JSON.parse, false);
  if (!me || rights(me) === rights(now)) return false;
  me = now;
  return true;
}

export async function signIn(key) {
  signOut();
  if (!/^[!-~]+( +[!-~]+)*$/.test(key)) {
    throw new Problem({
      code: "unauthorized",
      detail: t("That is not an API key. Copy it again."),
    });
  }
  credentials.key = key;
  await identify();
}

/** Sends the tab to the company's provider, which sends it back to `returnFromProvider`. */
export async function goToProvider() {
  const redirect_uri = location.origin + location.pathname;
  const afresh = !!preferences.signInAfresh;
  const { url, state, verifier } = await signInStep("begin", { redirect_uri, afresh });
  credentials.departure = JSON.stringify({ state, verifier, redirect_uri, page: location.hash });
  location.assign(url);
}

export function isBackFromProvider() {
  const answer = new URLSearchParams(location.search);
  return answer.has("state") && (answer.has("code") || answer.has("error"));
}

export async function returnFromProvider() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  const { state, verifier, redirect_uri, page = "" } = JSON.parse(credentials.departure) ?? {};
  history.replaceState(null, "", location.pathname + page);
  credentials.departure = null;
  const refuse = (detail) => new Problem({ code: "unauthorized", detail });
  // Otherwise a link could sign this tab in as someone else.
  if (answer.state !== state) throw refuse(t("That sign-in did not begin in this tab. Try again."));
  if (answer.error) {
    const reason = answer.error_description ?? answer.error;
    throw refuse(t("The provider did not sign you in: {reason}", { reason }));
  }
  const tokens = await signInStep("finish", { code: answer.code, verifier, redirect_uri });
  signOut();
  credentials.key = tokens.id_token;
  credentials.renewal = tokens.refresh_token;
  preferences.signInAfresh = "yes"; // If this account has no role, they may have another.
  await identify();
  preferences.signInAfresh = null;
}

export function signOut() {
  credentials.key = credentials.renewal = credentials.tenant = me = null;
  dropKept({ everywhere: true });
}

/** The provider still knows the person, and must not take the next one at this desk for them. */
export function leave() {
  if (me?.person) preferences.signInAfresh = "yes";
  signOut();
}

export async function actFor(tenant) {
  const before = credentials.tenant;
  credentials.tenant = tenant;
  try {
    if (!(await isInUse(tenant))) {
      const detail = t("There is no tenant called {tenant}.", { tenant });
      throw new Problem({ code: "not-found", detail });
    }
    me = await call("admin.whoami");
  } catch (error) {
    credentials.tenant = before;
    throw error;
  }
  dropKept({ everywhere: true });
}

/** The operator may write to a tenant that nobody has created, so one that holds anything counts. */
async function isInUse(tenant) {
  if (["default", home, me.tenant].includes(tenant)) return true;
  if ((await call("admin.tenants")).items.some(({ id }) => id === tenant)) return true;
  for (const name of ["tenant.customers", "audit.receipts", "privacy.erasures"])
    if ((await call(name, { limit: 1 })).items.length) return true;
  return (await call("status")).subjects > 0;
}
