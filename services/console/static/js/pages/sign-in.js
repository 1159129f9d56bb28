import { redraw } from "../address.js";
import { signInStep } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { goToProvider, signIn } from "../session.js";
import { button, field, form, submitButton, whileBusy } from "../ui/controls.js";
import { heading } from "../ui/parts.js";
import { notice } from "../ui/states.js";

/** `refusal` is why a key or a sign-in was not taken. */
export default async function signInPage(refusal) {
  const { provider } = await signInStep("options");
  const problem = h("div", refusal && notice("bad", refusal.message));
  const go = submitButton(t("Sign in"), provider ? "plain" : "primary");
  const explain = (error) => fill(problem, notice("bad", error.message));
  const attempt = (key) => signIn(key).then(redraw, explain);
  return form(
    "form.card.sign-in.stack",
    ({ key }) => whileBusy(go, () => attempt(key.trim())),
    heading(t("Sign in"), { about: t("See, correct and audit what your agents remember.") }),
    provider && [
      button(t("Sign in with {provider}", { provider }), () => goToProvider().catch(explain), {
        look: "primary",
        autofocus: true,
      }),
      h("p.muted", t("Or use an API key.")),
    ],
    field(
      t("API key"),
      h("input", { name: "key", type: "password", required: true, autofocus: !provider }),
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
