// Finding a customer: by name, id, order number, e-mail or phone, or among the recently active.

import { go, kept, link } from "../address.js";
import { call, typedSubject } from "../api.js";
import { h } from "../dom.js";
import { ago, number, subjectName, toSubject } from "../format.js";
import { t, term } from "../i18n.js";
import { canAskTenant } from "../session.js";
import { form, linkButton, submitButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { card, heading, paged, status, table } from "../ui/parts.js";
import { empty, loading } from "../ui/states.js";

const PAGE = 25;

export default function customersPage() {
  const page = kept();
  let wanted = page.search ?? "";
  const results = loading(() =>
    canAskTenant() ? (wanted ? found(wanted) : recent()) : byIdOnly(),
  );
  // What is typed stays out of the address, and so out of the browser's history.
  const search = async ({ text }) => {
    page.search = wanted = text.trim();
    page.pages = new Map();
    if (canAskTenant()) results.reload();
    else if (wanted) go("customer", { subject: await typedSubject(text) });
  };
  const hint = canAskTenant()
    ? t("Name, customer id, order number, e-mail or phone")
    : t("Customer id");
  return [
    heading(t("Customers"), {
      about: t("See what is remembered about someone, and where it came from."),
    }),
    form(
      "form.search",
      search,
      icon("search"),
      h("input", {
        name: "text",
        type: "search",
        value: wanted,
        placeholder: hint,
        "aria-label": hint,
        autofocus: true,
      }),
      submitButton(t("Find")),
    ),
    results,
  ];
}

async function recent() {
  const none = empty(
    "people",
    t("No customers yet"),
    t("They appear as agents add messages, or after afterlog import FILE."),
  );
  const fetchPage = (cursor) => call("tenant.customers", { cursor, limit: PAGE });
  return card(
    t("Recently active"),
    await paged(fetchPage, (items) => table(columns(false), items), none, "recent"),
  );
}

/** The exact matches first, then those who are named so, and then those whose id starts so. */
async function found(text) {
  const seen = new Set();
  const unseen = (items) => items.filter(({ subject }) => !seen.has(subject) && seen.add(subject));
  const ways = [
    ["tenant.find", { identifier: text }],
    ["tenant.customers", { named: text }, t("Name")],
    ["tenant.customers", { prefix: text.replace(/^(user|device):(?=.)/, "") }, t("Customer id")],
  ];
  const fetchPage = async (place) => {
    const [way, cursor] = place ?? [0, null];
    const [name, given, by] = ways[way];
    const page = await call(name, { ...given, cursor, limit: PAGE });
    const items = unseen(page.items).map((customer) => ({ ...customer, by }));
    if (page.cursor || !ways[way + 1]) return { items, cursor: page.cursor && [way, page.cursor] };
    const rest = await fetchPage([way + 1, null]);
    return { items: [...items, ...rest.items], cursor: rest.cursor };
  };
  const anyway = linkButton(t("Open it as an id"), link("customer", { subject: toSubject(text) }));
  const none = empty(
    "search",
    t("Nobody matches"),
    t("Give a name, the start of an id, or a whole order number, e-mail address or phone number."),
    anyway,
  );
  return card(
    t("Matches"),
    await paged(fetchPage, (items) => table(columns(true), items), none, "found"),
  );
}

function byIdOnly() {
  return h(
    "div.card",
    empty(
      "people",
      t("Open a customer by their id"),
      t("Searching across customers takes an auditor's or an admin's key."),
    ),
  );
}

function columns(withMatches) {
  return [
    [t("Customer"), person],
    withMatches && [t("Matched"), ({ matches, by }) => by ?? matches.slice(0, 3).map(match)],
    [t("Messages"), ({ messages }) => number(messages)],
    [t("Last active"), ({ last_active }) => (last_active ? ago(last_active) : "–")],
  ];
}

function person({ subject, name }) {
  const shown = name ?? subjectName(subject);
  const characters = Array.from(shown);
  const colour = characters.reduce((sum, each) => sum + each.codePointAt(0), 0) % 6;
  return h(
    "a.person",
    { href: link("customer", { subject }) },
    h(`span.avatar.series-${colour}`, { "aria-hidden": true }, characters[0]?.toUpperCase()),
    h("span", h("bdi", shown), name && h("small", subjectName(subject))),
  );
}

function match({ kind, attribute, value, status: standing }) {
  return h(
    "div.meta",
    h("span", kind === "id" ? t("Customer id") : term(attribute ?? kind)),
    h("mark.words", value),
    standing && standing !== "active" && status(standing),
  );
}
