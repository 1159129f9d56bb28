// What a read served, and what it left out. A receipt and the playground show it alike.

import { link } from "../address.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { badge, card, table } from "./parts.js";
import { empty } from "./states.js";

const COLOURS = 6;

/** `remark` gives what else there is to say of an item. Links open the page as of `knownAt`. */
export function servedItems(items, { subject, knownAt, remark }) {
  if (!items.length) return empty("inbox", t("Nothing from memory was served"));
  return [...Map.groupBy(items, (item) => item.section ?? item.kind)].map(([section, own]) =>
    h("section.served", h("h3", sectionName(section)),
      h("ul", own.map((item) =>
        h("li", h("p.words", item.text.replace(/^- /, "")),
          h("div.meta",
            badge(term(item.kind)),
            item.redacted && badge(t("Redacted"), "bad"),
            item.score !== null && h("span", t("Score {score}", { score: number(item.score, 2) })),
            remark(item),
            !item.redacted && source(item, item.subject ?? subject, knownAt),
          ),
        ),
      )),
    ),
  );
}

export function exactText(text) {
  return card(t("The exact text"), h("pre.exact", text));
}

export function tokensBySection(tokens, budget) {
  const used = Object.entries(tokens).filter(([, n]) => n > 0);
  const total = used.reduce((sum, [, n]) => sum + n, 0);
  const share = (n) => `${(100 * n) / Math.max(budget, total)}%`;
  return card(t("Tokens by section"),
    h("div.padded.stack",
      h("div.stacked", { "aria-hidden": true }, used.map(([, n], i) => h(`i.series-${i % COLOURS}`, { "--share": share(n) }))),
      h("ul.legend.column", used.map(([name, n], i) => h(`li.series-${i % COLOURS}`, sectionName(name), h("strong", number(n))))),
    ),
    h("span.muted", t("{part} of {whole}", { part: total, whole: budget })),
  );
}

export function omissions(omitted, { subject, knownAt }) {
  const columns = [
    [t("Item"), (item) => source(item, subject, knownAt, term(item.kind)) || term(item.kind)],
    [t("Reason"), (item) => term(item.reason)],
    [t("Score"), ({ score }) => (score === null ? "–" : number(score, 2))],
    [t("Tokens"), ({ tokens }) => (tokens === null ? "–" : number(tokens))],
  ];
  const content = omitted.length ? h("div.scrolls", table(columns, omitted)) : h("p.padded.muted", t("Nothing was left out."));
  return card(t("Left out"), content, omitted.length > 0 && h("span.muted", counted(omitted.length, "{n} item", "{n} items")));
}

function sectionName(section) {
  return term(section === "recent" ? "recent turns" : section);
}

function source({ id, kind, sources = [] }, subject, known_at, label = t("Source")) {
  const message = kind === "message" ? id : sources[0];
  const target = ["fact", "lesson"].includes(kind) ? { fact: id, message } : message && { message };
  return target && h("a.source", { href: link("customer", { subject, known_at, ...target }) }, label);
}
