// The part of pi's extension API that the extension uses.

export interface Model {
  provider: string;
  id: string;
  contextWindow: number;
}

export interface Block {
  type: string;
  id?: string;
  text?: string;
  arguments?: unknown;
  thinking?: string;
  thinkingSignature?: string;
}

export interface Message {
  role: string;
  api?: string;
  content?: string | Block[];
  toolCallId?: string;
  stopReason?: string;
  command?: string;
  output?: string;
  timestamp?: number;
}

export interface Entry {
  type: string;
  id: string;
  message?: Message;
  customType?: string;
  content?: Message["content"];
  timestamp?: string;
  firstKeptEntryId?: string | null;
  data?: Routed & { masks?: Mask[] };
}

/** What a request has in place of an entry's message: another, none, or with `lifted` the same again. */
export interface Mask {
  targetId?: string;
  replacement?: Message | null;
  lifted?: boolean;
  /** The digest of the result that the replacement is the stub of. */
  archived?: string;
}

/** What the extension stores of a change of model. It is empty once that has been undone. */
export interface Routed {
  from?: string;
  to?: string;
  thinking?: string;
}

export interface Context {
  cwd: string;
  signal?: AbortSignal;
  model?: Model;
  ui: {
    notify(text: string, level: "info" | "warning"): void;
    setStatus(key: string, text: string): void;
    getEditorText(): string;
  };
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getLeafId(): string | null;
    getHeader(): { parentSession?: string } | null;
    getBranch(): Entry[];
  };
  modelRegistry: {
    getAvailable(): Model[];
    complete(
      model: Model,
      request: { messages: Message[] },
      options: { maxTokens: number; signal: AbortSignal },
    ): Promise<{ content: Block[] }>;
  };
  isIdle(): boolean;
  hasPendingMessages(): boolean;
  getContextUsage(): { tokens: number | null; contextWindow: number } | undefined;
  compact(options: { customInstructions: string; onComplete(): void; onError(): void }): void;
}

export interface Events {
  session_start: { reason: string; previousSessionFile?: string };
  session_tree: object;
  session_shutdown: object;
  input: { text: string; streamingBehavior?: string };
  agent_start: object;
  turn_start: object;
  context: { messages: Message[] };
  context_with_system: { messages: Message[] };
  turn_end: { entries: object[]; toolResults: Message[]; outcome: string };
  agent_settled: { aborted: boolean };
  session_before_compact: {
    reason: "manual" | "threshold" | "overflow";
    customInstructions?: string;
    preparation: { tokensBefore: number };
  };
  session_compact: object;
  ui_prompt_start: object;
  ui_prompt_end: object;
}

interface Compaction {
  reserveTokens?: number;
}

export interface Pi {
  on<Name extends keyof Events>(name: Name, handler: (e: Events[Name], ctx: Context) => Promise<unknown>): void;
  events: {
    on(channel: string, handler: (data: { loaded: boolean }) => void): () => void;
    emit(channel: string, data: { loaded: boolean }): void;
  };
  registerTool(tool: {
    name: string;
    label: string;
    description: string;
    parameters: object;
    execute(id: string, input: unknown, signal: unknown, onUpdate: unknown, ctx: Context): Promise<object>;
  }): void;
  registerCommand(
    name: string,
    command: {
      description: string;
      handler(args: string, ctx: Context & { waitForIdle(): Promise<void> }): Promise<void>;
    },
  ): void;
  sendMessage(
    message: { customType: string; content: string; display: boolean },
    options: { triggerTurn: false },
  ): void;
  appendEntry(type: string, data: Entry["data"]): void;
  getSettings(): { compaction?: Compaction & { modelOverrides?: Record<string, Compaction> } };
  setModel(model: Model): Promise<boolean>;
  getThinkingLevel(): string;
  setThinkingLevel(level: string): void;
}
