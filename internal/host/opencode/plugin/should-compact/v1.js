// The server half for OpenCode 1.
import { blockingTimeout } from "./binary.js";
import { first } from "./exchange.js";
import { Relay, safely, split, windowOf } from "./relay.js";
import { thinkingIn } from "./thinking.js";

/** @import { InputV1, MessageV1 } from "../../client.d.ts" */

/** @param {string} name */
function modelOf(name) {
  const { providerID, id } = split(name);
  return { providerID, modelID: id };
}

/** @param {InputV1} input */
export async function server({ client, directory }) {
  const relay = new Relay({
    cwd: directory,
    major: 1,
    messages: async (id, limit) => (await client.session.messages({ path: { id }, query: { limit } })).data,
    info: async (id) => (await client.session.get({ path: { id } })).data ?? {},
    async windows() {
      const providers = (await client.config.providers()).data?.providers ?? [];
      return Object.fromEntries(
        providers.flatMap((p) => Object.entries(p.models).map(([id, m]) => [`${p.id}/${id}`, windowOf(m.limit)])),
      );
    },
    async compact(id, action, model) {
      // This returns only when the session is idle again, so inside a turn it must not be awaited.
      // Without auto, the rest of that turn would be dropped.
      const body = { ...modelOf(model), auto: Boolean(action.mid_turn) };
      const newest = async () => (await client.session.messages({ path: { id }, query: { limit: 1 } })).data?.[0];
      const before = await newest();
      let over = false;
      safely(() => client.session.summarize({ path: { id }, body }))().then(() => {
        over = true;
      });
      // The request has to be stored before the next step starts, or that step goes first.
      // Its message is stored first, and then the part that says what it is.
      const isStored = async () => {
        const message = await newest();
        return message?.info.id !== before?.info.id && Boolean(message?.parts.length);
      };
      const deadline = Date.now() + blockingTimeout;
      while (!over && Date.now() < deadline && !(await isStored()));
    },
    async ask(parentID, model, text) {
      const id = (await client.session.create({ body: { parentID, title: "should-compact" } })).data?.id;
      try {
        const body = { model: modelOf(model), tools: { "*": false }, parts: [{ type: "text", text }] };
        const reply = await client.session.prompt({ path: { id }, body });
        return reply.data?.parts.map((part) => (part.type === "text" ? part.text : "")).join("") ?? "";
      } finally {
        await client.session.delete({ path: { id } });
      }
    },
    show: async (_, type, message) =>
      type === "toast" && client.tui.showToast({ body: { title: "should-compact", message, variant: "info" } }),
  });

  /** @type {Record<string, object>} */
  const tool = {};
  for (const { name, text: description, schema } of await relay.tools()) {
    /** @type {(args: unknown, call: { sessionID: string }) => Promise<string>} */
    const execute = (args, { sessionID }) => relay.callTool(sessionID, name, args);
    tool[name] = { description, args: schema.properties, execute };
  }

  return {
    tool,

    event: safely(
      async (/** @type {{ event: { type: string, properties: { sessionID: string, info: { id: string } } } }} */ e) => {
        const { sessionID, info } = e.event.properties;
        if (e.event.type === "session.deleted") await relay.forget(info.id);
        if (!relay.sessions.has(sessionID)) return;
        if (e.event.type === "session.idle") await relay.idle(sessionID);
        if (e.event.type === "session.compacted") await relay.send(sessionID, { type: "compacted" });
      },
    ),

    "chat.message": safely(
      /**
       * @param {{ sessionID: string }} input
       * @param {{ message: { id: string, model: ReturnType<typeof modelOf> }, parts: MessageV1["parts"] }} out
       */
      async ({ sessionID }, { message, parts }) => {
        const model = `${message.model.providerID}/${message.model.modelID}`;
        const text = parts.map((part) => part.text ?? "").join("\n");
        // Occupied, because here a compaction cannot be put in front of a prompt.
        const event = { type: "prompt", turn: message.id, text, model, occupied: true };
        const choice = first(await relay.prompt(sessionID, event), "model");
        if (choice) message.model = modelOf(choice.name);
      },
    ),

    "experimental.chat.messages.transform": safely(
      /**
       * @param {unknown} _
       * @param {{ messages: MessageV1[] }} out
       */
      async (_, { messages }) => {
        const opening = messages[0];
        if (!opening) return;
        const thinking = thinkingIn(messages.filter((m) => m.info.role === "assistant").map((m) => m.parts));
        const actions = await relay.request(opening.info.sessionID, { type: "step", ...thinking.event });
        const { results: hidden = {}, drop = [] } = first(actions, "replace") ?? {};
        thinking.drop(drop);
        for (const { callID = "", state } of messages.flatMap((message) => message.parts)) {
          const text = hidden[callID.toLowerCase()];
          if (text && state) state[state.status === "error" ? "error" : "output"] = text;
        }
        const text = await relay.restoration(opening.info.sessionID, actions);
        if (text) messages.find((m) => m.info.role === "user")?.parts.push({ type: "text", text });
      },
    ),

    "experimental.session.compacting": safely(
      /**
       * @param {{ sessionID: string }} input
       * @param {{ context: string[] }} out
       */
      async ({ sessionID }, out) => {
        const instruct = first(await relay.request(sessionID, { type: "compacting" }), "instruct");
        if (instruct) out.context.push(instruct.text);
      },
    ),

    "tool.execute.after": safely(
      /**
       * @param {{ tool: string, sessionID: string, callID: string, args: unknown }} input
       * @param {{ output?: string, metadata?: unknown, attachments?: unknown[] }} out
       */
      async ({ tool, sessionID, callID, args }, out) => {
        const { output, metadata, attachments } = out;
        const state = { status: "completed", input: args, output, metadata, attachments };
        const event = { type: "result", input: { type: "tool", callID, tool, state } };
        const stub = first(await relay.send(sessionID, event), "replace")?.results?.[callID];
        if (stub) out.output = stub;
      },
    ),
  };
}
