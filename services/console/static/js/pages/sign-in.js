import { redraw } from "../address.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { signIn } from "../session.js";
import { field, form, submitButton, whileBusy } from "../ui/controls.js";
import { heading } from "../ui/parts.js";
import { notice } from "../ui/states.js";

/** `refusal` is why the key in a link was not taken. */
export default function signInPage(refusal) {
  const problem = h("div", refusal && notice("bad", refusal.message));
  const go = submitButton(t("Sign in"));
  const attempt = (key) =>
    signIn(key).then(redraw, (error) => fill(problem, notice("bad", error.message)));
  return form(
    "form.card.sign-in.stack",
    ({ key }) => whileBusy(go, () => attempt(key.trim())),
    heading(t("Sign in"), { about: t("See, correct and audit what your agents remember.") }),
    field(
      t("API key"),
      h("input", { name: "key", type: "password", required: true, autofocus: true }),
    ),
    problem,
    go,
    h(
      "p.muted",
      t(
        "The key stays in this tab, and is gone when you close it. Its role decides what you may do.",
      ),
    ),
  );
}
