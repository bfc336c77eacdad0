// The parts of OpenCode's plugin APIs, versions 1 and 2, that the plugin uses.

export interface ModelRef {
  providerID: string;
  id: string;
}

export interface Limit {
  context: number;
  input?: number;
}

export interface SessionInfo {
  parentID?: string;
  revert?: { messageID: string };
  model?: ModelRef;
}

/** A message as either version stores it. */
export interface Stored {
  id?: string;
  type?: string;
  info?: { id: string; role?: string };
  parts?: { type: string }[];
}

interface Request {
  sessionID: string;
  model: ModelRef;
  tools?: Record<string, unknown>;
  result?: { summary: string };
  system: { type: string; text: string }[];
  messages: { role: string; content: { type: string; id?: string; text?: string; result?: unknown }[] }[];
}

interface SessionHooks {
  prompt: { sessionID: string; messageID: string; prompt: { text?: string } };
  context: Request;
  compaction: Request;
  "experimental.idle": { sessionID: string; background?: { command?: string }[] };
}

interface ToolResult {
  content?: string | { type: string; text?: string }[];
  metadata?: Record<string, unknown>;
}

export interface Shown {
  sessionID: string;
  type: string;
  text: string;
}

export interface ContextV2 {
  location: { directory: string };
  session: {
    hook<Name extends keyof SessionHooks>(name: Name, hook: (e: SessionHooks[Name]) => Promise<void>): Promise<unknown>;
    get(input: { sessionID: string }): Promise<SessionInfo>;
    context(input: { sessionID: string }): Promise<Stored[]>;
    compact(input: { sessionID: string; delivery: string; id: string }): Promise<unknown>;
    synthetic(input: { sessionID: string; text: string; resume: boolean }): Promise<unknown>;
    switchModel(input: { sessionID: string; model: ModelRef }): Promise<unknown>;
  };
  model: { list(): Promise<{ data: (ModelRef & { limit: Limit })[] }> };
  generate: { text(input: { model: ModelRef; prompt: string }): Promise<{ text: string }> };
  event: { subscribe(): AsyncIterable<{ type: string; data?: { sessionID?: string } }> };
  tool: {
    hook(
      name: "execute.after",
      hook: (e: { tool: string; sessionID: string; id: string; input: unknown; result?: ToolResult }) => Promise<void>,
    ): Promise<unknown>;
    transform(edit: (editor: { add(tool: object): void }) => void): Promise<unknown>;
  };
  command: { transform(edit: (editor: { add(command: object): void }) => void): Promise<unknown> };
  rpc: {
    register(
      definition: object,
      handlers: object,
    ): Promise<{ events: { emit(name: string, data: Shown): Promise<void> } }>;
  };
}

export interface TerminalV2 {
  location?: { directory: string };
  client: { rpc(definition: object): { events: { on(name: string, hear: (event: { data: Shown }) => void): void } } };
  ui: {
    slot(claim: { append: string; render(input: { sessionID?: string }): unknown }): void;
    toast: { show(toast: { title: string; message: string }): void };
    dialog: { alert(dialog: { title: string; message: string }): Promise<void> };
  };
}

export interface MessageV1 {
  info: { id: string; sessionID: string; role: string };
  parts: {
    type: string;
    callID?: string;
    text?: string;
    state?: { status: string; output?: string; error?: string };
  }[];
}

type Call<Result = unknown> = (request?: object) => Promise<{ data?: Result }>;

export interface InputV1 {
  directory: string;
  client: {
    session: {
      get: Call<SessionInfo>;
      messages: Call<MessageV1[]>;
      create: Call<{ id: string }>;
      prompt: Call<MessageV1>;
      delete: Call;
      summarize: Call;
    };
    config: {
      providers: Call<{ providers: { id: string; models: Record<string, { limit: Limit }> }[] }>;
    };
    tui: { showToast: Call };
  };
}

export interface TerminalV1 {
  route: { current: { params?: { sessionID?: string } }; navigate(name: string, params: object): void };
  state: {
    path: { directory: string };
    session: { messages(id: string): { providerID?: string; modelID?: string }[] };
  };
  client: { session: { summarize: Call; prompt: Call; create: Call<{ id: string }> } };
  event: { on(type: string, hear: (event: { properties: { sessionID: string } }) => void): void };
  slots: {
    register(plugin: { slots: Record<string, (context: unknown, input: { session_id: string }) => unknown> }): void;
  };
  keymap: { registerLayer(layer: object): void };
  ui: {
    toast(toast: { title: string; message: string }): void;
    dialog: { replace(render: () => unknown): void; setSize(size: string): void; clear(): void };
    DialogPrompt(props: { title: string; onConfirm(typed: string): void }): unknown;
    DialogAlert(props: { title: string; message: string; onConfirm?(): void }): unknown;
  };
}
