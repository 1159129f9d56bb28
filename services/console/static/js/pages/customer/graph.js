// Lays facts out as a graph: each leads from what it is about to its value. Pure.

const ROOT = "user";
/** A parent of many stays this near its first child, so that it is seen without scrolling. */
const ROWS_IN_SIGHT = 5;

/** Nodes with a `depth` and a `row`, as a tree from the customer, and every fact as an edge. */
export function layOut(facts, rootLabel) {
  const keyOf = names(facts);
  const owners = new Set(facts.map((fact) => keyOf(fact.about)));
  const nodes = new Map([[ROOT, { label: rootLabel, children: [], owner: true }]]);
  const node = (key, label) =>
    nodes.get(key) ?? nodes.set(key, { label, children: [], owner: owners.has(key) }).get(key);
  // Two things that merely share a value are not related, so a plain value has a node of its own.
  const isShared = (fact) => fact.kind === "relation" || owners.has(keyOf(fact.text));
  const targets = facts.map((fact) =>
    node(
      isShared(fact) && keyOf(fact.text) !== keyOf(fact.about) ? keyOf(fact.text) : fact,
      fact.text,
    ),
  );
  const edges = facts.map((fact, n) => ({
    fact,
    from: node(keyOf(fact.about), fact.about),
    to: targets[n],
  }));
  grow(nodes.get(ROOT), 0, edges);
  for (const loose of nodes.values()) {
    if (loose.depth !== undefined || !loose.owner) continue;
    nodes.get(ROOT).children.push(loose);
    edges.push({ from: nodes.get(ROOT), to: loose });
    grow(loose, 1, edges);
  }
  return { nodes: [...nodes.values()], edges, rows: assignRows(nodes.get(ROOT), 0) };
}

/** "sister" stands for Ana while no other sister has been named, and `order:A-1` for A-1. */
function names(facts) {
  const plain = (name) =>
    name
      .replace(/^(order|ticket|parcel|thing):/, "")
      .replaceAll("_", " ")
      .toLowerCase();
  const relations = facts.filter((fact) => fact.kind === "relation" && fact.about === ROOT);
  const roles = Map.groupBy(relations, (fact) => plain(fact.attribute));
  return (name) =>
    roles.get(plain(name))?.length === 1 ? plain(roles.get(plain(name))[0].text) : plain(name);
}

/** Breadth first, so that each node hangs from its nearest neighbour. */
function grow(start, depth, edges) {
  start.depth = depth;
  const queue = [start];
  for (const parent of queue) {
    for (const { from, to } of edges) {
      if (from !== parent || to.depth !== undefined) continue;
      to.depth = parent.depth + 1;
      parent.children.push(to);
      queue.push(to);
    }
  }
}

/** Each leaf takes a row, and a parent stands midway between its children. Gives the next row. */
function assignRows(node, first) {
  if (!node.children.length) return (node.row = first) + 1;
  const next = node.children.reduce((row, child) => assignRows(child, row), first);
  const [top, bottom] = [node.children[0].row, node.children.at(-1).row];
  node.row = Math.min((top + bottom) / 2, top + ROWS_IN_SIGHT);
  return next;
}
