// The part of Claude Code's plugin API that the plugin uses.

import type { Usage } from "../../protocol/protocol.d.ts";

export interface Client {
  session: {
    append(row: { message: { type: "user"; content: { type: "text"; text: string }[] } }): Promise<unknown>;
    id(): Promise<string>;
    cwd(): Promise<string>;
    info(): Promise<{ transcriptPath: string; promptId?: string; state?: { status: string } }>;
    usage(options?: { breakdown: "summary" }): Promise<{
      context: { window: number; tokens?: number; breakdown?: Breakdown };
      promptCache?: { isWarm: boolean };
    }>;
    messages(options: { as: "api"; last?: number }): Promise<Sent[]>;
    messages(options: { last: number }): Promise<Message[]>;
  };
  env: { get(name: string): Promise<string | undefined>; set(name: string, value: string | undefined): Promise<void> };
  prompt: { read(): Promise<{ text: string }> };
  process: {
    run(argv: string[], options: { stdin: string; timeoutMs: number }): Promise<{ stdout: string; exitCode: number }>;
  };
  clock: { after(ms: number, run: () => unknown): { cancel(): void } };
  store: { get(key: string): Promise<unknown>; set(key: string, value: unknown): Promise<unknown> };
  ui: { status(text: string): void; toast(text: string): void; log(text: string): void };
  command: {
    register(command: { name: string; description: string }): Promise<unknown>;
    run(command: { command: string; args: string }): Promise<unknown>;
  };
  model: {
    complete(
      request: { model?: string; from?: object; prompt: string; maxTokens?: number; timeoutMs: number },
      options?: { signal: AbortSignal },
    ): Promise<{ text?: string; usage?: Usage }>;
  };
}

export interface Breakdown {
  autoCompactThreshold?: number;
  categories?: { id?: string; kind: string; tokens: number }[];
}

export interface Compaction {
  trigger: string;
  instructions?: string;
  agentId?: string;
  messages: Message[];
}

export interface Sent {
  content: { text?: string }[];
}

export interface Message {
  role: string;
  text: string;
  toolUses: { tool_use_id: string }[];
  handle?: string;
  toolResults?: { tool_use_id: string; text: string; isError: boolean }[];
}

interface Events {
  "session.start": { isInteractive: boolean };
  "session.end": object;
  "prompt.submit": { text: string; context?: string[] };
  "classic.UserPromptSubmit": { prompt: string; agent_id?: string };
  "classic.PostToolBatch": { tool_calls: { tool_name: string }[]; agent_id?: string };
  "turn.complete": { reason: string; agentId?: string };
  "session.compact": Compaction;
  "classic.PreCompact": { trigger: string; custom_instructions: string | null; agent_id?: string };
  "classic.PostCompact": { trigger: string; agent_id?: string };
}

interface Step {
  turnId: string;
  model: string;
  agentId?: string;
}

interface Write {
  file_path: string;
  tool_use_id: string;
  agentId?: string;
}

interface Row {
  props: { text: string; isExpanded: boolean };
}

interface Verdict {
  decision: "allow" | "ask" | "deny";
  rule?: string;
  hook?: string;
  plugin?: string;
}

export interface On {
  <Name extends keyof Events>(
    name: Name,
    hook: ($: Client, e: Events[Name], next: (e: Events[Name]) => Promise<unknown>) => Promise<unknown>,
  ): void;
  (name: "turn.step", hook: ($: Client, e: Step, next: (e: Step) => AsyncGenerator) => AsyncGenerator): void;
  (
    name: "ui.render",
    matcher: { component: "UserMessage" },
    hook: ($: Client, e: Row, next: (e: Row) => Promise<unknown>) => Promise<unknown>,
  ): void;
  (
    name: "tool.check",
    matcher: { tool: RegExp },
    hook: ($: Client, e: object, next: (e: object) => Promise<Verdict>) => Promise<Verdict>,
  ): void;
  (
    name: "tool.call",
    matcher: { tool: "Write" },
    hook: ($: Client, e: Write, next: (e: Write) => Promise<unknown>) => Promise<unknown>,
  ): void;
  (
    name: "command.run",
    matcher: { command: string },
    hook: ($: Client, e: { args: string }) => Promise<{ text: string }>,
  ): void;
}
