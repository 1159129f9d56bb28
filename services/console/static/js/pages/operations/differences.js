// How a generation differs from the live one.

import { h } from "../../dom.js";
import { factLabel, number, subjectName } from "../../format.js";
import { counted, t, term } from "../../i18n.js";
import { me } from "../../session.js";
import { badge, card, customerLink, figure, status, table } from "../../ui/parts.js";
import { empty } from "../../ui/states.js";

export function differences(found) {
  const attributes = Object.entries(found.by_attribute).map(([name, n]) =>
    badge(`${term(name)} ${number(n)}`),
  );
  return [
    h(
      "h2",
      t("Generation {number} against the live one, {base}", {
        number: found.generation,
        base: found.base,
      }),
    ),
    h(
      "div.figures",
      figure(
        t("Facts added"),
        number(found.added),
        counted(found.subjects, "{n} customer is affected", "{n} customers are affected"),
      ),
      figure(t("Facts changed"), number(found.changed)),
      figure(t("Facts removed"), number(found.removed)),
      figure(
        t("Contexts that differ"),
        number(found.queries_differing),
        t("of {n} recent ones, asked again", { n: found.queries_run }),
      ),
    ),
    card(
      t("Examples"),
      found.examples.length
        ? table(columns(), found.examples)
        : empty("check", t("No fact differs")),
      h("div.meta", attributes),
    ),
    found.query_examples.length > 0 &&
      card(t("What agents would have been told"), h("ul.rows", found.query_examples.map(queryRow))),
  ];
}

function columns() {
  return [
    [t("Change"), ({ change }) => status(change)],
    [
      t("Customer"),
      ({ subject, tenant }) => [
        customerLink(subject, { tenant }),
        tenant !== me.tenant && h("small", ` ${tenant}`),
      ],
    ],
    [t("Fact"), factLabel],
    [
      t("Value"),
      ({ before, after }) => [before && h("del.words", before), after && h("ins.words", after)],
    ],
    [t("From the words"), ({ quote }) => quote && h("q.words", quote)],
  ];
}

function queryRow({ subject, query, removed, added }) {
  return h(
    "li",
    h(
      "div.grows",
      h("div.meta", h("bdi", subjectName(subject)), query && h("q.words", query)),
      h(
        "div.diff",
        removed.map((line) => h("del.words", line)),
        added.map((line) => h("ins.words", line)),
      ),
    ),
  );
}
