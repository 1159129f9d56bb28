// Where a served item came from, if that may be other than a message or a fact: a policy's
// version, a change to a conversation's state or task, or a business event.

import { link } from "../address.js";
import { read } from "../api.js";
import { h } from "../dom.js";
import {
  actorName,
  changeText,
  sessionName,
  stamp,
  subjectName,
  valueText,
  when,
} from "../format.js";
import { t, term } from "../i18n.js";
import { linkButton } from "../ui/controls.js";
import { badge, card, heading, list, status } from "../ui/parts.js";
import { empty } from "../ui/states.js";

/** `id` may also be a conversation's, which stands for its first message. */
export default async function sourcePage({ subject, id, known_at }) {
  const all = async (name, given) => (await read(name, { subject, known_at, ...given })).items;
  const elsewhere = (target) =>
    location.replace(link("customer", { subject, known_at, ...target }));
  if ((await all("history", { ids: [id] })).length) return elsewhere({ message: id });
  const found =
    (await policy(all, subject, id)) ?? (await change(all, id)) ?? (await event(all, id));
  if (!found) {
    const facts = await all("facts", { history: true });
    const fact = facts.find(({ evidence }) => evidence.some((each) => each.id === id));
    if (fact) return elsewhere({ fact: fact.id });
    const [first] = await all("history", { session: id, limit: 1 });
    if (first) return elsewhere({ message: first.id });
  }
  const about = [
    subjectName(subject),
    known_at && t("As known on {time}", { time: when(known_at) }),
  ];
  const actions =
    !subject.startsWith("shared:") &&
    linkButton(t("Open the customer"), link("customer", { subject, known_at }));
  const gone = empty("search", t("The source is not there"), t("It may have been erased."));
  return [
    heading(t("Source"), { about: about.filter(Boolean).join(" · "), actions }),
    found ?? h("div.card", gone),
  ];
}

function row(isIt, about, ...content) {
  return h(
    isIt ? "li.found" : "li",
    h("div.grows", h("div.meta", about, isIt && badge(t("The source"), "info")), content),
  );
}

async function policy(all, subject, id) {
  if (!subject.startsWith("shared:")) return null;
  const versions = await all("policies.list", { history: true, limit: 10_000 });
  const served = versions.find((each) => each.id === id);
  if (!served) return null;
  const version = (each) =>
    row(
      each === served,
      [
        h("strong", t("Version {n}", { n: each.version })),
        status(each.status),
        h("span", t("Since {from}", { from: when(each.effective_from) })),
        h("span", actorName(each.author)),
      ],
      each.text && h("p.words", each.text),
      each.steps.map((step, n) => h("p.words", `${n + 1}. ${step}`)),
    );
  const own = versions.filter(({ name }) => name === served.name);
  return card(
    served.title || served.name,
    list(
      version,
      own.sort((a, b) => b.version - a.version),
    ),
  );
}

async function change(all, id) {
  const changes = await all("sessions.timeline");
  const { session } = changes.find(({ source }) => source === id) ?? {};
  if (!session) return null;
  const entry = (each) =>
    row(
      each.source === id,
      [badge(term(each.kind)), stamp(each.at)],
      h("p.words", changeText(each)),
    );
  return card(
    t("Changes in the conversation"),
    list(
      entry,
      changes.filter((each) => each.session === session && each.kind !== "intent"),
    ),
    h("bdi.muted", sessionName(session)),
  );
}

async function event(all, id) {
  const found = (await all("events")).find((each) => each.id === id);
  if (!found) return null;
  const entry = ({ type, outcome, entities, at }) =>
    row(
      true,
      [h("strong", type), outcome && badge(outcome), stamp(at)],
      h("p.words", valueText(entities)),
    );
  return card(term("event"), list(entry, [found]));
}
