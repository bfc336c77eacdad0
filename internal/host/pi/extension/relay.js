// Adapts the exchange with the binary to pi.
import { binary } from "./binary.js";
import { Exchange, encode } from "./exchange.js";
import { after, runRelay } from "./node.js";

/** @import { Action, RelayEvent } from "../../../protocol/protocol.d.ts" */
/** @import { Context, Model, Pi } from "../client.d.ts" */

export const product = "should-compact";

/** pi's own default for how far short of the window it compacts. */
const usualReserve = 16_384;
const longestAnswer = 4000;

/**
 * @param {RelayEvent} event
 * @param {number} timeout
 */
export const run = (event, timeout) => runRelay(binary, encode("pi", event), timeout);

/** @param {Model | undefined} model */
export const nameOf = (model) => (model ? `${model.provider}/${model.id}` : "");

/**
 * @param {Context} ctx
 * @param {string} name
 */
export const modelNamed = (ctx, name) => ctx.modelRegistry.getAvailable().find((model) => nameOf(model) === name);

export class Relay {
  exchange = new Exchange();
  /** Tells this process's turns from those of the next. */
  id = crypto.randomUUID();
  /** Set while pi shows a dialog. */
  dialogOpen = false;
  /** The compaction that we have started between two runs, until it is over. */
  request = /** @type {{ idle?: boolean, optional?: boolean } | undefined} */ (undefined);
  /** Ends the calls to models when the session does. */
  closed = new AbortController();

  /** @param {Pi} pi */
  constructor(pi) {
    this.pi = pi;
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
      session: ctx.sessionManager.getSessionId(),
      transcript: ctx.sessionManager.getSessionFile(),
      leaf: ctx.sessionManager.getLeafId() ?? "root",
      cwd: ctx.cwd,
      turn: `${this.id}-${this.exchange.turn}`,
      model,
      window,
      threshold: Math.max(window - reserve, 0),
      windows: Object.fromEntries(ctx.modelRegistry.getAvailable().map((m) => [nameOf(m), m.contextWindow])),
    };
  }

  /**
   * @param {Context} ctx
   * @param {RelayEvent} event
   * @param {number} [timeout]
   */
  async send(ctx, event, timeout) {
    if (!ctx.sessionManager.getSessionFile()) return []; // with --no-session there is nothing to read
    /** @type {import("./exchange.js").Adapter} */
    const adapter = {
      call: (sent, ms) => run({ ...this.describe(ctx), ...sent }, ms),
      isOccupied: () => !ctx.isIdle() || ctx.hasPendingMessages() || this.dialogOpen || Boolean(ctx.ui.getEditorText()),
      complete: (model, prompt, ms) => this.complete(ctx, model, prompt, ms),
      show: (type, text) => (type === "status" ? ctx.ui.setStatus(product, text) : ctx.ui.notify(text, "info")),
      compact: (action) => this.compactBetweenRuns(ctx, action),
      after,
    };
    return this.exchange.send(adapter, event, timeout);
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
   * @param {Context} ctx
   * @param {string} name
   * @param {string} text
   * @param {number} ms
   */
  async complete(ctx, name, text, ms) {
    const model = modelNamed(ctx, name);
    if (!model) return undefined;
    const request = { messages: [{ role: "user", content: [{ type: "text", text }], timestamp: Date.now() }] };
    const signal = AbortSignal.any([AbortSignal.timeout(ms), this.closed.signal, ctx.signal ?? this.closed.signal]);
    const reply = await ctx.modelRegistry.complete(model, request, { maxTokens: longestAnswer, signal });
    return reply.content.map((block) => block.text ?? "").join("");
  }
}
