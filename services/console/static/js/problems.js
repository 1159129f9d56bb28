// The server's errors and warnings are for programmers, in English. These are for the reader.

import { when } from "./format.js";
import { language, t, term } from "./i18n.js";

/** Each is a pattern for the server's words, and what to say given its groups. */
const KNOWN = [
  [
    /^expected_version is|has been (retracted|superseded)\. To state|has no confirm, retract/,
    () => t("This fact has changed meanwhile. Nothing was changed: reload, and decide anew."),
  ],
  [
    /has no (fact|message|message or fact|lesson|feedback|example) with the id|has been erased (since|meanwhile)/,
    () => t("It is no longer there: it may have been erased meanwhile. Reload the page."),
  ],
  [
    /^Lesson \S+ is \w+, and not/,
    () => t("Someone else has reviewed this lesson meanwhile. Nothing was changed."),
  ],
  [/^Lesson \S+ no longer holds/, () => t("This lesson no longer holds, so it cannot be shared.")],
  [/^The value of email must/, () => t("Give an e-mail address, such as mei@example.com.")],
  [/^The value of phone must/, () => t("Give a phone number, such as +44 20 7946 0958.")],
  [/^The value of \w+ must be an id/, () => t("Give an id, such as A-1234.")],
  [/^The value of (\w+) must/, (name) => t("{name} must be in digits.", { name: term(name) })],
  [/value must not be empty/, () => t("Give a value. To take a fact away, retract or forget it.")],
  [/^valid_to must be later/, () => t("This fact has ended, so it cannot be corrected.")],
  [
    /legal hold (\S+) \((.*)\) covers/s,
    (_, reason) =>
      t(
        "Nothing was erased: a legal hold ({reason}) covers it. An admin must release that first.",
        { reason },
      ),
  ],
  [/has opted out of being/, () => t("This customer has asked not to be remembered.")],
  [
    /^Generation (\d+) is live, and a roll-back|^Generation \d+ is the live one|^No earlier generation|^There is no generation/,
    () =>
      t("The generations have changed meanwhile. Nothing was changed: reload, and decide anew."),
  ],
  [
    /^The examples have changed since|^Someone else has just applied|^No examples are in force|^Version \d+ is in force, and/,
    () => t("The examples have changed meanwhile. Nothing was changed: reload, and decide anew."),
  ],
  [/^The message does not hold|^words must hold/, () => t("Give words that are in the message.")],
  [/^words\b.*at most (\d+)/, (n) => t("Mark only the value, in at most {n} characters.", { n })],
  [
    /^No fact is read from those words/,
    () => t("Those words are quoted mail, markup or a tool's, so no fact is read from them."),
  ],
  [
    /is not read from those words/,
    () =>
      t(
        "That fact cannot come from these words. An agent's give only promises and the ids that it issues, and the company's own details are never a customer's.",
      ),
  ],
  [/is never read from conversations/, () => t("The rules keep that attribute from being read.")],
  [/is known already, with kind/, () => t("That attribute exists already. Choose it in the list.")],
  [/^Those words are not in a sentence/, () => t("Some of that is withheld from this key.")],
  [
    /^A tenant may have (\S+) examples/,
    (n) => t("There can be {n} examples. Remove some first.", { n }),
  ],
  [
    /^Teaching needs the learned/,
    () => t("Teaching needs the learned reader, which is turned off."),
  ],
  [
    /^Of a long history, the latest (\S+)/,
    (n) => t("Of a long history, only the latest {n} messages are previewed.", { n }),
  ],
  [/^receipt must be/, () => t("That is not a receipt's id. One begins with al_r_.")],
  [/^identifier is too common/, () => t("That is too common to identify anybody.")],
  [
    /^To find a customer by that identifier, this key needs (.*)\.$/,
    (grants) => t("To search by that, this key needs {grants}.", { grants }),
  ],
  [/^An \w+ key may not|^Only an admin key may/, () => t("This key's role does not allow that.")],
  [
    /^The API key is not one of/,
    () => t("The API key is not one of this store's. Was it copied whole?"),
  ],
  [/^The API key (\S+) has been revoked/, (id) => t("The API key {id} has been revoked.", { id })],
  [
    /^The API key (\S+) expired at (\S+)\.$/,
    (id, at) => t("The API key {id} expired at {time}.", { id, time: when(at) }),
  ],
  [
    /^expires_in\b.*as in 90m/,
    () => t("Give the time until it expires as in 90m, 12h, 90d or 1y, or never."),
  ],
  [
    /^The tenant .* has not been created/s,
    () => t("This tenant has not been created, or was revoked. The operator can create it."),
  ],
  [/projections are behind/, () => t("The store is catching up. Try again shortly.")],
  [/^Nothing had been recorded for/, () => t("Nothing had been recorded by then.")],
  [
    /^Generation \d+ was live then/,
    () =>
      t("The rules of that time are no longer kept, so these facts may differ from those of then."),
  ],
  [/matched by keywords alone/, () => t("Some of this was matched by keywords alone.")],
  [
    /that generation (\d+) was built under/,
    (number) =>
      t("Generation {number} was built under other rules. Reprocess to apply the present ones.", {
        number,
      }),
  ],
];

/** What nobody foresaw keeps the server's words, after its kind in the reader's language. */
export function explain(words, code) {
  for (const [pattern, say] of KNOWN) {
    const found = pattern.exec(words);
    if (found) return say(...found.slice(1));
  }
  if (language === "en") return words;
  const kinds = {
    "invalid-input": t("That input is not valid ({words})", { words }),
    "limit-exceeded": t("That is too large ({words})", { words }),
    "not-found": t("It was not found ({words})", { words }),
    forbidden: t("That is not allowed ({words})", { words }),
    unauthorized: t("Sign in again ({words})", { words }),
    conflict: t("That clashes with the present state ({words})", { words }),
    unavailable: t("Try again shortly ({words})", { words }),
  };
  return kinds[code] ?? t("The server says: {words}", { words });
}
