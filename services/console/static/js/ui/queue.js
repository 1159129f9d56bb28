// Rows that wait for a decision, and working through them from the keyboard.

import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { button } from "./controls.js";

/**
 * A row that has been decided keeps its place and its height, and says what was done. So no other
 * customer's buttons move under the pointer, and the rows from Show more stay.
 */
export function decidable(item, draw, changed) {
  const row = h("li", { tabindex: -1 });
  const show = (content, isDecided) => {
    // The keyboard may have gone on to the next row while the answer was on its way.
    const elsewhere = document.activeElement.closest(".rows > li");
    row.style.height = isDecided ? `${row.getBoundingClientRect().height}px` : "";
    row.classList.toggle("decided", isDecided);
    fill(row, content);
    if (!elsewhere || elsewhere === row) row.focus({ preventScroll: true });
    changed();
  };
  /** `back` is a label and its work, which gives the item if it is then to be decided again. */
  const decided = (words, what, back) => {
    const takeBack = async () => {
      const again = await back[1]();
      if (again) show(draw(again, decided), false);
    };
    const result = h("p", { role: "status" }, h("strong", words));
    // At the other end from the buttons, where a late second click does not reach it.
    show([button(back[0], takeBack, onKey("U")), h("div.grows", result, h("p.muted", what))], true);
  };
  return fill(row, draw(item, decided));
}

export function entry(about, content, actions) {
  return [h("div.grows", h("div.meta", about), content), h("div.actions", actions)];
}

/** The attributes of a row's button or link that this key presses. */
export function onKey(key, attributes = {}) {
  return { "aria-keyshortcuts": key, ...attributes };
}

/** Until `signal` says to stop. It gives a line that lists the keys. */
export function byKeyboard(queue, signal) {
  const onkeydown = (event) => {
    const { target, ctrlKey, metaKey, altKey, repeat } = event;
    if (ctrlKey || metaKey || altKey || target.closest("dialog, input, select, textarea")) return;
    const rows = [...queue.querySelectorAll(".rows > li")];
    const at = rows.findIndex((row) => row.contains(target));
    const key = event.key.toUpperCase();
    const step = { J: 1, K: -1, ...(at >= 0 && { ARROWDOWN: 1, ARROWUP: -1 }) }[key];
    const controls = rows[at]?.querySelectorAll("[aria-keyshortcuts]") ?? [];
    if (step && rows[at + step]) rows[at + step].focus();
    else if (step > 0) queue.querySelector(".more button")?.click();
    else if (!repeat) [...controls].find((each) => each.ariaKeyShortcuts === key)?.click();
    if (step) event.preventDefault();
  };
  addEventListener("keydown", onkeydown, { signal });
  const keys = [
    ["J", t("Next")],
    ["K", t("Previous")],
    ["Y", t("Yes")],
    ["N", t("No")],
    ["M", t("Misread")],
    ["U", t("Undo")],
    ["O", t("Open")],
  ];
  return h(
    "p.meta.keys",
    keys.map(([key, label]) => h("span", h("kbd", key), label)),
  );
}
