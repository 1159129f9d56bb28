// Asks before anything is erased, and says whether it was.

import { call, Problem } from "../api.js";
import { h } from "../dom.js";
import { sessionName, subjectName, when } from "../format.js";
import { counted, t } from "../i18n.js";
import { checkbox, field } from "./controls.js";
import { ask } from "./dialog.js";
import { quotedFact } from "./parts.js";
import { toast } from "./toast.js";

export function forgetMessage(subject, id, text) {
  return askToForget(subject, warning(h("blockquote", h("p.words", text))), () => [id]);
}

/** The messages that it was read from stay, unless the reader asks. `withWords` suggests so. */
export function forgetFact(fact, { withWords = false } = {}) {
  const { subject, id, evidence } = fact;
  const quoted = evidence.filter(({ source, quote }) => quote !== null && source !== "event");
  const messages = new Set(quoted.map((each) => each.id));
  const choice = messages.size > 0 && [
    h("p", t("The words that it came from stay, and can still be recalled, unless they go too.")),
    checkbox(
      counted(
        messages.size,
        "Also forget the message, and all else that was read from it",
        "Also forget the {n} messages, and all else that was read from them",
      ),
      "words",
      withWords,
    ),
  ];
  const chosen = ({ words }) => (words ? [id, ...messages] : [id]);
  return askToForget(subject, [warning(quotedFact(fact)), choice], chosen);
}

export function eraseSession(subject, session, at) {
  return ask({
    title: t("Erase this conversation for good?"),
    body: [
      h("blockquote", sessionName(session) && h("p.words", session), h("small", when(at))),
      h(
        "p",
        t(
          "All of it is erased, on every day that it ran, with all that was made from it. This cannot be undone.",
        ),
      ),
    ],
    action: t("Erase"),
    danger: true,
    submit: () =>
      call("erase_session", { subject, session }).then(() =>
        toast(t("The conversation has been erased.")),
      ),
  });
}

export function eraseSubject(subject) {
  const name = subjectName(subject);
  return ask({
    title: t("Erase this customer for good?"),
    body: [
      h(
        "p",
        t(
          "Every message, fact and receipt is destroyed, with the keys that could read them. This cannot be undone.",
        ),
      ),
      field(t("Type {name} to confirm", { name }), h("input", { name: "typed", required: true })),
    ],
    action: t("Erase"),
    danger: true,
    submit: async ({ typed }) => {
      if (asShown(typed) !== asShown(name))
        throw new Problem({ code: "invalid-input", detail: t("That is not the customer's id.") });
      await call("erase", { subject });
      toast(t("Erased. The certificate will be under Operations."));
    },
  });
}

/** Nobody can type a line break in a field, or see a space at the end of an id. */
function asShown(id) {
  return id.replace(/\s+/g, " ").trim();
}

function askToForget(subject, body, chosen) {
  return ask({
    title: t("Forget this for good?"),
    body,
    action: t("Forget"),
    danger: true,
    submit: async (answers) => {
      for (const id of chosen(answers)) await call("forget", { subject, id });
      toast(t("Forgotten."));
    },
  });
}

function warning(quote) {
  return [quote, h("p", t("It is erased, with all that was made from it. This cannot be undone."))];
}
