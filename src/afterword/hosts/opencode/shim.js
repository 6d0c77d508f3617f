export const Afterword = async ({ client, directory }) => {
  const sessions = new Map();
  const created = new Set();
  const reminders = new Map(); // what was said before a call, by its id: OpenCode takes text only with the result
  const awaited = new Set(); // calls that have begun, until they finish or fail
  const afterFailure = new Map();

  async function describe(id) {
    const { data } = await client.session.get({ path: { id } });
    const parent = data.parentID && (await session(data.parentID));
    // `opencode run` forbids questions in a session that it begins, also on a server in another process.
    const forbids = (rule) => rule.permission === "question" && rule.action === "deny";
    const isRun = process.argv[2] === "run" || data.permission?.some(forbids);
    return { id, root: parent?.root ?? id, isChild: Boolean(parent), attended: parent?.attended ?? !isRun };
  }

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, describe(id));
    return sessions.get(id);
  }

  async function tell(state, event, fields = {}) {
    const answer = await ask(event, {
      session_id: state.root,
      agent_id: state.isChild ? state.id : "",
      cwd: directory,
      attended: state.attended && !state.isChild,
      ...fields,
    });
    if (answer.message && !state.attended) console.error(answer.message);
    if (answer.message && state.attended) {
      client.tui.showToast({ body: { message: answer.message, variant: "info", duration: 10000 } }).catch(() => {});
    }
    return answer;
  }

  async function opening(state) {
    if (state.started) return (await state.restored)?.context;
    state.started = true;
    const source = created.has(state.id) ? "startup" : "resume";
    return (await tell(state, state.isChild ? "SubagentStart" : "SessionStart", { source })).context;
  }

  async function endTurn(state) {
    if (state.isChild || !state.started) return;
    const { decision, reason } = await tell(state, "Stop", {
      last_assistant_message: state.lastWords,
      // `opencode run` has left before a new message could be answered.
      stop_hook_active: state.mayNotGoOn || !state.attended,
    });
    if (decision !== "block") return;
    state.mayNotGoOn = true;
    const parts = [{ type: "text", text: reason, synthetic: true }];
    await client.session.promptAsync({ path: { id: state.id }, body: { ...state.speaker, parts } });
  }

  async function afterCall(state, callID, call) {
    awaited.delete(callID);
    const text = joined(reminders.get(callID), (await tell(state, "PostToolUse", call)).context);
    reminders.delete(callID);
    return text;
  }

  async function beforeCall({ tool, sessionID, callID }, { args }) {
    const answer = await tell(await session(sessionID), "PreToolUse", { tool_name: tool, tool_input: args });
    if (answer.decision === "deny") return answer.reason;
    awaited.add(callID);
    if (answer.context) reminders.set(callID, answer.context);
  }

  const hooks = {
    async "chat.message"({ sessionID }, { message, parts }) {
      const state = await session(sessionID);
      const prompt = state.isChild ? "" : textOf(parts.filter((part) => !part.synthetic));
      const first = await opening(state);
      state.restored = undefined;
      state.speaker = { agent: message.agent, model: message.model };
      if (prompt) state.mayNotGoOn = false;
      const said = { prompt, last_assistant_message: state.lastWords };
      const text = joined(first, prompt && (await tell(state, "UserPromptSubmit", said)).context);
      // Parts are ordered by id, and this one sorts before the person's.
      const id = message.id.replace("msg", "prt");
      const added = { sessionID, messageID: message.id, type: "text", synthetic: true };
      if (text) parts.push({ ...added, id: `${id}a`, text });
      // A run that forks or continues a session leaves no sign of itself. No model is sent an ignored part.
      if (!state.attended) parts.push({ ...added, id: `${id}b`, text: "afterword: headless", ignored: true });
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const output = tool === "bash" ? result.output : "";
      const call = { tool_name: tool, tool_input: args, output, exit_code: result.metadata?.exit };
      const text = await afterCall(await session(sessionID), callID, call);
      if (!text) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text }); // from an MCP server
      else result.output = joined(result.output, text);
    },

    // A call that fails has no "after" hook, so it is answered as the next request is put together.
    async "experimental.chat.messages.transform"(_, { messages }) {
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.type !== "tool" || part.state.status !== "error") continue;
        const { input, error } = part.state;
        if (awaited.has(part.callID)) {
          const call = { tool_name: part.tool, tool_input: input, error, output: error };
          afterFailure.set(part.callID, await afterCall(await session(part.sessionID), part.callID, call));
        }
        const text = afterFailure.get(part.callID);
        if (text && !error.endsWith(text)) part.state = { ...part.state, error: joined(error, text) };
      }
    },

    // The hand-over stands here from a compaction until the next message takes it in.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const restored = await (await sessions.get(sessionID))?.restored;
      if (restored?.context) system.push(restored.context);
    },

    async "experimental.session.compacting"({ sessionID }) {
      const state = await session(sessionID);
      if (!state.isChild) await tell(state, "PreCompact");
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      (await session(sessionID)).lastWords = text;
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = (await session(sessionID)).root;
    },

    async event({ event: { type, properties } }) {
      if (type === "session.created") created.add(properties.info.id);
      const state = await sessions.get(properties?.sessionID);
      if (!state) return;
      if (type === "session.error") state.mayNotGoOn = true; // such as the person's interruption
      if (type === "session.idle") await endTurn(state);
      if (type === "session.compacted" && !state.isChild) {
        state.started = true;
        state.restored = tell(state, "SessionStart", { source: "compact" });
      }
    },

    async dispose() {
      const states = await Promise.all(sessions.values());
      await Promise.all(states.filter((state) => !state.isChild).map((state) => tell(state, "SessionEnd")));
    },
  };

  // An error in a hook would end the prompt or the call, so only a denial may throw one.
  const quiet = (hook) => (...given) => hook(...given).catch(() => undefined);
  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, quiet(hook)])),
    async "tool.execute.before"(call, given) {
      const denial = await quiet(beforeCall)(call, given);
      if (denial) throw new Error(denial);
    },
  };
};
