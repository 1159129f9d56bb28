import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { button, form, submitButton, whileBusy } from "./controls.js";
import { notice } from "./states.js";
import { toast } from "./toast.js";

/**
 * Asks before doing something, and says whether it was done, by what `submit` gave if it gave
 * anything. If `submit` fails, the dialog stays open with the reason and with what was typed.
 */
export function ask({ title, body, action, submit, danger = false, cancellable = true }) {
  const problem = h("div");
  const go = submitButton(action, danger ? "danger" : "primary");
  const cancel = cancellable && button(t("Cancel"), () => dialog.close());
  let outcome = false;
  const attempt = async (values) => {
    let result;
    try {
      result = await submit(values);
    } catch (error) {
      if (dialog.open) fill(problem, notice("bad", error.message));
      else toast(error.message, "bad");
      return false;
    }
    dialog.close();
    return result || true;
  };
  const send = (values) => whileBusy(go, () => (outcome = attempt(values)));
  const dialog = h(
    "dialog",
    { "aria-label": title },
    form("form.stack", send, h("h2", title), body, problem, h("div.actions.end", cancel, go)),
  );
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("input:not([type=checkbox]), textarea") ?? (danger ? cancel : go)).focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(outcome); // Closing does not call back what has been sent.
    });
  });
}
