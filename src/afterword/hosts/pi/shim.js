export default function afterword(pi) {
  const reminders = new Map(); // what was said before a call, by its id: pi takes text only with the result
  let typed = "";
  let lastWords = "";
  let sentBack = false;

  const show = (ctx, line) => (ctx.hasUI ? ctx.ui.notify(line, "info") : console.error(line));
  const note = (content) => ({ customType: "afterword", content, display: false });

  async function tell(ctx, event, fields = {}) {
    const answer = await ask(event, {
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      attended: ctx.hasUI,
      ...fields,
    });
    if (answer.message) show(ctx, answer.message);
    return answer;
  }

  async function start(ctx, source) {
    const { context } = await tell(ctx, "SessionStart", { source });
    if (context) pi.sendMessage(note(context));
  }

  // An error in a handler would block the call that it is about.
  function on(event, handler) {
    pi.on(event, (happened, ctx) => handler(happened, ctx).catch(() => undefined));
  }

  on("session_start", async (_, ctx) => {
    const entries = ctx.sessionManager.getEntries();
    // pi's own record does not say whether a person typed the prompts.
    const last = entries.findLast((entry) => entry.type === "custom" && entry.customType === "afterword");
    if ((last?.data?.headless ?? false) === ctx.hasUI) pi.appendEntry("afterword", { headless: !ctx.hasUI });
    await start(ctx, entries.some((entry) => entry.type === "message") ? "resume" : "startup");
  });

  on("input", async (event, ctx) => {
    const prompt = event.source === "extension" ? "" : event.text;
    if (!event.streamingBehavior) {
      typed = prompt;
    } else if (prompt) {
      const { context } = await tell(ctx, "UserPromptSubmit", { prompt });
      if (context) pi.sendMessage(note(context), { deliverAs: event.streamingBehavior });
    }
  });

  on("before_agent_start", async (_, ctx) => {
    const prompt = typed;
    [typed, sentBack] = ["", false];
    const { context } = await tell(ctx, "UserPromptSubmit", { prompt });
    return context && { message: note(context) };
  });

  on("tool_call", async (event, ctx) => {
    const call = { tool_name: event.toolName, tool_input: event.input };
    const { context, decision, reason } = await tell(ctx, "PreToolUse", call);
    if (decision === "deny") return { block: true, reason };
    if (decision === "ask" && !(await ctx.ui.confirm("Run it anyway?", reason))) {
      return { block: true, reason: "The user refused this call." };
    }
    if (context) reminders.set(event.toolCallId, context);
  });

  on("tool_result", async (event, ctx) => {
    const { structuredContent } = event;
    const output = structuredContent?.output ?? textOf(event.content);
    const { context } = await tell(ctx, "PostToolUse", {
      tool_name: event.toolName,
      tool_input: event.input,
      exit_code: structuredContent?.exit_code,
      output: event.toolName === "bash" ? output : "",
      error: event.isError ? output : "",
    });
    const text = joined(reminders.get(event.toolCallId), context);
    reminders.delete(event.toolCallId);
    if (!text) return;
    // The model never sees the result of a call that a script made.
    if (event.parentToolCallId) return pi.sendMessage(note(text), { deliverAs: "steer" });
    return { content: [...event.content, { type: "text", text }], structuredContent };
  });

  on("message_end", async ({ message }) => {
    if (message.role === "assistant") lastWords = textOf(message.content);
  });

  on("agent_before_settle", async (event, ctx) => {
    const { decision, reason } = await tell(ctx, "Stop", {
      last_assistant_message: lastWords,
      stop_hook_active: sentBack || event.outcome !== "completed",
    });
    if (decision !== "block") return;
    sentBack = true;
    return { entries: [...event.entries, { type: "custom_message", ...note(reason) }], continue: true };
  });

  on("session_before_compact", async (_, ctx) => void (await tell(ctx, "PreCompact")));
  on("session_compact", (_, ctx) => start(ctx, "compact"));
  on("session_shutdown", async (_, ctx) => void (await tell(ctx, "SessionEnd")));

  // These cost no model call. What they find is there for the next prompt.
  for (const [name, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      async handler(words, ctx) {
        const { context, message } = await tell(ctx, "UserPromptSubmit", { prompt: `/${name} ${words}` });
        if (context) pi.sendMessage(note(context), { deliverAs: "nextTurn" });
        if (!message) show(ctx, "Afterword did not answer; try again, or run `afterword doctor`.");
      },
    });
  }
}
