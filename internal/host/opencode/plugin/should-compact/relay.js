// What both versions share: calling the binary, and carrying out its actions.
// Every rule is in the binary. A throw here would end the user's turn, so
// nothing may throw, and a binary that is missing or slow gives no actions.
import { execFile } from "node:child_process";
import { backgroundTimeout, binary, blockingTimeout, compactionTimeout, recentMessages } from "./binary.js";

/** @import { Action, RelayEvent } from "../../../../protocol/protocol.d.ts" */
/** @import { Limit, SessionInfo, Stored } from "../../client.d.ts" */

/**
 * What one version of OpenCode does its own way.
 * @typedef {object} Host
 * @property {string} cwd
 * @property {string[]} can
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
 * @property {NodeJS.Timeout} [timer]
 * @property {object} turn
 * @property {Map<string, Stored>} spoken the prompts and compactions, whose secrets the binary's copy lacks
 * @property {{ name: string, text: string }} [live] the checkpoint that requests carry, with its secrets
 */

/** How the server half of version 2 reaches the terminal. */
export const channel = { id: "should-compact", methods: {}, events: { show: { schema: { type: "object" } } } };

/**
 * @param {RelayEvent} event
 * @param {number} timeout
 * @returns {Promise<Action[]>}
 */
export function run(event, timeout = backgroundTimeout) {
  return new Promise((resolve, reject) => {
    const options = { timeout, killSignal: /** @type {const} */ ("SIGKILL"), maxBuffer: Infinity };
    const child = execFile(binary, ["relay"], options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on("error", reject).end(JSON.stringify({ protocol: 1, host: "opencode", ...event }));
  })
    .then((stdout) => JSON.parse(stdout).actions ?? [])
    .catch(() => []);
}

/**
 * Wraps a hook so that it cannot throw.
 * @template {unknown[]} Args
 * @param {(...args: Args) => Promise<unknown>} hook
 * @returns {(...args: Args) => Promise<void>}
 */
export function safely(hook) {
  return async (...args) => {
    try {
      await hook(...args);
    } catch {}
  };
}

/**
 * @template {Action["type"]} Type
 * @param {Action[]} actions
 * @param {Type} type
 */
export function first(actions, type) {
  return /** @type {(Action & { type: Type }) | undefined} */ (actions.find((action) => action.type === type));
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
      turn: {},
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
    return first(actions, "text")?.text ?? `${binary} did not answer.`;
  }

  /**
   * @param {string} session
   * @param {RelayEvent} event
   */
  prompt(session, event) {
    const watched = Object.assign(this.watch(session), { turn: {}, busy: true });
    clearTimeout(watched.timer);
    return this.send(session, event);
  }

  /**
   * @param {string} session
   * @param {boolean} busy whether background work goes on
   */
  idle(session, busy) {
    this.watch(session).busy = busy;
    return this.send(session, { type: "turn_end" });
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
    clearTimeout(this.sessions.get(session)?.timer);
    this.sessions.delete(session);
    this.deleted.add(session);
    await Promise.all(this.running);
    await run({ type: "deleted", session, cwd: this.host.cwd });
  }

  /**
   * Sends an event, carries out the actions that need no hook, and returns them all.
   * @param {string} session
   * @param {RelayEvent} event
   * @returns {Promise<Action[]>}
   */
  async send(session, event, timeout = blockingTimeout) {
    try {
      const watched = this.watch(session);
      const { turn, synced } = watched;
      watched.model = event.model || watched.model;
      if (event.type === "result") watched.justCompacted = false;
      const [stored = [], { parentID, revert }, windows] = await Promise.all([
        this.host.messages(session, synced ? recentMessages : undefined),
        this.host.info(session),
        this.host.windows(),
      ]);
      const { model } = watched;
      const subagent = Boolean(parentID);
      // What an undo has taken back stays listed until the next prompt.
      const undone = stored.findIndex((message) => revert && idOf(message) === revert.messageID);
      const messages = undone < 0 ? stored : stored.slice(0, undone);
      for (const message of messages.filter(isSpoken)) watched.spoken.set(idOf(message), withoutFiles(message));
      const needsSecrets = event.type === "compacting" || event.type === "restoring";
      const known = {
        earlier: needsSecrets ? [...watched.spoken.values()] : undefined,
        session,
        cwd: this.host.cwd,
        can: this.host.can,
        messages,
        subagent,
        windows,
        window: windows[model],
      };
      if (this.deleted.has(session)) return [];
      const call = run({ ...known, ...event, model }, timeout);
      this.running.add(call);
      const actions = await call;
      this.running.delete(call);
      // Only now, or an event that overtook this one would have its few messages copied ahead of the rest.
      watched.synced = true;
      for (const action of actions) await safely(() => this.act(session, action, turn))();
      const question = first(actions, "consult");
      if (!question) return actions;
      const opinion = await this.ask(session, question);
      const atIdle = event.type === "timer" || event.type === "answer";
      const occupied = watched.turn !== turn || (atIdle && watched.busy);
      const again = { ...event, consulted: question.name, opinion, occupied };
      return [...(await this.send(session, again, timeout + question.ms)), ...actions];
    } catch {
      return [];
    }
  }

  /**
   * @param {string} session
   * @param {Action} action
   * @param {object} turn stands for the latest prompt when the event was sent
   */
  async act(session, action, turn) {
    const watched = this.watch(session);
    const overtaken = () => watched.turn !== turn || watched.busy;
    if (action.type === "status" || action.type === "toast") await this.host.show(session, action.type, action.text);
    if (action.type === "timer" && watched.turn === turn) {
      clearTimeout(watched.timer);
      const fire = () => this.send(session, { type: "timer", occupied: overtaken() }, backgroundTimeout);
      watched.timer = setTimeout(fire, action.ms).unref();
    }
    if (action.type === "compact") {
      if (action.idle && overtaken()) await this.send(session, { type: "declined" });
      else await this.host.compact(session, action, watched.model);
    }
    if (action.type === "ask") {
      // Not awaited: the turn must not wait for a model.
      this.ask(session, action).then((text) =>
        this.send(session, { type: "answer", name: action.name, text, occupied: overtaken() }, backgroundTimeout),
      );
    }
  }

  /**
   * @param {string} session
   * @param {{ text?: string, models?: string[], ms: number }} question
   * @returns {Promise<string>} the answer of the first model that gives one
   */
  async ask(session, { text: prompt = "", models = [], ms }) {
    for (const model of models) {
      const late = new Promise((resolve) => setTimeout(resolve, ms, "").unref());
      const text = await Promise.race([this.host.ask(session, model, prompt), late]).catch(() => "");
      if (text) return text;
    }
    return "";
  }
}
