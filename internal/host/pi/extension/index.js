// Relays pi's events to should-compact. The binary decides when to compact and with what. If it is
// missing, slow or failing, there are no actions, and pi goes on as it would have.
import { backgroundTimeout, blockingTimeout, compactionTimeout } from "./binary.js";
import { actionsOf, commands, first, noAnswer } from "./exchange.js";
import { compare, digestOf, masksType, newMask } from "./masks.js";
import { argumentsOf, firstUnread, lastAnswer, thinkingIn, withResultsHidden } from "./messages.js";
import { modelNamed, nameOf, product, Relay, run } from "./relay.js";

/** @import { Context, Entry, Mask, Message, Pi } from "../client.d.ts" */

const tooOld = `${product} needs pi 0.99.1 or later, so it does nothing here.`;

/** @param {Pi} pi */
export default function (pi) {
  // It can be installed twice, as a package and as a folder.
  const others = { loaded: false };
  pi.events.emit(product, others);
  if (others.loaded) return;
  const stopAnswering = pi.events.on(product, (asker) => {
    asker.loaded = true;
  });

  pi.on("session_shutdown", async () => stopAnswering());
  if (!pi.getSettings) {
    pi.on("session_start", async (e, ctx) => e.reason === "startup" && ctx.ui.notify(tooOld, "warning"));
    return;
  }

  const relay = new Relay(pi);
  pi.on("session_start", async (e, ctx) => {
    const forked = ctx.sessionManager.getHeader()?.parentSession;
    const resumed = ctx.sessionManager.getBranch().some((entry) => entry.message);
    const name = resumed ? (forked ? "fork" : "resume") : "new";
    const previous = e.reason === "new" ? e.previousSessionFile : undefined;
    await Promise.all([relay.send(ctx, { type: "start", name, previous }), offerTools(pi, relay, ctx)]);
  });
  pi.on("session_shutdown", async () => {
    relay.exchange.moveOn();
    relay.closed.abort();
  });
  pi.on("session_tree", async (_, ctx) => {
    relay.exchange.moveOn();
    await relay.send(ctx, { type: "moved" });
  });
  pi.on("ui_prompt_start", async () => {
    relay.dialogOpen = true;
  });
  pi.on("ui_prompt_end", async () => {
    relay.dialogOpen = false;
  });
  followRuns(pi, relay);
  answerCompactions(pi, relay);
  shapeRequests(pi, relay);
  offerCommands(pi, relay);
}

/**
 * Reports the start and the end of each run, and keeps it on the model that the binary chose.
 * @param {Pi} pi
 * @param {Relay} relay
 */
function followRuns(pi, relay) {
  /**
   * A change of model lasts, and can change the level of thinking, so both have to be put back. What they were is
   * kept in the session, as a fork, a move in the tree or a crash can leave the change without its undoing.
   * @param {Context} ctx
   */
  async function switchBack(ctx) {
    const isOurs = (/** @type {Entry} */ entry) => entry.type === "custom" && entry.customType === product;
    const routed = ctx.sessionManager.getBranch().findLast(isOurs)?.data;
    if (!routed?.to) return;
    pi.appendEntry(product, {});
    const earlier = modelNamed(ctx, routed.from ?? "");
    if (!earlier || nameOf(ctx.model) !== routed.to) return; // the user has chosen another since
    await pi.setModel(earlier);
    pi.setThinkingLevel(routed.thinking ?? pi.getThinkingLevel());
  }

  pi.on("session_start", async (_, ctx) => switchBack(ctx));
  pi.on("input", async (e, ctx) => {
    if (e.streamingBehavior || !ctx.isIdle()) return;
    relay.exchange.moveOn();
    await switchBack(ctx);
    const actions = await relay.send(ctx, { type: "prompt", text: e.text });
    const request = first(actions, "compact");
    if (request) await relay.compactBetweenRuns(ctx, request);
    const model = modelNamed(ctx, first(actions, "model")?.name ?? "");
    if (!model || !ctx.model) return;
    pi.appendEntry(product, { from: nameOf(ctx.model), to: nameOf(model), thinking: pi.getThinkingLevel() });
    await pi.setModel(model);
  });
  pi.on("agent_start", async () => relay.exchange.moveOn());
  pi.on("agent_settled", async (e, ctx) => {
    await switchBack(ctx);
    await relay.send(ctx, { type: "turn_end", unfinished: e.aborted });
  });
}

/**
 * Compacts between two steps, and answers the compactions that pi runs.
 * @param {Pi} pi
 * @param {Relay} relay
 */
function answerCompactions(pi, relay) {
  /**
   * @param {Context} ctx
   * @param {"auto" | "manual"} trigger
   * @param {string} [instructions]
   */
  async function askForCheckpoint(ctx, trigger, instructions) {
    const actions = await relay.send(ctx, { type: "compacting", name: trigger, text: instructions }, compactionTimeout);
    const conversation = first(actions, "conversation");
    if (!conversation?.text) return undefined;
    const branch = ctx.sessionManager.getBranch();
    // The terminal shows only what is kept, and the user may be reading the answer.
    const onScreen = relay.request?.idle ? lastAnswer(branch) : null;
    const kept = trigger === "auto" ? firstUnread(branch, conversation.hand_back) : onScreen;
    return { summary: conversation.text, firstKeptEntryId: kept, details: { by: product } };
  }

  /** Set from a compaction between two steps until it has been reported, as pi has no event for its end. */
  let unreported = false;
  /** A checkpoint to follow a summary. During a run pi stores it only after the next step, which needs it too. */
  let unstored = "";
  /** @param {Context} ctx */
  async function report(ctx) {
    unreported = false;
    const content = first(await relay.send(ctx, { type: "compacted" }, compactionTimeout), "restore")?.text;
    if (!content) return;
    unstored = content;
    pi.sendMessage({ customType: product, content, display: false }, { triggerTurn: false });
  }

  pi.on("turn_end", async (e, ctx) => {
    unstored = "";
    if (e.outcome !== "completed" || e.toolResults.length === 0 || !relay.exchange.wanted.includes("result"))
      return undefined;
    if ((ctx.getContextUsage()?.tokens ?? 0) < relay.exchange.resultsFrom) return undefined;
    if (!first(await relay.send(ctx, { type: "result" }), "compact")) return undefined;
    if (ctx.signal?.aborted) {
      await relay.send(ctx, { type: "declined" });
      return undefined;
    }
    const compaction = await askForCheckpoint(ctx, "auto");
    if (!compaction) {
      await relay.send(ctx, { type: "declined", name: "failed" });
      return undefined;
    }
    unreported = true;
    return { entries: [...e.entries, { type: "compaction", ...compaction }] };
  });
  for (const name of /** @type {const} */ (["turn_start", "agent_settled"])) {
    pi.on(name, async (_, ctx) => (unreported ? report(ctx) : undefined));
  }

  pi.on("session_before_compact", async (e, ctx) => {
    const compaction = await askForCheckpoint(ctx, e.reason === "manual" ? "manual" : "auto", e.customInstructions);
    if (compaction) return { compaction: { ...compaction, tokensBefore: e.preparation.tokensBefore } };
    return relay.request?.optional ? { cancel: true } : undefined;
  });
  pi.on("session_compact", async (_, ctx) => report(ctx));
  pi.on("session_tree", async () => {
    unstored = "";
  });
  pi.on("context", async ({ messages }) => {
    if (!unstored || messages.some((message) => message.content === unstored)) return undefined;
    return { messages: [...messages, { role: "user", content: unstored, timestamp: Date.now() }] };
  });
}

/**
 * Records what other extensions have masked, archives large results, and hides pruned ones. The session
 * keeps every result, so that it is archived only as the model would have got it.
 * @param {Pi} pi
 * @param {Relay} relay
 */
function shapeRequests(pi, relay) {
  /**
   * Returns the mask that puts a result's stub in its place, if it has been archived or now is.
   * @param {Context} ctx
   * @param {ReturnType<typeof compare>[number]} entry
   * @param {Message[]} request
   * @returns {Promise<Mask | undefined>}
   */
  async function archive(ctx, { id, sent, recorded }, request) {
    if (sent?.role !== "toolResult") return undefined;
    if (recorded?.archived && recorded.archived === digestOf(sent)) return recorded;
    const isNew = request.indexOf(sent) > request.findLastIndex((message) => message.role === "assistant");
    if (!relay.exchange.wanted.includes("output") || !(isNew || recorded?.archived)) return undefined;
    const input = { ...sent, input: argumentsOf(request, sent) };
    const text = first(await relay.send(ctx, { type: "output", input }), "replace")?.results?.[sent.toolCallId ?? ""];
    if (!text) return undefined;
    const replacement = { role: sent.role, content: [{ type: "text", text }] };
    return { targetId: id, replacement, archived: digestOf(sent) };
  }

  // This comes after every extension's `context` handler.
  pi.on("context_with_system", async (e, ctx) => {
    let messages = e.messages;
    const masks = [];
    for (const entry of compare(ctx.sessionManager.getBranch(), e.messages)) {
      const stub = await archive(ctx, entry, e.messages);
      const mask = stub ?? newMask(entry);
      if (mask && mask !== entry.recorded) masks.push(mask);
      if (stub) messages = messages.map((m) => (m === entry.sent ? { ...m, ...stub.replacement } : m));
    }
    if (masks.length > 0) pi.appendEntry(masksType, { masks });
    if (!relay.exchange.wanted.includes("step")) return { messages };
    const replace = first(await relay.send(ctx, { type: "step", ...thinkingIn(messages) }), "replace");
    return { messages: replace ? withResultsHidden(messages, replace) : messages };
  });
}

/**
 * @param {Pi} pi
 * @param {Relay} relay
 * @param {Context} started
 */
async function offerTools(pi, relay, started) {
  if (!started.sessionManager.getSessionFile()) return;
  for (const tool of await actionsOf(() => run({ type: "start", cwd: started.cwd }, blockingTimeout))) {
    if (tool.type !== "tool") continue;
    pi.registerTool({
      name: tool.name,
      label: tool.name,
      description: tool.text,
      parameters: tool.schema,
      async execute(_id, input, _signal, _onUpdate, ctx) {
        const actions = await relay.send(ctx, { type: "tool", name: tool.name, input }, backgroundTimeout);
        return { content: [{ type: "text", text: first(actions, "text")?.text ?? noAnswer }], details: {} };
      },
    });
  }
}

/**
 * @param {Pi} pi
 * @param {Relay} relay
 */
function offerCommands(pi, relay) {
  for (const [name, description] of commands) {
    pi.registerCommand(name, {
      description,
      async handler(text, ctx) {
        if (name === "compact-now" || name === "compact-continue") await ctx.waitForIdle();
        const actions = await relay.send(ctx, { type: "command", name, text }, backgroundTimeout);
        ctx.ui.notify(first(actions, "text")?.text ?? noAnswer, "info");
        const content = first(actions, "restore")?.text;
        if (content) pi.sendMessage({ customType: product, content, display: false }, { triggerTurn: false });
        const request = first(actions, "compact");
        if (request) await relay.compactBetweenRuns(ctx, request);
      },
    });
  }
}
