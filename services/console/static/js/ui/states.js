// Loading, empty and failed: what stands in for content.

import { h, refill } from "../dom.js";
import { t, term } from "../i18n.js";
import { explain } from "../problems.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

/**
 * An element that shows what `build` gives, once it has. `reload()` builds it again, keeps the old
 * content meanwhile, and drops any answer that a later one has overtaken.
 */
export function loading(build, selector = "div.stack") {
  const element = h(selector, { tabindex: -1 }, skeleton());
  let latest = 0;
  element.reload = async () => {
    const turn = ++latest;
    element.ariaBusy = "true";
    let content;
    try {
      content = await build();
    } catch (error) {
      // With no code it is a fault of the console's own, and not a refusal. One such is a module
      // that could not be fetched, which a browser does not ask for again until it reloads.
      if (!error.code && element.isConnected) reportError(error);
      content = failure(error, error.code ? element.reload : () => location.reload());
    }
    if (turn !== latest) return;
    refill(element, content);
    element.ariaBusy = null;
    element.querySelector("[autofocus]")?.focus();
    element.dispatchEvent(new Event("loaded"));
  };
  queueMicrotask(element.reload); // So that `build` may name the element.
  return element;
}

export function empty(picture, title, advice, ...more) {
  return h("div.empty", icon(picture), h("strong", title), advice && h("p", advice), more);
}

export function failure(error, retry) {
  const again = button(t("Try again"), retry);
  return h(
    "div.empty.bad",
    { role: "alert" },
    icon("alert"),
    h("strong", t("This could not be loaded")),
    h("p", error.message),
    again,
  );
}

export function notice(tone, ...words) {
  const picture = { good: "shield", info: "clock" }[tone] ?? "alert";
  return h(
    `div.notice.${tone}`,
    { role: tone === "bad" ? "alert" : null },
    icon(picture),
    h("div", words),
  );
}

/** What a read says of its own limits. */
export function caveats({ stale, warnings = [], withheld = [] }) {
  const words = [
    stale && t("The store is catching up, so the latest writes may be missing."),
    withheld.length > 0 &&
      t("Sensitive data is withheld: {classes}", { classes: withheld.map(term).join(", ") }),
    ...warnings.map((each) => explain(each)),
  ];
  return words.filter(Boolean).map((each) => notice("warn", each));
}

function skeleton() {
  return h("div.skeleton", { role: "status", "aria-label": t("Loading") }, h("i"), h("i"), h("i"));
}
