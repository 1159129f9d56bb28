// What can be done with a whole customer.

import { link, redrawAfter } from "../../address.js";
import { copyOf } from "../../api.js";
import { t } from "../../i18n.js";
import { download } from "../../json.js";
import { can } from "../../session.js";
import { button, linkButton } from "../../ui/controls.js";
import { eraseSubject } from "../../ui/erasing.js";

export function subjectActions(subject) {
  const erase = () => redrawAfter(eraseSubject(subject));
  return [
    linkButton(t("Try a query"), link("playground", { subject }), "play"),
    subject.startsWith("user:") && linkButton(t("Their own page"), link("own", { subject })),
    can("audit") && button(t("Export"), () => exportAll(subject), { picture: "download" }),
    can("administer") && button(t("Erase"), erase, { look: "risky", picture: "trash" }),
  ];
}

async function exportAll(subject) {
  download("afterlog-export.json", (await copyOf("audit.export", { subject })).bundle);
}
