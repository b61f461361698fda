// Gives Pi Dig's tools, and brings each notice to the conversation that asked. Set DIG_URL and DIG_KEY.

import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

type Notice = { id: string; text: string };

const ADDRESS = (process.env.DIG_URL ?? "http://127.0.0.1:8644").replace(/\/+$/, "");
const AUTHORIZATION = `Bearer ${process.env.DIG_KEY}`;
const SPEAKS_FIRST = process.env.DIG_SPEAK_FIRST !== "0";
const PATIENCE_SECONDS = 2;
const POLL_SECONDS = 50;
const REST_SECONDS = 5;
const READING_TOOLS = ["mcp__dig__get_research", "mcp__dig__read_report", "mcp__dig__search_reports"];

export default function (pi: ExtensionAPI) {
  let polling = new AbortController();
  let hasTools = false;
  let unattended = false;

  // Pi holds the first prompt for ten seconds for a server that hangs, so it hears of Dig only once Dig answers.
  function offerTools(ctx: ExtensionContext) {
    if (hasTools) return;
    hasTools = true;
    const headers = { Authorization: AUTHORIZATION, "X-Dig-Conversation": ctx.sessionManager.getSessionId() };
    pi.registerMcpServer("dig", { url: `${ADDRESS}/mcp`, headers, exposure: "direct" });
  }

  async function claim(ctx: ExtensionContext, wait = 0, signal?: AbortSignal): Promise<Notice[]> {
    const answer = await post("claim", { conversation: ctx.sessionManager.getSessionId(), wait }, wait, signal);
    if (signal?.aborted || !Array.isArray(answer?.notices) || !answer.notices.every(isNotice)) return [];
    offerTools(ctx);
    return answer.notices;
  }

  async function speakFirst(ctx: ExtensionContext, signal: AbortSignal) {
    while (!signal.aborted) {
      const notices = await claim(ctx, POLL_SECONDS, signal);
      if (notices.length && ctx.isIdle()) pi.sendMessage(message(notices), { triggerTurn: true });
      await sleep(REST_SECONDS * 1000, null, { signal });
    }
  }

  function listen(ctx: ExtensionContext) {
    polling.abort();
    polling = new AbortController();
    if (SPEAKS_FIRST && ctx.hasUI) speakFirst(ctx, polling.signal).catch(() => {}); // it ends by being aborted
  }

  pi.on("session_start", async (_, ctx) => {
    if ((await post("ack", { ids: [] }))?.ids) offerTools(ctx);
    else ctx.ui.notify(`Dig does not answer at ${ADDRESS}, or does not take DIG_KEY.`, "warning");
    listen(ctx);
  });
  pi.on("agent_settled", (_, ctx) => listen(ctx));
  pi.on("session_shutdown", () => polling.abort());

  pi.on("before_agent_start", async (event, ctx) => {
    polling.abort();
    unattended = event.messageType === "custom" && event.message.customType === "dig";
    const notices = event.messageType === "user" ? await claim(ctx) : [];
    return notices.length ? { message: message(notices) } : undefined;
  });

  pi.on("message_end", async ({ message }) => {
    if (message.role === "user") unattended = false;
    if (message.role === "custom" && message.customType === "dig") await post("ack", message.details);
  });

  // Words from the web opened this turn, nobody may be watching, and Pi has a shell.
  pi.on("tool_call", ({ toolName }) => {
    if (!unattended || READING_TOOLS.includes(toolName)) return undefined;
    return { block: true, reason: "Dig's notice opened this turn. Tell the user the news, and wait for their word." };
  });
}

/** Pi keeps a custom message in the conversation, and gives it to the model with the user's role. */
function message(notices: Notice[]) {
  const content = notices.map((notice) => notice.text).join("\n\n");
  return { customType: "dig", content, display: true, details: { ids: notices.map((notice) => notice.id) } };
}

function isNotice(notice: Partial<Notice> | null): notice is Notice {
  return typeof notice?.id === "string" && typeof notice.text === "string";
}

/** Dig's answer, or undefined when it is slow, down or refuses. */
async function post(action: string, body: unknown, wait = 0, signal?: AbortSignal) {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), (wait + PATIENCE_SECONDS) * 1000);
  try {
    const response = await fetch(`${ADDRESS}/v1/notices/${action}`, {
      method: "POST",
      headers: { Authorization: AUTHORIZATION, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.any([late.signal, ...(signal ? [signal] : [])]),
    });
    const answer = await response.json();
    return response.ok ? answer : undefined;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
