// How the store is doing, and the jobs that it runs.

import { note } from "../../address.js";
import { t } from "../../i18n.js";
import { can } from "../../session.js";
import { tabs } from "../../ui/controls.js";
import { heading } from "../../ui/parts.js";
import { loading } from "../../ui/states.js";
import erasures from "./erasures.js";
import generations from "./generations.js";
import keys from "./keys.js";
import live from "./live.js";
import quarantine from "./quarantine.js";

const TABS = new Map(Object.entries({ live, generations, erasures, keys, quarantine }));

export default function operationsPage({ tab = "live" }, signal) {
  let leaving = new AbortController();
  const body = loading(() => {
    leaving.abort();
    leaving = new AbortController();
    return (TABS.get(tab) ?? live)(AbortSignal.any([signal, leaving.signal]));
  });
  const choose = (chosen) => {
    note({ tab: (tab = chosen) });
    body.reload();
  };
  const choices = [
    ["live", t("Live")],
    ["generations", t("Generations")],
    ["erasures", t("Erasures")],
    can("administer") && ["keys", t("API keys")],
    can("operate") && ["quarantine", t("Quarantine")],
  ];
  return [
    heading(t("Operations"), { about: t("How the store is doing, and the jobs that it runs.") }),
    tabs(t("Views"), choices, tab, choose),
    body,
  ];
}
