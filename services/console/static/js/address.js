// A page's address. It is all in the fragment, which a browser sends to no server.

const steps = new Map();

export function link(page, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#/${page}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function here() {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(page, parameters) {
  const target = link(page, parameters);
  if (target !== location.hash) return void (location.hash = target);
  dropKept();
  redraw();
}

/** Keeps the address in step with a page that has changed in place. */
export function note(changes) {
  const { page, parameters } = here();
  history.replaceState(history.state, "", link(page, { ...parameters, ...changes }));
}

/**
 * What the page at this step of the history keeps for Back and for a redraw, such as a search. It
 * is only in memory, since a browser writes its history to disk.
 */
export function kept() {
  if (!history.state?.step) history.replaceState({ step: `${Date.now()} ${Math.random()}` }, "");
  const { step } = history.state;
  if (!steps.has(step)) steps.set(step, {});
  return steps.get(step);
}

export function dropKept({ everywhere = false } = {}) {
  if (everywhere) steps.clear();
  else steps.delete(history.state?.step);
}

export function redraw() {
  dispatchEvent(new Event("hashchange"));
}

/**
 * `change` says whether it was made, and `then` may move the address by its result. A page that the
 * reader has gone on to is left alone.
 */
export async function redrawAfter(change, then = () => {}) {
  const { page } = here();
  const result = await change;
  if (!result || page !== here().page) return;
  then(result);
  kept().scrolled = scrollY;
  redraw();
}
