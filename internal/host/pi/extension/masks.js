// Another extension can mask a text in each request, and leave the session as it was. This records how a request
// differs from the session, once every such handler has run, so that the binary reads what the model does.
import { createHash } from "node:crypto";

/** @import { Entry, Mask, Message } from "../client.d.ts" */

export const masksType = "should-compact-masks";

/**
 * Returns the texts that a model is given of a message.
 * @param {Message} message
 * @returns {string[]}
 */
function textsOf({ content = [], command = "", output = "" }) {
  const blocks = typeof content === "string" ? [{ text: content, arguments: undefined }] : content;
  return [command, output, ...blocks.map((block) => block.text ?? JSON.stringify(block.arguments) ?? "")].filter(
    Boolean,
  );
}

/** @param {Message} message */
export const digestOf = (message) => createHash("sha256").update(textsOf(message).join("\n")).digest("hex");

/** @param {Message} message */
const keyOf = ({ role, toolCallId, timestamp }) => `${role} ${toolCallId} ${timestamp}`;

/**
 * Returns the entries that pi puts in a request, each with its message.
 * @param {Entry[]} branch
 * @returns {{ id: string, stored: Message }[]}
 */
function inContext(branch) {
  const firstKept = branch.findLast((entry) => entry.type === "compaction");
  const start = branch.findIndex((entry) => entry.id === firstKept?.firstKeptEntryId || entry === firstKept);
  return branch.slice(Math.max(start, 0)).flatMap(({ id, type, message, content, timestamp = "" }) => {
    if (type === "custom_message") return { id, stored: { role: "custom", content, timestamp: Date.parse(timestamp) } };
    return message && message.role !== "system" ? { id, stored: message } : [];
  });
}

/**
 * Returns the latest mask of each entry, of ours or of pi's own.
 * @param {Entry[]} branch
 * @returns {Map<string | undefined, Mask>}
 */
function masksOn(branch) {
  const masks = branch.flatMap((entry) => {
    if (entry.type === "context_edit") return /** @type {Mask} */ (entry);
    return entry.customType === masksType ? (entry.data?.masks ?? []) : [];
  });
  return new Map(masks.map((mask) => [mask.targetId, mask]));
}

/**
 * Pairs each entry of the context with what a request has of it, and with its mask on record.
 * @param {Entry[]} branch
 * @param {Message[]} request
 */
export function compare(branch, request) {
  const masks = masksOn(branch);
  const byKey = Map.groupBy(request, keyOf);
  return inContext(branch).map(({ id, stored }) => {
    const sent = byKey.get(keyOf(stored))?.shift();
    // A handler may have built a message anew, or have added to it.
    const shown = (sent ? [sent] : request).flatMap(textsOf);
    const isWhole = textsOf(stored).every((text) => shown.some((other) => other.includes(text)));
    return { id, sent, isWhole, recorded: masks.get(id) };
  });
}

/**
 * Returns the mask to record for an entry, unless the one on record still holds.
 * @param {ReturnType<typeof compare>[number]} entry
 * @returns {Mask | undefined}
 */
export function newMask({ id, sent, isWhole, recorded }) {
  const isMasked = recorded && !recorded.lifted;
  if (isWhole) return isMasked ? { targetId: id, lifted: true } : undefined;
  const before = recorded?.replacement ? digestOf(recorded.replacement) : "";
  if (isMasked && before === (sent ? digestOf(sent) : "")) return undefined;
  const replacement = sent && { role: sent.role, content: sent.content, command: sent.command, output: sent.output };
  return { targetId: id, replacement: replacement ?? null };
}
