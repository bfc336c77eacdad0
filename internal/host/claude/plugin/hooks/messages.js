// Reads what the client hands to the plugin.

/** @import { Breakdown, Message, Sent } from "../../client.d.ts" */

/**
 * Returns what the model has yet to read: the step that begins with a call, and all that came
 * after it, or without one, the prompts that the conversation ends with. They stay untouched, as a
 * provider refuses a call that has lost its thinking.
 * @param {Message[]} messages
 * @param {string | undefined} firstCall
 * @returns {Message[]}
 */
export function unread(messages, firstCall) {
  // A reply is several messages, and a result that came early can stand between two of its calls.
  const call = messages.findLastIndex((m) => m.toolUses.some((use) => use.tool_use_id === firstCall));
  if (call < 0) return messages.slice(messages.findLastIndex((m) => m.role !== "user" || m.toolResults?.length) + 1);
  const start = messages.findLastIndex((m, i) => i < call && m.role !== "assistant") + 1;
  return messages.slice(start);
}

/**
 * Returns the ID of the last call, if its result has had no reply.
 * @param {Message[]} messages
 */
export function lastCall(messages) {
  const following = messages.slice(messages.findLastIndex((m) => m.role === "assistant") + 1);
  return following.flatMap((m) => m.toolResults ?? []).at(-1)?.tool_use_id;
}

/**
 * Returns the client's count of all that a request has besides the conversation.
 * @param {Breakdown | undefined} breakdown
 */
export function overheadIn(breakdown) {
  const fixed = breakdown?.categories?.filter((row) => row.kind === "used" && row.id && row.id !== "messages");
  return fixed?.reduce((sum, row) => sum + row.tokens, 0);
}

/**
 * Reports whether all that the model would be sent is the reminders that the client puts before a
 * compaction's own message. At the true start of a session there are none, but for those of its hooks.
 * @param {Sent[]} sent
 */
export function lacksItsCheckpoint(sent) {
  const texts = sent.flatMap((message) => message.content.map((block) => block.text ?? ""));
  const onlyReminders = texts.every((text) => text.startsWith("<system-reminder>") && !text.includes("<checkpoint>"));
  return onlyReminders && texts.some((text) => !text.includes("SessionStart"));
}
