// The people and things around a customer.

import { link } from "../../address.js";
import { read } from "../../api.js";
import { h, svg } from "../../dom.js";
import { factLabel, factValue } from "../../format.js";
import { t, term } from "../../i18n.js";
import { card } from "../../ui/parts.js";
import { caveats } from "../../ui/states.js";
import { layOut } from "./graph.js";
import { noFacts } from "./nothing.js";

const MOST_FACTS = 60;
const [WIDTH, HEIGHT, COLUMN, ROW, MARGIN] = [210, 32, 390, 44, 8];

export default async function relationsCard({ subject, knownAt: known_at }, name) {
  const found = await read("facts", { subject, known_at });
  if (!found.items.length) return card(t("Relations"), noFacts());
  const weight = (fact) =>
    (fact.kind === "relation" || fact.about !== "user" ? 10 : 0) + fact.importance;
  const facts = found.items.sort((a, b) => weight(b) - weight(a)).slice(0, MOST_FACTS);
  const { nodes, edges, rows } = layOut(
    facts.map((fact) => ({ ...fact, text: factValue(fact) })),
    name,
  );
  const width = Math.max(...nodes.map(({ depth }) => depth)) * COLUMN + WIDTH + 2 * MARGIN;
  const href = (node) => {
    const fact = edges.find(({ to }) => to === node)?.fact;
    return link("customer", { subject, known_at, fact: fact?.id });
  };
  const picture = svg(
    "svg.graph",
    { width, height: rows * ROW + 2 * MARGIN },
    edges.map(edge),
    nodes.map((node) => box(node, href(node))),
  );
  const cut =
    found.items.length > facts.length &&
    h("span.muted", t("{part} of {whole}", { part: facts.length, whole: found.items.length }));
  return [caveats(found), card(t("Relations"), h("div.scrolls.sideways.padded", picture), cut)];
}

function corner({ depth, row }) {
  return [MARGIN + depth * COLUMN, MARGIN + row * ROW + (ROW - HEIGHT) / 2];
}

function edge({ from, to, fact }) {
  const [[x0, y0], [x1, y1]] = [corner(from), corner(to)].map(([x, y]) => [x, y + HEIGHT / 2]);
  const [start, level] = [x0 + WIDTH, x1 - 100];
  const d = `M${start} ${y0}C${start + 50} ${y0} ${level - 50} ${y1} ${level} ${y1}H${x1}`;
  const isBranch = from.children.includes(to);
  return svg(
    `g.edge${isBranch && fact ? "" : ".loose"}`,
    fact && svg("title", `${factLabel(fact)}: ${fact.text}`),
    svg("path", { d }),
    fact &&
      svg("text", { x: x1 - 8, y: isBranch ? y1 - 6 : y1 + 14 }, clipped(term(fact.attribute), 16)),
  );
}

function box(node, href) {
  const [x, y] = corner(node);
  const look = node.depth === 0 ? "root" : node.owner ? "owner" : "leaf";
  return svg(
    `a.node.${look}`,
    { href },
    svg("title", node.label),
    svg("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 8 }),
    svg("text", { x: x + 12, y: y + HEIGHT / 2 }, clipped(node.label, 26)),
  );
}

/** A Chinese character takes the room of two letters. */
function clipped(text, room) {
  let kept = "";
  for (const character of text) {
    room -= character.codePointAt(0) > 0x2e7f ? 2 : 1;
    if (room < 0) return `${kept}…`;
    kept += character;
  }
  return kept;
}
