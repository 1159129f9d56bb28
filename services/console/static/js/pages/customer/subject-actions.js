// What can be done with a whole customer.

import { link, redraw } from "../../address.js";
import { call, copyOf, Problem } from "../../api.js";
import { h } from "../../dom.js";
import { subjectName } from "../../format.js";
import { t } from "../../i18n.js";
import { can } from "../../session.js";
import { button, download, field, linkButton } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { toast } from "../../ui/toast.js";

export function subjectActions(subject) {
  return [
    linkButton(t("Try a query"), link("playground", { subject }), "play"),
    subject.startsWith("user:") && linkButton(t("Their own page"), link("own", { subject })),
    can("audit") && button(t("Export"), () => exportAll(subject), { picture: "download" }),
    can("administer") &&
      button(t("Erase"), () => erase(subject), { look: "risky", picture: "trash" }),
  ];
}

async function exportAll(subject) {
  download("afterlog-export.json", (await copyOf("audit.export", { subject })).bundle);
}

async function erase(subject) {
  const name = subjectName(subject);
  const erased = await ask({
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
      if (typed !== name)
        throw new Problem({ code: "invalid-input", detail: t("That is not the customer's id.") });
      await call("erase", { subject });
      toast(t("Erased. The certificate will be under Operations."));
    },
  });
  if (erased) redraw();
}
