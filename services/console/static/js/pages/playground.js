// A query and a budget give the context that an agent would get, and why.

import { link, note } from "../address.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { number, percent, subjectName, toSubject } from "../format.js";
import { t, term } from "../i18n.js";
import { can } from "../session.js";
import { checkbox, field, form, submitButton } from "../ui/controls.js";
import { card, figure, heading } from "../ui/parts.js";
import { exactText, omissions, servedItems, tokensBySection } from "../ui/served.js";
import { caveats, empty, loading } from "../ui/states.js";

const REASONS = new Map([
  ["fact", "a current fact"],
  ["neighbour", "next to a match"],
]);

export default function playgroundPage({ subject, budget = 1000 }) {
  let asked = null;
  const idle = () =>
    h(
      "div.card",
      empty(
        "play",
        t("Ask what an agent would be told"),
        t("Nothing is stored, unless you ask for a receipt."),
      ),
    );
  const answer = loading(async () =>
    asked ? explained(await call("context", asked), asked) : idle(),
  );
  const run = ({ who, query, session, budget, record }) => {
    asked = {
      subject: toSubject(who),
      query: query || null,
      session: session || null,
      budget: Number(budget),
      record: Boolean(record),
    };
    note({ subject: asked.subject, budget }); // Not the query, which would stay in the browser's history.
    answer.reload();
  };
  return [
    heading(t("Playground"), { about: t("See what an agent would be told, and why.") }),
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
        field(t("Conversation (optional)"), h("input", { name: "session" })),
        field(
          t("Budget in tokens"),
          h("input", { name: "budget", type: "number", min: 1, required: true, value: budget }),
        ),
      ),
      field(
        t("Query"),
        h("input", {
          name: "query",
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

function explained(context, { subject }) {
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
          servedItems(context.items, { subject, remark: why }),
          receipt,
        ),
        exactText(context.text),
      ),
      h(
        "div.stack",
        tokensBySection(trace.tokens, trace.budget),
        omissions(context.omitted, { subject }),
      ),
    ),
  ];
}
