// The tenant's erasure jobs, and their certificates.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { number, stamp } from "../../format.js";
import { t, term } from "../../i18n.js";
import { download } from "../../json.js";
import { button } from "../../ui/controls.js";
import { card, paged, status, table } from "../../ui/parts.js";
import { poll } from "../../ui/polling.js";
import { empty, loading } from "../../ui/states.js";

const POLL_MILLISECONDS = 5000;

export default function erasuresTab(signal) {
  let unfinished = false;
  const fetchPage = async (cursor) => {
    const page = await call("privacy.erasures", { cursor, limit: 30 });
    unfinished = !cursor && page.items.some(({ state }) => state !== "done");
    return page;
  };
  const columns = [
    [t("Requested"), (job) => stamp(job.requested_at)],
    [
      t("Extent"),
      ({ extent }) =>
        ({
          subject: t("A whole customer"),
          sessions: t("Conversations"),
          items: t("Single items"),
        })[extent],
    ],
    [t("Reason"), ({ reason }) => term(reason)],
    [t("Messages"), (job) => number(job.messages)],
    [t("Facts"), (job) => number(job.facts)],
    [t("Status"), ({ state }) => status(state)],
    [
      t("Certificate"),
      ({ id, certificate }) =>
        certificate
          ? button(t("Download"), () => download(`${id}.json`, certificate), { id, look: "link" })
          : "–",
    ],
  ];
  const none = () =>
    empty(
      "trash",
      t("No erasures"),
      t("Forgetting a fact, or erasing a conversation or a customer, starts one."),
    );
  const jobs = loading(() => paged(fetchPage, (items) => table(columns, items), none()), "div");
  poll(() => unfinished && jobs.reload(), POLL_MILLISECONDS, signal);
  return card(t("Erasures"), [
    jobs,
    h(
      "footer.remark",
      t(
        "What is erased is hidden at once. A job is done when every copy has been purged and looked for again.",
      ),
    ),
  ]);
}
