// A customer's facts. Each opens to its story, and to what can be done about it.

import { link, note, redrawAfter } from "../../address.js";
import { read } from "../../api.js";
import { h } from "../../dom.js";
import {
  confirm,
  correct,
  fulfil,
  isCorrectable,
  isUnsettled,
  retract,
  stands,
} from "../../facts/actions.js";
import { factStory } from "../../facts/story.js";
import { canTeach, misread, readEvidence } from "../../facts/teaching.js";
import { factLabel, factValue } from "../../format.js";
import { t } from "../../i18n.js";
import { can, canChange } from "../../session.js";
import { button, tabs } from "../../ui/controls.js";
import { forgetFact } from "../../ui/erasing.js";
import { icon } from "../../ui/icons.js";
import { card, list, paged, slices, status } from "../../ui/parts.js";
import { loading } from "../../ui/states.js";
import { noFacts } from "./nothing.js";

const PAGE = 50;

/** `show` brings a piece of evidence into view in the conversation. */
export function factsCard(view, overview, show) {
  const { subject, knownAt: known_at } = view;
  let history = Boolean(view.fact) && !overview.facts.some(({ id }) => id === view.fact);
  const current = async (shown) => {
    const limit = (shown ?? 0) + PAGE;
    const { facts } = shown ? await read("overview", { subject, known_at, limit }) : overview;
    return { items: facts.slice(shown ?? 0), cursor: limit < overview.fact_count ? limit : null };
  };
  const every = async () => {
    const { items } = await read("facts", { subject, known_at, history: true });
    const order = (a, b) => Date.parse(b.valid_from) - Date.parse(a.valid_from);
    return slices(
      items.sort((a, b) => (b.id === view.fact) - (a.id === view.fact) || order(a, b)),
      PAGE,
    );
  };
  // A linked visitor's fact is changed as the customer's.
  const draw = (facts) =>
    list((fact) => factRow({ ...fact, subject }, view, show), facts, "ul.facts");
  const body = loading(
    async () => paged(history ? await every() : current, draw, noFacts(), `facts ${history}`),
    "div.fact-list",
  );
  body.addEventListener("loaded", () => {
    body.scrollTop = body.querySelector("[open]")?.offsetTop ?? 0;
  });
  const choose = (chosen) => {
    history = chosen;
    body.reload();
  };
  return card(
    t("Facts"),
    body,
    tabs(
      t("Which facts"),
      [
        [false, t("Current")],
        [true, t("With history")],
      ],
      history,
      choose,
      "segments",
    ),
  );
}

function factRow(fact, view, show) {
  const summary = h(
    "summary",
    h("span.label", factLabel(fact)),
    h(`span.words.value.${fact.status}`, factValue(fact)),
    h(
      "span.marks",
      fact.state && status(fact.state),
      fact.status !== "active"
        ? status(fact.status)
        : fact.basis !== "stated" && status(fact.basis),
    ),
    icon("chevron"),
  );
  const row = h("details", { name: "fact", open: fact.id === view.fact }, summary);
  const reveal = async (evidence) => {
    await show(evidence);
    document.querySelector(".found")?.scrollIntoView({ block: "nearest" });
  };
  row.addEventListener("toggle", () => {
    if (!row.isConnected || (!row.open && view.fact !== fact.id)) return;
    note({ fact: (view.fact = row.open ? fact.id : null) });
    if (!row.open) return;
    const story = async () => [await factStory(fact, view.knownAt, reveal), actions(fact, view)];
    if (row.lastChild === summary) row.append(loading(story, "div.story"));
    const evidence = fact.evidence.findLast(({ quote }) => quote);
    if (evidence) show(evidence);
  });
  return h("li", row);
}

function actions(fact, { knownAt, optedOut }) {
  const { subject, id } = fact;
  // A correction is another fact, which is then the one to open.
  const follow = (after) => after.id && note({ fact: after.id, message: null });
  const offer = (label, action, look) =>
    button(label, () => redrawAfter(action(fact), follow), { look });
  const restatable = stands(fact) && !optedOut;
  const changes = canChange(subject) &&
    !knownAt && [
      restatable && isCorrectable(fact) && offer(t("Correct"), correct, "primary"),
      restatable && isUnsettled(fact) && offer(t("Mark fulfilled"), fulfil),
      stands(fact) && offer(t("Confirm"), confirm),
      fact.status !== "retracted" && offer(t("Retract"), retract),
      canTeach() && !optedOut && readEvidence(fact).length > 0 && offer(t("Misread"), misread),
      offer(t("Forget"), forgetFact, "risky"),
    ];
  return h(
    "div.actions",
    changes,
    can("audit") &&
      h(
        "a.source",
        { href: link("receipts", { subject, served: id, known_at: knownAt }) },
        t("Who was told this"),
      ),
  );
}
