// What the parts of a customer's page say when they have nothing to show.

import { t } from "../../i18n.js";
import { empty } from "../../ui/states.js";

export function noFacts() {
  return empty("inbox", t("No facts"), t("Facts appear as a customer says things worth keeping."));
}

export function noMessages({ knownAt }) {
  return empty("message", t("No messages"), knownAt && t("Nothing had been said by then."));
}
