// The pieces that pages are laid out with.

import { kept, link } from "../address.js";
import { h } from "../dom.js";
import { factLabel, factValue, subjectName } from "../format.js";
import { t, term } from "../i18n.js";
import { me } from "../session.js";
import { button } from "./controls.js";

const TONES = {
  good: ["active", "live", "done", "verified", "confirmed", "fulfilled", "added", "approved"],
  warn: ["pending", "building", "changed", "missed", "hidden", "keys-destroyed"],
  bad: ["overdue", "retracted", "removed", "wrong", "refused", "revoked"],
  info: ["open"],
};

/** The tab's title stays in the browser's history, so `tab` must never name a customer. */
export function heading(title, { about, actions, tab = title } = {}) {
  return h(
    "header.heading",
    { "data-tab": tab },
    h("div", h("h1", title), about && h("p", about)),
    actions && h("div.actions", actions),
  );
}

export function card(title, content, aside) {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), aside), content);
}

export function badge(words, tone = "plain") {
  return h(`span.badge.${tone}`, words);
}

/** One of the API's statuses, in its usual colour. */
export function status(name) {
  return badge(
    term(name),
    Object.keys(TONES).find((tone) => TONES[tone].includes(name)),
  );
}

export function figure(label, value, remark) {
  return h("div.figure", h("span", label), h("strong", value), remark && h("small", remark));
}

/** Pairs of a label and a value. One with no value is left out. */
export function pairs(...entries) {
  const shown = entries.filter((entry) => entry && entry[1]);
  return h(
    "dl.pairs",
    shown.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** It names the customer, except to themselves. */
export function quotedFact(fact) {
  const label = [!me.subject && subjectName(fact.subject), factLabel(fact)];
  return h(
    "blockquote",
    h("small", label.filter(Boolean).join(" · ")),
    h("p.words", factValue(fact)),
  );
}

export function customerLink(subject, parameters, attributes) {
  return h(
    "a",
    { href: link("customer", { subject, ...parameters }), ...attributes },
    h("bdi", subjectName(subject)),
  );
}

/** `columns` are pairs of a title and a function of an item. On a phone each row is a block. */
export function table(columns, items) {
  const shown = columns.filter(Boolean);
  const row = (item) =>
    h(
      "tr",
      shown.map(([title, cell]) => h("td", { "data-label": title }, h("div", cell(item)))),
    );
  const body = h("tbody", items.map(row));
  const element = h(
    "table",
    h(
      "thead",
      h(
        "tr",
        shown.map(([title]) => h("th", { scope: "col" }, title)),
      ),
    ),
    body,
  );
  element.add = (more) => body.append(...more.map(row));
  return element;
}

export function list(row, items, selector = "ul.rows") {
  const element = h(selector, items.map(row));
  element.add = (more) => element.append(...more.map(row));
  return element;
}

/**
 * Follows a call's cursor at the press of a button. `draw` gives a `table` or a `list`. One that has
 * a `name` opens as many pages again after an action, or Back.
 */
export async function paged(fetchPage, draw, whenEmpty, name) {
  const opened = name ? (kept().pages ??= new Map()) : new Map();
  let page = await fetchPage(null);
  if (!page.items.length && !page.cursor) return whenEmpty;
  const shown = draw(page.items);
  let pages = 1;
  const next = async () => {
    page = await fetchPage(page.cursor);
    shown.add(page.items);
    opened.set(name, Math.max(++pages, opened.get(name) ?? 0));
    if (!page.cursor) more.remove();
  };
  const more = h("footer.more", button(t("Show more"), next));
  while (page.cursor && pages < opened.get(name)) await next();
  return [shown, page.cursor && more];
}

/** Pages of a list that is already here, for `paged`. */
export function slices(items, size) {
  return (cursor) => {
    const end = (cursor ?? 0) + size;
    return { items: items.slice(end - size, end), cursor: end < items.length ? end : null };
  };
}
