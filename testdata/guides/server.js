#!/usr/bin/env node
// A stdio MCP server for the guides. Which tools it lists depends on the release that it is published as.
const {name, version} = require("./package.json");
const tool = (name, description, readOnlyHint) =>
  ({name, title: name, description, inputSchema: {type: "object"}, annotations: {readOnlyHint}});
const tools = {
  "notes@1.0.0": [tool("find_notes", "Finds notes by their title.", true), tool("get_note", "Returns one note.", true)],
  "notes@1.1.0": [
    tool("find_notes", "Finds notes by their text.", true), tool("get_note", "Returns one note.", true),
    tool("delete_note", "Deletes one note.", false),
  ],
}[`${name}@${version}`] ?? [tool("get_time", "Returns the time.", true)];

require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const greeting = {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name, version}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result: method == "initialize" ? greeting : {tools}}));
});
