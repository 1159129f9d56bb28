// What waits for a person: conflicts, unsure facts, overdue promises, lessons, and feedback.

import { link, note } from "../address.js";
import { call, read } from "../api.js";
import { fill, h } from "../dom.js";
import { confirm, fulfil, isUpcoming, retract, undo } from "../facts/actions.js";
import { canTeach, misread, readEvidence } from "../facts/teaching.js";
import {
  actorName,
  ago,
  factLabel,
  factValue,
  marked,
  messageText,
  speaker,
  subjectName,
} from "../format.js";
import { t } from "../i18n.js";
import { can, canChange } from "../session.js";
import { button, field, linkButton, tabs } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, customerLink, heading, list, paged, status } from "../ui/parts.js";
import { byKeyboard, decidable, entry, onKey } from "../ui/queue.js";
import { caveats, empty, loading } from "../ui/states.js";

const [PAGE, AROUND] = [20, 120];
/** Under this, the reader is not sure of a fact. */
const SURE = 0.7;

function queues() {
  return new Map(
    Object.entries({
      conflicts: {
        title: t("Conflicts"),
        name: "tenant.facts",
        given: { status: "pending" },
        keeps: (fact) => needsDeciding(fact) && !isUnsure(fact),
        row: conflict,
        none: t("No fact is waiting to be confirmed"),
      },
      unsure: {
        title: t("Unsure facts"),
        name: "tenant.facts",
        given: { status: "pending", order: "importance" },
        keeps: (fact) => needsDeciding(fact) && isUnsure(fact),
        row: conflict,
        none: t("The reader is unsure of no fact"),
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

export default function reviewPage({ tab }, signal) {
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
    byKeyboard(body, signal),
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

/** The model never ends a constraint by itself, and leaves it waiting with no rival. */
function isUnsure(fact) {
  const isQuestioned = fact.kind === "constraint" && !fact.contradicts.length;
  return readEvidence(fact).length > 0 && (fact.confidence < SURE || isQuestioned);
}

/** A linked visitor's fact is changed as the customer's. */
function factButtons(fact, decided, [label, action, words]) {
  const [subject, name] = [fact.customer, subjectName(fact.customer)];
  const what = `${factLabel(fact)}: ${factValue(fact)}`;
  const decide = (change, result) => async () => {
    const after = await change({ ...fact, subject });
    if (!after) return;
    const back = async () => ({ ...(await undo({ ...after, subject })), customer: subject });
    decided(result, what, [t("Undo"), back]);
  };
  const teach = async () => {
    const done = await misread({ ...fact, subject });
    if (!done) return;
    const back = async () => {
      const again = done.retracted && (await undo({ ...done.retracted, subject }));
      for (const { id } of done.examples) await call("teaching.remove", { subject, id });
      return { ...(again || fact), customer: subject };
    };
    decided(t("A counter-example, from {name}", { name }), what, [t("Undo"), back]);
  };
  return (
    canChange(subject) && [
      button(label, decide(action, words(name)), onKey("Y", { look: "primary" })),
      button(t("Retract"), decide(retract, t("Retracted for {name}", { name })), onKey("N")),
      canTeach() && readEvidence(fact).length > 0 && button(t("Misread"), teach, onKey("M")),
    ]
  );
}

/** A value alone does not show whether it was read rightly, so it comes with its message. */
function inItsMessage({ customer: subject, evidence }) {
  const { id, quote, start } = evidence.at(-1);
  const element = h("q.words", { "aria-busy": true }, quote);
  const show = ({ items: [found] }) => found && fill(element, excerpt(found.message, quote, start));
  read("history", { subject, ids: [id] })
    .then(show, () => {}) // The bare quotation stays.
    .finally(() => (element.ariaBusy = null));
  return element;
}

function excerpt(message, quote, start) {
  const parts = marked(messageText(message), { quote, start });
  if (!Array.isArray(parts)) return quote;
  const [before, after] = [Array.from(parts[0]), Array.from(parts[2])];
  return [
    before.length > AROUND && "…",
    before.slice(-AROUND).join(""),
    parts[1],
    after.slice(0, AROUND).join(""),
    after.length > AROUND && "…",
  ];
}

function side(title, fact) {
  const { source, quote, at } = fact.evidence.at(-1);
  const words = quote && (fact.customer ? inItsMessage(fact) : h("q.words", quote));
  return h(
    "blockquote",
    h("small", title),
    h("p.words.value", factValue(fact)),
    h("div.meta", h("span", speaker(source)), ago(at), words),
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
    [customerLink(fact.customer, { fact: fact.id }, onKey("O")), h("span", factLabel(fact))],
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
      customerLink(fact.customer, { fact: fact.id }, onKey("O")),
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
    [
      customerLink(subject, { fact: id }, onKey("O")),
      h("span", actorName(author)),
      ago(recorded_at),
    ],
    h("p.words.value", text),
    can("administer") && [
      button(t("Share"), () => share("pending"), onKey("Y", { look: "primary" })),
      button(t("Reject"), () => reject("pending"), onKey("N")),
    ],
  );
}

function complaint({ id, subject, session, verdict, comment, receipt, at }, decided) {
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
      can("administer") && button(t("Mark handled"), handle, onKey("Y", { look: "primary" })),
      linkButton(
        t("Open the conversation"),
        link("customer", { subject, session, at }),
        "message",
        onKey("O"),
      ),
      linkButton(t("Open the receipt"), link("receipt", { id: receipt }), "receipt"),
    ],
  );
}
