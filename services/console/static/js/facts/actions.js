// Changing a fact. Each function says whether it did.

import { call, Problem, read } from "../api.js";
import { h } from "../dom.js";
import { factLabel, valueText } from "../format.js";
import { t } from "../i18n.js";
import { checkbox, field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { quotedFact } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

const WITHHELD = /\[withheld: [^\]]*\]/;

export function stands({ status }) {
  return ["active", "pending"].includes(status);
}

export function isUnsettled({ state }) {
  return ["open", "approved", "overdue"].includes(state);
}

/** A task is known by its value, and an authorisation holds only in the session that gave it. */
export function isCorrectable({ kind, state }) {
  return !state && kind !== "authorisation";
}

/** It is pending until its day comes, which confirming it does not bring nearer. */
export function isUpcoming({ status, valid_from }) {
  return status === "pending" && Date.parse(valid_from) > Date.now();
}

/** `source` is whose word the new value is: by default the key's. */
export function correct(fact, source = null) {
  const words = valueText(fact.value);
  const control = words.includes("\n")
    ? h("textarea", { name: "text", required: true }, words)
    : h("input", { name: "text", value: words, required: true });
  return ask({
    title: t("Correct: {label}", { label: factLabel(fact) }),
    body: [
      field(t("The right value"), control),
      checkbox(t("The old value was never right"), "mistaken"),
    ],
    action: t("Save"),
    submit: async ({ text, mistaken }) => {
      const value = likeBefore(text.trim(), fact.value);
      const { importance } = fact;
      const added = await restate(fact, { value, source, importance, ...lifetime(fact) });
      // An attribute that holds many values keeps the old one, unless it is taken away.
      if (added.id !== fact.id && (mistaken || (await stillStands(fact))))
        await call("retract", named(fact));
      toast(t("Corrected. Agents are told the new value from now on."));
    },
  });
}

export async function confirm(fact) {
  await call("confirm", named(fact));
  toast(t("Confirmed."));
  return true;
}

export async function fulfil(fact) {
  await restate(fact, { state: "fulfilled" });
  toast(t("Marked as fulfilled."));
  return true;
}

export function retract(fact) {
  return ask({
    title: t("Retract this fact?"),
    body: [
      quotedFact(fact),
      h(
        "p",
        t("It is marked as wrong and stays in the history. A value that it replaced holds again."),
      ),
    ],
    action: t("Retract"),
    submit: () => call("retract", named(fact)).then(() => toast(t("Retracted."))),
  });
}

function named({ subject, id }) {
  return { subject, id };
}

/**
 * It is refused if the fact has given way since it was shown, or if the application has written to
 * the attribute. What stands in for withheld words is never written back. Nor is a sum or a date
 * that was only said, which would then count as verified.
 */
async function restate(fact, changes) {
  const { subject, about, attribute, value, kind, details, reference, due, version } = {
    ...fact,
    ...changes,
  };
  if (isWithheld([about, attribute, value])) {
    throw new Problem({
      code: "invalid-input",
      detail: t("A part of this is withheld from your key, so saving it would lose that part."),
    });
  }
  if (!(await stillStands(fact))) {
    throw new Problem({
      code: "conflict",
      detail: t("This fact no longer holds. Nothing was changed: reload, and decide anew."),
    });
  }
  const isKept = ([name, text]) =>
    !isWithheld([name, text]) &&
    (!["amount", "currency"].includes(name) || isVerified(fact, `details.${name}`));
  return call("remember", {
    subject,
    about,
    attribute,
    value,
    kind,
    details: Object.fromEntries(Object.entries(details).filter(isKept)),
    reference: isWithheld(reference) ? null : reference,
    due: isVerified(fact, "due") ? due : null,
    expected_version: version,
    ...changes,
  });
}

function isVerified({ sources }, part) {
  return ["application", "event", "tool"].includes(sources[part]);
}

function isWithheld(value) {
  return WITHHELD.test(JSON.stringify(value));
}

/** A corrected value starts and ends when the old one would have. */
function lifetime(fact) {
  const { valid_to, expires_at } = fact;
  const valid_from = isUpcoming(fact) ? fact.valid_from : null;
  if (valid_to) return { valid_from, valid_to };
  if (!expires_at) return { valid_from, ttl: "never" };
  const left = Date.parse(expires_at) - (valid_from ? Date.parse(valid_from) : Date.now());
  return { valid_from, ttl: `${Math.max(Math.ceil(left / 1000), 1)}s` };
}

async function stillStands({ subject, about, attribute, id }) {
  const { items } = await read("facts", { subject, about, attribute, history: true });
  return items.some((fact) => fact.id === id && stands(fact));
}

function likeBefore(text, before) {
  if (typeof before === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem({
      code: "invalid-input",
      detail: t("This value is JSON, and the new one must be too."),
    });
  }
}
