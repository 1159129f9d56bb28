// JSON that is passed on keeps its numbers as they were written. JavaScript would make 1 of 1.0 and
// round a long id, and a signed file would then fail to verify.

import { h } from "./dom.js";

/** Meanwhile a number is a string that starts with this, which no stored text can foresee. */
const MARK = `number:${crypto.getRandomValues(new Uint32Array(4)).join("")}:`;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");

/** What it gives is only for `download`. */
export function parseExactly(text) {
  const mark = (token, number) => (number ? `"${MARK}${number}"` : token);
  return JSON.parse(text.replace(STRING_OR_NUMBER, mark));
}

export function download(name, data) {
  const text = JSON.stringify(data, null, 2).replace(MARKED, "$1");
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
