// Reads and changes pi's messages.

/** @import { Block, Entry, Message } from "../client.d.ts" */

/** @param {Message | undefined} message */
const blocksOf = (message) => (Array.isArray(message?.content) ? message.content : []);

/** @param {Block} block */
const isSignedThinking = (block) => block.type === "thinking" && Boolean(block.thinkingSignature);

/** @param {Message[]} messages */
export const signedThinking = (messages) => messages.flatMap(blocksOf).filter(isSignedThinking);

/**
 * Returns the ID of the first entry that the model has yet to read, or null: the reply
 * that made a call, or without one, the first of the prompts that the branch ends with.
 * @param {Entry[]} branch
 * @param {string | undefined} call
 */
export function firstUnread(branch, call) {
  const caller = branch.findLast(({ message }) => call && blocksOf(message).some((block) => block.id === call));
  const isRead = (/** @type {Entry} */ { message }) =>
    message?.role === "toolResult" ||
    (message?.role === "assistant" && !["error", "aborted"].includes(message.stopReason ?? ""));
  const prompt = branch.slice(branch.findLastIndex(isRead) + 1).find(({ message }) => message?.role === "user");
  return (caller ?? prompt)?.id ?? null;
}

/**
 * Returns a request's messages with other text in place of some results, and without their first signed thinking.
 * @param {Message[]} messages
 * @param {{ results?: Record<string, string>, drop_thinking?: number }} replace
 * @returns {Message[]}
 */
export function withResultsHidden(messages, { results = {}, drop_thinking = 0 }) {
  const dropped = new Set(signedThinking(messages).slice(0, drop_thinking));
  return messages.map((message) => {
    const text = results[message.toolCallId?.toLowerCase() ?? ""];
    if (text) return { ...message, content: [{ type: "text", text }] };
    const kept = blocksOf(message).filter((block) => !dropped.has(block));
    return kept.length < blocksOf(message).length ? { ...message, content: kept } : message;
  });
}
