// The lines that the server words for an agent, in the reader's language. Only Afterlog's own
// framing is looked up: what someone said, or what the application stored, stays as it is.

import { factValue, ownerName, speaker } from "./format.js";
import { language, word } from "./i18n.js";

const DAY = "\\d{4}-\\d\\d-\\d\\d";
const WHOSE =
  "customer's word|agent's word|verified by the application|verified by a tool|inferred";
const ROLES = "user|assistant|system|developer|tool|function|application";
const LISTS = "About|Began with|Preferences|Outcome";
const ACTS = "The customer (?:asked for|was promised|agreed to)";
const OPENINGS = `(?:${LISTS}): |The agent called |${ACTS}`;
const PROGRESS = "(?:approved, )?not done yet|overdue|done|refused|withdrawn";
const OWN_WORDS = /^(.*?)\. (Their words): (".*")$/s;
const STANDING = new RegExp(` \\(((?:${WHOSE}|confirmed), ${DAY}.*)\\)$`, "s");
const NOTES = new RegExp(
  `${WHOSE}|the (?:agent|customer) says|unconfirmed|confirmed|unverified|not verified|contradicts` +
    "|ask which holds|ask before relying on it|not yet in effect|superseded|retracted|expired" +
    "|recorded as|the wording|amount|due",
  "g",
);
const MARK = / \[(outdated: |outdated by a later result|predates the policy in force: )([^\]]*)\]$/;
const QUOTE = new RegExp(
  `\\b(${ROLES}) (".*?")(?=, (?:${ROLES}) "|\\.(?: (?:${OPENINGS})|$))`,
  "gs",
);

export function itemText({ kind, text }) {
  const line = text.replace(/^(?: {2})?- |^ {2}/, "");
  return language === "en" ? line : marked(line, LINES[kind] ?? turn);
}

export function summaryText(text) {
  return language === "en" ? text : summary(text);
}

const LINES = {
  fact,
  lesson: fact,
  summary,
  state: (line) => line.replace(/(?<= \()(set by the application|from a tool)(?=\)$)/, word),
  task: (line) =>
    line
      .replace(/(?<=^|\| )(Goal|Done|Pending|Constraints|Status)(?=: )/g, word)
      .replace(new RegExp(`as of(?= ${DAY}\\)$)`), word),
  policy: (line) =>
    line.replace(
      new RegExp(`\\((policy|playbook) (v\\d+), from (${DAY})(?: until (${DAY}))?\\)`),
      (_, kind, version, from, until) => `(${word(kind)} ${version}, ${from} – ${until ?? ""})`,
    ),
  entity,
  reference: (line) =>
    entity(
      line.replace(/may mean|^The question may be about|Ask if unsure$|(?<=\) )or(?= )/g, word),
    ),
};

function marked(line, wording) {
  const [mark, opening, rest] = MARK.exec(line) ?? [];
  if (!mark) return wording(line);
  const stale = (label) =>
    label.replace(
      /^(?:only the earlier )?(.+?),? since (\w+)$/,
      (_, what, why) => word(what) + word(why),
    );
  const reasons =
    opening === "outdated: "
      ? rest
          .split(/, (?!since)/)
          .map(stale)
          .join(", ")
      : rest;
  const name = word(opening.replace(": ", ""));
  return `${marked(line.slice(0, -mark.length), wording)} [${name}${reasons && `: ${reasons}`}]`;
}

function fact(line) {
  const [, bare, label, words] = OWN_WORDS.exec(line) ?? [];
  if (words) return `${marked(bare, fact)}. ${word(label)}: ${words}`;
  const [standing = "", notes] = STANDING.exec(line) ?? [];
  const said = statement(line.slice(0, line.length - standing.length));
  return notes ? `${said} (${notes.replace(NOTES, word)})` : said;
}

/** `owner: attribute: value`, where the owner may be left out. */
function statement(text) {
  const [, shared = "", rest] = /^(\[[^\]]+\] )?(.*)$/s.exec(text);
  const [, owner, told] = new RegExp(`^(?:(.+?): )?(${ACTS}.*)$`, "s").exec(rest) ?? [];
  if (told) return `${shared}${owner ? `${ownerName(owner)}: ` : ""}${matter(told)}`;
  const parts = rest.split(": ");
  const at = parts.length > 2 && word(parts[1]) !== parts[1] ? 1 : 0;
  const [attribute, ...values] = parts.slice(at);
  if (!values.length) return text;
  const value = factValue({ attribute, value: values.join(": ") });
  return `${shared}${at ? `${ownerName(parts[0])}: ` : ""}${word(attribute)}: ${value}`;
}

/** A request, a promise or a consent, with its details and how far it has come. */
function matter(text) {
  const form = `^(${ACTS})(?: an? |: )(.*?)(?:(?: — | \\()(${PROGRESS})\\)?)?$`;
  const [, act, said, progress] = new RegExp(form, "s").exec(text) ?? [];
  if (!act) return text;
  const [what, ...details] = said.split(/(?=, )/);
  const named = details.map((each) => each.replace(/(?<=^, )(recorded as|[a-z]+)(?= )/, word));
  const action = word(what) === what ? factValue({ kind: "request", value: what }) : word(what);
  const state = progress ? ` (${word(progress)})` : "";
  return `${word(act)}: ${action}${named.join("")}${state}`;
}

function summary(text) {
  if (!new RegExp(`^(${DAY}, \\d+ turns?\\. ?|${OPENINGS})`).test(text)) return turn(text);
  const quotes = [];
  const held = text.replace(
    QUOTE,
    (_, role, said) => `\0${quotes.push(`${speaker(role)} ${said}`)}\0`,
  );
  const point = (said) =>
    word(said) === said
      ? said.replace(/^(order|ticket|tracking|parcel|thing|seat|meal|likes|dislikes)(?= )/, word)
      : word(said);
  const sentence = (words) => {
    const list = new RegExp(`^(${LISTS}|The agent called):? (.*)$`, "s");
    const [, label, points] = list.exec(words) ?? [];
    return label ? `${word(label)}: ${points.split(", ").map(point).join(", ")}` : matter(words);
  };
  return held
    .replace(/^([\d-]+, \d+) turns?\./, (_, start) => `${start} ${word("turns")}.`)
    .replace(new RegExp(`\\b(?:${OPENINGS}).*?(?=\\.(?: (?:${OPENINGS})|$))`, "gs"), sentence)
    .replace(/\0(\d+)\0/g, (mark, n) => quotes[n - 1] ?? mark);
}

function entity(line) {
  return line
    .replace(new RegExp(`(?<=\\()(${ROLES})(?=, ${DAY}\\))`, "g"), speaker)
    .replace(/\b(?:(?:order|ticket|tracking|account) id|^[a-z]+)(?= )/g, word);
}

function turn(line) {
  const opening = new RegExp(
    `^((?:\\[[^\\]]+\\] )?(?:${DAY} )?)(agent called|result of|result|${ROLES})\\b`,
  );
  return line.replace(opening, (_, day, role) => day + speaker(role));
}
