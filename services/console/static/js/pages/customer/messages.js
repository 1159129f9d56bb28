// Draws messages, with a divider wherever another conversation or day begins.

import { link, redrawAfter } from "../../address.js";
import { h } from "../../dom.js";
import { canTeach, teachFrom } from "../../facts/teaching.js";
import {
  marked,
  messageText,
  sessionName,
  speaker,
  stamp,
  subjectName,
  when,
} from "../../format.js";
import { t } from "../../i18n.js";
import { canChange } from "../../session.js";
import { button } from "../../ui/controls.js";
import { eraseSession, forgetMessage } from "../../ui/erasing.js";
import { badge } from "../../ui/parts.js";

const SIDES = new Map([
  ["user", "customer"],
  ["assistant", "agent"],
]);

/**
 * `previous` is the message that stands before these, if one does. A linked visitor's message is
 * erased as the customer's, which reaches what both have made of it.
 */
export function messageRows(messages, view, target, previous) {
  const editable = canChange(view.subject) && !view.knownAt;
  return messages.flatMap((message, n) => {
    const before = messages[n - 1] ?? previous;
    const row = messageRow(message, view, message.id === target?.id && target, editable);
    return before && place(before) === place(message)
      ? [row]
      : [divider(message, view, editable), row];
  });
}

function place({ subject, session, at }) {
  return JSON.stringify([subject, session, when(at, "day")]);
}

function divider(message, view, editable) {
  return h(
    "li.divider",
    h("strong", when(message.at, "day")),
    sessionName(message.session) && h("bdi", message.session),
    message.subject !== view.subject &&
      badge(t("As {name}", { name: subjectName(message.subject) }), "info"),
    editable &&
      button(
        t("Erase conversation"),
        () => redrawAfter(eraseSession(view.subject, message.session, message.at)),
        { look: "link.on-hover" },
      ),
  );
}

function messageRow(message, view, evidence, editable) {
  const { name, receipt } = message.message;
  const text = messageText(message.message);
  const side = (message.content && SIDES.get(message.role)) || "aside";
  const words = h("p.words", evidence?.quote ? marked(text, evidence) : text);
  const isTeachable = editable && canTeach() && side !== "aside" && !view.optedOut;
  return h(
    `li.message.${side}${evidence ? ".found" : ""}`,
    words,
    h(
      "div.meta",
      h("bdi", typeof name === "string" ? name : speaker(message.role)),
      message.role === "note" && badge(t("Staff note"), "info"),
      stamp(message.at, "clock"),
      typeof receipt === "string" &&
        h("a", { href: link("receipt", { id: receipt }) }, t("What the agent was given")),
      isTeachable &&
        button(t("Teach"), () => teachFrom(view.subject, message.id, words), {
          look: side === "customer" ? "link" : "link.on-hover",
          title: t("Say which fact some of these words state"),
        }),
      editable &&
        button(t("Forget"), () => redrawAfter(forgetMessage(view.subject, message.id, text)), {
          look: "link.on-hover",
        }),
    ),
  );
}
