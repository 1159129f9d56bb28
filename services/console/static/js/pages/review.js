// What waits for a person: conflicts, overdue promises, lessons, and complaints about recall.

import { link, note } from "../address.js";
import { call, read } from "../api.js";
import { fill, h } from "../dom.js";
import { confirm, fulfil, isUpcoming, retract, undo } from "../facts/actions.js";
import { actorName, ago, factLabel, speaker, subjectName, factValue } from "../format.js";
import { t } from "../i18n.js";
import { can, canChange } from "../session.js";
import { button, field, linkButton, tabs } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, customerLink, heading, list, paged, status } from "../ui/parts.js";
import { caveats, empty, loading } from "../ui/states.js";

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
        given: { state: "overdue", order: "due" },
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
        given: { verdicts: ["wrong", "missed"], handled: false },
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
    const draw = (items) => list((item) => decidable(item, queue.row, () => load(queue)), items);
    const pages = (cursor) => (cursor ? fetchPage(queue, cursor) : first);
    return [
      caveats(first),
      h("div.card", await paged(pages, draw, empty("check", queue.none), current)),
    ];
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

/**
 * A row that has been decided keeps its place and its height, and says what was done. So no other
 * customer's buttons move under the pointer, and the rows from Show more stay.
 */
function decidable(item, draw, changed) {
  const row = h("li", { tabindex: -1 });
  const show = (content, isDecided) => {
    row.style.height = isDecided ? `${row.getBoundingClientRect().height}px` : "";
    row.classList.toggle("decided", isDecided);
    fill(row, content).focus({ preventScroll: true });
    changed();
  };
  /** `back` is a label and its work, which gives the item if it is then to be decided again. */
  const decided = (words, what, back) => {
    const takeBack = async () => {
      const again = await back[1]();
      if (again) show(draw(again, decided), false);
    };
    const result = h("p", { role: "status" }, h("strong", words));
    // At the other end from the buttons, where a late second click does not reach it.
    show([button(back[0], takeBack), h("div.grows", result, h("p.muted", what))], true);
  };
  return fill(row, draw(item, decided));
}

function entry(about, content, actions) {
  return [h("div.grows", h("div.meta", about), content), h("div.actions", actions)];
}

/** A linked visitor's fact is changed as the customer's. */
function factButtons(fact, decided, [label, action, words]) {
  const [subject, name] = [fact.customer, subjectName(fact.customer)];
  const decide = (change, result) => async () => {
    const after = await change({ ...fact, subject });
    if (!after) return;
    const back = async () => ({ ...(await undo({ ...after, subject })), customer: subject });
    decided(result, `${factLabel(fact)}: ${factValue(fact)}`, [t("Undo"), back]);
  };
  return (
    canChange(subject) && [
      button(label, decide(action, words(name)), { look: "primary" }),
      button(t("Retract"), decide(retract, t("Retracted for {name}", { name }))),
    ]
  );
}

function side(title, fact) {
  const { source, quote, at } = fact.evidence.at(-1);
  return h(
    "blockquote",
    h("small", title),
    h("p.words.value", factValue(fact)),
    h("div.meta", h("span", speaker(source)), ago(at), quote && h("q.words", quote)),
  );
}

function conflict(fact, decided) {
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
    factButtons(fact, decided, [
      t("Confirm"),
      confirm,
      (name) => t("Confirmed for {name}", { name }),
    ]),
  );
}

function promise(fact, decided) {
  const { quote } = fact.evidence[0];
  return entry(
    [
      customerLink(fact.customer, { fact: fact.id }),
      h("span", factLabel(fact)),
      badge([t("Due"), " ", ago(fact.due)], "bad"),
    ],
    [h("p.words.value", factValue(fact)), quote && h("q.words.muted", quote)],
    factButtons(fact, decided, [
      t("Mark fulfilled"),
      fulfil,
      (name) => t("Marked as fulfilled for {name}", { name }),
    ]),
  );
}

/** Each verdict says what it expects, so that it cannot overturn one that another admin has given. */
function lesson({ id, subject, text, author, recorded_at }, decided) {
  const name = subjectName(subject);
  const share = async (expected_status) => {
    const shared = await ask({
      title: t("Share this lesson with every agent?"),
      body: field(
        t("The words to share"),
        h("textarea", { name: "words", rows: 4, required: true }, text),
        t("Take out anything that would identify the customer."),
      ),
      action: t("Share"),
      submit: ({ words }) =>
        call("lessons.approve", {
          subject,
          id,
          expected_status,
          text: words === text ? null : words,
        }),
    });
    if (!shared) return;
    const back = [t("Stop sharing"), () => reject("approved")];
    decided(t("Shared, from the case of {name}", { name }), text, back);
  };
  const reject = async (expected_status) => {
    await call("lessons.reject", { subject, id, expected_status });
    const back = [t("Share after all"), () => share("rejected")];
    decided(t("It stays with {name}", { name }), text, back);
  };
  return entry(
    [customerLink(subject, { fact: id }), h("span", actorName(author)), ago(recorded_at)],
    h("p.words.value", text),
    can("administer") && [
      button(t("Share"), () => share("pending"), { look: "primary" }),
      button(t("Reject"), () => reject("pending")),
    ],
  );
}

function complaint({ id, subject, verdict, comment, receipt, at }, decided) {
  const mark = (handled) => call("handle_feedback", { subject, id, handled });
  const handle = async () => {
    await mark(true);
    const words = t("Handled for {name}", { name: subjectName(subject) });
    decided(words, comment, [t("Undo"), () => mark(false)]);
  };
  return entry(
    [customerLink(subject), status(verdict), ago(at)],
    comment ? h("p.words.value", comment) : h("p.muted", t("No comment was left.")),
    [
      can("administer") && button(t("Mark handled"), handle, { look: "primary" }),
      linkButton(t("Open the receipt"), link("receipt", { id: receipt }), "receipt"),
    ],
  );
}
