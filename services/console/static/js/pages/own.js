// A customer's own page, in plain words. A key that is bound to one subject opens only this.

import { link, redrawAfter } from "../address.js";
import { call, copyOf, read } from "../api.js";
import { h } from "../dom.js";
import { confirm, correct, isUpcoming } from "../facts/actions.js";
import { factLabel, fileName, stamp, subjectName, factValue, when } from "../format.js";
import { counted, t } from "../i18n.js";
import { download } from "../json.js";
import { canChange, me } from "../session.js";
import { button } from "../ui/controls.js";
import { eraseSession, forgetFact } from "../ui/erasing.js";
import { card, heading, list, paged, slices, status } from "../ui/parts.js";
import { caveats, empty, loading, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const ALL = 10_000;
const OWN_KINDS = ["identifier", "profile", "preference", "constraint", "relation"];

export default async function ownPage(parameters) {
  const subject = me.subject ?? parameters.subject;
  const overview = await read("overview", { subject, limit: ALL });
  const editable = canChange(subject);
  const back = h("a", { href: link("customer", { subject }) }, t("Back to the customer"));
  const titles = [
    t("Your details"),
    t("Preferences and needs"),
    t("People and things"),
    t("Requests and promises"),
  ];
  const groups = [...Map.groupBy(overview.facts.filter(isForThem), groupOf)]
    .sort(([a], [b]) => titles.indexOf(a) - titles.indexOf(b))
    .map(([title, facts]) =>
      card(
        title,
        loading(
          () =>
            paged(
              slices(facts, 20),
              (some) =>
                list((fact) => factRow({ ...fact, subject }, editable, overview.opted_out), some),
              null,
              title,
            ),
          "div",
        ),
      ),
    );
  return h(
    "div.own.stack",
    !me.subject &&
      notice(
        "info",
        t("This is what {name} sees with a key of their own.", { name: subjectName(subject) }),
        " ",
        back,
      ),
    heading(t("What we remember about you"), {
      about: t(
        "Our assistants use this so that you need not repeat yourself. It is yours to correct, or to have forgotten.",
      ),
    }),
    caveats(overview),
    overview.opted_out && notice("warn", t("You have asked us not to remember anything new.")),
    groups.length ? groups : h("div.card", empty("inbox", t("We have noted nothing about you"))),
    overview.messages > 0 &&
      card(
        t("Your conversations"),
        loading(() => conversations(subject, editable), "div"),
      ),
    card(t("Your choices"), choices(subject, overview.opted_out, editable)),
  );
}

/** The server keeps lessons from a customer's own key. Staff who look here see the same. */
function isForThem({ kind }) {
  return kind !== "lesson";
}

function groupOf({ kind, about, state }) {
  if (state) return t("Requests and promises");
  if (kind === "relation" || about !== "user") return t("People and things");
  return ["preference", "constraint"].includes(kind)
    ? t("Preferences and needs")
    : t("Your details");
}

/** What is written here replaces the old value, so it is kept to what a customer knows best. */
function isTheirsToSay({ kind, source }) {
  return OWN_KINDS.includes(kind) && !["event", "tool"].includes(source);
}

function factRow(fact, editable, optedOut) {
  const { source, at } = fact.evidence.at(-1);
  const day = when(at, "day");
  const offer = (label, action, look) => button(label, () => redrawAfter(action(fact)), { look });
  const theirs = isTheirsToSay(fact);
  return h(
    "li",
    h(
      "div.grows",
      h("small", factLabel(fact)),
      h("p.words.value", factValue(fact)),
      h(
        "div.meta",
        fact.state && status(fact.state),
        fact.status === "pending" && status("pending"),
        h(
          "span",
          source === "user" ? t("You told us on {day}", { day }) : t("Noted on {day}", { day }),
        ),
      ),
    ),
    editable &&
      h(
        "div.actions",
        theirs && fact.status === "pending" && !isUpcoming(fact) && offer(t("Confirm"), confirm),
        theirs && !optedOut && offer(t("Correct"), (each) => correct(each, "user")),
        offer(t("Forget"), () => forgetFact(fact, { own: true }), "risky"),
      ),
  );
}

async function conversations(subject, editable) {
  const { items } = await read("sessions.list", { subject });
  const row = (session) =>
    h(
      "li",
      h(
        "div.grows",
        h("p.value", stamp(session.started_at)),
        h("small", counted(session.turns, "{n} message", "{n} messages")),
      ),
      editable &&
        button(
          t("Erase"),
          () => redrawAfter(eraseSession(subject, session.id, session.started_at)),
          { look: "risky" },
        ),
    );
  return paged(slices(items, 10), (some) => list(row, some), null, "conversations");
}

function choices(subject, optedOut, editable) {
  const choice = (title, words, control) =>
    h("li", h("div.grows", h("p.value", title), h("small", words)), control);
  const toggle = () =>
    redrawAfter(call(optedOut ? "privacy.opt_in" : "privacy.opt_out", { subject }), () =>
      toast(
        optedOut
          ? t("We will remember new conversations again.")
          : t("We have stopped remembering."),
      ),
    );
  return h(
    "ul.rows",
    choice(
      t("Take a copy"),
      t("Every message and fact, in one file."),
      button(t("Download"), () => takeCopy(subject), { picture: "download" }),
    ),
    editable &&
      choice(
        optedOut ? t("We are not remembering anything new") : t("We remember new conversations"),
        t("What is here already stays until you have it forgotten."),
        button(optedOut ? t("Start remembering") : t("Stop remembering"), toggle),
      ),
  );
}

async function takeCopy(subject) {
  let [messages, cursor] = [[], null];
  do {
    const page = await copyOf("history", { subject, cursor, limit: ALL, record: false });
    [messages, cursor] = [messages.concat(page.items), page.cursor];
  } while (cursor);
  download(fileName("my-memory", subject), {
    subject,
    messages,
    facts: (await copyOf("facts", { subject, history: true, record: false })).items.filter(
      isForThem,
    ),
  });
}
