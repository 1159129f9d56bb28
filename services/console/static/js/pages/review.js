// What waits for a person: conflicts, overdue promises, lessons, and complaints about recall.

import { link, note } from "../address.js";
import { call, read } from "../api.js";
import { h } from "../dom.js";
import { confirm, fulfil, isUpcoming, retract } from "../facts/actions.js";
import { actorName, ago, factLabel, speaker, valueText } from "../format.js";
import { t } from "../i18n.js";
import { can, canChange } from "../session.js";
import { button, field, linkButton, tabs } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, customerLink, heading, list, paged, status } from "../ui/parts.js";
import { caveats, empty, loading } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const PAGE = 20;

function queues() {
  return new Map(
    Object.entries({
      conflicts: {
        title: t("Conflicts"),
        name: "tenant.facts",
        given: { status: "pending" },
        keeps: needsDeciding,
        row: conflict,
        none: t("No fact is waiting to be confirmed"),
      },
      promises: {
        title: t("Overdue promises"),
        name: "tenant.facts",
        given: { state: "overdue" },
        row: promise,
        none: t("No promise is overdue"),
      },
      lessons: {
        title: t("Lessons"),
        name: "lessons.list",
        row: lesson,
        none: t("No lesson is waiting to be shared"),
      },
      feedback: {
        title: t("Feedback"),
        name: "tenant.feedback",
        given: { verdicts: ["wrong", "missed"] },
        row: complaint,
        none: t("No recall has been marked wrong or missed"),
      },
    }),
  );
}

export default function reviewPage({ tab }) {
  const all = queues();
  let current = all.has(tab) ? tab : "conflicts";
  const load = (queue) => {
    queue.first = fetchPage(queue, null);
    const count = ({ items, cursor }) => `${items.length}${cursor ? "+" : ""}`;
    queue.first.then(count, () => "!").then((text) => (queue.count.textContent = text));
  };
  for (const queue of all.values()) load(Object.assign(queue, { count: h("span.count", "…") }));

  const body = loading(async () => {
    const queue = all.get(current);
    const first = await queue.first.catch(() => (load(queue), queue.first));
    const changed = () => (load(queue), body.reload());
    const draw = (items) => list((item) => queue.row(item, changed), items);
    const pages = (cursor) => (cursor ? fetchPage(queue, cursor) : first);
    return [caveats(first), h("div.card", await paged(pages, draw, empty("check", queue.none)))];
  });
  const choose = (chosen) => {
    note({ tab: (current = chosen) });
    body.reload();
  };
  return [
    heading(t("Review"), { about: t("What waits for a person to decide.") }),
    tabs(
      t("Queues"),
      [...all].map(([name, { title, count }]) => [name, [title, count]]),
      current,
      choose,
    ),
    body,
  ];
}

/** It goes on past pages of which the queue keeps nothing. */
async function fetchPage(queue, cursor) {
  const page = await call(queue.name, { ...queue.given, cursor, limit: PAGE });
  const items = queue.keeps ? page.items.filter(queue.keeps) : page.items;
  return items.length || !page.cursor ? { ...page, items } : fetchPage(queue, page.cursor);
}

function needsDeciding(fact) {
  return !isUpcoming(fact) || (fact.contradicts.length > 0 && fact.basis !== "confirmed");
}

function entry(about, content, actions) {
  return h("li", h("div.grows", h("div.meta", about), content), h("div.actions", actions));
}

/** A linked visitor's fact is changed as the customer's. */
function factButton(label, action, fact, changed, look) {
  const own = { ...fact, subject: fact.customer };
  return button(label, async () => (await action(own)) && changed(), { look });
}

function side(title, fact) {
  const { source, quote, at } = fact.evidence.at(-1);
  return h(
    "blockquote",
    h("small", title),
    h("p.words.value", valueText(fact.value)),
    h("div.meta", h("span", speaker(source)), ago(at), quote && h("q.words", quote)),
  );
}

function conflict(fact, changed) {
  const held = async () => {
    const { items } = await read("facts", { subject: fact.customer, about: fact.about });
    return items
      .filter(({ id }) => fact.contradicts.includes(id))
      .map((rival) => side(t("Holds now"), rival));
  };
  return entry(
    [customerLink(fact.customer, { fact: fact.id }), h("span", factLabel(fact))],
    h(
      "div.sides",
      fact.contradicts.length > 0 && loading(held),
      side(t("Waits to be confirmed"), fact),
    ),
    canChange(fact.customer) && [
      factButton(t("Confirm"), confirm, fact, changed, "primary"),
      factButton(t("Retract"), retract, fact, changed),
    ],
  );
}

function promise(fact, changed) {
  const { quote } = fact.evidence[0];
  return entry(
    [
      customerLink(fact.customer, { fact: fact.id }),
      h("span", factLabel(fact)),
      badge([t("Due"), " ", ago(fact.due)], "bad"),
    ],
    [h("p.words.value", valueText(fact.value)), quote && h("q.words.muted", quote)],
    canChange(fact.customer) && [
      factButton(t("Mark fulfilled"), fulfil, fact, changed, "primary"),
      factButton(t("Retract"), retract, fact, changed),
    ],
  );
}

function lesson({ id, subject, text, author, recorded_at }, changed) {
  const approve = () =>
    ask({
      title: t("Share this lesson with every agent?"),
      body: field(
        t("The words to share"),
        h("textarea", { name: "words", rows: 4, required: true }, text),
        t("Take out anything that would identify the customer."),
      ),
      action: t("Share"),
      submit: ({ words }) =>
        call("lessons.approve", { subject, id, text: words === text ? null : words }).then(() =>
          toast(t("Shared.")),
        ),
    });
  const reject = () =>
    call("lessons.reject", { subject, id }).then(() => toast(t("It stays with its own customer.")));
  return entry(
    [customerLink(subject, { fact: id }), h("span", actorName(author)), ago(recorded_at)],
    h("p.words.value", text),
    can("administer") && [
      button(t("Share"), async () => (await approve()) && changed(), { look: "primary" }),
      button(t("Reject"), () => reject().then(changed)),
    ],
  );
}

function complaint({ subject, verdict, comment, receipt, at }) {
  return entry(
    [customerLink(subject), status(verdict), ago(at)],
    comment ? h("p.words.value", comment) : h("p.muted", t("No comment was left.")),
    linkButton(t("Open the receipt"), link("receipt", { id: receipt }), "receipt"),
  );
}
