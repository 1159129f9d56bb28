// What a read served, and what it left out. A receipt and the playground show it alike.

import { link } from "../address.js";
import { read } from "../api.js";
import { h } from "../dom.js";
import { changeText, factLabel, factValue, messageText, number } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { itemText, summaryText } from "../wording.js";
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
            h("p.words", itemText(item)),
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
  const row = (item, { words, ...origin } = {}) =>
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
          words && source({ ...item, ...origin }, origin.subject ?? subject, knownAt),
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
  const weak =
    omitted.some(({ reason }) => reason === "weak match") &&
    h(
      "footer.remark",
      t(
        "A weak match has too little to do with the query. A score only orders the matches, and also counts how recent and important each is, so a weak match may outscore what was given.",
      ),
    );
  return card(
    t("Left out"),
    [content, weak],
    omitted.length > 0 && h("span.muted", counted(omitted.length, "{n} item", "{n} items")),
  );
}

/** A receipt names what was left out by its id alone. */
async function wordsOf(omitted, subject, known_at) {
  const found = new Map();
  const lacking = (...kinds) =>
    omitted.filter(({ id, kind }) => kinds.includes(kind) && !found.has(id));
  const look = async (kinds, name, given, describe) => {
    if (!lacking(...kinds).length) return;
    for (const each of (await read(name, { subject, known_at, ...given })).items)
      for (const [id, words, origin] of describe(each)) found.set(id, { words, ...origin });
  };
  const ids = lacking("message")
    .map(({ id }) => id)
    .slice(0, MOST_IDS);
  const fact = (shared) => (each) => [[each.id, `${factLabel(each)}: ${factValue(each)}`, shared]];
  const [lessons, policies] = [{ subject: "shared:lessons" }, { subject: "shared:policies" }];
  await Promise.all([
    look(["message"], "history", { ids }, ({ id, message }) => [[id, messageText(message)]]),
    look(["fact", "lesson"], "facts", { history: true }, fact()),
    look(["lesson"], "facts", { ...lessons, history: true }, fact(lessons)),
    look(["summary"], "sessions.list", {}, ({ id, summary, summary_ids, turns }) => {
      const words = summaryText(summary) || counted(turns, "{n} message", "{n} messages");
      return summary_ids.map((each) => [each, words, { sources: [id] }]);
    }),
    look(
      ["policy"],
      "policies.list",
      { ...policies, history: true },
      ({ id, title, name, text }) => [
        [id, `${title || name}: ${text}`, { ...policies, sources: [id] }],
      ],
    ),
    look(["event"], "events", {}, ({ id, type, outcome }) => [
      [id, `${type} ${outcome ?? ""}`, { sources: [id] }],
    ]),
    look(["state", "task", "summary"], "sessions.timeline", {}, (change) => {
      const names = [`state:${change.source}`, change.details.goal && change.details.task];
      return names
        .filter(Boolean)
        .map((id) => [id, changeText(change), { sources: [change.source] }]);
    }),
  ]);
  return found;
}

function score(item) {
  return item.score !== null && h("span", t("Score {score}", { score: number(item.score, 2) }));
}

function sectionName(section) {
  return term(section === "recent" ? "recent turns" : section);
}

/** What is neither a fact nor a message has a page that finds where it came from. */
function source({ id, kind, sources = [] }, subject, known_at) {
  const [first] = sources;
  const to = (page, target) =>
    h("a.source", { href: link(page, { subject, known_at, ...target }) }, t("Source"));
  if (["fact", "lesson"].includes(kind)) return to("customer", { fact: id, message: first });
  if (kind === "message") return to("customer", { message: id });
  if (kind === "staff-note") return to("customer", { message: id, notes: "yes" });
  return first && kind !== "document" && to("source", { id: first });
}
