// When each fact held, as bars on one axis of time.

import { link } from "../../address.js";
import { read } from "../../api.js";
import { h } from "../../dom.js";
import { factLabel, validity, factValue, when } from "../../format.js";
import { t, term } from "../../i18n.js";
import { card, list, paged, slices } from "../../ui/parts.js";
import { caveats } from "../../ui/states.js";
import { noFacts } from "./nothing.js";

const STATUSES = ["active", "pending", "superseded", "retracted", "expired"];
const MOST_VALUES = 12;
const DAY = 86_400_000;

export default async function validityCard({ subject, knownAt: known_at }) {
  const found = await read("facts", { subject, known_at, history: true });
  const facts = found.items.sort((a, b) => Date.parse(a.valid_from) - Date.parse(b.valid_from));
  if (!facts.length) return card(t("When each fact held"), noFacts());
  const now = known_at ? Date.parse(known_at) : Date.now();
  const start = Date.parse(facts[0].valid_from);
  const length = Math.max(now - start, Date.parse(facts.at(-1).valid_from) - start, 60_000);
  const place = (time) => `${Math.min(Math.max((100 * (time - start)) / length, 0), 100)}%`;
  const bar = (fact) => {
    const span = {
      "--from": place(Date.parse(fact.valid_from)),
      "--to": place(fact.valid_to ? Date.parse(fact.valid_to) : Infinity),
    };
    return h(
      "div.span",
      h(
        "a.words",
        { href: link("customer", { subject, known_at, fact: fact.id }) },
        factValue(fact),
      ),
      h(
        "div.track",
        {
          role: "img",
          title: validity(fact),
          "aria-label": `${term(fact.status)}, ${validity(fact)}`,
        },
        h(`i.bar.${fact.status}`, span),
        h("i.learnt", { "--from": place(Date.parse(fact.recorded_at)) }),
      ),
    );
  };
  // Those that have changed come first, since they are what one comes here to see.
  const lanes = [...Map.groupBy(facts, factLabel)].sort(
    ([, a], [, b]) => hasChanged(b) - hasChanged(a),
  );
  const lane = ([label, own]) =>
    h(
      "li",
      h("span.label", label),
      h(
        "div",
        own.length > MOST_VALUES &&
          h("small", t("{n} earlier values are not shown.", { n: own.length - MOST_VALUES })),
        own.slice(-MOST_VALUES).map(bar),
      ),
    );
  const ticks = [0, 0.5, 1].map((share) =>
    h("span", when(start + share * length, length > 3 * DAY ? "day" : "minute")),
  );
  const legend = h(
    "ul.legend",
    STATUSES.map((name) => h(`li.${name}`, term(name))),
    h("li.learnt", t("Recorded")),
  );
  const rows = await paged(slices(lanes, 40), (some) => list(lane, some, "ul.lanes"));
  return [
    caveats(found),
    card(t("When each fact held"), h("div.validity", h("div.ticks", ticks), rows), legend),
  ];
}

function hasChanged(facts) {
  return facts.some(({ status }) => status !== "active");
}
