// Every read that handed memory to an agent.

import { go, link } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { actorName, stamp, subjectName, toSubject } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { field, form, submitButton } from "../ui/controls.js";
import { badge, customerLink, heading, paged, table } from "../ui/parts.js";
import { empty, loading, notice } from "../ui/states.js";

export default function receiptsPage({ subject, served, agent, day }) {
  const filter = ({ who, agent, day }) => {
    if (who.trim().startsWith("al_r_")) go("receipt", { id: who.trim() });
    else go("receipts", { subject: who && toSubject(who), agent, day });
  };
  return [
    heading(t("Receipts"), {
      about: t("Every read that handed memory to an agent, exactly as it was served."),
    }),
    form(
      "form.filters",
      filter,
      field(
        t("Customer or receipt id"),
        h("input", { name: "who", value: subject && subjectName(subject) }),
      ),
      field(t("Agent"), h("input", { name: "agent", value: agent })),
      field(t("Day"), h("input", { name: "day", type: "date", value: day })),
      submitButton(t("Filter"), "plain"),
    ),
    served &&
      notice(
        "info",
        t("Only the reads that held one fact or message."),
        " ",
        h("a", { href: link("receipts", { subject }) }, t("Show all")),
      ),
    loading(() => receiptTable({ subject, served, agent, ...bounds(day) })),
  ];
}

export async function receiptTable(filters) {
  const columns = [
    [
      t("Served"),
      (row) =>
        h("a", { href: link("receipt", { id: row.receipt }) }, stamp(row.served_at, "second")),
    ],
    [t("Customer"), (row) => customerLink(row.subject)],
    [t("Read"), (row) => badge(term(row.call))],
    [t("Served to"), (row) => actorName(row.served_to)],
    [t("Drew on"), (row) => counted(row.served.length, "{n} item", "{n} items")],
    [
      t("Reply"),
      ({ subject, replies: [message] }) =>
        message
          ? h("a", { href: link("customer", { subject, message }) }, t("See the reply"))
          : "–",
    ],
  ];
  const none = empty(
    "receipt",
    t("No receipts"),
    t("One is written whenever an agent reads a customer's memory."),
  );
  return h(
    "div.card",
    await paged(
      (cursor) => call("audit.receipts", { ...filters, cursor, limit: 30 }),
      (rows) => table(columns, rows),
      none,
    ),
  );
}

/** A day, in the reader's own time zone. */
function bounds(day) {
  const since = new Date(`${day}T00:00`);
  if (Number.isNaN(since.getTime())) return {};
  return { since, until: new Date(since.getFullYear(), since.getMonth(), since.getDate() + 1) };
}
