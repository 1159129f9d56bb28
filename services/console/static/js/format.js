// Numbers, times and names, as the reader's language writes them.

import { h } from "./dom.js";
import { locale, t, term, word } from "./i18n.js";

const STYLES = {
  day: { dateStyle: "medium" },
  minute: { dateStyle: "medium", timeStyle: "short" },
  second: { dateStyle: "medium", timeStyle: "medium" },
  full: { dateStyle: "medium", timeStyle: "long" },
  clock: { timeStyle: "short" },
};
const UNITS = { year: 31536000, month: 2592000, day: 86400, hour: 3600, minute: 60 };
export const OPERATOR_KEY = "al_operator";
const formats = new Map();

export function when(time, style = "minute") {
  const name = `${locale()} ${style}`;
  // Making a format costs far more than using one.
  if (!formats.has(name)) formats.set(name, new Intl.DateTimeFormat(locale(), STYLES[style]));
  return formats.get(name).format(new Date(time));
}

export function stamp(time, style) {
  return h("time", { datetime: time, title: when(time, "full") }, when(time, style));
}

export function ago(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, each]) => Math.abs(seconds) >= each) ?? [];
  const relative = new Intl.RelativeTimeFormat(locale());
  const words = unit ? relative.format(Math.round(seconds / length), unit) : t("Just now");
  return h("time", { datetime: time, title: when(time, "full") }, words);
}

export function number(value, digits = 0) {
  return value.toLocaleString(locale(), { maximumFractionDigits: digits });
}

export function percent(part, whole) {
  return (whole ? part / whole : 0).toLocaleString(locale(), { style: "percent" });
}

/** A customer goes by their id, unless that would name another subject. Others keep their kind. */
export function subjectName(subject) {
  const id = subject.replace(/^user:/, "");
  return toSubject(id) === subject ? id : subject;
}

export function toSubject(text) {
  return /^(user|device|agent|shared):./s.test(text) ? text : `user:${text}`;
}

export function actorName({ agent, version, human, key, person }) {
  const name = [agent, version].filter(Boolean).join(" ");
  if (person) return name && !human ? t("{name}, for {person}", { name, person }) : person;
  if (!name && human) return t("A person");
  if (!name) return key === OPERATOR_KEY ? term("operator") : (key ?? t("Not named"));
  return human ? t("{name} (a person)", { name }) : name;
}

export function speaker(role) {
  return term({ user: "customer", assistant: "agent" }[role] ?? role);
}

/** Null for a conversation that was given no name, since its id would tell a reader nothing. */
export function sessionName(id) {
  return id.startsWith("al_") ? null : id;
}

export function valueText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The rules name an action or a status in English, whatever language they read it in. */
export function factValue({ kind, attribute, value }) {
  if (typeof value !== "string") return valueText(value);
  if (["request", "commitment", "authorisation"].includes(kind))
    return value.replace(/^[a-z_]+(?=$| \S*\d\S*$)/, word);
  return ["status", "diet", "language", "membership"].includes(attribute) ? word(value) : value;
}

export function factLabel({ about, attribute }) {
  return about === "user" ? term(attribute) : `${ownerName(about)} · ${term(attribute)}`;
}

export function ownerName(about) {
  return about.replace(/^[a-z_]+$|^(order|ticket|parcel|thing)(?=:)/, word);
}

/** Such as `afterlog-export-mei-2026-04-02-093015.json`, in the reader's own time. */
export function fileName(what, subject) {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString();
  const whose = Array.from(subjectName(subject).replace(/[^\p{L}\p{N}@.-]+/gu, "_")).slice(0, 50);
  return `${what}-${whose.join("")}-${local.slice(0, 19).replace("T", "-").replaceAll(":", "")}.json`;
}

export function validity({ valid_from, valid_to }) {
  const from = when(valid_from, "day");
  return valid_to
    ? t("{from} to {to}", { from, to: when(valid_to, "day") })
    : t("Since {from}", { from });
}

/** Of an entry in `sessions.timeline`. */
export function changeText({ details: { values, task, ...rest } }) {
  const own = Object.entries(rest).map(([name, value]) => [term(name), [value].flat().join("; ")]);
  return [...Object.entries(values ?? {}), ...own]
    .map(([name, value]) => `${name}: ${valueText(value)}`)
    .join("\n");
}

/** An attachment is named and never fetched. */
export function messageText({ content, tool_calls }) {
  const part = (each) =>
    typeof each === "string"
      ? each
      : typeof each?.text === "string"
        ? each.text
        : JSON.stringify(each, shortened);
  const calls = [tool_calls ?? []].flat().map((each) => each?.function ?? each ?? {});
  const called = calls.map(
    (each) => `${valueText(each.name ?? "")}(${valueText(each.arguments ?? each.args ?? "")})`,
  );
  return [...[content ?? []].flat().map(part), ...called].join("\n");
}

/** The API counts characters, where JavaScript counts UTF-16 units. */
export function marked(text, { start, quote }) {
  const exact = Array.from(text).slice(0, start).join("").length;
  const from = text.startsWith(quote, exact) ? exact : text.indexOf(quote);
  return from < 0 ? text : [text.slice(0, from), h("mark", quote), text.slice(from + quote.length)];
}

function shortened(name, value) {
  return typeof value === "string" && value.length > 300 ? `${value.slice(0, 300)}…` : value;
}
