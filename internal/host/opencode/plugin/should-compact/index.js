// The server half for OpenCode 2.
import { backgroundTimeout } from "./binary.js";
import { commands, first, noAnswer } from "./exchange.js";
import { channel, Relay, safely, split, windowOf } from "./relay.js";
import { thinkingIn } from "./thinking.js";

/** @import { ContextV2, ModelRef } from "../../client.d.ts" */

/** @param {ModelRef | undefined} model */
const nameOf = (model) => (model ? `${model.providerID}/${model.id}` : "");

/** @param {ContextV2} ctx */
async function setup(ctx) {
  if (!ctx.session) return; // OpenCode 1
  const terminal = await ctx.rpc.register(channel, {}).catch(() => undefined);
  const relay = new Relay({
    cwd: ctx.location.directory,
    major: 2,
    messages: async (sessionID, limit) => (await ctx.session.context({ sessionID })).slice(-(limit ?? 0)),
    info: (sessionID) => ctx.session.get({ sessionID }),
    windows: async () => Object.fromEntries((await ctx.model.list()).data.map((m) => [nameOf(m), windowOf(m.limit)])),
    compact: (sessionID, action) =>
      ctx.session.compact({ sessionID, id: action.name, delivery: action.mid_turn ? "steer" : "queue" }),
    ask: async (_, model, prompt) => (await ctx.generate.text({ model: split(model), prompt })).text,
    show: async (sessionID, type, text) => terminal?.events.emit("show", { sessionID, type, text }),
  });

  /** A switch of model lasts, so a routed session has to be switched back. @type {Map<string, ModelRef>} */
  const routedFrom = new Map();
  /** @param {string} sessionID */
  const unroute = async (sessionID) => {
    const model = routedFrom.get(sessionID);
    routedFrom.delete(sessionID);
    if (model) await ctx.session.switchModel({ sessionID, model });
  };

  await ctx.session.hook(
    "prompt",
    safely(async ({ sessionID, messageID, prompt }) => {
      await unroute(sessionID);
      const own = (await ctx.session.get({ sessionID })).model;
      const event = { type: "prompt", turn: messageID, text: prompt.text, model: nameOf(own) };
      const choice = first(await relay.prompt(sessionID, event), "model");
      if (!choice) return;
      routedFrom.set(sessionID, own ?? split(relay.watch(sessionID).model));
      await ctx.session.switchModel({ sessionID, model: split(choice.name) });
    }),
  );

  for (const [hook, type] of /** @type {const} */ ([
    ["context", "step"],
    ["compaction", "compacting"],
  ])) {
    await ctx.session.hook(
      hook,
      safely(async (e) => {
        const thinking = thinkingIn(e.messages.filter((m) => m.role === "assistant").map((m) => m.content));
        const event = { type, model: nameOf(e.model), has_recall: "recall" in (e.tools ?? {}), ...thinking.event };
        const actions = await relay.request(e.sessionID, event);
        const conversation = first(actions, "conversation");
        if (conversation?.text) e.result = { summary: conversation.text };
        const { results: hidden = {}, drop = [] } = first(actions, "replace") ?? {};
        thinking.drop(drop);
        for (const part of e.messages.flatMap((message) => message.content)) {
          const value = part.type === "tool-result" && hidden[part.id?.toLowerCase() ?? ""];
          if (value) part.result = { type: "text", value };
        }
        const instruct = first(actions, "instruct");
        if (instruct) e.system.push({ type: "text", text: instruct.text });
        const text = await relay.restoration(e.sessionID, actions);
        if (text) e.messages.find((m) => m.role === "user")?.content.push({ type: "text", text });
      }),
    );
  }

  await ctx.session.hook(
    "experimental.idle",
    safely(async ({ sessionID, background }) => {
      await unroute(sessionID);
      await relay.idle(
        sessionID,
        background?.map((job) => job.command ?? ""),
      );
    }),
  );

  await ctx.tool.hook(
    "execute.after",
    safely(async (e) => {
      const { content = [], metadata } = e.result ?? {};
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      const state = { status: e.result ? "completed" : "error", input: e.input, content: parts, metadata };
      const event = { type: "result", input: { type: "tool", id: e.id, name: e.tool, state } };
      const stub = first(await relay.send(e.sessionID, event), "replace")?.results?.[e.id];
      if (stub) e.result = { ...e.result, content: stub };
    }),
  );

  const tools = await relay.tools();
  await ctx.tool.transform((editor) => {
    for (const { name, text: description, schema: input } of tools) {
      /** @type {(args: unknown, call: { sessionID: string }) => Promise<object>} */
      const execute = async (args, { sessionID }) => ({ content: await relay.callTool(sessionID, name, args) });
      editor.add({ name, description, input, options: { codemode: false }, execute });
    }
  });

  await ctx.command.transform((editor) => {
    for (const [name, description] of commands) {
      const execute = safely(
        async (/** @type {{ sessionID: string, prompt?: { text: string } }} */ { sessionID, prompt }) => {
          const actions = await relay.send(sessionID, { type: "command", name, text: prompt?.text }, backgroundTimeout);
          const brought = first(actions, "restore");
          if (brought) await ctx.session.synthetic({ sessionID, text: brought.text, resume: false });
          const text = first(actions, "text")?.text ?? noAnswer;
          if (!first(actions, "compact")) await relay.host.show(sessionID, "text", text);
        },
      );
      editor.add({ name, description, execute });
    }
  });

  // Every project's instance hears every event, so each keeps to its own sessions.
  safely(async () => {
    for await (const { type, data: { sessionID = "" } = {} } of ctx.event.subscribe()) {
      if (type === "session.deleted") await relay.forget(sessionID);
      if (type === "session.compaction.ended" && relay.sessions.has(sessionID)) {
        await relay.send(sessionID, { type: "compacted" });
      }
    }
  })();

  return () => {
    for (const { exchange } of relay.sessions.values()) exchange.moveOn();
  };
}

export default { id: "should-compact", setup: (/** @type {ContextV2} */ ctx) => setup(ctx).catch(() => {}) };
