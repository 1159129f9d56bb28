// What can be done with a whole customer.

import { link, redrawAfter } from "../../address.js";
import { copyOf } from "../../api.js";
import { fileName } from "../../format.js";
import { t } from "../../i18n.js";
import { download } from "../../json.js";
import { can } from "../../session.js";
import { button, linkButton } from "../../ui/controls.js";
import { eraseSubject } from "../../ui/erasing.js";

/** In the past there is only the playground, since all else acts on the present. */
export function subjectActions(subject, known_at) {
  const query = linkButton(t("Try a query"), link("playground", { subject, known_at }), "play");
  if (known_at) return query;
  const erase = () => redrawAfter(eraseSubject(subject));
  return [
    query,
    subject.startsWith("user:") && linkButton(t("Their own page"), link("own", { subject })),
    can("audit") && button(t("Export"), () => exportAll(subject), { picture: "download" }),
    can("administer") && button(t("Erase"), erase, { look: "risky", picture: "trash" }),
  ];
}

async function exportAll(subject) {
  download(
    fileName("afterlog-export", subject),
    (await copyOf("audit.export", { subject })).bundle,
  );
}
