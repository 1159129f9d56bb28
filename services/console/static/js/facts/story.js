// Where a fact came from, and what it replaced.

import { link } from "../address.js";
import { call, read, unlessMissing } from "../api.js";
import { h } from "../dom.js";
import { actorName, percent, speaker, stamp, validity, factValue, when } from "../format.js";
import { counted, t, term, word } from "../i18n.js";
import { can } from "../session.js";
import { button } from "../ui/controls.js";
import { pairs, status } from "../ui/parts.js";

const MOST_QUOTES = 5;

/** `show` is given a piece of evidence, to bring its message into view. */
export async function factStory(fact, knownAt, show) {
  const { replaced, replaced_by, steps = [] } = await lineage(fact, knownAt);
  const unquoted = fact.evidence.length - MOST_QUOTES;
  const neighbours = (title, facts) =>
    facts.length > 0 &&
    part(
      title,
      facts.map((each) => neighbour(each, fact.subject, knownAt)),
    );
  return [
    part(t("Where it came from"), [
      fact.evidence.slice(-MOST_QUOTES).map((each) => quote(each, show, steps)),
      unquoted > 0 && h("p.muted", counted(unquoted, "And once before.", "And {n} times before.")),
    ]),
    fact.claim &&
      part(
        t("Said against it: {value}", {
          value: fact.kind === "state" || fact.state ? word(fact.claim.value) : fact.claim.value,
        }),
        quote(fact.claim.evidence, show, []),
      ),
    neighbours(t("It replaced"), replaced),
    neighbours(t("Replaced by"), replaced_by),
    pairs(
      [t("Valid"), validity(fact)],
      [t("Recorded"), stamp(fact.recorded_at)],
      [t("Basis"), `${term(fact.basis)} · ${percent(fact.confidence, 1)}`],
      [t("Due"), fact.due && withSource(fact, "due", stamp(fact.due))],
      [t("Lapses"), fact.expires_at && stamp(fact.expires_at, "day")],
      [t("Reference"), fact.reference],
      ...Object.entries(fact.details).map(([name, value]) => [
        term(name),
        withSource(fact, `details.${name}`, name === "action" ? word(value) : value),
      ]),
      ...steps
        .filter(({ act }) => act !== "asserted")
        .map((step) => [term(step.act), `${when(step.at)} · ${actorName(step.actor)}`]),
    ),
  ];
}

/** The auditor's call knows only the present. Otherwise the attribute's own history tells. */
function lineage(fact, known_at) {
  const { subject, id, about, attribute } = fact;
  const fromHistory = async () => {
    const { items } = await read("facts", { subject, about, attribute, known_at, history: true });
    const gaveWay = (old, next) =>
      old.status === "superseded" && Date.parse(old.valid_to) === Date.parse(next.valid_from);
    const others = items.filter((other) => other.id !== id);
    return {
      replaced: others.filter((other) => gaveWay(other, fact)),
      replaced_by: others.filter((other) => gaveWay(fact, other)),
    };
  };
  return can("audit") && !known_at
    ? unlessMissing(call("audit.lineage", { subject, id }), fromHistory)
    : fromHistory();
}

function part(title, content) {
  return h("div.part", h("h3", title), content);
}

function quote(evidence, show, steps) {
  const actor = steps.find((step) => step.evidence === evidence.id)?.actor;
  return h(
    "blockquote",
    h("p.words", evidence.quote || t("Recorded directly, and not read from a conversation.")),
    h(
      "div.meta",
      h("span", speaker(evidence.source)),
      actor?.human && h("span", actorName(actor)),
      stamp(evidence.at),
      evidence.quote &&
        button(t("Show in the conversation"), () => show(evidence), { look: "link" }),
    ),
  );
}

/** On the customer's page, even if a linked visitor said it. */
function neighbour(fact, subject, known_at) {
  const href = link("customer", { subject, fact: fact.id, known_at });
  return h(
    "div.meta",
    h("a.words", { href }, factValue(fact)),
    status(fact.status),
    h("span", validity(fact)),
  );
}

/** A promise that the application has recorded may have its amount from the agent. */
function withSource({ source, sources }, part, text) {
  return [undefined, source].includes(sources[part]) ? text : `${text} · ${speaker(sources[part])}`;
}
