// Changing a fact. Each function says whether it did.

import { call, Problem, read } from "../api.js";
import { h } from "../dom.js";
import { factLabel, valueText } from "../format.js";
import { t } from "../i18n.js";
import { button, checkbox, field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { forgetItem } from "../ui/erasing.js";
import { toast } from "../ui/toast.js";

/** A button that calls `changed` once `action` has changed the fact. */
export function factButton(label, action, fact, changed, look) {
  return button(label, async () => (await action(fact)) && changed(), { look });
}

export function isUnsettled({ state }) {
  return ["open", "approved", "overdue"].includes(state);
}

export function correct(fact) {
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
      const added = await restate(fact, { value: likeBefore(text.trim(), fact.value) });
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
      h("blockquote", quoted(fact)),
      h(
        "p",
        t("It is marked as wrong and stays in the history. A value that it replaced holds again."),
      ),
    ],
    action: t("Retract"),
    submit: () => call("retract", named(fact)).then(() => toast(t("Retracted."))),
  });
}

export function forget(fact) {
  return forgetItem(fact, quoted(fact));
}

function named({ subject, id }) {
  return { subject, id };
}

function quoted(fact) {
  return [h("small", factLabel(fact)), h("p.words", valueText(fact.value))];
}

/** It is refused if someone else has written to the attribute since the fact was shown. */
function restate(fact, changes) {
  const { subject, about, attribute, value, kind, details, reference, due, version } = fact;
  const state = fact.state === "overdue" ? "open" : fact.state;
  return call("remember", {
    subject,
    about,
    attribute,
    value,
    kind,
    details,
    reference,
    due,
    state,
    expected_version: version,
    ...changes,
  });
}

async function stillStands({ subject, about, attribute, id }) {
  const { items } = await read("facts", { subject, about, attribute, history: true });
  return items.some((fact) => fact.id === id && ["active", "pending"].includes(fact.status));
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
