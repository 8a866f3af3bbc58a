// Answers an AI SDK agent's tools from Golden's fixtures. Copy this file into your project; see docs/streaming.md.

import type { ToolSet } from "ai";

/**
 * In a trial, the same tools with the case's fixtures in place of each `execute`. For any other request, the tools.
 *
 * Trials are accepted only where GOLDEN_TRIALS=1 is set. Leave it unset in production: whoever sends a trial chooses
 * what the tools answer, and an address that this server will call.
 *
 * A tool named in `keep` really runs.
 */
export function withFixtures<Tools extends ToolSet>(tools: Tools, request: Request, keep: string[] = []): Tools {
  const toolsUrl = request.headers.get("golden-tools-url");
  if (!toolsUrl) return tools;
  if (process.env.GOLDEN_TRIALS !== "1") {
    throw new Error("This request is a Golden trial. Set GOLDEN_TRIALS=1 to accept it, but not in production.");
  }

  const answered: ToolSet = { ...tools };
  for (const [name, tool] of Object.entries(tools)) {
    if (keep.includes(name)) continue;
    if (tool.execute) {
      answered[name] = { ...tool, execute: (input, { abortSignal }) => ask(toolsUrl, name, input, abortSignal) };
    } else if (tool.type?.startsWith("provider")) {
      throw new Error(`${name} runs at the model's provider, where no fixture can answer it. Remove it, or keep it.`);
    }
    // Any other tool is the browser's to answer, and Golden answers it as the browser would.
  }
  return answered as Tools;
}

async function ask(toolsUrl: string, name: string, input: unknown, signal?: AbortSignal): Promise<unknown> {
  const response = await fetch(`${toolsUrl}/${encodeURIComponent(name)}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(input ?? {}),
    signal,
  });
  const answer = (await response.json()) as { result?: unknown; error?: unknown };
  if ("result" in answer) return answer.result;
  throw new Error(typeof answer.error === "string" ? answer.error : JSON.stringify(answer.error));
}
