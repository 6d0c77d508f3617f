import { spawn } from "node:child_process";

// The hook leaves by itself after 1.5 s. This is for one that cannot.
const PATIENCE_MS = 3000;

/** Run one hook and return what it printed, or "" if anything goes wrong. */
function runHook(event, payload) {
  return new Promise((resolve, reject) => {
    const child = spawn("/bin/sh", ["-c", HOOKS[event]], { stdio: ["pipe", "pipe", "ignore"], detached: true });
    const timer = setTimeout(() => {
      resolve("");
      child.stdout.destroy();
      try {
        process.kill(-child.pid, "SIGKILL");
      } catch {} // it has just ended
    }, PATIENCE_MS);
    let printed = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => (printed += chunk));
    child.on("error", reject).on("close", () => {
      clearTimeout(timer);
      resolve(printed);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, ...payload }));
  });
}

/** Tell Afterword of an event. It never rejects, and every field of its answer may be undefined. */
async function ask(event, payload) {
  try {
    const reply = JSON.parse(await runHook(event, payload));
    const specific = reply.hookSpecificOutput ?? {};
    return {
      context: specific.additionalContext,
      message: reply.systemMessage,
      decision: specific.permissionDecision ?? reply.decision,
      reason: specific.permissionDecisionReason ?? reply.reason,
    };
  } catch {
    return {};
  }
}

const joined = (...texts) => texts.filter(Boolean).join("\n");

/** The text of a string or a list of content blocks. */
const textOf = (content) =>
  Array.isArray(content) ? joined(...content.map((block) => block.type === "text" && block.text)) : (content ?? "");
