// Asks before anything is erased, and says whether it was.

import { call } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { t } from "../i18n.js";
import { ask } from "./dialog.js";
import { toast } from "./toast.js";

/** A message or a fact. `shown` is how it is known to the reader. */
export function forgetItem({ subject, id }, shown) {
  return ask({
    title: t("Forget this for good?"),
    body: warning(shown),
    action: t("Forget"),
    danger: true,
    submit: () => call("forget", { subject, id }).then(() => toast(t("Forgotten."))),
  });
}

export function eraseSession(subject, session, at) {
  return ask({
    title: t("Erase this conversation for good?"),
    body: warning(when(at)),
    action: t("Erase"),
    danger: true,
    submit: () =>
      call("erase_session", { subject, session }).then(() =>
        toast(t("The conversation has been erased.")),
      ),
  });
}

function warning(shown) {
  return [
    h("blockquote", shown),
    h("p", t("It is erased, with all that was made from it. This cannot be undone.")),
  ];
}
