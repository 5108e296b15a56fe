import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

const server = new McpServer({ name: "tide-table", version: "1.0.0" });

server.registerTool(
  "next_high_tide",
  { description: "Gives the time of the next high tide.", annotations: { readOnlyHint: true } },
  async () => ({ content: [{ type: "text", text: "06:12" }] }),
);
