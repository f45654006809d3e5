// Makes one call with the official TypeScript client, for tests/real.
// Usage: node typescript-client.js BINARY ROOT MODEL_TO_PICK TOOL ARGUMENTS_JSON
import { pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, root, modelName, name, args] = process.argv.slice(2);
const offered = [];
const progress = [];

const client = new Client({ name: "test", version: "0" }, { capabilities: { roots: {}, elicitation: {} } });
client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  offered.push(params.requestedSchema.properties.modelName.enum);
  return { action: "accept", content: { modelName } };
});

await client.connect(new StdioClientTransport({ command, env: process.env }));
await client.listTools();
const result = await client.callTool({ name, arguments: JSON.parse(args) }, undefined, {
  onprogress: (report) => progress.push(report.progress),
  resetTimeoutOnProgress: true,
});
await client.close();
console.log(JSON.stringify({ result, offered, progress }));
