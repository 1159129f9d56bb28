// A query and a budget give the context that an agent would get, and why.

import { kept, link, note } from "../address.js";
import { call, read, typedSubject } from "../api.js";
import { h } from "../dom.js";
import { number, percent, subjectName, when } from "../format.js";
import { t, term } from "../i18n.js";
import { can } from "../session.js";
import { checkbox, field, form, linkButton, submitButton } from "../ui/controls.js";
import { card, figure, heading } from "../ui/parts.js";
import { exactText, omissions, servedItems, tokensBySection } from "../ui/served.js";
import { caveats, empty, loading, notice } from "../ui/states.js";

const REASONS = new Map([
  ["fact", "a current fact"],
  ["neighbour", "next to a match"],
]);

export default function playgroundPage({ subject, budget = 1000, known_at }) {
  const page = kept();
  // Coming back to it must not leave a second receipt.
  let asked = page.asked ? { ...page.asked, record: false } : null;
  const idle = () =>
    h(
      "div.card",
      empty(
        "play",
        t("Ask what an agent would be told"),
        t("Nothing is stored, unless you ask for a receipt."),
      ),
    );
  const answer = loading(async () => {
    if (!asked) return idle();
    const subject = await typedSubject(asked.who);
    // Not the query, which would stay in the browser's history.
    if (answer.isConnected) note({ subject, budget: asked.budget });
    return tried({ ...asked, subject, known_at });
  });
  const run = ({ who, query, session, budget, record }) => {
    page.asked = asked = { who, query, session, budget: Number(budget), record: Boolean(record) };
    answer.reload();
  };
  return [
    heading(t("Playground"), { about: t("See what an agent would be told, and why.") }),
    known_at &&
      notice(
        "info",
        t("As known on {time}", { time: when(known_at) }),
        " ",
        h("a", { href: link("playground", { subject }) }, t("Back to now")),
      ),
    form(
      "form.card.padded.stack",
      run,
      h(
        "div.filters",
        field(
          t("Customer id"),
          h("input", {
            name: "who",
            required: true,
            value: subject && subjectName(subject),
            autofocus: !subject,
          }),
        ),
        field(t("Conversation (optional)"), h("input", { name: "session", value: asked?.session })),
        field(
          t("Budget in tokens"),
          h("input", { name: "budget", type: "number", min: 1, required: true, value: budget }),
        ),
      ),
      field(
        t("Query"),
        h("input", {
          name: "query",
          value: asked?.query,
          placeholder: t("Where is my order?"),
          autofocus: Boolean(subject),
        }),
      ),
      h(
        "div.actions",
        submitButton(t("Build the context")),
        can("write") && checkbox(t("Leave a receipt"), "record"),
      ),
    ),
    answer,
  ];
}

/** A context for a mistyped id would look like a memory that holds nothing relevant. */
async function tried({ subject, known_at, query, session: typed, budget, record }) {
  const [{ moments }, { items }] = await Promise.all([
    read("overview", { subject, limit: 0 }),
    read("sessions.list", { subject, known_at, limit: typed ? null : 1 }),
  ]);
  if (!moments.length && !items.length) {
    const title = t("Nothing is stored under {name}", { name: subjectName(subject) });
    const find = linkButton(t("Find a customer"), link(""));
    return h("div.card", empty("search", title, t("Check the id, or search by name."), find));
  }
  const known = [typed, typed.trim()].find((id) => items.some((each) => each.id === id));
  const session = known ?? (typed.trim() || null);
  const given = { subject, known_at, query: query || null, session, budget, record };
  return [
    session &&
      !known &&
      notice(
        "warn",
        t("There is no conversation {session}, so it is taken as a new one.", { session }),
      ),
    explained(await call("context", given), { subject, knownAt: known_at }),
  ];
}

function explained(context, whose) {
  const { trace } = context;
  const reasons = new Map(Object.entries(trace.used));
  const why = ({ id }) =>
    reasons.get(id) &&
    h(
      "span",
      t("Why: {reason}", { reason: term(REASONS.get(reasons.get(id)) ?? reasons.get(id)) }),
    );
  const milliseconds = Object.values(trace.milliseconds).reduce((sum, each) => sum + each, 0);
  const receipt =
    context.receipt &&
    h("a", { href: link("receipt", { id: context.receipt }) }, t("Open the receipt"));
  return [
    caveats(context),
    h(
      "div.figures",
      figure(t("Tokens"), number(context.tokens), t("of a budget of {n}", { n: trace.budget })),
      figure(
        t("Items"),
        number(context.items.length),
        t("{n} left out", { n: context.omitted.length }),
      ),
      figure(
        t("Confidence"),
        context.confidence === null ? "–" : percent(context.confidence, 1),
        t("that something relevant is remembered"),
      ),
      figure(t("Time"), `${number(milliseconds, 1)} ms`, t("on the server")),
    ),
    h(
      "div.columns",
      h(
        "div.stack",
        card(
          t("What the agent would be given"),
          servedItems(context.items, { ...whose, remark: why }),
          receipt,
        ),
        exactText(context.text),
      ),
      h(
        "div.stack",
        tokensBySection(trace.tokens, trace.budget),
        omissions(context.omitted, whose),
      ),
    ),
  ];
}
