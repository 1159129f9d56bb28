// Exactly what one read gave an agent, and the proof of it.

import { link } from "../address.js";
import { call, read, unlessMissing } from "../api.js";
import { h } from "../dom.js";
import { actorName, stamp, when } from "../format.js";
import { counted, t, term } from "../i18n.js";
import { download } from "../json.js";
import { can, me } from "../session.js";
import { button, linkButton } from "../ui/controls.js";
import { badge, card, customerLink, heading, pairs } from "../ui/parts.js";
import { exactText, omissions, servedItems, tokensBySection } from "../ui/served.js";
import { caveats, empty, loading, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const DEFAULT_BUDGETS = { context: 2000, brief: 1000, handover: 1000 };

export default async function receiptPage({ id }) {
  const served = await unlessMissing(call("replay", { receipt: id }), (error) => error);
  if (served instanceof Error) return h("div.card", await missing(served.erasure));
  const { subject } = served;
  const then = { subject, knownAt: served.known_at ?? served.served_at };
  const address = new URL(link("receipt", { id, tenant: me.tenant }), location.href).href;
  const isBudgeted = Object.hasOwn(DEFAULT_BUDGETS, served.call);
  const items = loading(
    async () => servedItems(served.items, { ...then, remark: await changesSince(served) }),
    "div",
  );
  const actions = [
    linkButton(
      t("The customer as known then"),
      link("customer", { subject, known_at: then.knownAt }),
      "clock",
    ),
    // A browser offers its clipboard only over HTTPS, or on this machine.
    navigator.clipboard &&
      button(
        t("Copy link"),
        () => navigator.clipboard.writeText(address).then(() => toast(t("Copied."))),
        { picture: "link" },
      ),
    button(t("Print"), () => print(), { picture: "print" }),
  ];
  return [
    heading(t("Receipt"), { about: h("code", served.receipt), actions }),
    h("div.proofs", exactness(served), can("audit") && loading(() => chain(subject), "div")),
    caveats({ withheld: served.withheld }),
    h(
      "div.columns",
      h(
        "div.stack",
        served.query && card(t("Query"), h("p.padded.words.query", served.query)),
        card(
          t("What the agent was given"),
          items,
          h("span.muted", counted(served.items.length, "{n} item", "{n} items")),
        ),
        exactText(served.text),
      ),
      h(
        "div.stack",
        card(t("Details"), h("div.padded", details(served, address))),
        isBudgeted && tokensBySection(served.tokens, budgetOf(served)),
        isBudgeted && omissions(served.omitted, then),
      ),
    ),
  ];
}

/** The server names the erasure only to its own tenant's auditors. */
async function missing(erasure) {
  if (!erasure) {
    const advice = can("audit")
      ? t("Check its id. It may also belong to another tenant.")
      : t("It belongs to another tenant, or its customer has been erased.");
    return empty("receipt", t("There is no such receipt"), advice);
  }
  const [job] = (await call("privacy.erasures", { id: erasure })).items;
  return empty(
    "trash",
    t("This receipt has been erased"),
    t("It went with its customer on {time}. Requested by: {name}.", {
      time: when(job.requested_at),
      name: actorName(job.requested_by),
    }),
    h("code", job.id),
    job.certificate
      ? button(t("Download the certificate"), () => download(`${job.id}.json`, job.certificate), {
          picture: "download",
        })
      : h("p", t("The certificate follows once every copy has been purged.")),
  );
}

/** Null where the arguments have been erased with the query. */
function budgetOf({ call, query, arguments: { budget, window, share = 0.5 } }) {
  if (budget || window) return budget ?? Math.floor(window * share);
  return query === "[redacted]" ? null : DEFAULT_BUDGETS[call];
}

function details(served, address) {
  return pairs(
    [t("Customer"), customerLink(served.subject)],
    [t("Conversation"), served.session],
    [t("Read"), term(served.call)],
    [t("Served"), stamp(served.served_at, "full")],
    [t("Known at"), served.known_at && stamp(served.known_at, "full")],
    [t("Served to"), actorName(served.served_to)],
    [
      served.served_to.person ? t("Account") : t("API key"),
      served.served_to.key && h("code", served.served_to.key),
    ],
    [t("Trace"), served.served_to.trace && h("code", served.served_to.trace)],
    [t("Generation"), String(served.generation)],
    [t("Chain head"), h("code", served.head)],
    [t("Permanent link"), h("a", { href: address }, h("code", address))],
  );
}

function exactness({ exact, items, stale }) {
  const redacted = items.filter((item) => item.redacted).length;
  const behind =
    stale && h("p", t("The store was catching up, so the latest writes may have been missing."));
  if (exact)
    return notice(
      "good",
      h("strong", t("Exact")),
      h("p", t("This is byte for byte what was served.")),
      behind,
    );
  const words = redacted
    ? counted(
        redacted,
        "{n} item is redacted. The rest is as it was served.",
        "{n} items are redacted. The rest is as it was served.",
      )
    : t("Its query has been erased, or a part is withheld from this key.");
  return notice("warn", h("strong", t("Partly erased or withheld")), h("p", words), behind);
}

async function chain(subject) {
  const { ok, records, problems } = await call("audit.verify_subject", { subject });
  if (ok)
    return notice(
      "good",
      h("strong", t("The chain verifies")),
      h("p", t("All {n} of this customer's records are as they were written.", { n: records })),
    );
  return notice(
    "bad",
    h("strong", t("The chain does not verify")),
    problems.map(({ position, reason }) => h("p", `${position}: ${reason}`)),
  );
}

/** Marks each fact that no longer holds. A linked visitor's is judged as the customer's. */
async function changesSince(served) {
  const owners = served.items.map((item) => item.subject).filter(Boolean);
  const history = async (subject) => {
    const { items } = await read("facts", { subject, history: true });
    return items.map((fact) => ({ ...fact, customer: subject }));
  };
  const subjects = owners.length ? [...new Set([served.subject, ...owners])] : [];
  const facts = (await Promise.all(subjects.map(history))).flat();
  return (item) => {
    const fact = facts.find(({ id, subject }) => id === item.id && subject === item.subject);
    if (!["superseded", "retracted"].includes(fact?.status)) return null;
    const words =
      fact.status === "retracted"
        ? t("Retracted since")
        : t("Replaced from {day}", { day: when(fact.valid_to, "day") });
    return h(
      "a",
      { href: link("customer", { subject: fact.customer, fact: fact.id }) },
      badge(words, "warn"),
    );
  };
}
