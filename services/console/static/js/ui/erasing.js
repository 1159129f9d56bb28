// Asks before anything is erased, and says whether it was.

import { call, Problem, read } from "../api.js";
import { h } from "../dom.js";
import { factLabel, sessionName, speaker, stamp, subjectName, factValue, when } from "../format.js";
import { t, term } from "../i18n.js";
import { checkbox, field } from "./controls.js";
import { ask } from "./dialog.js";
import { quotedFact, status } from "./parts.js";
import { caveats, loading } from "./states.js";
import { toast } from "./toast.js";

export function forgetMessage(subject, id, text) {
  return askToForget(subject, id, h("blockquote", h("p.words.clipped", text)), false);
}

/** `own` is for the customer's own page, which shows nothing of the staff's. */
export function forgetFact(fact, { own = false } = {}) {
  return askToForget(fact.subject, fact.id, quotedFact(fact), true, own);
}

export function eraseSession(subject, session, at) {
  return ask({
    title: t("Erase this conversation for good?"),
    body: [
      h("blockquote", sessionName(session) && h("p.words", session), h("small", when(at))),
      h(
        "p",
        t(
          "All of it is erased, on every day that it ran, with all that was made from it. This cannot be undone.",
        ),
      ),
      earlierChoice(),
    ],
    action: t("Erase"),
    danger: true,
    submit: ({ earlier }) =>
      call("erase_session", { subject, session, earlier: Boolean(earlier) }).then(() =>
        toast(t("The conversation has been erased.")),
      ),
  });
}

export function eraseSubject(subject) {
  const name = subjectName(subject);
  return ask({
    title: t("Erase this customer for good?"),
    body: [
      h(
        "p",
        t(
          "Every message, fact and receipt is destroyed, with the keys that could read them. This cannot be undone.",
        ),
      ),
      field(t("Type {name} to confirm", { name }), h("input", { name: "typed", required: true })),
    ],
    action: t("Erase"),
    danger: true,
    submit: async ({ typed }) => {
      if (asShown(typed) !== asShown(name))
        throw new Problem({ code: "invalid-input", detail: t("That is not the customer's id.") });
      await call("erase", { subject });
      toast(t("Erased. The certificate will be under Operations."));
    },
  });
}

/** Nobody can type a line break in a field, or see a space at the end of an id. */
function asShown(id) {
  return id.replace(/\s+/g, " ").trim();
}

function earlierChoice() {
  const words = t("Also forget the values that it replaced, or agents will ask about those");
  return checkbox(words, "earlier", true);
}

/** It erases only what it has listed: if more has come meanwhile, it lists that and asks again. */
function askToForget(subject, id, quote, everywhere, own = false) {
  const choices = h(
    "div.stack",
    checkbox(t("Also forget everything else that holds the value"), "everywhere", everywhere),
    earlierChoice(),
  );
  const asked = () => {
    const ticked = [...choices.querySelectorAll("input")].map((box) => [box.name, box.checked]);
    return { subject, id, ...Object.fromEntries(ticked) };
  };
  const ids = ({ places, facts }) => JSON.stringify([...places, ...facts].map((each) => each.id));
  let listed;
  const extent = loading(async () => {
    listed = read("preview_forget", asked());
    return whatGoes(await listed, own);
  });
  choices.addEventListener("change", extent.reload);
  return ask({
    title: t("Forget this for good?"),
    body: [quote, choices, extent, h("p", t("This cannot be undone."))],
    action: t("Forget"),
    danger: true,
    submit: async () => {
      const chosen = asked();
      const [shown, now] = await Promise.all([listed, read("preview_forget", chosen)]);
      if (ids(shown) !== ids(now)) {
        await extent.reload();
        const detail = t("The list has changed meanwhile. Nothing was forgotten: check it again.");
        throw new Problem({ code: "conflict", detail });
      }
      await call("forget", chosen);
      toast(t("Forgotten."));
    },
  });
}

function whatGoes(preview, own) {
  const row = (about, text) =>
    h("li", h("div.grows", h("div.meta", about), text && h("p.words", text)));
  const isShown = ({ kind }) => !(own && ["lesson", "staff-note", "feedback"].includes(kind));
  const facts = preview.facts
    .filter(isShown)
    .map((fact) =>
      row(
        [h("span", factLabel(fact)), fact.status !== "active" && status(fact.status)],
        factValue(fact),
      ),
    );
  const places = preview.places
    .filter(isShown)
    .map(({ kind, role, at, text }) =>
      row([h("span", role ? speaker(role) : term(kind)), stamp(at)], text),
    );
  const title = t("What goes. Facts: {facts}. Messages and other records: {places}.", {
    facts: facts.length,
    places: places.length,
  });
  return [
    caveats(preview),
    h("strong", title),
    h("div.scrolls", { tabindex: 0 }, h("ul.rows.compact", facts, places)),
  ];
}
