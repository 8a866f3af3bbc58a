// A shop's chat route, as its team would write it. The test puts the docs' lines in the two marked places.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import * as ai from "ai";
import { z } from "zod";
// IMPORT

const model = createOpenAICompatible({ name: "loopback", baseURL: process.env.MODEL_URL! })("m-1");
const inputSchema = z.object({ order_id: z.string() });
const real = (name: string) => async () => {
  appendFileSync(process.env.REAL_CALLS!, `${name}\n`);
  return "real";
};
const tools = {
  lookup: ai.tool({ inputSchema, execute: real("lookup") }),
  refund: ai.tool({ inputSchema, execute: real("refund") }),
  cancel: ai.tool({ inputSchema, needsApproval: true, execute: real("cancel") }),
  locate: ai.tool({ inputSchema, outputSchema: z.unknown() }),
};

async function POST(request: Request): Promise<Response> {
  const messages = await ai.validateUIMessages({ messages: ((await request.json()) as any).messages });
  const result = ai.streamText({
    model,
    messages: await ai.convertToModelMessages(messages),
    // TOOLS
    stopWhen: ai.isStepCount(4),
    maxRetries: 0,
    onError: () => {},
  });
  return result.toUIMessageStreamResponse();
}

const server = createServer(async (incoming, outgoing) => {
  const body = Buffer.concat(await incoming.toArray());
  const headers = incoming.headers as Record<string, string>;
  const response = await POST(new Request("http://127.0.0.1/", { method: "POST", headers, body })).catch(
    (error) => new Response(String(error), { status: 500 }),
  );
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  for await (const chunk of response.body as any) outgoing.write(chunk);
  outgoing.end();
});
server.listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));
