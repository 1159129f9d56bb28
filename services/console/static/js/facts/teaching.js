// Making an example of some words in a message, or a counter-example of a fact that was misread.

import { link } from "../address.js";
import { call, Problem } from "../api.js";
import { h } from "../dom.js";
import { locale, t, term } from "../i18n.js";
import { can } from "../session.js";
import { checkbox, field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { quotedFact } from "../ui/parts.js";
import { toast } from "../ui/toast.js";
import { asShown } from "./actions.js";

const KINDS = ["profile", "identifier", "preference", "constraint", "state", "relation"];
const [NEW, MOST_EVIDENCE] = [" ", 5];

/** A lead gives several examples of one attribute in a row. */
let lastChosen = "";

export function canTeach() {
  return can("administer");
}

/** `shown` is the element with the message's text. What is selected in it is the first guess. */
export async function teachFrom(subject, id, shown) {
  let marked = selectedIn(shown);
  const { attributes, examples } = await call("teaching.show");
  const text = h("p.words", shown.textContent);
  const words = h("input", { name: "words", required: true, value: marked?.words });
  const follow = () => {
    const selected = selectedIn(text);
    if (selected) words.value = (marked = selected).words;
  };
  document.addEventListener("selectionchange", follow);
  const taught = examples.filter(({ wrong }) => !wrong).map(({ attribute }) => attribute);
  const added = await ask({
    title: t("Which fact do these words state?"),
    body: [
      h("blockquote.scrolls", text),
      field(t("The words"), words, t("Select the value in the message above, or type it.")),
      attributeFields(new Set(taught), attributes),
    ],
    action: t("Add the example"),
    submit: ({ words, chosen, name, kind, many }) => {
      const attribute = chosen === NEW ? attributeNamed(name, attributes) : chosen;
      const shape = attributes.includes(attribute) ? {} : { kind, many: Boolean(many) };
      const place = { subject, message: id, words, start: marked?.start };
      return call("teaching.add", { ...place, attribute, ...shape });
    },
  });
  document.removeEventListener("selectionchange", follow);
  if (!added) return false;
  lastChosen = added.attribute;
  saved();
  return added;
}

/** The evidence that the reader found, as against what an application or an LLM gave. */
export function readEvidence({ evidence }) {
  const read = evidence.filter(({ quote, source }) => quote && /^(user|assistant)$/.test(source));
  return read.slice(-MOST_EVIDENCE);
}

/** Gives the counter-examples, and the fact as it then is if it was `retracted` too. */
export function misread(fact) {
  const { subject, attribute, status } = fact;
  return ask({
    title: t("Was this fact misread?"),
    body: [
      quotedFact(fact),
      h("p", t("Its words become a counter-example, so that the like is not read so again.")),
      status !== "retracted" && checkbox(t("Also retract it now"), "retract", true),
    ],
    action: t("Add the counter-example"),
    submit: async ({ retract }) => {
      const named = retract && (await asShown(fact));
      const examples = [];
      for (const { id: message, quote: words, start } of readEvidence(fact)) {
        const given = { subject, message, words, start, attribute, wrong: true };
        examples.push(await call("teaching.add", given));
      }
      const retracted = named && (await call("retract", named));
      saved();
      return { examples, retracted };
    },
  });
}

function saved() {
  const there = h("a", { href: link("teaching") }, t("Preview and apply"));
  toast(h("span", t("Saved as a draft."), " ", there));
}

/** The API counts characters, where JavaScript counts UTF-16 units. */
function selectedIn(element) {
  const selection = getSelection();
  if (!selection.rangeCount || !selection.containsNode(element, true)) return null;
  const [range, before] = [selection.getRangeAt(0).cloneRange(), document.createRange()];
  before.selectNodeContents(element);
  // A triple click, or a drag, may run on past the text.
  if (!element.contains(range.startContainer)) range.setStart(element, 0);
  if (!element.contains(range.endContainer)) range.setEnd(element, element.childNodes.length);
  before.setEnd(range.startContainer, range.startOffset);
  const words = range.toString().trim();
  return words ? { words, start: Array.from(before.toString()).length } : null;
}

function attributeFields(taught, known) {
  const option = (value, label) => h("option", { value, selected: value === lastChosen }, label);
  const group = (label, names) =>
    names.length > 0 &&
    h(
      "optgroup",
      { label },
      names
        .sort((a, b) => term(a).localeCompare(term(b), locale()))
        .map((name) => option(name, term(name))),
    );
  const kinds = KINDS.map((kind) => h("option", { value: kind }, term(kind)));
  const own = h(
    "fieldset.stack",
    { hidden: true, disabled: true },
    field(t("Its name"), h("input", { name: "name", required: true })),
    field(t("Its kind"), h("select", { name: "kind" }, kinds)),
    checkbox(t("A customer can have several at once"), "many"),
  );
  const onchange = ({ target }) => (own.hidden = own.disabled = target.value !== NEW);
  const others = known.filter((name) => !taught.has(name));
  const chosen = h(
    "select",
    { name: "chosen", required: true, onchange },
    option("", t("Choose…")),
    option(NEW, t("A new attribute…")),
    group(t("Taught"), [...taught]),
    group(t("Known"), others),
  );
  return [field(t("Attribute"), chosen), own];
}

/** "Club card" is stored as `club_card`, and a known attribute's label means that attribute. */
function attributeNamed(typed, known) {
  const plain = (name) => name.trim().toLowerCase().replace(/\s+/g, "_");
  const name = plain(typed);
  if (!name) throw new Problem({ code: "invalid-input", detail: t("Give the attribute a name.") });
  return known.find((each) => [each, term(each)].map(plain).includes(name)) ?? name;
}
