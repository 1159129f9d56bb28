// Every read that handed memory to an agent.

import { go, link } from "../address.js";
import { call, typedSubject } from "../api.js";
import { h } from "../dom.js";
import { actorName, OPERATOR_KEY, stamp, subjectName, when } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { field, form, submitButton } from "../ui/controls.js";
import { badge, customerLink, heading, paged, table } from "../ui/parts.js";
import { empty, loading, notice } from "../ui/states.js";

export default function receiptsPage({ subject, served, agent, day, known_at }) {
  const filter = async ({ who, agent, day }) => {
    if (who.trim().startsWith("al_r_")) go("receipt", { id: who.trim() });
    else
      go("receipts", {
        subject: who.trim() && (await typedSubject(who)),
        agent: agent.trim(),
        day,
      });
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
        known_at && [t("As known on {time}", { time: when(known_at) }), " "],
        h("a", { href: link("receipts", { subject }) }, t("Show all")),
      ),
    loading(() => receiptTable({ subject, served, ...servedTo(agent), ...bounds(day) }, known_at)),
  ];
}

/** With `known_at`, it ends then, and its links stay in that time. */
export async function receiptTable(filters, known_at) {
  const columns = [
    [
      t("Served"),
      (row) =>
        h("a", { href: link("receipt", { id: row.receipt }) }, stamp(row.served_at, "second")),
    ],
    [t("Customer"), (row) => customerLink(row.subject, { known_at })],
    [t("Read"), (row) => badge(term(row.call))],
    [t("Served to"), (row) => actorName(row.served_to)],
    [t("Drew on"), (row) => counted(row.served.length, "{n} item", "{n} items")],
    [
      t("Reply"),
      ({ subject, replies: [message] }) =>
        message
          ? h("a", { href: link("customer", { subject, message, known_at }) }, t("See the reply"))
          : "–",
    ],
  ];
  const ask = (given) => call("audit.receipts", { until: known_at, ...given, limit: 30 });
  const fetchPage = async (cursor) => {
    const page = await ask({ ...filters, cursor });
    if (cursor || page.items.length || !filters.agent || filters.person) return page;
    filters = { ...filters, agent: null, person: filters.agent }; // A bare name may be either's.
    return ask(filters);
  };
  const none = empty(
    "receipt",
    t("No receipts"),
    t("One is written whenever an agent reads a customer's memory."),
  );
  return h("div.card", await paged(fetchPage, (rows) => table(columns, rows), none, "receipts"));
}

/** The filters for a name as `actorName` prints it. */
function servedTo(text) {
  if (!text) return {};
  const parts = (label) =>
    new RegExp(`^${label.replace(/[()]/g, "\\$&").replaceAll("\0", "(.+)")}$`).exec(text)?.slice(1);
  if (text === term("operator")) return { key: OPERATOR_KEY };
  if (/^al_\w+$/.test(text)) return { key: text };
  const [agent, person] = parts(t("{name}, for {person}", { name: "\0", person: "\0" })) ??
    parts(t("{name} (a person)", { name: "\0" })) ?? [text];
  return { agent, person };
}

/** A day, in the reader's own time zone. */
function bounds(day) {
  const since = new Date(`${day}T00:00`);
  if (Number.isNaN(since.getTime())) return {};
  return { since, until: new Date(since.getFullYear(), since.getMonth(), since.getDate() + 1) };
}
