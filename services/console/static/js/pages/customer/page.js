// One customer: conversations beside facts, as known now or at any earlier moment.

import { link, note } from "../../address.js";
import { read } from "../../api.js";
import { h } from "../../dom.js";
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

export default async function customerPage({ subject, known_at, tab = "memory", fact, message }) {
  const present = await read("overview", { subject });
  if (!present.moments.length) return nobody(subject, present);

  /** What the parts of the page share. `fact` and `message` are the ones to bring into view. */
  const view = { subject, knownAt: known_at, fact, message };
  const overview = () =>
    view.knownAt ? read("overview", { subject, known_at: view.knownAt }) : present;
  const others = {
    conversations: async () => (await import("./sessions.js")).default(view),
    validity: async () => (await import("./validity.js")).default(view),
    relations: async () => (await import("./relations.js")).default(view, nameOf(subject, present)),
    receipts: async () =>
      (await import("../receipts.js")).receiptTable({ subject, until: view.knownAt }),
  };
  const body = loading(async () =>
    Object.hasOwn(others, tab) ? others[tab]() : memory(view, await overview()),
  );
  const travel = (knownAt) => {
    Object.assign(view, { knownAt, message: null });
    note({ known_at: knownAt, message: null });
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
    top(subject, present),
    timeTravel(present.moments, known_at, travel),
    tabs(t("Views"), choices, tab, choose),
    body,
  ];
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

function top(subject, overview) {
  const about = h(
    "span.meta",
    h("code", subject),
    h("span", counted(overview.messages, "{n} message", "{n} messages")),
    h("span", counted(overview.sessions, "{n} conversation", "{n} conversations")),
    overview.first_at && h("span", t("Since {from}", { from: when(overview.first_at, "day") })),
    overview.opted_out && badge(t("Asked not to be remembered"), "warn"),
  );
  return heading(h("bdi", nameOf(subject, overview)), {
    about,
    actions: subjectActions(subject),
    tab: t("Customer"),
  });
}

function nobody(subject, overview) {
  const advice = overview.opted_out
    ? t("Asked not to be remembered")
    : t("Nothing was ever stored under this id, or it has been erased.");
  return [
    heading(h("bdi", subjectName(subject)), { tab: t("Customer") }),
    h(
      "div.card",
      empty(
        "people",
        t("Nothing is remembered"),
        advice,
        linkButton(t("Find a customer"), link("")),
      ),
    ),
  ];
}
