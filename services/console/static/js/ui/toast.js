import { h } from "../dom.js";
import { icon } from "./icons.js";

/** A passing word on what has just happened. A screen reader announces it. */
export function toast(words, tone = "good") {
  const element = h(`p.toast.${tone}`, icon(tone === "good" ? "check" : "alert"), words);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), tone === "good" ? 5000 : 12_000);
}
