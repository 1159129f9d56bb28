// All that the console keeps in the browser.

function kept(storage, names) {
  const values = {};
  for (const name of names) {
    const place = `afterlog.${name}`;
    Object.defineProperty(values, name, {
      get: () => storage.getItem(place),
      set: (value) => (value ? storage.setItem(place, value) : storage.removeItem(place)),
    });
  }
  return values;
}

/** These go when the tab is closed. */
export const credentials = kept(sessionStorage, ["key", "tenant", "renewal", "departure"]);
export const preferences = kept(localStorage, ["language", "theme", "signInAfresh"]);
