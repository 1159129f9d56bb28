// Changing a fact. Each function says whether it did, by giving the fact as it then is.

import { call, Problem, read } from "../api.js";
import { h } from "../dom.js";
import { factLabel, valueText } from "../format.js";
import { counted, t } from "../i18n.js";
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
export async function correct(fact, source = null) {
  const moving = await factsAbout(fact);
  const words = valueText(fact.value);
  const control = words.includes("\n")
    ? h("textarea", { name: "text", required: true }, words)
    : h("input", { name: "text", value: words, required: true });
  return ask({
    title: t("Correct: {label}", { label: factLabel(fact) }),
    body: [
      field(t("The right value"), control),
      checkbox(t("The old value was never right"), "mistaken"),
      moving > 0 &&
        checkbox(
          counted(
            moving,
            "It is the same person or thing: move its fact to the new value",
            "It is the same person or thing: move its {n} facts to the new value",
          ),
          "same",
          true,
        ),
    ],
    action: t("Save"),
    submit: async ({ text, mistaken, same }) => {
      const value = likeBefore(text.trim(), fact.value);
      const [{ importance }, renames] = [fact, same ? fact.id : null];
      const added = await restate(fact, { value, source, importance, renames, ...lifetime(fact) });
      // An attribute that holds many values keeps the old one, unless it is taken away.
      if (added.id !== fact.id && !same && (mistaken || (await stillStands(fact))))
        await call("retract", named(fact));
      toast(t("Corrected. Agents are told the new value from now on."));
      return added;
    },
  });
}

export async function confirm(fact) {
  const confirmed = await call("confirm", await asShown(fact));
  toast(t("Confirmed."));
  return confirmed;
}

export async function fulfil(fact) {
  await restate(fact, { state: "fulfilled" });
  toast(t("Marked as fulfilled."));
  return (await readAgain(fact)) ?? fact; // The answer may be of the request that it also settled.
}

/** `fact` is as the change that is to be taken back left it. */
export async function undo(fact) {
  return call("retract", { ...(await asShown(fact)), undo: true });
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
    submit: async () => {
      const retracted = await call("retract", await asShown(fact));
      toast(t("Retracted."));
      return retracted;
    },
  });
}

function named({ subject, id }) {
  return { subject, id };
}

/**
 * Names a fact for a write, unless it has changed since it was shown. A version is of the whole
 * attribute, so the one that was shown would also refuse a second promise after the first.
 */
export async function asShown(fact) {
  const now = await readAgain(fact);
  const standing = ({ status, state, basis, value, details, due, reference }) =>
    JSON.stringify([status, state, basis, value, details, due, reference]);
  if (!now || standing(now) !== standing(fact)) {
    throw new Problem({
      code: "conflict",
      detail: t("This fact has changed meanwhile. Nothing was changed: reload, and decide anew."),
    });
  }
  return { ...named(fact), expected_version: now.version };
}

/** How many facts are about the person or thing that this one names. A system's stay as they are. */
async function factsAbout({ subject, about, attribute, kind, value }) {
  const isNaming = about !== "user" && ["name", "alias", "nickname"].includes(attribute);
  if (typeof value !== "string" || !(isNaming || ["relation", "identifier"].includes(kind)))
    return 0;
  const key = (name) =>
    name
      .replace(/^(order|ticket|parcel|thing):/, "")
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[_\s]+/g, " ");
  const names = (fact) => [
    fact.about,
    ...Object.values(fact.details),
    ...(isCorrectable(fact) ? [] : valueText(fact.value).split(" ")),
  ];
  const { items } = await read("facts", { subject, history: true });
  return items.filter(
    (fact) =>
      fact.status !== "retracted" &&
      fact.evidence.some(({ source }) => !["tool", "event"].includes(source)) &&
      names(fact).map(key).includes(key(value)),
  ).length;
}

/**
 * What stands in for withheld words is never written back. Nor is a sum or a date that was only
 * said, which would then count as verified.
 */
async function restate(fact, changes) {
  const { subject, about, attribute, value, kind, details, reference, due } = {
    ...fact,
    ...changes,
  };
  if (isWithheld([about, attribute, value])) {
    throw new Problem({
      code: "invalid-input",
      detail: t("A part of this is withheld from your key, so saving it would lose that part."),
    });
  }
  const { expected_version } = await asShown(fact);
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
    expected_version,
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

async function readAgain({ subject, about, attribute, id }) {
  const { items } = await read("facts", { subject, about, attribute, history: true });
  return items.find((fact) => fact.id === id);
}

async function stillStands(fact) {
  const now = await readAgain(fact);
  return Boolean(now) && stands(now);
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
