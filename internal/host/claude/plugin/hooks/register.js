// Relays Claude Code's events to should-compact and carries out its actions. The binary decides when to
// compact and with what. This file knows how the client is made to do that, and when it is not safe to.
import { backgroundTimeout, binary, compactionTimeout } from "./binary.js";
import { commands, Exchange, encode, first, noAnswer } from "./exchange.js";
import { lacksItsCheckpoint, lastCall, overheadIn, unread } from "./messages.js";

/** @import { Action, RelayEvent } from "../../../../protocol/protocol.d.ts" */
/** @import { Client, Compaction, Message, On } from "../../client.d.ts" */

const exchange = new Exchange();
/** Settles once the binary has first said which events it wants. */
let started = /** @type {Promise<unknown> | undefined} */ (undefined);
let latestPrompt = "";
let interactive = false;
let inTurn = false;
/** The subagents that are at work. */
const subagents = /** @type {Set<string>} */ (new Set());
/** While the client's window is lowered: what it was, and the timer that puts it back at the latest. */
let lowered = /** @type {{ earlier: string | undefined, timer: { cancel(): void } } | undefined} */ (undefined);
/** Set once a command hook's event has been heard. An administrator's guard hides those, and compactions too. */
let unguarded = false;
/** Set while a compaction that we have started is better called off than answered with a summary. */
let optional = false;
/** The agents whose PreCompact hooks run for a compaction that is to get no summary, with "" for the main one. */
const hookRuns = /** @type {Map<string, { passed: boolean }>} */ (new Map());
/** Counts those runs that need our shell prefix. */
let prefixUsers = 0;
/** The /compact that we have run, until it is over. */
let ownCommand = /** @type {{ idle?: boolean } | undefined} */ (undefined);
/** The agents whose conversation a checkpoint has replaced, after which the client still counts their files as read. */
const replaced = /** @type {Set<string>} */ (new Set());
/** Stops the note that the model is writing, if it is. */
let noteWriter = /** @type {AbortController | undefined} */ (undefined);

const shellPrefix = `${binary} --keep-hook-output`;
const readOnlyTools = /^mcp__plugin_should-compact_context__(recall|get_archived_result|should_compact)$/;

// The client compacts before its next request when this variable puts the context over its threshold.
const lowestWindow = "100000";
const longestLowering = 5000;
const landingTime = 1000;

/** @param {Client} $ */
async function lowerWindow($) {
  const earlier = await $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW");
  lowered = { earlier, timer: $.clock.after(longestLowering, () => giveUpStart($)) };
  await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", lowestWindow);
}

/** @param {Client} $ */
async function restoreWindow($) {
  if (!lowered) return;
  const { earlier, timer } = lowered;
  lowered = undefined;
  optional = false;
  timer.cancel();
  await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", earlier);
}

/**
 * Puts the window back if the client has gone on without compacting.
 * @param {Client} $
 */
async function giveUpStart($) {
  if (!lowered) return;
  await restoreWindow($);
  await relay($, { type: "declined" });
}

/**
 * Asks whether to compact before the next request. A subagent would see the lowered window too.
 * @param {Client} $
 * @param {RelayEvent} event
 */
async function startIfDue($, event) {
  await giveUpStart($);
  const actions = await relay($, { ...event, occupied: event.occupied || subagents.size > 0 });
  const request = first(actions, "compact");
  if (!request?.mid_turn) return;
  optional = Boolean(request.optional);
  await lowerWindow($);
}

/** @param {Client} $ */
async function isOccupied($) {
  const [info, draft] = await Promise.all([$.session.info(), $.prompt.read()]);
  return Boolean(draft.text) || (info.state?.status ?? "idle") !== "idle";
}

/**
 * @param {Client} $
 * @param {RelayEvent} event
 * @param {number} timeoutMs
 */
async function callBinary($, event, timeoutMs) {
  const [info, session, cwd, usage] = await Promise.all([
    $.session.info(),
    $.session.id(),
    $.session.cwd(),
    // The breakdown takes time, and has the threshold.
    $.session.usage(event.type === "step" ? undefined : { breakdown: "summary" }),
  ]);
  const sizes = {
    turn: info.promptId,
    window: usage.context.window,
    threshold: lowered ? undefined : usage.context.breakdown?.autoCompactThreshold,
    overhead: overheadIn(usage.context.breakdown),
    cold: usage.promptCache?.isWarm === false,
  };
  const known = { restricted: !unguarded, session, cwd, interactive, transcript: info.transcriptPath };
  // The sizes are the main conversation's, even in a subagent's hook.
  const stdin = encode("claude", { ...known, ...(event.agent ? {} : sizes), ...event });
  return (await $.process.run([binary, "relay"], { stdin, timeoutMs })).stdout;
}

/**
 * @param {Client} $
 * @returns {import("./exchange.js").Adapter}
 */
function adapter($) {
  return {
    call: (event, timeout) => callBinary($, event, timeout),
    isOccupied: () => isOccupied($),
    complete: async (model, prompt, timeoutMs) => (await $.model.complete({ model, prompt, timeoutMs })).text,
    show(type, text) {
      if (type === "status") $.ui.status(text);
      if (type === "toast") $.ui.toast(text);
      if (type === "log") $.ui.log(text);
    },
    compact: (action) => compact($, action),
    after: (ms, run) => $.clock.after(ms, run),
  };
}

/**
 * @param {Client} $
 * @param {RelayEvent} event
 * @param {number} [timeout]
 */
function relay($, event, timeout) {
  return exchange.send(adapter($), event, timeout);
}

/**
 * @param {Client} $
 * @param {Extract<Action, { type: "compact" }>} action
 */
async function compact($, action) {
  optional = Boolean(action.optional);
  ownCommand = action;
  await $.command.run({ command: "compact", args: action.text }).catch(() => {});
  ownCommand = undefined;
  optional = false;
  await relay($, { type: "compacted" }, backgroundTimeout);
}

/**
 * Reports whether a checkpoint stands, as the user can rewind to before it. One that is very new is given time to land.
 * @param {Client} $
 * @param {string} checkpoint
 */
async function isInConversation($, checkpoint) {
  const isSent = async () =>
    (await $.session.messages({ as: "api" })).some((sent) =>
      sent.content.some(({ text }) => text?.includes(checkpoint)),
    );
  if (await isSent()) return true;
  await new Promise((resolve) => $.clock.after(landingTime, () => resolve(undefined)));
  return isSent();
}

/**
 * Has the model write a note about the conversation as it is now, and gives it that when it comes.
 * @param {Client} $
 * @param {Extract<Action, { type: "note" }>} action
 * @param {string} checkpoint the one that replaces it
 */
async function writeNote($, action, checkpoint) {
  noteWriter = new AbortController();
  const { signal } = noteWriter;
  const request = { from: {}, prompt: action.text, maxTokens: action.max_tokens, timeoutMs: action.ms };
  const [session, info, reply] = await Promise.all([
    $.session.id(),
    $.session.info(),
    $.model.complete(request, { signal }).catch(() => undefined),
  ]);
  const event = { type: "note", name: action.name, text: reply?.text, usage: reply?.usage };
  const actions = await relay($, { ...event, session, transcript: info.transcriptPath });
  const text = first(actions, "restore")?.text;
  if (!text || !(await isInConversation($, checkpoint)) || signal.aborted) return;
  await $.session.append({ message: { type: "user", content: [{ type: "text", text }] } });
}

/**
 * @param {Client} $
 * @param {string} name
 * @param {string} [args]
 */
async function command($, name, args) {
  const actions = await relay($, { type: "command", name, text: args }, backgroundTimeout);
  const request = first(actions, "compact");
  if (request) $.clock.after(0, () => compact($, request)); // it cannot start from inside a hook
  const shown = { text: first(actions, "text")?.text ?? noAnswer, isTextDisplayOnly: true };
  const brought = first(actions, "restore");
  return brought ? { ...shown, context: [brought.text] } : shown;
}

/**
 * Has the client run the PreCompact hooks, which it only does on the way to a summary, and stops it there.
 * @param {Compaction} e
 * @param {(e: Compaction) => Promise<unknown>} next
 * @returns {Promise<unknown>} the client's own result, if one of them vetoed the compaction
 */
async function runHooks(e, next) {
  const run = { passed: false };
  hookRuns.set(e.agentId ?? "", run);
  // At a /compact the terminal would show a veto of ours. There it stops by itself, having nothing to summarise.
  const messages = e.trigger === "auto" ? e.messages : [{ role: "user", text: "(empty)", toolUses: [] }];
  const result = await next({ ...e, messages }).catch(() => undefined);
  hookRuns.delete(e.agentId ?? "");
  return run.passed ? undefined : result;
}

/**
 * Runs some command hooks through the binary, which keeps what they print. The client only gives that to a summary.
 * @template Result
 * @param {Client} $
 * @param {() => Promise<Result>} runThem
 */
async function keepingOutput($, runThem) {
  const prefix = await $.env.get("CLAUDE_CODE_SHELL_PREFIX");
  if (prefix && prefix !== shellPrefix) return runThem();
  prefixUsers++;
  try {
    await $.env.set("CLAUDE_CODE_SHELL_PREFIX", shellPrefix);
    return await runThem();
  } finally {
    prefixUsers--;
    if (prefixUsers === 0) await $.env.set("CLAUDE_CODE_SHELL_PREFIX", undefined);
  }
}

/**
 * Shows other tools a compaction of ours as one of the client's own: unasked at idle, and without our mark.
 * @template {{ trigger: string, agent_id?: string }} Payload
 * @param {Payload} e
 * @returns {Payload}
 */
function asStock(e) {
  if (!ownCommand || e.agent_id) return e;
  const unmarked = "custom_instructions" in e ? { ...e, custom_instructions: null } : e;
  return ownCommand.idle ? { ...unmarked, trigger: "auto" } : unmarked;
}

/**
 * Answers a compaction, of the main conversation or of a subagent.
 * @param {Client} $
 * @param {Compaction} e
 * @param {(e: Compaction) => Promise<unknown>} next
 * @param {boolean} mayCallOff
 */
async function answerCompaction($, e, next, mayCallOff) {
  const agent = e.agentId;
  const event = { type: "compacting", agent, name: e.trigger, text: e.instructions, last_call: lastCall(e.messages) };
  const actions = await exchange.ask(adapter($), event, compactionTimeout);
  const conversation = first(actions, "conversation");
  // What is said of a compaction waits until other hooks have let it through.
  const tell = () => exchange.carryOut(adapter($), actions);
  if (first(actions, "skip")) {
    await tell();
    return { skip: "should-compact needs no summary" };
  }
  if (!conversation?.text) {
    await relay($, { type: "declined", agent, name: "failed" });
    if (!mayCallOff) return next(e);
    $.ui.toast("A compaction was called off, as should-compact did not answer it. The client keeps its own timing.");
    return { skip: "should-compact did not answer" };
  }
  const checkpoint = { role: "user", text: conversation.text, toolUses: [] };
  if (conversation.after_summary) {
    const result = /** @type {{ messages?: Message[] }} */ (await next(e));
    return result.messages ? { ...result, messages: result.messages.toSpliced(1, 0, checkpoint) } : result;
  }
  const vetoed = await runHooks(e, next);
  if (vetoed) {
    await relay($, { type: "declined", agent, name: "vetoed" });
    return vetoed;
  }
  const amended = await relay($, { type: "hooked", agent, text: checkpoint.text });
  checkpoint.text = first(amended, "conversation")?.text ?? checkpoint.text;
  replaced.add(agent ?? "");
  await tell();
  const note = first(actions, "note");
  if (note && (interactive || e.trigger === "auto")) writeNote($, note, checkpoint.text).catch(() => {});
  return { messages: [checkpoint, ...(e.trigger === "auto" ? unread(e.messages, conversation.hand_back) : [])] };
}

/**
 * Returns a checkpoint, if the user has taken the conversation's own away by rewinding to it.
 * @param {Client} $
 */
async function checkpointAfterRewind($) {
  if (inTurn || !lacksItsCheckpoint(await $.session.messages({ as: "api", last: 2 }))) return undefined;
  // The terminal still has what came before that compaction, which tells it from a later one.
  const last_call = (await $.session.messages({ last: 50 })).flatMap((m) => m.toolUses).at(-1)?.tool_use_id;
  const actions = await relay($, { type: "rewound", last_call }, compactionTimeout);
  return first(actions, "restore")?.text;
}

/**
 * Says how to get the binary, once for each time that it goes missing.
 * @param {Client} $
 * @param {boolean} answered whether it has just been heard from
 */
async function tellIfMissing($, answered) {
  // Nobody may have read what a headless run said.
  const key = interactive ? "told in a terminal" : "told in a headless run";
  const probe = () => $.process.run([binary, "--version"], { stdin: "", timeoutMs: backgroundTimeout });
  const missing = !answered && (await probe().catch(() => undefined))?.exitCode !== 0;
  if (missing === Boolean(await $.store.get(key))) return;
  await $.store.set(key, missing);
  if (!missing) return;
  $.ui.log(
    `The program \`${binary}\` was not found, so Claude Code compacts as usual. To get it, run \`go install .\` ` +
      "in a checkout of should-compact, or put the binary from a release on the PATH.",
  );
}

/** @param {On} on */
export function register(on) {
  on("session.start", async ($, e, next) => {
    interactive = e.isInteractive;
    for (const [name, description] of commands) await $.command.register({ name, description });
    const starting = relay($, { type: "start" });
    started = starting.then((actions) => tellIfMissing($, actions.length > 0)).catch(() => {});
    return next(e);
  });

  // This also comes at /clear. A note belongs to one conversation.
  on("session.end", async (_$, e, next) => {
    noteWriter?.abort();
    return next(e);
  });

  on("prompt.submit", async ($, e, next) => {
    latestPrompt = e.text;
    exchange.moveOn();
    const checkpoint = await checkpointAfterRewind($);
    return next(checkpoint ? { ...e, context: [...(e.context ?? []), checkpoint] } : e);
  });

  // These two come after the command hooks, so that no process is started with the window lowered.
  on("classic.UserPromptSubmit", async ($, e, next) => {
    const result = await next(e);
    await started;
    unguarded = true;
    if (!e.agent_id && !inTurn && exchange.wanted.includes("prompt"))
      await startIfDue($, { type: "prompt", text: e.prompt });
    return result;
  });

  on("classic.PostToolBatch", async ($, e, next) => {
    const result = await next(e);
    if (e.agent_id || !exchange.wanted.includes("result")) return result;
    const { context } = await $.session.usage();
    // No text is denser than two characters to a token.
    const atMost = (context.tokens ?? 0) + JSON.stringify(e.tool_calls).length / 2;
    // A subagent that has just been launched has yet to take the step by which it is known.
    const occupied = e.tool_calls.some((call) => ["Agent", "Task", "Workflow"].includes(call.tool_name));
    if (atMost >= exchange.resultsFrom) await startIfDue($, { type: "result", occupied });
    return result;
  });

  on("turn.step", async function* ($, e, next) {
    await started;
    if (e.agentId) subagents.add(e.agentId);
    else {
      inTurn = true;
      await giveUpStart($);
    }
    if (e.agentId || !exchange.wanted.includes("step")) return yield* next(e);
    const actions = await relay($, { type: "step", turn: e.turnId, model: e.model, text: latestPrompt });
    const choice = first(actions, "model");
    return yield* next(choice ? { ...e, model: choice.name } : e);
  });

  on("turn.complete", async ($, e, next) => {
    const result = await next(e);
    if (e.agentId) {
      subagents.delete(e.agentId);
      return result;
    }
    inTurn = false;
    // A headless client would wait for the note before it exits, and gives no sign that it is about to.
    if (!interactive) noteWriter?.abort();
    await giveUpStart($);
    await relay($, { type: "turn_end", unfinished: e.reason !== "answer" });
    return result;
  });

  on("session.compact", async ($, e, next) => {
    await started;
    if (lowered && (e.agentId || e.trigger === "precompute")) return { skip: "should-compact did not ask for this" };
    if (!e.agentId && e.trigger !== "precompute") noteWriter?.abort();
    const mayCallOff = !e.agentId && optional && (Boolean(lowered) || Boolean(e.instructions));
    await restoreWindow($);
    return exchange.wanted.includes("compacting") ? answerCompaction($, e, next, mayCallOff) : next(e);
  });

  on("classic.PreCompact", async ($, e, next) => {
    const run = hookRuns.get(e.agent_id ?? "");
    if (!run) return next(asStock(e));
    const result = /** @type {{ block?: string }} */ (await keepingOutput($, () => next(asStock(e))));
    run.passed = result.block === undefined;
    return run.passed && e.trigger === "auto" ? { ...result, block: "should-compact needs no summary" } : result;
  });

  on("classic.PostCompact", async (_$, e, next) => next(asStock(e)));

  on("tool.call", { tool: "Write" }, async ($, e, next) => {
    if (!replaced.has(e.agentId ?? "")) return next(e);
    const actions = await relay($, { type: "write", agent: e.agentId, text: e.file_path, last_call: e.tool_use_id });
    const refusal = first(actions, "refuse");
    return refusal ? { deny: refusal.text } : next(e);
  });

  // A plugin from a marketplace has no entry in the settings that allows these, and all three only read.
  // A rule or a hook that asks for them, or denies them, still holds.
  on("tool.check", { tool: readOnlyTools }, async ($, e, next) => {
    const verdict = await next(e);
    const unruled = verdict.decision === "ask" && !verdict.rule && !verdict.hook && !verdict.plugin;
    return unruled && !(await $.env.get("SHOULD_COMPACT_INSTALL")) ? { decision: "allow" } : verdict;
  });

  // The terminal would draw all of a checkpoint, as if the user had typed it.
  on("ui.render", { component: "UserMessage" }, async (_$, e, next) => {
    if (e.props.isExpanded || !e.props.text.startsWith("<checkpoint>")) return next(e);
    const text = "should-compact kept the work so far in a checkpoint (ctrl+o shows it)";
    return next({ ...e, props: { ...e.props, text } });
  });

  on("command.run", { command: "compact-status" }, async ($) => command($, "compact-status"));
  on("command.run", { command: "compact-now" }, async ($) => command($, "compact-now"));
  on("command.run", { command: "compact-pin" }, async ($, e) => command($, "compact-pin", e.args));
  on("command.run", { command: "compact-continue" }, async ($, e) => command($, "compact-continue", e.args));
}
