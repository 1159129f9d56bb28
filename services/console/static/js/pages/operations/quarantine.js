// Records that could not be folded.

import { redrawAfter } from "../../address.js";
import { call } from "../../api.js";
import { h } from "../../dom.js";
import { t } from "../../i18n.js";
import { button } from "../../ui/controls.js";
import { card, table } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";

export default async function quarantineTab() {
  const { items, total } = await call("admin.quarantine");
  if (!total)
    return card(
      t("Quarantine"),
      empty(
        "shield",
        t("The quarantine is empty"),
        t("A record that cannot be read into memory waits here, and holds up no other."),
      ),
    );
  const columns = [
    [t("Position"), ({ position }) => h("code", position)],
    [t("Reason"), ({ reason }) => reason],
    [
      t("Actions"),
      ({ position, subject_hash }) =>
        subject_hash
          ? button(t("Try again"), () => redrawAfter(retry(position)))
          : t("Not this store's record"),
    ],
  ];
  const count = h("span.muted", t("{part} of {whole}", { part: items.length, whole: total }));
  return card(
    t("Quarantine"),
    table(columns, items),
    h(
      "div.actions",
      count,
      button(t("Retry all"), () => redrawAfter(retry(null))),
    ),
  );
}

async function retry(position) {
  const { retried, failed_again } = await call("admin.retry_quarantined", { position });
  toast(
    t("{retried} retried, and {failed_again} failed again.", { retried, failed_again }),
    failed_again ? "bad" : "good",
  );
  return true;
}
