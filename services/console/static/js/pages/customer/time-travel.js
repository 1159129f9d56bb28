// A slider with a stop for each moment at which something was recorded, and a last one for now.

import { h } from "../../dom.js";
import { when } from "../../format.js";
import { t } from "../../i18n.js";
import { button } from "../../ui/controls.js";
import { icon } from "../../ui/icons.js";

const SETTLE_MILLISECONDS = 120;

/** `travel` is given a time, or null for the present. Times stay strings, to keep microseconds. */
export function timeTravel(moments, knownAt, travel) {
  const slider = h("input", {
    type: "range",
    min: 0,
    max: moments.length,
    "aria-label": t("Time travel"),
  });
  const exact = h("input", {
    type: "datetime-local",
    step: 1,
    min: "1900-01-02T00:00",
    max: "9999-12-30T00:00", // Or a year would take six digits.
    "aria-label": t("Known at"),
  });
  const words = h("strong");
  const back = button(t("Back to now"), () => (choose(null), slider.focus()));
  const bar = h(
    "div.time-travel",
    h("div.moment", icon("clock"), h("div", h("small", t("Time travel")), words)),
    slider,
    exact,
    back,
  );
  let timer;

  function show(time) {
    const stop = moments.includes(time)
      ? moments.indexOf(time)
      : moments.findLastIndex((each) => Date.parse(each) <= Date.parse(time));
    slider.value = time ? Math.max(stop, 0) : moments.length;
    slider.ariaValueText = words.textContent = time
      ? t("As known on {time}", { time: when(time) })
      : t("As known now");
    if (document.activeElement !== exact) exact.value = localTime(new Date(time ?? Date.now()));
    back.disabled = !time;
    bar.classList.toggle("past", Boolean(time));
  }

  function choose(time) {
    show(time);
    clearTimeout(timer);
    timer = setTimeout(() => bar.isConnected && travel(time), SETTLE_MILLISECONDS);
  }

  slider.addEventListener("input", () => choose(moments[slider.value] ?? null));
  exact.addEventListener("change", () => {
    if (exact.value && exact.validity.valid) choose(new Date(exact.value).toISOString());
  });
  show(Number.isNaN(Date.parse(knownAt)) ? null : knownAt);
  return bar;
}

function localTime(date) {
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
