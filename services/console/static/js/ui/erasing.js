// Asks before anything is erased, and says whether it was.

import { call } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { counted, t } from "../i18n.js";
import { checkbox } from "./controls.js";
import { ask } from "./dialog.js";
import { toast } from "./toast.js";

/** `shown` is how it is known to the reader. */
export function forgetMessage(subject, id, shown) {
  return askToForget(subject, warning(shown), () => [id]);
}

/** The messages that it was read from stay, unless the reader asks. `withWords` suggests so. */
export function forgetFact({ subject, id, evidence }, shown, withWords) {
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
  return askToForget(subject, [warning(shown), choice], chosen);
}

export function eraseSession(subject, session, at) {
  return ask({
    title: t("Erase this conversation for good?"),
    body: [
      h("blockquote", !session.startsWith("al_") && h("p.words", session), h("small", when(at))),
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

function warning(shown) {
  return [
    h("blockquote", shown),
    h("p", t("It is erased, with all that was made from it. This cannot be undone.")),
  ];
}
