// An agent for `doorman eval --agent exec`. It calls one tool of its server, if it has one, and writes the answer to out.md.
//
//	node agent.js TOOL ARGUMENTS GUESS
const fs = require("fs");
const { spawn } = require("child_process");

const [tool, args, guess] = process.argv.slice(2);
const [server] = Object.values(JSON.parse(fs.readFileSync(process.env.DOORMAN_MCP_CONFIG)).mcpServers);

async function overHTTP(message) {
  return (await fetch(server.url, { method: "POST", body: JSON.stringify(message) })).json();
}

function overStdio() {
  const child = spawn(server.command, server.args, { stdio: ["pipe", "pipe", "inherit"] });
  const replies = require("readline").createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (message) => {
    child.stdin.write(JSON.stringify(message) + "\n");
    return JSON.parse((await replies.next()).value);
  };
}

async function answer() {
  if (!server) return guess;
  const send = server.url ? overHTTP : overStdio();
  await send({ jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {} } });
  const reply = await send({ jsonrpc: "2.0", id: 2, method: "tools/call", params: { name: tool, arguments: JSON.parse(args) } });
  return JSON.stringify(reply);
}

answer().then((text) => {
  fs.writeFileSync("out.md", text);
  process.exit(0);
});
