// Reads and changes pi's messages.
import { createHash } from "node:crypto";

/** @import { Block, Entry, Message } from "../client.d.ts" */

/** @param {Message | undefined} message */
const blocksOf = (message) => (Array.isArray(message?.content) ? message.content : []);

/** @param {Message} message */
const isSentReply = (message) =>
  message.role === "assistant" && !["error", "aborted"].includes(message.stopReason ?? "");

/**
 * Returns the name of a thinking block that Anthropic's API has signed, or "". Other APIs need all of theirs.
 * @param {Message} message
 * @param {Block} block
 */
function nameOfThinking({ api = "" }, { type, thinking, thinkingSignature }) {
  if (type !== "thinking" || !thinkingSignature || !/anthropic|bedrock/.test(api)) return "";
  return createHash("sha256").update(`${thinkingSignature}${thinking}`).digest("hex").slice(0, 16);
}

/** @param {Message} message */
const signedIn = (message) => blocksOf(message).flatMap((block) => nameOfThinking(message, block) || []);

/**
 * Returns the reply whose results end a request, if there is one.
 * @param {Message[]} messages
 */
function replyWithLastCalls(messages) {
  const last = messages.findLast(isSentReply);
  return blocksOf(last).some((block) => block.type === "toolCall") ? last : undefined;
}

/**
 * Returns what an event says of a request's thinking.
 * @param {Message[]} messages
 */
export function thinkingIn(messages) {
  const needed = replyWithLastCalls(messages);
  const signed = messages.filter((message) => message !== needed).flatMap(signedIn);
  return { signed, needs_thinking: needed && signedIn(needed).length > 0 };
}

/**
 * Returns the ID of the first entry that the model has yet to read, or null: the reply
 * that made a call, or without one, the first of the prompts that the branch ends with.
 * @param {Entry[]} branch
 * @param {string | undefined} call
 */
export function firstUnread(branch, call) {
  const caller = branch.findLast(({ message }) => call && blocksOf(message).some((block) => block.id === call));
  const isRead = (/** @type {Entry} */ { message }) =>
    message && (message.role === "toolResult" || isSentReply(message));
  const prompt = branch.slice(branch.findLastIndex(isRead) + 1).find(({ message }) => message?.role === "user");
  return (caller ?? prompt)?.id ?? null;
}

/**
 * Returns a request's messages with other text in place of some results, and without some thinking.
 * @param {Message[]} messages
 * @param {{ results?: Record<string, string>, drop?: string[] }} replace
 * @returns {Message[]}
 */
export function withResultsHidden(messages, { results = {}, drop = [] }) {
  const needed = replyWithLastCalls(messages);
  return messages.map((message) => {
    const text = results[message.toolCallId?.toLowerCase() ?? ""];
    if (text) return { ...message, content: [{ type: "text", text }] };
    const kept = blocksOf(message).filter(
      (block) => message === needed || !drop.includes(nameOfThinking(message, block)),
    );
    return kept.length < blocksOf(message).length ? { ...message, content: kept } : message;
  });
}

/**
 * Returns the ID of the reply that a branch ends with, if that is an answer, or null.
 * @param {Entry[]} branch
 */
export function lastAnswer(branch) {
  const last = branch.findLast(({ message }) => message?.role === "assistant" || message?.role === "user");
  return last?.message?.stopReason === "stop" ? last.id : null;
}

/**
 * Returns the arguments of the call that a result answers.
 * @param {Message[]} messages
 * @param {Message} result
 */
export const argumentsOf = (messages, result) =>
  messages.flatMap(blocksOf).findLast((block) => block.id === result.toolCallId)?.arguments;
