// Drives a server with the official TypeScript SDK, which checks each answer against the tool's output schema.
// usage: node client.mjs SDK_FOLDER COMMAND [ARG...] < calls.json
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [sdk, command, ...args] = process.argv.slice(2);
const { Client } = await import(pathToFileURL(`${sdk}/dist/esm/client/index.js`));
const { StdioClientTransport } = await import(pathToFileURL(`${sdk}/dist/esm/client/stdio.js`));

const seen = { errors: [], results: [], resources: [] };
const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => seen.errors.push(String(error));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
seen.tools = (await client.listTools()).tools;
for (const call of JSON.parse(readFileSync(0, "utf8"))) {
  seen.results.push(await client.callTool(call));
}
for (const { uri } of (await client.listResources()).resources) {
  seen.resources.push(...(await client.readResource({ uri })).contents);
}
await client.close();
console.log(JSON.stringify(seen));
