// A customer's conversations with their channels and handovers, and the visitors linked to them.

import { go, redrawAfter } from "../../address.js";
import { call, read } from "../../api.js";
import { h } from "../../dom.js";
import { actorName, sessionName, stamp, subjectName } from "../../format.js";
import { counted, t, term } from "../../i18n.js";
import { canChange } from "../../session.js";
import { button } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { badge, card, list, paged } from "../../ui/parts.js";
import { loading } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { summaryText } from "../../wording.js";
import { noMessages } from "./nothing.js";

const PAGE = 20;

export default async function sessionsTab(view) {
  const { subject, knownAt: known_at } = view;
  const fetchPage = async (shown) => {
    const end = (shown ?? 0) + PAGE;
    const { items } = await read("sessions.list", { subject, known_at, limit: end + 1 });
    return { items: items.slice(end - PAGE, end), cursor: items.length > end ? end : null };
  };
  const draw = (items) => list((session) => sessionRow(session, view), items);
  const [sessions, links] = await Promise.all([
    paged(fetchPage, draw, noMessages(view), "sessions"),
    read("links", { subject, known_at }),
  ]);
  return [
    card(t("Conversations"), sessions),
    links.items.length > 0 &&
      card(
        t("Linked visitors"),
        list((each) => linkRow(each, view), links.items),
      ),
  ];
}

function sessionRow(session, { subject, knownAt: known_at }) {
  const asked = { subject, known_at, session: session.id };
  const brief = h("div");
  const open = async () => {
    const { items } = await read("history", { ...asked, limit: 1 });
    if (brief.isConnected) go("customer", { subject, known_at, message: items[0]?.id });
  };
  const showBrief = () =>
    brief.replaceChildren(
      loading(async () => h("pre.exact.inset", (await read("brief", asked)).text)),
    );
  return h(
    "li",
    h(
      "div.grows",
      h(
        "div.meta",
        h("strong", stamp(session.started_at)),
        sessionName(session.id) && h("bdi", session.id),
        h("span", counted(session.turns, "{n} message", "{n} messages")),
        session.channel && badge(term(session.channel)),
        session.case && badge(session.case),
      ),
      h("p.words", summaryText(session.summary)),
      session.handovers.map(({ to, reason }) =>
        h("div.meta", badge(t("Handed over to {to}", { to }), "info"), h("span.words", reason)),
      ),
      brief,
    ),
    h("div.actions", button(t("Handover brief"), showBrief), button(t("Read it"), open)),
  );
}

function linkRow({ visitor, user, linked_at, by, sessions }, { subject, knownAt }) {
  return h(
    "li",
    h(
      "div.grows",
      h("p.words.value", visitor),
      h(
        "div.meta",
        stamp(linked_at),
        h("span", actorName(by)),
        h("span", counted(sessions.length, "{n} conversation", "{n} conversations")),
      ),
    ),
    canChange(subject) &&
      !knownAt &&
      button(t("Unlink"), () => redrawAfter(unlink(visitor, user, subject))),
  );
}

function unlink(visitor, user, subject) {
  return ask({
    title: t("Unlink this visitor?"),
    body: h(
      "p",
      t("What {visitor} said is no longer part of the memory of {name}. Nothing is erased.", {
        visitor,
        name: subjectName(subject),
      }),
    ),
    action: t("Unlink"),
    submit: () => call("unlink", { visitor, user }).then(() => toast(t("Unlinked."))),
  });
}
