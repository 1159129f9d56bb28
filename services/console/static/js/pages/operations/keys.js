// The tenant's API keys. An admin who signs in as a person makes the agents' keys here.

import { redrawAfter } from "../../address.js";
import { call, typedSubject } from "../../api.js";
import { h } from "../../dom.js";
import { stamp } from "../../format.js";
import { t, term } from "../../i18n.js";
import { me } from "../../session.js";
import { button, field } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { card, paged, slices, status, table } from "../../ui/parts.js";
import { empty, notice } from "../../ui/states.js";

const ROLES = ["agent", "auditor", "admin"];

export default async function keysTab() {
  const { items } = await call("admin.keys");
  const columns = [
    [t("API key"), ({ id, label }) => [label && h("p", h("bdi", label)), h("code", id)]],
    [
      t("Role"),
      ({ role, subject_hash, grants }) =>
        [term(role), subject_hash && t("One customer"), ...grants].filter(Boolean).join(" · "),
    ],
    [t("Created"), (key) => stamp(key.created_at)],
    [t("Expires"), (key) => (key.expires_at ? stamp(key.expires_at) : "–")],
    [t("Status"), (key) => status(stateOf(key))],
    [
      t("Actions"),
      (key) =>
        stateOf(key) === "active"
          ? button(t("Revoke"), () => redrawAfter(revoke(key)), { look: "link" })
          : "–",
    ],
  ];
  const none = empty("lock", t("No API keys"), t("Each agent or service needs one to call."));
  return card(
    t("API keys"),
    await paged(slices(items.toReversed(), 50), (some) => table(columns, some), none, "keys"),
    button(t("Make a key"), () => redrawAfter(create())),
  );
}

function stateOf({ revoked_at, expires_at }) {
  if (revoked_at) return "revoked";
  return expires_at && Date.parse(expires_at) <= Date.now() ? "expired" : "active";
}

async function create() {
  let made;
  const roles = ROLES.map((value) => h("option", { value }, term(value)));
  const done = await ask({
    title: t("Make a key"),
    body: [
      !me.key && notice("warn", t("From the first key on, this server asks everyone for one.")),
      field(t("Label"), h("input", { name: "label" }), t("Kept for ever, so name no customer.")),
      field(t("Role"), h("select", { name: "role" }, roles)),
      field(
        t("Expires in"),
        h("input", { name: "expires_in", value: "90d", required: true }),
        t("Such as 12h, 90d or 1y, or never."),
      ),
      field(t("Customer id"), h("input", { name: "user" }), t("To bind it to that one customer.")),
      field(t("Grants"), h("input", { name: "grants" }), "tenant:read, sensitive:health"),
    ],
    action: t("Make a key"),
    submit: async ({ label, role, expires_in, user, grants }) => {
      made = await call("admin.create_key", {
        role,
        label: label || null,
        expires_in: expires_in.trim(),
        subject: user.trim() ? await typedSubject(user) : null,
        grants: grants.split(/[\s,]+/).filter(Boolean),
      });
    },
  });
  if (!done) return false;
  const onfocus = ({ target }) => target.select();
  await ask({
    title: t("Copy the key"),
    body: field(
      t("API key"),
      h("input", { value: made.secret, readonly: true, onfocus }),
      t("It cannot be shown again."),
    ),
    action: t("Done"),
    submit: () => {},
    cancellable: false,
  });
  return true;
}

function revoke({ id, label }) {
  return ask({
    title: t("Revoke {name}?", { name: label ?? id }),
    body: h("p", t("Whatever uses it stops working at once. This cannot be undone.")),
    action: t("Revoke"),
    danger: true,
    submit: () => call("admin.revoke_key", { id }),
  });
}
