// Adapts the exchange with the binary to both versions of OpenCode. A throw would end the user's turn, so nothing may.
import { backgroundTimeout, binary, blockingTimeout, compactionTimeout, recentMessages } from "./binary.js";
import { actionsOf, attempt, Exchange, encode, first, noAnswer } from "./exchange.js";
import { after, runRelay } from "./node.js";

/** @import { Action, RelayEvent } from "../../../../protocol/protocol.d.ts" */
/** @import { Limit, SessionInfo, Stored } from "../../client.d.ts" */

/**
 * What one version of OpenCode does its own way.
 * @typedef {object} Host
 * @property {string} cwd
 * @property {number} major
 * @property {(session: string, limit: number | undefined) => Promise<Stored[] | undefined>} messages
 * @property {(session: string) => Promise<SessionInfo>} info
 * @property {() => Promise<Record<string, number>>} windows
 * @property {(session: string, action: Extract<Action, { type: "compact" }>, model: string) => Promise<unknown>} compact
 * @property {(session: string, model: string, prompt: string) => Promise<string>} ask
 * @property {(session: string, type: string, text: string) => Promise<unknown>} show
 */

/**
 * @typedef {object} Watched
 * @property {string} model
 * @property {boolean} synced
 * @property {boolean} busy
 * @property {boolean} [justCompacted] set until a call has followed a compaction, as a step may have to build its checkpoint
 * @property {Exchange} exchange
 * @property {Map<string, Stored>} spoken the prompts and compactions, whose secrets the binary's copy lacks
 * @property {{ name: string, text: string }} [live] the checkpoint that requests carry, with its secrets
 */

/** How the server half of version 2 reaches the terminal. */
export const channel = { id: "should-compact", methods: {}, events: { show: { schema: { type: "object" } } } };

/**
 * @param {RelayEvent} event
 */
export const run = (event, timeout = backgroundTimeout) =>
  actionsOf(() => runRelay(binary, encode("opencode", event), timeout));

/**
 * Wraps a hook so that it cannot throw.
 * @template {unknown[]} Args
 * @param {(...args: Args) => Promise<unknown>} hook
 * @returns {(...args: Args) => Promise<void>}
 */
export function safely(hook) {
  return async (...args) => {
    await attempt(() => hook(...args));
  };
}

/** Splits "provider/model". @param {string} name */
export function split(name) {
  const [providerID = "", ...rest] = name.split("/");
  return { providerID, id: rest.join("/") };
}

/**
 * The size at which the host compacts follows the limit on input, where a model has one.
 * @param {Limit} limit
 */
export function windowOf({ context, input }) {
  return input ? Math.min(context, input) : context;
}

/** @param {Stored} message */
const idOf = (message) => (message.info ?? message).id ?? "";

/** The data of an attached file would make an event very large. @param {Stored} message @returns {Stored} */
const withoutFiles = (message) =>
  JSON.parse(JSON.stringify(message, (key, value) => (key === "data" || isDataURL(key, value) ? undefined : value)));

/** @type {(key: string, value: unknown) => boolean} */
const isDataURL = (key, value) => key !== "text" && typeof value === "string" && value.startsWith("data:");

/** @param {Stored} message */
const isSpoken = (message) => ["user", "compaction"].includes(message.info?.role ?? message.type ?? "");

export class Relay {
  /** The sessions that this instance has had a hook for. @type {Map<string, Watched>} */
  sessions = new Map();
  /** Sessions that were deleted, whose state a late event must not bring back. @type {Set<string>} */
  deleted = new Set();
  /** The calls of the binary that are under way. @type {Set<Promise<unknown>>} */
  running = new Set();

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
  }

  /** @param {string} session */
  watch(session) {
    /** @type {Watched} */
    const watched = this.sessions.get(session) ?? {
      model: "",
      synced: false,
      busy: false,
      exchange: new Exchange(),
      spoken: new Map(),
    };
    this.sessions.set(session, watched);
    return watched;
  }

  /** The tools that the binary offers. */
  async tools() {
    const actions = await run({ type: "start", cwd: this.host.cwd }, blockingTimeout);
    return actions.filter((action) => action.type === "tool");
  }

  /**
   * @param {string} session
   * @param {string} name
   * @param {unknown} input
   */
  async callTool(session, name, input) {
    const actions = await this.send(session, { type: "tool", name, input }, backgroundTimeout);
    return first(actions, "text")?.text ?? noAnswer;
  }

  /**
   * @param {string} session
   * @param {RelayEvent} event
   */
  prompt(session, event) {
    const watched = this.watch(session);
    watched.busy = true;
    watched.exchange.moveOn();
    return this.send(session, event);
  }

  /**
   * @param {string} session
   * @param {string[]} [running] the command line of each background job
   */
  idle(session, running) {
    this.watch(session).busy = false;
    return this.send(session, { type: "turn_end", running });
  }

  /**
   * Reports a request that is about to be made, for a step or for a summary.
   * @param {string} session
   * @param {RelayEvent} event
   */
  request(session, event) {
    const watched = this.watch(session);
    if (event.type === "compacting") watched.justCompacted = true;
    const mayBuild = watched.justCompacted || !watched.synced;
    return this.send(session, event, mayBuild ? compactionTimeout : blockingTimeout);
  }

  /**
   * Returns the checkpoint that a request is to carry, if any.
   * @param {string} session
   * @param {Action[]} actions
   */
  async restoration(session, actions) {
    const saved = first(actions, "restore");
    const watched = this.watch(session);
    if (!saved?.name) return saved?.text;
    if (watched.live?.name !== saved.name) {
      const rebuilt = first(await this.send(session, { type: "restoring" }, compactionTimeout), "restore");
      watched.live = { name: saved.name, text: rebuilt?.text ?? saved.text };
    }
    return watched.live.text;
  }

  /** @param {string} session */
  async forget(session) {
    this.sessions.get(session)?.exchange.moveOn();
    this.sessions.delete(session);
    this.deleted.add(session);
    await Promise.all(this.running);
    await run({ type: "deleted", session, cwd: this.host.cwd });
  }

  /**
   * Sends an event, carries out the actions that need no hook, and returns them all.
   * @param {string} session
   * @param {RelayEvent} event
   */
  async send(session, event, timeout = blockingTimeout) {
    const watched = this.watch(session);
    watched.model = event.model || watched.model;
    if (event.type === "result") watched.justCompacted = false;
    /** @type {import("./exchange.js").Adapter} */
    const adapter = {
      call: (sent, ms) => this.call(session, sent, ms),
      isOccupied: () => watched.busy,
      complete: (model, prompt, ms) =>
        Promise.race([this.host.ask(session, model, prompt), new Promise((resolve) => after(ms, () => resolve("")))]),
      show: (type, text) => this.host.show(session, type, text),
      compact: (action) => this.host.compact(session, action, watched.model),
      after,
    };
    const actions = await watched.exchange.send(adapter, event, timeout);
    const request = first(actions, "compact");
    if (request && !request.idle) await attempt(() => adapter.compact(request));
    return actions;
  }

  /**
   * Runs the binary with an event and the session's latest messages.
   * @param {string} session
   * @param {RelayEvent} event
   * @param {number} timeout
   */
  async call(session, event, timeout) {
    const watched = this.watch(session);
    const [stored = [], { parentID, revert }, windows] = await Promise.all([
      this.host.messages(session, watched.synced ? recentMessages : undefined),
      this.host.info(session),
      this.host.windows(),
    ]);
    if (this.deleted.has(session)) return "";
    // What an undo has taken back stays listed until the next prompt.
    const undone = stored.findIndex((message) => revert && idOf(message) === revert.messageID);
    const messages = undone < 0 ? stored : stored.slice(0, undone);
    for (const message of messages.filter(isSpoken)) watched.spoken.set(idOf(message), withoutFiles(message));
    const needsSecrets = event.type === "compacting" || event.type === "restoring";
    const earlier = needsSecrets ? [...watched.spoken.values()] : undefined;
    const { cwd, major } = this.host;
    const { model } = watched;
    const known = {
      session,
      cwd,
      major,
      messages,
      earlier,
      parent: parentID,
      windows,
      window: windows[model],
    };
    const call = attempt(() => runRelay(binary, encode("opencode", { ...known, ...event, model }), timeout));
    this.running.add(call);
    const reply = await call;
    this.running.delete(call);
    // Only now, or an event that overtook this one would have its few messages copied ahead of the rest.
    watched.synced = true;
    return reply ?? "";
  }
}
