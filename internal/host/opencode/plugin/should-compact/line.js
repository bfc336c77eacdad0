// The status line that both terminals draw.
import { createElement, insert, setProp } from "@opentui/solid";
import { createSignal } from "solid-js";
import { first } from "./exchange.js";
import { run } from "./relay.js";

const [lines, setLines] = createSignal(/** @type {Record<string, string>} */ ({}));

/**
 * @param {string} session
 * @param {string} text
 */
export function setLine(session, text) {
  setLines({ ...lines(), [session]: text });
}

/**
 * Asks the binary for a session's line.
 * @param {string} session
 * @param {string | undefined} cwd
 */
export async function refresh(session, cwd) {
  const status = first(await run({ type: "status", session, cwd }), "status");
  if (status) setLine(session, status.text);
}

/**
 * @param {() => string | undefined} session
 * @param {string | undefined} cwd
 */
export function line(session, cwd) {
  const element = createElement("text");
  const asked = new Set();
  setProp(element, "fg", "gray");
  setProp(element, "flexShrink", 0);
  insert(element, () => {
    const id = session();
    if (!id) return "";
    if (!asked.has(id)) refresh(id, cwd);
    asked.add(id);
    return lines()[id] ?? "";
  });
  return element;
}
