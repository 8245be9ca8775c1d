// usage: node client.mjs SDK_DIR CALLS_JSON COMMAND [ARG…]
// Lists a server's tools with the official SDK, makes the calls, and prints the results as JSON.
import { pathToFileURL } from "node:url";

const [sdk, calls, command, ...args] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(`${sdk}/dist/esm/client/${file}`));
const { Client } = await load("index.js");
const { StdioClientTransport } = await load("stdio.js");

const client = new Client({ name: "doorman-test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const { tools } = await client.listTools();
const results = [];
for (const call of JSON.parse(calls)) {
  const { content, isError } = await client.callTool(call);
  results.push({ text: content[0].text, failed: Boolean(isError) });
}
await client.close();
console.log(JSON.stringify({ tools, results }));
