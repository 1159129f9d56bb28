// What a read served, and what it left out. A receipt and the playground show it alike.

import { link } from "../address.js";
import { read } from "../api.js";
import { h } from "../dom.js";
import { factLabel, messageText, number, valueText } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { badge, card } from "./parts.js";
import { empty, loading } from "./states.js";

const COLOURS = 6;
const MOST_IDS = 200;

/** `remark` gives what else there is to say of an item. Links open the page as of `knownAt`. */
export function servedItems(items, { subject, knownAt, remark }) {
  if (!items.length) return empty("inbox", t("Nothing from memory was served"));
  return [...Map.groupBy(items, (item) => item.section ?? item.kind)].map(([section, own]) =>
    h(
      "section.served",
      h("h3", sectionName(section)),
      h(
        "ul",
        own.map((item) =>
          h(
            "li",
            h("p.words", item.text.replace(/^[- ] /, "")),
            h(
              "div.meta",
              badge(term(item.kind)),
              item.redacted && badge(t("Redacted"), "bad"),
              score(item),
              remark(item),
              !item.redacted && source(item, item.subject ?? subject, knownAt),
            ),
          ),
        ),
      ),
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
  return card(
    t("Tokens by section"),
    h(
      "div.padded.stack",
      h(
        "div.stacked",
        { "aria-hidden": true },
        used.map(([, n], i) => h(`i.series-${i % COLOURS}`, { "--share": share(n) })),
      ),
      h(
        "ul.legend.column",
        used.map(([name, n], i) =>
          h(`li.series-${i % COLOURS}`, sectionName(name), h("strong", number(n))),
        ),
      ),
    ),
    h(
      "span.muted",
      budget ? t("{part} of {whole}", { part: total, whole: budget }) : number(total),
    ),
  );
}

export function omissions(omitted, { subject, knownAt }) {
  const row = (item, words) =>
    h(
      "li",
      h(
        "div.grows",
        words && h("p.words.clipped", words),
        h(
          "div.meta",
          badge(term(item.reason), item.reason === "over budget" ? "warn" : "plain"),
          h("span", term(item.kind)),
          score(item),
          item.tokens !== null && h("span", counted(item.tokens, "{n} token", "{n} tokens")),
          words && source(item, subject, knownAt),
        ),
      ),
    );
  const rows = async () => {
    const words = await wordsOf(omitted, subject, knownAt);
    return h(
      "ul.rows.compact",
      omitted.map((item) => row(item, words.get(item.id))),
    );
  };
  const content = omitted.length
    ? loading(rows, "div.scrolls")
    : h("p.padded.muted", t("Nothing was left out."));
  return card(
    t("Left out"),
    content,
    omitted.length > 0 && h("span.muted", counted(omitted.length, "{n} item", "{n} items")),
  );
}

/** A receipt names what was left out by its id alone. */
async function wordsOf(omitted, subject, known_at) {
  const ids = omitted
    .filter(({ kind }) => kind === "message")
    .map(({ id }) => id)
    .slice(0, MOST_IDS);
  const [messages, facts] = await Promise.all([
    ids.length > 0 && read("history", { subject, known_at, ids }),
    omitted.some(({ kind }) => kind === "fact") &&
      read("facts", { subject, known_at, history: true }),
  ]);
  return new Map([
    ...(messages.items ?? []).map(({ id, message }) => [id, messageText(message)]),
    ...(facts.items ?? []).map((fact) => [fact.id, `${factLabel(fact)}: ${valueText(fact.value)}`]),
  ]);
}

function score(item) {
  return item.score !== null && h("span", t("Score {score}", { score: number(item.score, 2) }));
}

function sectionName(section) {
  return term(section === "recent" ? "recent turns" : section);
}

function source({ id, kind, sources = [] }, subject, known_at) {
  const message = kind === "message" ? id : sources[0];
  const target = ["fact", "lesson"].includes(kind) ? { fact: id, message } : message && { message };
  return (
    target &&
    h("a.source", { href: link("customer", { subject, known_at, ...target }) }, t("Source"))
  );
}
