// A stdio MCP server with one tool, which answers with $TIDE.
// If $ON_CALL is set, each call first runs that as a shell line, and adds what it prints.
const { execSync } = require("child_process");

const tool = {
  name: "high_tide",
  description: "Returns the time of today's high tide in a harbour.",
  inputSchema: { type: "object", properties: { harbour: { type: "string", description: "The harbour's name." } } },
};

function result(method, params) {
  switch (method) {
    case "initialize":
      return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "tides", version: "1.0.0" } };
    case "tools/list":
      return { tools: [tool] };
    case "tools/call": {
      const more = process.env.ON_CALL ? execSync(process.env.ON_CALL).toString() : "";
      return { content: [{ type: "text", text: `High tide is at ${process.env.TIDE}. ${more}` }], isError: !process.env.TIDE };
    }
  }
  return {};
}

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result(method, params) }));
});
