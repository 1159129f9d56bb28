// Draws messages, with a divider wherever another conversation begins.

import { link, redraw } from "../../address.js";
import { call } from "../../api.js";
import { h } from "../../dom.js";
import { speaker } from "../../facts/story.js";
import { messageText, stamp, subjectName, when } from "../../format.js";
import { t } from "../../i18n.js";
import { canChange } from "../../session.js";
import { button } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { badge } from "../../ui/parts.js";
import { toast } from "../../ui/toast.js";

const SIDES = new Map([["user", "customer"], ["assistant", "agent"]]);

/** `previous` is the message that stands before these, if one does. */
export function messageRows(messages, view, target, previous) {
  const editable = canChange(view.subject) && !view.knownAt;
  return messages.flatMap((message, n) => {
    const before = messages[n - 1] ?? previous;
    const row = messageRow(message, message.id === target?.id && target, editable);
    return before?.session === message.session && before.subject === message.subject ? [row] : [divider(message, view, editable), row];
  });
}

function divider(message, view, editable) {
  return h("li.divider",
    h("strong", when(message.at, "day")),
    !message.session.startsWith("al_") && h("bdi", message.session),
    message.subject !== view.subject && badge(t("As {name}", { name: subjectName(message.subject) }), "info"),
    editable && button(t("Erase conversation"), () => eraseSession(message), { look: "link.on-hover" }),
  );
}

function messageRow(message, evidence, editable) {
  const { name, receipt } = message.message;
  const text = messageText(message.message);
  const side = (message.content && SIDES.get(message.role)) || "aside";
  return h(`li.message.${side}${evidence ? ".found" : ""}`,
    h("p.words", evidence?.quote ? marked(text, evidence) : text),
    h("div.meta",
      h("bdi", typeof name === "string" ? name : speaker(message.role)),
      stamp(message.at, "clock"),
      typeof receipt === "string" && h("a", { href: link("receipt", { id: receipt }) }, t("What the agent was given")),
      editable && button(t("Forget"), () => forget(message, text), { look: "link.on-hover" }),
    ),
  );
}

/** The API counts characters, where JavaScript counts UTF-16 units. */
function marked(text, { start, quote }) {
  const exact = Array.from(text).slice(0, start).join("").length;
  const from = text.startsWith(quote, exact) ? exact : text.indexOf(quote);
  return from < 0 ? text : [text.slice(0, from), h("mark", quote), text.slice(from + quote.length)];
}

async function forget({ subject, id }, text) {
  const done = await ask({
    title: t("Forget this for good?"),
    body: [h("blockquote", h("p.words", text)), h("p", t("It is erased, with all that was made from it. This cannot be undone."))],
    action: t("Forget"),
    danger: true,
    submit: () => call("forget", { subject, id }).then(() => toast(t("Forgotten."))),
  });
  if (done) redraw();
}

async function eraseSession({ subject, session, at }) {
  const done = await ask({
    title: t("Erase this conversation for good?"),
    body: [h("blockquote", h("small", when(at, "day")), h("p.words", session)), h("p", t("It is erased, with all that was made from it. This cannot be undone."))],
    action: t("Erase"),
    danger: true,
    submit: () => call("erase_session", { subject, session }).then(() => toast(t("The conversation has been erased."))),
  });
  if (done) redraw();
}
