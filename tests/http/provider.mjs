// A certified OpenID provider, npm's oidc-provider, on loopback. Each line of standard input is a
// whole configuration, so a test can rotate its keys or change an account while it runs.

import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const library = createRequire(`${process.argv[2]}/`).resolve("oidc-provider");
const { Provider } = await import(library);
const LOGIN = `<!doctype html><title>Company sign-in</title><link rel="icon" href="data:,">
  <form><label>Account <input name="account"></label><button>Continue</button>
  <button name="cancel" value="yes">Cancel</button></form>`;

let provider, down;
const requests = {};
const server = createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, issuer);
  if (pathname === "/requests") return response.end(JSON.stringify(requests));
  requests[pathname] = (requests[pathname] ?? 0) + 1;
  if (down) return response.writeHead(503).end();
  if (!pathname.startsWith("/interaction/")) return provider.callback()(request, response);
  if (!searchParams.size) return response.setHeader("Content-Type", "text/html").end(LOGIN);
  const result = searchParams.has("cancel")
    ? { error: "access_denied", error_description: "The person cancelled" }
    : { login: { accountId: searchParams.get("account") } };
  await provider.interactionFinished(request, response, result);
});
await once(server.listen(0, "127.0.0.1"), "listening");
// Another site than the console's 127.0.0.1, to a browser.
const issuer = `http://localhost:${server.address().port}`;
console.info = console.warn = () => {}; // Its advice for production. Faults go to console.error.

for await (const line of createInterface({ input: process.stdin })) {
  const given = JSON.parse(line);
  down = given.down;
  provider = configured(given).on("server_error", (_, error) => console.error(error));
  console.log(issuer);
}
process.exit();

function configured({ keys, clients, accounts, seconds, refresh, methods }) {
  const day = 86400;
  return new Provider(issuer, {
    clients,
    clientAuthMethods: methods,
    jwks: { keys },
    cookies: { keys: ["for tests"] },
    claims: { email: ["email", "email_verified"], profile: ["groups", "org", "customer_id"] },
    conformIdTokenClaims: false,
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    issueRefreshToken: () => refresh,
    pkce: { required: () => true },
    renderError: (context, error) => (context.body = error),
    ttl: {
      ...{ IdToken: seconds, ClientCredentials: seconds, AccessToken: seconds },
      ...{ Grant: day, Interaction: day, RefreshToken: day, Session: day },
    },
    async loadExistingGrant({ oidc }) {
      const whose = { clientId: oidc.client.clientId, accountId: oidc.session.accountId };
      const grant = new oidc.provider.Grant(whose);
      grant.addOIDCScope("openid profile email");
      await grant.save();
      return grant;
    },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({
          audience,
          scope: "memory:read memory:write",
          accessTokenFormat: "jwt",
        }),
      },
    },
  });
}
