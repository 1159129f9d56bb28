// A page's address. It is all in the fragment, which a browser sends to no server.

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
  if (target === location.hash) redraw();
  else location.hash = target;
}

/** Keeps the address in step with a page that has changed in place. */
export function note(changes) {
  const { page, parameters } = here();
  history.replaceState(null, "", link(page, { ...parameters, ...changes }));
}

export function redraw() {
  dispatchEvent(new Event("hashchange"));
}

/** `change` says whether it was made. A page that the reader has gone on to is left alone. */
export async function redrawAfter(change) {
  const { page } = here();
  if ((await change) && page === here().page) redraw();
}
