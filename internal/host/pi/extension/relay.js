// Calls the binary, and carries out the actions that need no handler of pi's.
// A binary that is missing, slow or failing gives no actions.
import { execFile } from "node:child_process";
import { backgroundTimeout, binary, blockingTimeout } from "./binary.js";

/** @import { Action, RelayEvent } from "../../../protocol/protocol.d.ts" */
/** @import { Context, Model, Pi } from "../client.d.ts" */

export const product = "should-compact";

/** pi's own default for how far short of the window it compacts. */
const usualReserve = 16_384;
const longestAnswer = 4000;

/**
 * @param {RelayEvent} event
 * @param {number} timeout
 * @returns {Promise<Action[]>}
 */
export function run(event, timeout) {
  return new Promise((resolve, reject) => {
    const options = { timeout, killSignal: /** @type {const} */ ("SIGKILL"), maxBuffer: Infinity };
    const child = execFile(binary, ["relay"], options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on("error", reject).end(JSON.stringify({ protocol: 1, host: "pi", ...event }));
  })
    .then((stdout) => [...JSON.parse(stdout).actions])
    .catch(() => []);
}

/**
 * @template {Action["type"]} Type
 * @param {Action[]} actions
 * @param {Type} type
 */
export function first(actions, type) {
  return /** @type {(Action & { type: Type }) | undefined} */ (actions.find((action) => action.type === type));
}

/** @param {Model | undefined} model */
export const nameOf = (model) => (model ? `${model.provider}/${model.id}` : "");

/**
 * @param {Context} ctx
 * @param {string} name
 */
export const modelNamed = (ctx, name) => ctx.modelRegistry.getAvailable().find((model) => nameOf(model) === name);

export class Relay {
  /** The optional events that the binary wants, and the size of context under which it wants no result. */
  wanted = /** @type {string[]} */ ([]);
  resultsFrom = 0;
  /** Changes with each run, so that an answer from before it can be told apart. */
  turn = crypto.randomUUID();
  /** Set while pi shows a dialog. */
  dialogOpen = false;
  /** The compaction that we have started between two runs, until it is over. */
  request = /** @type {{ idle?: boolean, optional?: boolean } | undefined} */ (undefined);
  timer = /** @type {NodeJS.Timeout | undefined} */ (undefined);
  /** Ends the calls to models when the session does. */
  closed = new AbortController();

  /** @param {Pi} pi */
  constructor(pi) {
    this.pi = pi;
  }

  /** Notes that the session is no longer at the point where it went idle. */
  moveOn() {
    this.turn = crypto.randomUUID();
    clearTimeout(this.timer);
  }

  /**
   * @param {Context} ctx
   * @param {string} turn the one at which the session went idle
   */
  isOccupied(ctx, turn) {
    const busy = !ctx.isIdle() || ctx.hasPendingMessages() || this.dialogOpen;
    return busy || turn !== this.turn || Boolean(ctx.ui.getEditorText());
  }

  /**
   * Returns what every event says of the session.
   * @param {Context} ctx
   */
  describe(ctx) {
    const model = nameOf(ctx.model);
    // A virtual model has none of its own, and takes that of the model which last answered.
    const window = ctx.model?.contextWindow || (ctx.getContextUsage()?.contextWindow ?? 0);
    const { compaction } = this.pi.getSettings();
    const reserve = compaction?.modelOverrides?.[model]?.reserveTokens ?? compaction?.reserveTokens ?? usualReserve;
    return {
      can: ["replace", "start", "hand_back", "consult"],
      session: ctx.sessionManager.getSessionId(),
      transcript: ctx.sessionManager.getSessionFile(),
      leaf: ctx.sessionManager.getLeafId() ?? "root",
      cwd: ctx.cwd,
      turn: this.turn,
      model,
      window,
      threshold: Math.max(window - reserve, 0),
      windows: Object.fromEntries(ctx.modelRegistry.getAvailable().map((m) => [nameOf(m), m.contextWindow])),
    };
  }

  /**
   * Sends an event, and returns all the actions of the reply.
   * @param {Context} ctx
   * @param {RelayEvent} event
   * @returns {Promise<Action[]>}
   */
  async send(ctx, event, timeout = blockingTimeout) {
    const known = this.describe(ctx);
    if (!known.transcript) return []; // with --no-session there is nothing to read
    const actions = await run({ ...known, ...event }, timeout);
    for (const action of actions) this.act(ctx, action, known.turn);
    const question = first(actions, "consult");
    if (!question) return actions;
    const opinion = await this.firstAnswer(ctx, question);
    const atIdle = event.type === "timer" || event.type === "answer";
    const occupied = atIdle && this.isOccupied(ctx, known.turn);
    const again = { ...event, consulted: question.name, opinion, occupied };
    return [...(await this.send(ctx, again, timeout + question.ms)), ...actions];
  }

  /**
   * @param {Context} ctx
   * @param {Action} action
   * @param {string} turn the one in which the event was sent
   */
  act(ctx, action, turn) {
    if (action.type === "listen") {
      this.wanted = action.events ?? [];
      this.resultsFrom = action.from ?? 0;
    }
    if (action.type === "status") ctx.ui.setStatus(product, action.text);
    if (action.type === "toast") ctx.ui.notify(action.text, "info");
    // Nobody waits for these three. They throw if the session has been replaced meanwhile.
    if (action.type === "timer" && turn === this.turn) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.sendAtIdle(ctx, { type: "timer" }, turn).catch(() => {}), action.ms).unref();
    }
    if (action.type === "ask") {
      this.firstAnswer(ctx, action)
        .then((text) => this.sendAtIdle(ctx, { type: "answer", name: action.name, text }, turn))
        .catch(() => {});
    }
    if (action.type === "compact" && action.idle) this.compactIfStillIdle(ctx, action, turn).catch(() => {});
  }

  /**
   * @param {Context} ctx
   * @param {RelayEvent} event
   * @param {string} turn
   */
  async sendAtIdle(ctx, event, turn) {
    await this.send(ctx, { ...event, occupied: this.isOccupied(ctx, turn) }, backgroundTimeout);
  }

  /**
   * @param {Context} ctx
   * @param {Extract<Action, { type: "compact" }>} action
   * @param {string} turn
   */
  async compactIfStillIdle(ctx, action, turn) {
    if (this.isOccupied(ctx, turn)) await this.send(ctx, { type: "declined" });
    else await this.compactBetweenRuns(ctx, action);
  }

  /**
   * Has pi compact. During a run that would abort it.
   * @param {Context} ctx
   * @param {Extract<Action, { type: "compact" }>} action
   */
  async compactBetweenRuns(ctx, action) {
    if (!ctx.isIdle()) {
      await this.send(ctx, { type: "declined" });
      return;
    }
    this.request = action;
    const compacted = await new Promise((resolve) =>
      ctx.compact({ customInstructions: action.text, onComplete: () => resolve(true), onError: () => resolve(false) }),
    );
    this.request = undefined;
    if (!compacted) await this.send(ctx, { type: "declined", name: "failed" });
  }

  /**
   * Tries each model until one answers.
   * @param {Context} ctx
   * @param {{ text?: string, models?: string[], ms: number }} question
   */
  async firstAnswer(ctx, { text = "", models = [], ms }) {
    const request = { messages: [{ role: "user", content: [{ type: "text", text }], timestamp: Date.now() }] };
    for (const model of models.flatMap((name) => modelNamed(ctx, name) ?? [])) {
      const options = {
        maxTokens: longestAnswer,
        signal: AbortSignal.any([AbortSignal.timeout(ms), this.closed.signal, ctx.signal ?? this.closed.signal]),
      };
      const reply = await ctx.modelRegistry.complete(model, request, options).catch(() => undefined);
      const answer = reply?.content.map((block) => block.text ?? "").join("");
      if (answer) return answer;
    }
    return "";
  }
}
