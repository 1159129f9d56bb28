// Prints the client's generated part, from a server's OpenAPI document.
//
//     node scripts/generate.js [URL]
//
// With no URL it starts `afterlog serve` on an empty store, and writes src/generated.ts.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const HEADER = "// Generated from the OpenAPI document by `make typescript`. Do not edit.\n";
const TIME = ts.factory.createTypeReferenceNode("Time");

const [url] = process.argv.slice(2);
if (url) process.stdout.write(await generate(url));
else await writeFile(new URL("../src/generated.ts", import.meta.url), await withServer(generate));

async function generate(url) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const { schemas } = document.components;
  const calls = Object.values(document.paths)
    .flatMap(({ post }) => (post && "x-repeatable" in post ? [callOf(post, schemas)] : []))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return [
    HEADER,
    "export type Time = string | Date;\n",
    `export const routes = {\n${calls.map(routeOf).join("")}};\n`,
    `type Schemas = components["schemas"];\n`,
    `export interface Calls {\n${membersOf(calls, "")}}\n`,
    await typesOf(document, new Set(calls.map((call) => call.takes))),
  ].join("\n");
}

function callOf(operation, schemas) {
  const nameIn = ({ content }) => content["application/json"].schema.$ref.split("/").at(-1);
  const takes = nameIn(operation.requestBody);
  const { properties, required = [] } = schemas[takes];
  // The server makes what is neither required nor has a default, and would make a retry another.
  const isMade = (name) =>
    properties[name].type === "string" &&
    !required.includes(name) &&
    !("default" in properties[name]);
  return {
    name: operation.operationId,
    summary: operation.summary,
    takes,
    gives: nameIn(operation.responses[200]),
    route: {
      repeatable: operation["x-repeatable"],
      quick: operation["x-quick"],
      unlimited: "cursor" in properties && properties.limit?.default === null,
      id: Object.keys(properties).find(isMade),
    },
  };
}

function routeOf({ name, route }) {
  const members = Object.entries(route).filter(([, value]) => value);
  const written = members.map(([key, value]) => ` ${key}: ${JSON.stringify(value)}`).join(",");
  return `  "${name}": {${written && `${written} `}},\n`;
}

/** Grouped as they are called, since an editor then shows each summary with its method. */
function membersOf(calls, group) {
  const indent = group ? "    " : "  ";
  const within = calls.filter(({ name }) => name.startsWith(group));
  const names = new Set(within.map(({ name }) => name.slice(group.length).split(".")[0]));
  const member = (name) => {
    const call = within.find((each) => each.name === group + name);
    if (!call) return `${indent}${name}: {\n${membersOf(within, `${group}${name}.`)}${indent}};\n`;
    const types = `takes: Schemas["${call.takes}"]; gives: Schemas["${call.gives}"]`;
    return `${indent}/** ${call.summary} */\n${indent}${name}: { ${types} };\n`;
  };
  return [...names].map(member).join("");
}

/** Only the schemas: every route has the same form, and their types would be most of the file. */
async function typesOf(document, requests) {
  const schemas = structuredClone(document.components.schemas);
  for (const [name, schema] of Object.entries(schemas)) {
    delete schema.title;
    if (requests.has(name)) delete schema.properties.actor; // `using` gives it.
    for (const property of Object.values(schema.properties ?? {})) {
      delete property.title;
      if (property.default === null || !requests.has(name)) delete property.default;
      for (const option of property.anyOf ?? [property]) {
        if (option.format === "date-time" && requests.has(name)) option["x-time"] = true;
        delete option.format;
      }
    }
  }
  const nodes = await openapiTS(
    { openapi: document.openapi, info: document.info, components: { schemas } },
    { defaultNonNullable: false, transform: (schema) => (schema["x-time"] ? TIME : undefined) },
  );
  const components = nodes.filter((node) => node.name?.text === "components");
  const text = astToString(components).replaceAll("@description ", "");
  return text.replace(/^( {4})+/gm, (indent) => indent.slice(indent.length / 2));
}

async function withServer(work) {
  const folder = await mkdtemp(join(tmpdir(), "afterlog-"));
  const others = Object.entries(process.env).filter(([name]) => !name.startsWith("AFTERLOG_"));
  const server = spawn("afterlog", ["serve", "--port", "0", "--json"], {
    cwd: folder,
    env: { ...Object.fromEntries(others), AFTERLOG_EMBEDDER: "none", AFTERLOG_LOG_LEVEL: "error" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  try {
    for await (const line of createInterface(server.stdout))
      return await work(JSON.parse(line).url);
    throw new Error("afterlog serve did not start.");
  } finally {
    server.kill();
    await ended.finally(() => rm(folder, { recursive: true }));
  }
}
