// How all three plugins talk to the binary. This file is here because the marketplace serves this folder as it is,
// and install copies it into the other two. A binary that is missing, slow or failing gives no actions.
import { backgroundTimeout, binary, blockingTimeout, revision } from "./binary.js";

/** @import { Action, RelayEvent } from "../../../../protocol/protocol.d.ts" */

/**
 * What each client does in its own way. Any of these may throw.
 * @typedef {object} Adapter
 * @property {(event: RelayEvent, timeout: number) => Promise<string>} call adds what it knows, and runs the binary
 * @property {() => boolean | Promise<boolean>} isOccupied reports whether the user or the client is doing something
 * @property {(model: string, prompt: string, ms: number) => Promise<string | undefined>} complete asks a model
 * @property {(type: "status" | "toast" | "log", text: string) => unknown} show
 * @property {(action: Action & { type: "compact" }) => Promise<unknown>} compact starts a compaction at idle
 * @property {(ms: number, run: () => unknown) => { cancel(): void }} after
 */

export const noAnswer = `${binary} did not answer. Run \`should-compact doctor\`.`;

/** The commands that the user gets, with their descriptions. */
export const commands = Object.entries({
  "compact-status": "Show whether this is a good time to compact",
  "compact-now": "Compact now, carrying a checkpoint across",
  "compact-pin": "Keep a fact in every later checkpoint",
  "compact-continue": "Bring the work of an earlier session into this one",
});

/**
 * @param {string} host
 * @param {RelayEvent} event
 */
export const encode = (host, event) => JSON.stringify({ protocol: 1, revision, host, ...event });

/**
 * @param {() => Promise<string>} call
 * @returns {Promise<Action[]>}
 */
export async function actionsOf(call) {
  try {
    return [...JSON.parse(await call()).actions];
  } catch {
    return [];
  }
}

/**
 * @template {Action["type"]} Type
 * @param {Action[]} actions
 * @param {Type} type
 */
export function first(actions, type) {
  return /** @type {(Action & { type: Type }) | undefined} */ (actions.find((action) => action.type === type));
}

/**
 * Runs something whose failure must not reach the client.
 * @template Result
 * @param {() => Result} run
 */
export async function attempt(run) {
  try {
    return await run();
  } catch {
    return undefined;
  }
}

/**
 * Tries each model until one answers.
 * @param {Adapter} client
 * @param {{ text?: string, models?: string[], ms: number }} question
 */
async function firstAnswer(client, { text = "", models = [], ms }) {
  for (const model of models) {
    const answer = await attempt(() => client.complete(model, text, ms));
    if (answer) return answer;
  }
  return "";
}

/** One session's exchange with the binary. */
export class Exchange {
  /** The optional events that the binary wants. Until it has said, a prompt is another chance to ask. */
  wanted = ["prompt"];
  /** The size of context under which it wants no result. */
  resultsFrom = 0;
  /** Counts the prompts, so that a reply from before the latest can be told apart. */
  turn = 0;
  timer = /** @type {{ cancel(): void } | undefined} */ (undefined);

  /** Notes that the session is no longer at the point where it went idle. */
  moveOn() {
    this.turn++;
    this.timer?.cancel();
  }

  /**
   * Sends an event, and returns the actions of the reply. If the binary wants a second opinion
   * first, that is fetched, and the event is sent again.
   * @param {Adapter} client
   * @param {RelayEvent} event
   * @returns {Promise<Action[]>}
   */
  async ask(client, event, timeout = blockingTimeout) {
    const { turn } = this;
    const actions = await actionsOf(() => client.call(event, timeout));
    const question = first(actions, "consult");
    if (!question || event.consulted) return actions;
    const opinion = await firstAnswer(client, question);
    const atIdle = event.type === "timer" || event.type === "answer";
    const occupied = atIdle ? await this.isOccupied(client, turn) : event.occupied || turn !== this.turn;
    const again = { ...event, consulted: question.name, opinion, occupied };
    return [...actions, ...(await this.ask(client, again, timeout + question.ms))];
  }

  /**
   * Does what `ask` does, and carries out the actions that need no handler of the client's.
   * @param {Adapter} client
   * @param {RelayEvent} event
   */
  async send(client, event, timeout = blockingTimeout) {
    const { turn } = this;
    const actions = await this.ask(client, event, timeout);
    await this.carryOut(client, actions, turn);
    return actions;
  }

  /**
   * @param {Adapter} client
   * @param {Action[]} actions
   * @param {number} turn the one in which their event was sent
   */
  async carryOut(client, actions, turn = this.turn) {
    for (const action of actions) {
      if (action.type === "listen") {
        this.wanted = action.events ?? [];
        this.resultsFrom = action.from ?? 0;
      }
      if (action.type === "status" || action.type === "toast" || action.type === "log") {
        await attempt(() => client.show(action.type, action.text));
      }
      // The rest happen later, so that they hold nothing up.
      if (action.type === "timer" && turn === this.turn) {
        this.timer?.cancel();
        this.timer = client.after(action.ms ?? 0, () => this.sendAtIdle(client, { type: "timer" }, turn));
      }
      if (action.type === "ask") client.after(0, () => this.askModel(client, action, turn));
      if (action.type === "compact" && action.idle) client.after(0, () => this.compactIfIdle(client, action, turn));
    }
  }

  /**
   * @param {Adapter} client
   * @param {number} turn the one at which the session went idle
   */
  async isOccupied(client, turn) {
    return (await attempt(() => client.isOccupied())) !== false || turn !== this.turn;
  }

  /**
   * @param {Adapter} client
   * @param {RelayEvent} event
   * @param {number} turn
   */
  async sendAtIdle(client, event, turn) {
    await this.send(client, { ...event, occupied: await this.isOccupied(client, turn) }, backgroundTimeout);
  }

  /**
   * @param {Adapter} client
   * @param {Action & { type: "ask" }} question
   * @param {number} turn
   */
  async askModel(client, question, turn) {
    const text = await firstAnswer(client, question);
    await this.sendAtIdle(client, { type: "answer", name: question.name, text }, turn);
  }

  /**
   * If the user is back, the compaction would land after a turn that nobody has scored.
   * @param {Adapter} client
   * @param {Action & { type: "compact" }} action
   * @param {number} turn
   */
  async compactIfIdle(client, action, turn) {
    if (await this.isOccupied(client, turn)) await this.send(client, { type: "declined" }, backgroundTimeout);
    else await attempt(() => client.compact(action));
  }
}
