/** The real server that AFTERLOG_URL names, and a proxy in front of it that injects faults. */

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

import { Memory, type Settings } from "afterlog";

export const memory = new Memory();

export function newUser(): string {
  return `customer-${randomUUID()}`;
}

type Fault = (response: ServerResponse, pass: () => Promise<Response>) => unknown;

/** The server does the work, and the connection breaks before the client hears of it. */
export const loseAnswer: Fault = async (response, pass) => {
  await pass();
  response.destroy();
};

export function refuse(status: number, headers = {}, body = ""): Fault {
  return (response) => response.writeHead(status, headers).end(body);
}

/** The first requests for a route meet the faults in turn. All others pass. */
export async function faulty(t: TestContext, route: string, faults: Fault[], settings?: Settings) {
  const sent: string[] = [];
  const proxy = createServer(async (request, response) => {
    const body = await text(request);
    const headers = { authorization: request.headers.authorization ?? "" };
    const pass = () =>
      fetch(`${process.env.AFTERLOG_URL}${request.url}`, { method: "POST", headers, body });
    const fault = request.url === `/v1/${route}` && faults[sent.push(body) - 1];
    if (fault) return fault(response, pass);
    const answer = await pass();
    response.writeHead(answer.status).end(await answer.text());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const close = () => (proxy.closeAllConnections(), proxy.close());
  t.after(close);
  const { port } = proxy.address() as AddressInfo;
  return { memory: new Memory(`http://127.0.0.1:${port}`, settings), sent, proxy, port, close };
}
