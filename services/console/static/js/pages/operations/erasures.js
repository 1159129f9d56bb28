// The tenant's erasure jobs, and their certificates.

import { call } from "../../api.js";
import { h } from "../../dom.js";
import { actorName, number, stamp } from "../../format.js";
import { t, term } from "../../i18n.js";
import { download } from "../../json.js";
import { button } from "../../ui/controls.js";
import { badge, card, paged, status, table } from "../../ui/parts.js";
import { poll } from "../../ui/polling.js";
import { empty, loading } from "../../ui/states.js";

const POLL_MILLISECONDS = 5000;

export default function erasuresTab(signal) {
  let unfinished = false;
  const fetchPage = async (cursor) => {
    const page = await call("privacy.erasures", { cursor, limit: 30 });
    unfinished = (cursor && unfinished) || page.items.some(({ state }) => state !== "done");
    return page;
  };
  const columns = [
    [t("Job"), ({ id }) => h("code", id)],
    [t("Requested"), (job) => [stamp(job.requested_at), h("p.muted", requester(job))]],
    [
      t("Extent"),
      ({ extent, part_of }) =>
        part_of
          ? [t("A linked visitor, counted with"), " ", h("code", part_of)]
          : {
              subject: t("A whole customer"),
              sessions: t("Conversations"),
              items: t("Single items"),
            }[extent],
    ],
    [t("Reason"), ({ reason }) => badge(term(reason))],
    [t("Messages"), (job) => (job.part_of ? "–" : number(job.messages))],
    [t("Facts"), (job) => (job.part_of ? "–" : number(job.facts))],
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
  const jobs = loading(
    () => paged(fetchPage, (items) => table(columns, items), none(), "erasures"),
    "div",
  );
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

/** Every admin is "console (a person)", so the key tells them apart. */
function requester({ requested_by: by }) {
  const name = actorName(by);
  return by.key && !by.person && name !== by.key ? `${name} · ${actorName({ key: by.key })}` : name;
}
