// An agent on the official MCP client of the older generation. Given MCP_URL, it connects once, as it starts.
import { createServer } from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

async function connect(url) {
  const client = new Client({ name: "shop", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const { tools } = await client.listTools();
  return { client, tools: tools.map(({ name, inputSchema }) => ({ function: { name, parameters: inputSchema } })) };
}

async function answer(messages, { client, tools }) {
  for (;;) {
    const body = JSON.stringify({ model: "m-1", messages, tools });
    const response = await fetch(`${process.env.MODEL_URL}/chat/completions`, { method: "POST", body });
    const { message } = (await response.json()).choices[0];
    if (!message.tool_calls) return { final: message.content };
    messages.push(message);
    for (const call of message.tool_calls) {
      const result = await client.callTool({ ...call.function, arguments: JSON.parse(call.function.arguments) });
      const content = (result.isError ? "Error: " : "") + result.content[0].text;
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}

const fixed = process.env.MCP_URL && (await connect(process.env.MCP_URL));
const server = createServer(async (request, response) => {
  const turn = JSON.parse(Buffer.concat(await request.toArray()));
  response.end(JSON.stringify(await answer(turn.messages, fixed || (await connect(turn.mcp_url)))));
});
server.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => console.log(server.address().port));
