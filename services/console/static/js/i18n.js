// Labels are written in English, and looked up in the table of any other language.

import { preferences } from "./stored.js";

export let language = "en";
let [labels, terms] = [new Map(), new Map()];

export async function useLanguage() {
  const chosen = preferences.language ?? navigator.language;
  const chinese = chosen.startsWith("zh");
  const table = async (path) =>
    new Map(chinese ? Object.entries((await import(path)).default) : []);
  [labels, terms] = await Promise.all([table("./labels/zh.js"), table("./labels/zh-terms.js")]);
  language = document.documentElement.lang = chinese ? "zh-CN" : "en";
}

/** The reader's own region decides the order of a date, where it has the console's language. */
export function locale() {
  return navigator.language.startsWith(language.slice(0, 2)) ? navigator.language : language;
}

export function t(label, values = {}) {
  return (labels.get(label) ?? label).replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    return typeof value === "number" ? value.toLocaleString(locale()) : value;
  });
}

export function counted(n, one, several) {
  return t(n === 1 && !labels.has(several) ? one : several, { n });
}

/** A word that Afterlog itself has put in a value or a line. In English it stays as it is. */
export function word(english) {
  return terms.get(english) ?? terms.get(english.replace(/ /g, "_")) ?? english;
}

/** One of the API's own terms, such as a status or an attribute. Any other stays as it is. */
export function term(name) {
  if (terms.has(name)) return terms.get(name);
  if (!/^[a-z][a-z_ -]*$/.test(name)) return name;
  const words = name.replace(/[_-]/g, " ").replace(/\bid$/, "ID").replace(/^llm$/, "LLM");
  return words[0].toUpperCase() + words.slice(1);
}
