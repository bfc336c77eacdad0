import assert from "node:assert/strict";
import { test } from "node:test";
import { actionsOf, Exchange, encode } from "./claude/plugin/hooks/exchange.js";
import { runRelay } from "./node.js";

/** Plays a client. `replies` has the actions for each type of event, or a function that gives them. */
function scripted(replies, own = {}) {
  const client = {
    events: [],
    shown: [],
    compacted: [],
    timers: new Set(),
    async call(event) {
      client.events.push(event);
      const reply = replies[event.type] ?? [];
      return JSON.stringify({ actions: typeof reply === "function" ? reply(event) : reply });
    },
    isOccupied: () => false,
    complete: async (model) => `${model} says so`,
    show: (type, text) => client.shown.push(`${type} ${text}`),
    compact: async (action) => client.compacted.push(action),
    after(_, run) {
      client.timers.add(run);
      return { cancel: () => client.timers.delete(run) };
    },
    async passTime() {
      for (const run of [...client.timers]) {
        client.timers.delete(run);
        await run();
      }
    },
    ...own,
  };
  return client;
}

const fail = () => {
  throw new Error("broken");
};
const atIdle = { turn_end: [{ type: "timer", ms: 5 }], timer: [{ type: "compact", idle: true }] };

test("an event says which plugin it is from", () => {
  const { protocol, revision, host, type } = JSON.parse(encode("pi", { type: "start" }));
  assert.deepEqual([protocol, revision > 0, host, type], [1, true, "pi", "start"]);
});

test("a binary that is missing, silent or garbled gives no actions", async () => {
  const replies = ["", "{", "null", "{}", '{"actions":null}', '{"actions":7}'].map((text) => async () => text);
  for (const call of [fail, () => runRelay("no-such-program", "{}", 1000), ...replies]) {
    assert.deepEqual(await actionsOf(call), []);
  }
});

test("it listens for what the binary wants, and a broken notice stops nothing", async () => {
  const exchange = new Exchange();
  const start = [{ type: "toast", text: "Hello." }, { type: "unknown" }, { type: "listen", events: ["step"], from: 9 }];
  await exchange.send(scripted({ start }, { show: fail }), { type: "start" });
  assert.deepEqual([exchange.wanted, exchange.resultsFrom], [["step"], 9]);
});

test("ask leaves the actions to its caller", async () => {
  const [exchange, client] = [new Exchange(), scripted({ compacting: [{ type: "toast", text: "Done." }] })];
  const actions = await exchange.ask(client, { type: "compacting" });
  assert.deepEqual(client.shown, []);
  await exchange.carryOut(client, actions);
  assert.deepEqual(client.shown, ["toast Done."]);
});

test("an idle session is compacted once, however many turns have ended", async () => {
  const [exchange, client] = [new Exchange(), scripted(atIdle)];
  await exchange.send(client, { type: "turn_end" });
  await exchange.send(client, { type: "turn_end" });
  await client.passTime();
  await client.passTime();
  assert.equal(client.compacted.length, 1);
});

test("a prompt cancels the timer, even one that is still on its way", async () => {
  const [exchange, client] = [new Exchange(), scripted(atIdle)];
  await exchange.send(client, { type: "turn_end" });
  const late = exchange.send(client, { type: "turn_end" });
  exchange.moveOn();
  await late;
  assert.equal(client.timers.size, 0);
});

test("a user who is back at the last moment is not interrupted", async () => {
  for (const comeBack of [
    (exchange) => exchange.moveOn(),
    (_, client) => Object.assign(client, { isOccupied: () => true }),
    (_, client) => Object.assign(client, { isOccupied: fail }),
  ]) {
    const [exchange, client] = [new Exchange(), scripted(atIdle)];
    await exchange.send(client, { type: "timer" });
    comeBack(exchange, client);
    await client.passTime();
    assert.deepEqual([client.compacted, client.events.at(-1)], [[], { type: "declined" }]);
  }
});

test("an event is sent again with the first opinion to be had, and only once", async () => {
  const result = [{ type: "consult", name: "q", models: ["down", "up"], ms: 1 }];
  const client = scripted({ result }, { complete: async (model) => (model === "up" ? "Seven." : fail()) });
  await new Exchange().send(client, { type: "result" });
  assert.deepEqual(client.events.slice(1), [{ type: "result", consulted: "q", opinion: "Seven.", occupied: false }]);
});

test("an answer that comes after a new prompt says so", async () => {
  const [exchange, client] = [
    new Exchange(),
    scripted({ timer: [{ type: "ask", name: "idle", models: ["m"], ms: 1 }] }),
  ];
  await exchange.send(client, { type: "timer" });
  exchange.moveOn();
  await client.passTime();
  assert.deepEqual(client.events.at(-1), { type: "answer", name: "idle", text: "m says so", occupied: true });
});
