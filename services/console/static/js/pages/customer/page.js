// One customer: conversations beside facts, as known now or at any earlier moment.

import { link, note } from "../../address.js";
import { read } from "../../api.js";
import { fill, h } from "../../dom.js";
import { subjectName, valueText, when } from "../../format.js";
import { counted, t } from "../../i18n.js";
import { can } from "../../session.js";
import { linkButton, tabs } from "../../ui/controls.js";
import { badge, heading } from "../../ui/parts.js";
import { caveats, empty, loading } from "../../ui/states.js";
import { conversation } from "./conversation.js";
import { factsCard } from "./facts.js";
import { subjectActions } from "./subject-actions.js";
import { timeTravel } from "./time-travel.js";

/** With `session` and `at`, it opens at the last message that the conversation had by then. */
export default async function customerPage({
  subject,
  known_at,
  tab = "memory",
  fact,
  message,
  notes,
  session,
  at,
}) {
  const present = await read("overview", { subject });
  if (!present.moments.length) return nobody(subject, present);

  if (session && !message) {
    const asked = { subject, session, known_at: at, newest_first: true, limit: 1 };
    message = (await read("history", asked)).items[0]?.id;
  }

  /** What the parts of the page share. `fact` and `message` are the ones to bring into view. */
  const view = {
    subject,
    knownAt: known_at,
    optedOut: present.opted_out,
    fact,
    message,
    staffNotes: Boolean(notes),
  };
  const header = top(subject, known_at);
  if (!known_at) header.describe(present);
  const others = {
    conversations: async () => (await import("./sessions.js")).default(view),
    validity: async () => (await import("./validity.js")).default(view),
    relations: async (known) =>
      (await import("./relations.js")).default(view, nameOf(subject, known)),
    receipts: async () => (await import("../receipts.js")).receiptTable({ subject }, view.knownAt),
  };
  const body = loading(async () => {
    const { knownAt } = view;
    const known = knownAt ? await overviewAt(subject, knownAt) : present;
    if (knownAt === view.knownAt) header.describe(known);
    return Object.hasOwn(others, tab) ? others[tab](known) : memory(view, known);
  });
  const travel = (knownAt) => {
    Object.assign(view, { knownAt, message: null });
    note({ known_at: knownAt, message: null, session: null, at: null });
    fill(header.querySelector(".actions"), subjectActions(subject, knownAt));
    body.reload();
  };
  const choose = (chosen) => {
    note({ tab: (tab = chosen) });
    body.reload();
  };
  const choices = [
    ["memory", t("Memory")],
    ["conversations", t("Conversations")],
    ["validity", t("Validity")],
    ["relations", t("Relations")],
    can("audit") && ["receipts", t("Receipts")],
  ];
  return [
    header,
    timeTravel(present.moments, known_at, travel),
    tabs(t("Views"), choices, tab, choose),
    body,
  ];
}

/** The store says only whether a customer is opted out now, so the past shows no such mark. */
async function overviewAt(subject, known_at) {
  return { ...(await read("overview", { subject, known_at })), opted_out: false };
}

function memory(view, overview) {
  const talk = conversation(view, overview);
  return [caveats(overview), h("div.memory", talk, factsCard(view, overview, talk.show))];
}

function nameOf(subject, { facts }) {
  const named = facts.find(
    (fact) => fact.about === "user" && fact.attribute === "name" && fact.status === "active",
  );
  return named ? valueText(named.value) : subjectName(subject);
}

/** The element's `describe(overview)` names the customer, and says how much is held. */
function top(subject, knownAt) {
  const [name, about] = [h("bdi", subjectName(subject)), h("span.meta", h("code", subject))];
  const element = heading(name, {
    about,
    actions: subjectActions(subject, knownAt),
    tab: t("Customer"),
  });
  element.describe = (overview) => {
    fill(name, nameOf(subject, overview));
    fill(about, h("code", subject), extent(overview));
  };
  return element;
}

function extent(overview) {
  return [
    h("span", counted(overview.messages, "{n} message", "{n} messages")),
    h("span", counted(overview.sessions, "{n} conversation", "{n} conversations")),
    overview.first_at && h("span", t("Since {from}", { from: when(overview.first_at, "day") })),
    overview.opted_out && badge(t("Asked not to be remembered"), "warn"),
  ];
}

/** An overview knows nothing of documents, state or receipts, which may be there to erase. */
function nobody(subject, overview) {
  const header = top(subject);
  header.describe(overview);
  return [
    header,
    h(
      "div.card",
      empty(
        "people",
        t("No messages or facts"),
        t(
          "None were stored under this id, or they have been erased. It may still have documents, state or receipts.",
        ),
        linkButton(t("Find a customer"), link("")),
      ),
    ),
  ];
}
