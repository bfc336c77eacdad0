// Finds the thinking that Anthropic's API has signed, which a model checks against the conversation before it.
import { createHash } from "node:crypto";

/** @typedef {{ type: string, text?: string }} Part */

/**
 * Returns a name that a part keeps from one request to the next, or "" if it is not signed thinking.
 * @param {Part} part
 */
function nameOf(part) {
  const seal = part.type === "reasoning" && /"(signature|redactedData)":"[^"]*/.exec(JSON.stringify(part))?.[0];
  return seal ? createHash("sha256").update(`${seal}${part.text}`).digest("hex").slice(0, 16) : "";
}

/**
 * Returns what an event says of a request's thinking, and a way to take some of it out, in place.
 * @param {Part[][]} replies the parts of each of the request's replies
 */
export function thinkingIn(replies) {
  const isCall = (/** @type {Part} */ part) => part.type === "tool" || part.type === "tool-call";
  // A reply that failed before it said anything is not sent.
  const last = replies.findLast((parts) => parts.some((part) => isCall(part) || (part.type === "text" && part.text)));
  const needed = last?.some(isCall) ? last : undefined;
  const others = replies.filter((parts) => parts !== needed);
  return {
    event: { signed: others.flat().map(nameOf).filter(Boolean), needs_thinking: needed?.some(nameOf) },
    /** @param {string[]} names */
    drop(names) {
      for (const parts of names.length ? others : []) {
        parts.splice(0, parts.length, ...parts.filter((part) => !names.includes(nameOf(part))));
      }
    },
  };
}
