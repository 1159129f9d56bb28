// Who is signed in. The server decides what a key may do; `can` only hides what it would refuse.

import { call, Problem } from "./api.js";
import { t } from "./i18n.js";
import { credentials } from "./stored.js";

const RIGHTS = {
  agent: ["write"],
  auditor: ["audit"],
  admin: ["write", "audit", "administer"],
  operator: ["write", "audit", "administer", "operate"],
};

/** The answer of `admin.whoami`, or null. */
export let me = null;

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
  } catch (error) {
    if (error.code === "unauthorized") signOut();
    throw error;
  }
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

export function signOut() {
  credentials.key = credentials.tenant = me = null;
}

export async function actFor(tenant) {
  const before = credentials.tenant;
  credentials.tenant = tenant;
  try {
    me = await call("admin.whoami");
  } catch (error) {
    credentials.tenant = before;
    throw error;
  }
}
